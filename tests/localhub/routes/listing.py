"""What a revision holds: its tree, chosen paths, and its history."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs

from localhub import access
from localhub.network.messages import Refusal, Request, Response, json_response
from localhub.repo import Commit, Repo
from localhub.routes.paging import cursor_of, page_response
from localhub.routing import route
from localhub.storage import timestamp

if TYPE_CHECKING:
    from localhub.hub import LocalHub

EXPANDED_PAGE_SIZE = 50
MAX_PATHS = 1000


@route("api", "GET", "/api/datasets/{id}/tree/{revision}/?", "/api/datasets/{id}/tree/{revision}/{path}")
def tree(hub: LocalHub, request: Request, repo_id: str, revision: str, folder: str = "") -> Response:
    repo = access.visible(request, hub.repos.get(repo_id.lower()))
    commit = repo.at(revision)
    folder = folder.rstrip("/")
    if folder not in commit.tree.folders:
        raise Refusal(404, f'{folder} does not exist on "{revision}"', "EntryNotFound")
    expand = request.flag("expand")
    size = min(hub.settings.tree_page_size, int(request.parameter("limit", "1000")))
    paths, more = commit.tree.page(
        f"{folder}/" if folder else "",
        request.flag("recursive"),
        cursor_of(request),
        min(size, EXPANDED_PAGE_SIZE) if expand else size,
    )
    entries = [_entry(hub, repo, commit, path, expand) for path in paths]
    return page_response(hub, request, entries, paths[-1] if more else None)


@route("api", "POST", "/api/datasets/{id}/paths-info/{revision}")
def paths_info(hub: LocalHub, request: Request, repo_id: str, revision: str) -> Response:
    repo = access.visible(request, hub.repos.get(repo_id.lower()))
    commit = repo.at(revision)
    if "x-www-form-urlencoded" in request.headers.get("content-type", ""):
        form = parse_qs(request.body.decode())
        paths, expand = form.get("paths", []), form.get("expand") == ["true"]
    else:
        body = request.json()
        paths, expand = body["paths"], body.get("expand", False)
    if len(paths) > MAX_PATHS:
        raise Refusal(413, f"At most {MAX_PATHS} paths can be asked for at once")
    found = [path for path in paths if path in commit.files or (path and path in commit.tree.folders)]
    return json_response([_entry(hub, repo, commit, path, expand) for path in found])


@route("api", "GET", "/api/datasets/{id}/commits/{revision}")
def commits(hub: LocalHub, request: Request, repo_id: str, revision: str) -> Response:
    repo = access.readable(request, hub.repos.get(repo_id.lower()))
    size = min(hub.settings.commits_page_size, int(request.parameter("limit", "1000")))
    page = list(islice(repo.at(cursor_of(request) or revision).history(), size))
    entries = [{**_summary(each), "message": each.description, "authors": [{"user": each.author}]} for each in page]
    following = page[-1].parent
    return page_response(hub, request, entries, following.id if following else None)


def _entry(hub: LocalHub, repo: Repo, commit: Commit, path: str, expand: bool) -> dict[str, Any]:
    file = commit.files.get(path)
    if file is None:
        entry = {"type": "directory", "oid": repo.object_id(f"{commit.id}/{path}".encode()), "size": 0, "path": path}
    else:
        stored = repo.git_bytes(file)
        entry = {"type": "file", "oid": repo.object_id(stored), "size": file.blob.size, "path": path}
        if file.large and repo.storage_version == 1:
            entry["lfs"] = {"oid": file.blob.sha256, "size": file.blob.size, "pointerSize": len(stored)}
        if file.large and hub.settings.xet:
            entry["xetHash"] = file.blob.xet_hash
    if expand:
        while file and commit.parent and commit.parent.files.get(path) == file:
            commit = commit.parent
        entry["lastCommit"] = _summary(commit)
    return entry


def _summary(commit: Commit) -> dict[str, str]:
    return {"id": commit.id, "title": commit.title, "date": timestamp(commit.date)}
