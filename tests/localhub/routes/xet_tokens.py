"""Trades a Hub token for a Xet token."""

from __future__ import annotations

from typing import TYPE_CHECKING

from localhub import access
from localhub.network.messages import Refusal, Request, Response, json_response
from localhub.routes.commits import check_storage, repo_to_write
from localhub.routing import route
from localhub.storage import Storage

if TYPE_CHECKING:
    from localhub.hub import LocalHub


@route(
    "api",
    "GET",
    "/api/datasets/{id}/xet-(read|write)-token/{revision}",
    "/api/buckets/{id}/xet-(read|write)-token",
)
def xet_token(hub: LocalHub, request: Request, id: str, scope: str, revision: str | None = None) -> Response:
    if not hub.settings.xet:
        raise Refusal(404, "Sorry, we can't find the page you are looking for.")
    storage = _authorize(hub, request, id, scope == "write", revision)
    if scope == "write":
        check_storage(hub, storage)
    token = hub.xet_tokens.issue(storage, scope == "write", hub.settings.xet_token_lifetime_seconds)
    url = hub.urls["cas"]
    headers = {"X-Xet-Cas-Url": url, "X-Xet-Access-Token": token.value, "X-Xet-Token-Expiration": str(token.expires)}
    return json_response({"casUrl": url, "accessToken": token.value, "exp": token.expires}, headers=headers)


def _authorize(hub: LocalHub, request: Request, id: str, write: bool, revision: str | None) -> Storage:
    if revision is None:
        return (access.writable if write else access.readable)(request, hub.buckets.get(id.lower()))
    repo = repo_to_write(hub, request, id, revision) if write else access.readable(request, hub.repos.get(id.lower()))
    # For a new pull request, huggingface_hub names the revision "None".
    if not (write and request.flag("create_pr")):
        repo.at(revision)
    return repo
