"""A repo's stored objects: sharing them with another repo, listing them, and purging them and the history."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from localhub import access
from localhub.blobs import Blob
from localhub.network.messages import Refusal, Request, Response, json_response
from localhub.repo import Repo
from localhub.routes.commits import check_storage
from localhub.routes.paging import cursor_of, page_response
from localhub.routing import route
from localhub.storage import Storage, timestamp

if TYPE_CHECKING:
    from localhub.hub import LocalHub

# The Hub's limits are unknown. These are the most that `huggingface_hub` sends.
MAX_DUPLICATES = 500
MAX_DELETIONS = 1000


@route("api", "POST", "/api/(datasets|buckets)/{id}/lfs-files/duplicate")
def lfs_duplicate(hub: LocalHub, request: Request, kind: str, source_id: str) -> Response:
    """Shares stored objects with a repo, whose commits may then name them. Only the body tells of failures."""
    if not hub.settings.copies:
        raise Refusal(404, f"Sorry, we can't find POST {request.path}")
    sources = hub.buckets if kind == "buckets" else hub.repos
    source: Storage = access.readable(request, sources.get(source_id.lower()))
    body = request.json()
    if body["target"]["type"] != "dataset":
        raise Refusal(400, "This Hub holds only repos of type dataset")
    target = access.writable(request, hub.repos.get(body["target"]["name"].lower()))
    if not 0 < len(body["files"]) <= MAX_DUPLICATES:
        raise Refusal(400, f"Between 1 and {MAX_DUPLICATES} files can be duplicated at once")
    if not all(file.get("xetHash") and file.get("filename") for file in body["files"]):
        raise Refusal(400, "Each file needs a xetHash and a filename")
    check_storage(hub, target)
    failed = []
    for index, file in enumerate(body["files"]):
        error = "Internal error" if index < request.failing_operations else _share(source, target, file)
        if error:
            failed.append({name: file[name] for name in ("xetHash", "sha256") if name in file} | {"error": error})
    return json_response({"failed": failed})


@route("api", "GET", "/api/datasets/{id}/lfs-files")
def lfs_files(hub: LocalHub, request: Request, repo_id: str) -> Response:
    """Every object that the repo stores, whether or not a commit still names it."""
    repo = access.writable(request, hub.repos.get(repo_id.lower()))
    after = cursor_of(request)
    stored = {oid: blob for oid, blob in sorted(_large_objects(repo).items()) if oid > after}
    page = list(stored)[: hub.settings.tree_page_size]
    entries = [
        {
            "fileOid": oid,
            "oid": repo.object_id(oid.encode()),
            "filename": repo.first_paths[stored[oid].xet_hash],
            "size": stored[oid].size,
            "pushedAt": timestamp(repo.created),
        }
        for oid in page
    ]
    return page_response(hub, request, entries, page[-1] if len(stored) > len(page) else None)


@route("api", "POST", "/api/datasets/{id}/lfs-files/batch")
def lfs_purge(hub: LocalHub, request: Request, repo_id: str) -> Response:
    repo = access.writable(request, hub.repos.get(repo_id.lower()))
    deletions = request.json()["deletions"]
    if len(deletions["sha"]) > MAX_DELETIONS:
        raise Refusal(413, f"At most {MAX_DELETIONS} files can be deleted at once")
    stored = _large_objects(repo)
    if unknown := [oid for oid in deletions["sha"] if oid not in stored]:
        raise Refusal(404, f"No such LFS file: {unknown[0]}")
    blobs = [stored[oid] for oid in deletions["sha"]]
    for blob in blobs:
        repo.release(blob)
    if deletions["rewriteHistory"]:
        repo.remove_from_history({blob.xet_hash for blob in blobs})
    return Response()


@route("api", "POST", "/api/datasets/{id}/super-squash/{branch}")
def super_squash(hub: LocalHub, request: Request, repo_id: str, branch: str) -> Response:
    repo = access.writable(request, hub.repos.get(repo_id.lower()))
    made = repo.squash(repo.writable_ref(branch), request.json()["message"], access.logged_in(request).name)
    return json_response({"commitId": made.id})


def _share(source: Storage, target: Repo, file: dict[str, Any]) -> str | None:
    """Returns why the file cannot be shared, if so."""
    blob = source.by_xet_hash.get(file["xetHash"])
    if blob is None or file.get("sha256", blob.sha256) != blob.sha256:
        return "No such object"
    if source.region != target.region:
        return "The source is in another storage region"
    if "sha256" not in file and target.storage_version == 1:
        return "This repository needs the SHA-256 of each file"
    target.hold(blob)
    if "sha256" in file:
        target.shared_by_sha256[file["sha256"]] = blob
    return None


def _large_objects(repo: Repo) -> dict[str, Blob]:
    """By the hash that the repo's pointers hold."""
    blobs = [blob for blob in repo.by_xet_hash.values() if blob.xet_hash in repo.first_paths]
    return {(blob.sha256 if repo.storage_version == 1 else None) or blob.xet_hash: blob for blob in blobs}
