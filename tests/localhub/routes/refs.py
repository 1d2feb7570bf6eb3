"""Branches and tags."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from localhub import access
from localhub.network.messages import Refusal, Request, Response, json_response
from localhub.repo import Repo
from localhub.routing import route

if TYPE_CHECKING:
    from localhub.hub import LocalHub

_GROUPS = {"branches": "refs/heads/", "tags": "refs/tags/", "converts": "refs/convert/", "pullRequests": "refs/pr/"}
_ILLEGAL_IN_NAME = re.compile(r"[\x00-\x20~^:?*\[\\]|\.\.|//|^[/.-]|[/.]$|^refs/")


@route("api", "GET", "/api/datasets/{id}/refs")
def refs(hub: LocalHub, request: Request, repo_id: str) -> Response:
    repo = access.readable(request, hub.repos.get(repo_id.lower()))
    groups = {
        group: [
            {"name": ref.removeprefix(prefix), "ref": ref, "targetCommit": commit.id}
            for ref, commit in repo.refs.items()
            if ref.startswith(prefix)
        ]
        for group, prefix in _GROUPS.items()
        if group != "pullRequests" or request.flag("include_prs")
    }
    return json_response(groups)


@route("api", "POST", "/api/datasets/{id}/branch/{name}")
def create_branch(hub: LocalHub, request: Request, repo_id: str, name: str) -> Response:
    repo = access.writable(request, hub.repos.get(repo_id.lower()))
    return _create(repo, "refs/heads/", name, request.json().get("startingPoint", "main"))


@route("api", "POST", "/api/datasets/{id}/tag/{revision}")
def create_tag(hub: LocalHub, request: Request, repo_id: str, revision: str) -> Response:
    repo = access.writable(request, hub.repos.get(repo_id.lower()))
    return _create(repo, "refs/tags/", request.json()["tag"], revision)


@route("api", "DELETE", "/api/datasets/{id}/(branch|tag)/{name}")
def delete_ref(hub: LocalHub, request: Request, repo_id: str, kind: str, name: str) -> Response:
    repo = access.writable(request, hub.repos.get(repo_id.lower()))
    ref = f"refs/heads/{name}" if kind == "branch" else f"refs/tags/{name}"
    if ref == "refs/heads/main":
        raise Refusal(403, "Cannot delete the default branch")
    if repo.refs.pop(ref, None) is None:
        raise Refusal(404, f"Invalid rev id: {name}", "RevisionNotFound")
    return Response()


def _create(repo: Repo, prefix: str, name: str, revision: str) -> Response:
    if _ILLEGAL_IN_NAME.search(name):
        raise Refusal(400, f"Invalid reference name: {name}")
    if repo.ref_named(name):
        raise Refusal(409, f"Reference already exists: {prefix}{name}")
    repo.refs[prefix + name] = repo.at(revision)
    return Response()
