"""Accounts, their tokens, and who may read or write what."""

import re
from dataclasses import dataclass
from typing import TypeVar

from localhub.network.messages import Refusal, Request
from localhub.storage import Storage

USER = "user"
OTHER_USER = "stranger"
TOKEN = "hf_LocalHubWriteTokenOfTheUser0000000"
READ_TOKEN = "hf_LocalHubReadTokenOfTheUser00000000"
OTHER_USER_TOKEN = "hf_LocalHubWriteTokenOfAStranger00000"

S = TypeVar("S", bound=Storage)


@dataclass(frozen=True)
class Account:
    name: str
    can_write: bool


_ACCOUNTS = {
    TOKEN: Account(USER, can_write=True),
    READ_TOKEN: Account(USER, can_write=False),
    OTHER_USER_TOKEN: Account(OTHER_USER, can_write=True),
}
_NAME = re.compile(r"(?!.*(--|\.\.))\w([\w.-]{0,94}\w)?", re.ASCII)


def quota_holder(request: Request) -> str:
    account = _ACCOUNTS.get(request.token or "")
    return account.name if account else "anonymous"


def caller(request: Request) -> Account | None:
    if request.token is not None and request.token not in _ACCOUNTS:
        raise Refusal(401, "Invalid credentials in Authorization header")
    return _ACCOUNTS.get(request.token or "")


def logged_in(request: Request) -> Account:
    account = caller(request)
    if account is None:
        raise Refusal(401, "Invalid username or password.")
    return account


def visible(request: Request, storage: S | None) -> S:
    """Enough for metadata, which gated repos show to everyone."""
    account = caller(request)
    if storage is None or (storage.private and (account is None or account.name != storage.owner)):
        logged_in(request)
        raise Refusal(404, "Repository not found", "RepoNotFound")
    if storage.disabled:
        raise Refusal(403, "Access to this resource is disabled.")
    return storage


def readable(request: Request, storage: S | None) -> S:
    storage = visible(request, storage)
    account = caller(request)
    if storage.gated and (account is None or account.name != storage.owner):
        reason = "you are not in the authorized list" if account else "you must be authenticated to access it"
        message = f"Access to dataset {storage.id} is restricted and {reason}."
        raise Refusal(403 if account else 401, message, "GatedRepo")
    return storage


def writable(request: Request, storage: S | None, *, by_anyone: bool = False) -> S:
    """`by_anyone` is for pull requests, which need a write token but no rights to the repo."""
    storage = readable(request, storage)
    account = logged_in(request)
    if not account.can_write:
        raise Refusal(403, "Forbidden: you must use a write token to upload to a repository.")
    if account.name != storage.owner and not by_anyone:
        raise Refusal(403, "Forbidden: pass `create_pr=1` as a query parameter to create a Pull Request")
    return storage


def creator(request: Request, namespace: str, name: str) -> Account:
    """The user belongs to every organization; the other user to none."""
    account = logged_in(request)
    if not account.can_write or (namespace == OTHER_USER) != (account.name == OTHER_USER):
        raise Refusal(403, f'You don\'t have the rights to create a dataset under the namespace "{namespace}"')
    if not (_NAME.fullmatch(namespace) and _NAME.fullmatch(name)):
        raise Refusal(400, "Only regular characters and '-', '_', '.' are accepted in a name")
    return account
