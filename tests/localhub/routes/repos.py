"""Accounts, and a repo's life: create, describe, change, delete."""

from __future__ import annotations

import json
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from localhub import access
from localhub.cards import card_data
from localhub.network.messages import Refusal, Request, Response, json_response
from localhub.repo import Commit, Repo
from localhub.routing import route
from localhub.storage import timestamp

if TYPE_CHECKING:
    from localhub.hub import LocalHub


@route("api", "GET", "/api/whoami-v2")
def whoami(hub: LocalHub, request: Request) -> Response:
    account = access.logged_in(request)
    token = {"displayName": "local", "role": "write" if account.can_write else "read"}
    auth = {"type": "access_token", "accessToken": token}
    return json_response({"type": "user", "name": account.name, "orgs": [], "auth": auth})


@route("api", "POST", "/api/repos/create")
def create_repo(hub: LocalHub, request: Request) -> Response:
    body = request.json()
    repo_id = _named_repo(request, body)
    access.creator(request, *repo_id.split("/", 1))
    url = {"url": f"{hub.endpoint}/datasets/{repo_id}"}
    if repo_id.lower() in hub.repos:
        raise Refusal(409, "You already created this dataset repo", details=url)
    hub.create_repo(repo_id, private=wants_private(body))
    return json_response({**url, "name": repo_id})


@route("api", "DELETE", "/api/repos/delete")
def delete_repo(hub: LocalHub, request: Request) -> Response:
    key = _named_repo(request, request.json()).lower()
    access.writable(request, hub.repos.get(key))
    del hub.repos[key]
    return Response()


@route("api", "POST", "/api/repos/move")
def move(hub: LocalHub, request: Request) -> Response:
    body = request.json()
    old_id, new_id = body["fromRepo"], body["toRepo"]
    existing = hub.buckets if body["type"] == "bucket" else hub.repos
    storage = access.writable(request, existing.get(old_id.lower()))
    access.creator(request, *new_id.split("/", 1))
    if new_id.lower() in existing:
        raise Refusal(409, f"{new_id} already exists")
    if isinstance(storage, Repo):
        hub.rename_repo(old_id, new_id)
    else:
        storage.id = new_id
        existing[new_id.lower()] = existing.pop(old_id.lower())
    return Response()


@route("api", "GET", "/api/datasets")
def list_datasets(hub: LocalHub, request: Request) -> Response:
    account = access.caller(request)
    prefix = f"{request.parameter('author')}/".lower()
    owned = [repo for key, repo in sorted(hub.repos.items()) if key.startswith(prefix)]
    seen = [repo for repo in owned if not repo.private or (account and account.name == repo.owner)]
    return json_response([{"id": repo.id, "private": repo.private} for repo in seen])


@route("api", "GET", "/api/datasets/{id}", "/api/datasets/{id}/revision/{revision}")
def info(hub: LocalHub, request: Request, repo_id: str, revision: str = "main") -> Response:
    repo = access.visible(request, hub.repos.get(repo_id.lower()))
    commit = repo.at(revision)
    expand = request.query.get("expand", []) + request.query.get("expand[]", [])
    if expand and request.flag("blobs"):
        raise Refusal(400, "blobs cannot be combined with expand")
    fields = {
        "author": lambda: repo.id.partition("/")[0],
        "sha": lambda: commit.id,
        "private": lambda: repo.private,
        "gated": lambda: repo.gated and "manual",
        "disabled": lambda: repo.disabled,
        "createdAt": lambda: timestamp(repo.created),
        "lastModified": lambda: timestamp(commit.date),
        "tags": list,
        "cardData": lambda: _card_data(commit),
        "siblings": lambda: _siblings(repo, commit, hub.settings.max_siblings, request.flag("blobs")),
    }
    on_request = {"storageVersion": lambda: repo.storage_version, "hashAlgorithm": lambda: repo.hash_algorithm}
    known = fields | on_request
    if unknown := set(expand) - set(known):
        raise Refusal(400, f"Invalid option in expand: {sorted(unknown)}")
    values = {name: known[name]() for name in expand or fields}
    return json_response({"id": repo.id, **{name: value for name, value in values.items() if value is not None}})


@route("api", "GET", "/api/datasets/{id}/auth-check", "/api/datasets/{id}/auth-check/(write)")
def auth_check(hub: LocalHub, request: Request, repo_id: str, write: str = "") -> Response:
    (access.writable if write else access.readable)(request, hub.repos.get(repo_id.lower()))
    return Response()


@route("api", "POST", "/api/validate-yaml")
def validate_yaml(hub: LocalHub, request: Request) -> Response:
    card_data(request.json()["content"])
    return json_response({"errors": [], "warnings": []})


def wants_private(body: dict[str, Any], otherwise: bool = False) -> bool:
    return body["visibility"] == "private" if "visibility" in body else bool(body.get("private", otherwise))


def _named_repo(request: Request, body: dict[str, Any]) -> str:
    if body.get("type") != "dataset":
        raise Refusal(400, "This Hub holds only repos of type dataset")
    return f"{body.get('organization') or access.logged_in(request).name}/{body['name']}"


def _card_data(commit: Commit) -> dict[str, Any] | None:
    readme = commit.files.get("README.md")
    return _parsed_card(bytes(readme.blob.content)) if readme else None


@lru_cache(maxsize=16)
def _parsed_card(content: bytes) -> dict[str, Any] | None:
    """The Hub parses a card when it is committed, not for each request."""
    with suppress(Refusal):
        # YAML has dates, which JSON lacks.
        return json.loads(json.dumps(card_data(content.decode(errors="replace")), default=str)) or None
    return None


def _siblings(repo: Repo, commit: Commit, limit: int, with_blobs: bool) -> list[dict[str, Any]]:
    """Cut short without notice, as on the Hub."""
    siblings = []
    for path, file in sorted(islice(commit.files.items(), limit)):
        sibling: dict[str, Any] = {"rfilename": path}
        if with_blobs:
            stored = repo.git_bytes(file)
            sibling |= {"size": file.blob.size, "blobId": repo.object_id(stored)}
            if file.large and repo.storage_version == 1:
                sibling["lfs"] = {"sha256": file.blob.sha256, "size": file.blob.size, "pointerSize": len(stored)}
        siblings.append(sibling)
    return siblings
