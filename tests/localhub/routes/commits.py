"""Preupload and commit."""

from __future__ import annotations

import base64
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from localhub import access
from localhub.cards import card_data
from localhub.network.messages import Refusal, Request, Response, json_response
from localhub.repo import Repo, RepoFile, is_large, too_large_for_git
from localhub.routing import route
from localhub.storage import Storage
from localhub.tree import Tree

if TYPE_CHECKING:
    from localhub.hub import LocalHub

MAX_PREUPLOAD_FILES = 256


@route("api", "POST", "/api/datasets/{id}/preupload/{revision}")
def preupload(hub: LocalHub, request: Request, repo_id: str, revision: str) -> Response:
    repo = repo_to_write(hub, request, repo_id, revision)
    present = repo.at(revision).files
    body = request.json()
    if len(body["files"]) > MAX_PREUPLOAD_FILES:
        raise Refusal(413, f"At most {MAX_PREUPLOAD_FILES} files can be checked at once")
    ignored = body.get("gitIgnore")
    if ignored is None:
        ignored = bytes(present[".gitignore"].blob.content).decode() if ".gitignore" in present else ""
    large_mode = "xet" if repo.storage_version == 2 and body.get("supportsXetUploadMode") else "lfs"
    answers = []
    for file in body["files"]:
        path = _checked_path(file["path"])
        large = is_large(path, file["size"], base64.b64decode(file["sample"], validate=True))
        answer = {"path": path, "uploadMode": large_mode if large else "regular"}
        if existing := present.get(path):
            if not existing.large:
                answer["oid"] = repo.object_id(repo.git_bytes(existing))
            elif repo.storage_version == 1:
                answer["oid"] = existing.blob.sha256
            else:
                answer["xetHash"] = existing.blob.xet_hash
        answers.append({**answer, "shouldIgnore": _is_ignored(path, ignored)})
    return json_response({"files": answers})


@route("api", "POST", "/api/datasets/{id}/commit/{revision}")
def commit(hub: LocalHub, request: Request, repo_id: str, revision: str) -> Response:
    repo = repo_to_write(hub, request, repo_id, revision)
    author = access.logged_in(request).name
    ref = repo.writable_ref(revision)
    first, *operations = request.json_lines()
    header = first["value"]
    if first["key"] != "header" or not header.get("summary"):
        raise Refusal(400, "The first line must be a header with a summary")
    if len(operations) > hub.settings.max_files_per_commit:
        raise Refusal(413, f"A commit can change at most {hub.settings.max_files_per_commit} files")

    if request.flag("create_pr") and not hub.settings.pull_requests:
        raise Refusal(403, "Discussions and pull requests are turned off for this repo")

    parent = repo.refs[ref]
    expected = header.get("parentCommit")
    if expected and request.flag("create_pr"):
        parent = repo.at(expected)
    elif expected and not parent.id.startswith(expected):
        raise Refusal(412, "A commit has happened since. Please refresh and try again.")
    files = dict(parent.files)
    for operation in operations:
        _apply(hub, repo, files, operation["key"], operation["value"])
    check_layout(hub, files)
    if any(operation["key"] == "lfsFile" for operation in operations):
        check_storage(hub, repo)
    hub.quotas.spend_commit(author)

    title, description = header["summary"], header.get("description") or ""
    answer: dict[str, Any] = {"success": True}
    if request.flag("create_pr"):
        discussion = repo.discuss(title, description, author, "open", parent)
        discussion.branch, ref = ref.removeprefix("refs/heads/"), discussion.ref
        answer["pullRequestUrl"] = f"{hub.endpoint}/datasets/{repo.id}/discussions/{discussion.number}"
    made = repo.commit(ref, files, title, description, author)
    url = f"{hub.endpoint}/datasets/{repo.id}/commit/{made.id}"
    return json_response({**answer, "commitOid": made.id, "commitUrl": url})


def repo_to_write(hub: LocalHub, request: Request, repo_id: str, revision: str) -> Repo:
    repo = access.readable(request, hub.repos.get(repo_id.lower()))
    discussion = next((each for each in repo.discussions if each.ref == revision), None)
    is_author = discussion is not None and discussion.author == access.logged_in(request).name
    access.writable(request, repo, by_anyone=is_author or request.flag("create_pr"))
    if discussion and discussion.status in ("closed", "merged"):
        raise Refusal(400, f"The pull request is {discussion.status}")
    return repo


def check_storage(hub: LocalHub, storage: Storage) -> None:
    if hub.settings.storage_full and storage.private:
        raise Refusal(403, "Private repository storage limit reached, please upgrade your plan")


def check_layout(hub: LocalHub, files: dict[str, RepoFile]) -> None:
    if len(files) > (most := hub.settings.max_files_per_repo):
        raise Refusal(
            400, f"Your git repo would contain {len(files)} files after this push, over the limit of {most} files"
        )
    limit = hub.settings.max_files_per_folder
    for folder, entries in Tree(files).folders.items():
        if folder in files:
            raise Refusal(400, f"{folder} cannot be both a file and a directory")
        if len(entries) > limit:
            raise Refusal(
                400,
                "Your push was rejected because it contains too many files per directory. Each directory in "
                f"your git repo can only contain up to {limit} files. Offending directories: /{quote(folder)}/",
            )


def _apply(hub: LocalHub, repo: Repo, files: dict[str, RepoFile], kind: str, value: dict[str, Any]) -> None:
    path = _checked_path(value["path"].rstrip("/") if kind == "deletedFolder" else value["path"])
    if kind == "file":
        files[path] = _regular_file(hub, path, value)
    elif kind == "lfsFile":
        files[path] = _large_file(repo, path, value)
    elif kind == "deletedFile":
        if files.pop(path, None) is None:
            raise Refusal(404, f"A file with this name doesn't exist: {path}", "EntryNotFound")
    elif kind == "deletedFolder":
        inside = [each for each in files if each.startswith(f"{path}/")]
        if not inside:
            raise Refusal(404, f"A folder with this name doesn't exist: {path}", "EntryNotFound")
        for each in inside:
            del files[each]
    else:
        raise Refusal(400, f"Unknown operation {kind}")


def _regular_file(hub: LocalHub, path: str, value: dict[str, Any]) -> RepoFile:
    text = value["content"]
    data = base64.b64decode(text, validate=True) if value.get("encoding") == "base64" else text.encode()
    if too_large_for_git(len(data), data[:512]):
        raise Refusal(400, f"Your push was rejected because {path} is too large to be stored in git")
    if path == "README.md":
        card_data(data.decode(errors="replace"))
    return RepoFile(hub.blob_of(data), large=False)


def _large_file(repo: Repo, path: str, value: dict[str, Any]) -> RepoFile:
    algorithm, stored = ("sha256", repo.by_sha256) if repo.storage_version == 1 else ("xet", repo.by_xet_hash)
    if value.get("algo") == "sha256" and value["oid"] in repo.shared_by_sha256:
        stored = repo.shared_by_sha256
    elif value.get("algo", "sha256") != algorithm:
        raise Refusal(400, f"This repository takes large files by their {algorithm} hash")
    blob = stored.get(value["oid"])
    if blob is None or blob.size == 0 or value.get("size", blob.size) != blob.size:
        raise Refusal(
            400,
            "Your push was rejected because an LFS pointer pointed to a file that does not exist. "
            f"Offending file: {path}",
        )
    return RepoFile(blob, large=True)


def _checked_path(path: str) -> str:
    if any(segment in ("", ".", "..", ".git") for segment in path.split("/")):
        raise Refusal(422, f"Invalid path: {path}")
    return path


def _is_ignored(path: str, gitignore: str) -> bool:
    segments = path.split("/")
    prefixes = ["/".join(segments[: count + 1]) for count in range(len(segments))]
    ignored = False
    for line in map(str.strip, gitignore.splitlines()):
        pattern = line.removeprefix("!").rstrip("/")
        candidates = prefixes if "/" in pattern else segments
        if line.endswith("/"):
            candidates = candidates[:-1]
        if not line.startswith("#") and any(fnmatchcase(each, pattern.lstrip("/")) for each in candidates):
            ignored = not line.startswith("!")
    return ignored
