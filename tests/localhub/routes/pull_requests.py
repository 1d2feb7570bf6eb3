"""Discussions and pull requests."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from localhub import access
from localhub.network.messages import Refusal, Request, Response, json_response
from localhub.repo import Discussion, Repo, RepoFile
from localhub.routes.commits import check_layout
from localhub.routing import route
from localhub.storage import now, timestamp

if TYPE_CHECKING:
    from localhub.hub import LocalHub


@route("api", "POST", "/api/datasets/{id}/discussions")
def create_discussion(hub: LocalHub, request: Request, repo_id: str) -> Response:
    repo = access.writable(request, hub.repos.get(repo_id.lower()), by_anyone=True)
    body = request.json()
    if not 3 <= len(body["title"]) <= 200:
        raise Refusal(400, "A title must have 3 to 200 characters")
    status, base = ("draft", repo.at("main")) if body.get("pullRequest") else ("open", None)
    discussion = repo.discuss(body["title"], body.get("description", ""), access.logged_in(request).name, status, base)
    url = f"{hub.endpoint}/datasets/{repo.id}/discussions/{discussion.number}"
    return json_response({"num": discussion.number, "url": url, "pullRequest": base is not None})


@route("api", "GET", "/api/datasets/{id}/discussions")
def discussions(hub: LocalHub, request: Request, repo_id: str) -> Response:
    repo = access.visible(request, hub.repos.get(repo_id.lower()))
    chosen = [
        _summary(repo, each)
        for each in reversed(repo.discussions)
        if request.parameter("type", "all") in ("all", "pull_request" if each.base else "discussion")
        and request.parameter("status", "all") in ("all", "open" if _is_open(each) else "closed")
        and request.parameter("author", each.author) == each.author
    ]
    return json_response({"discussions": chosen, "count": len(chosen), "start": 0})


@route("api", "GET", "/api/datasets/{id}/discussions/{number}")
def discussion_details(hub: LocalHub, request: Request, repo_id: str, number: str) -> Response:
    repo = access.visible(request, hub.repos.get(repo_id.lower()))
    discussion = _find(repo, number)
    opening = {"edited": False, "hidden": False, "latest": {"raw": discussion.description}}
    details = {**_summary(repo, discussion), "events": [_event("comment", opening)]}
    if discussion.base:
        details["changes"] = {"base": f"refs/heads/{discussion.branch}"}
        if discussion.merge_commit:
            details["changes"]["mergeCommitId"] = discussion.merge_commit.id
        details["filesWithConflicts"] = _merged(repo, discussion)[1] if _is_open(discussion) else []
    return json_response(details)


@route("api", "POST", "/api/datasets/{id}/discussions/{number}/status")
def discussion_status(hub: LocalHub, request: Request, repo_id: str, number: str) -> Response:
    repo = access.readable(request, hub.repos.get(repo_id.lower()))
    discussion = _find(repo, number)
    access.writable(request, repo, by_anyone=discussion.author == access.logged_in(request).name)
    status = request.json()["status"]
    if status not in ("open", "closed") or discussion.status == "merged":
        raise Refusal(400, f"A {discussion.status} discussion cannot become {status}")
    discussion.status = status
    return json_response({"newStatus": _event("status-change", {"status": status})})


@route("api", "POST", "/api/datasets/{id}/discussions/{number}/merge")
def merge(hub: LocalHub, request: Request, repo_id: str, number: str) -> Response:
    """Squashes the pull request into one commit on its branch."""
    repo = access.writable(request, hub.repos.get(repo_id.lower()))
    discussion = _find(repo, number)
    if discussion.base is None or discussion.status != "open":
        raise Refusal(400, f"Only an open pull request can be merged, and this one is {discussion.status}")
    files, conflicts = _merged(repo, discussion)
    if conflicts:
        raise Refusal(409, f"The pull request has merge conflicts in: {', '.join(conflicts)}")
    check_layout(hub, files)
    hub.quotas.spend_commit(access.logged_in(request).name)
    title = f"{discussion.title} (#{discussion.number})"
    squashed = []
    for commit in repo.refs[discussion.ref].history():
        if commit is discussion.base:
            break
        squashed.insert(0, f"- {commit.title} ({commit.id})")
    discussion.merge_commit = repo.commit(repo.writable_ref(discussion.branch), files, title, "\n".join(squashed))
    discussion.status = "merged"
    return json_response({})


def _merged(repo: Repo, discussion: Discussion) -> tuple[dict[str, RepoFile], list[str]]:
    """The branch with the changes applied, and the paths that both sides changed differently."""
    assert discussion.base
    base, proposed = discussion.base.files, repo.refs[discussion.ref].files
    files, conflicts = dict(repo.at(discussion.branch).files), []
    for path in base.keys() | proposed.keys():
        old, new, current = (side[path].blob.xet_hash if path in side else None for side in (base, proposed, files))
        if new in (old, current):
            continue
        if current != old:
            conflicts.append(path)
        elif new is None:
            del files[path]
        else:
            files[path] = proposed[path]
    return files, sorted(conflicts)


def _find(repo: Repo, number: str) -> Discussion:
    if not 1 <= int(number) <= len(repo.discussions):
        raise Refusal(404, f"No discussion found matching num #{number}")
    return repo.discussions[int(number) - 1]


def _is_open(discussion: Discussion) -> bool:
    return discussion.status in ("draft", "open")


def _summary(repo: Repo, discussion: Discussion) -> dict[str, Any]:
    return {
        "num": discussion.number,
        "title": discussion.title,
        "status": discussion.status,
        "author": {"name": discussion.author},
        "createdAt": timestamp(discussion.created),
        "repo": {"name": repo.id, "type": "dataset"},
        "isPullRequest": discussion.base is not None,
    }


def _event(kind: str, data: dict[str, Any]) -> dict[str, Any]:
    return {"id": kind, "type": kind, "createdAt": timestamp(now()), "data": data}
