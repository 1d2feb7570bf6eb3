"""Turns a path into bytes (git blobs) or a signed CDN URL (everything else)."""

from __future__ import annotations

import gzip
from typing import TYPE_CHECKING
from urllib.parse import quote

from localhub import access
from localhub.blobs import Blob
from localhub.content import Content
from localhub.network.messages import Refusal, Request, Response, json_response, ranged_response, redirect
from localhub.repo import Repo, RepoFile
from localhub.routes.cdn import download_url
from localhub.routing import route

if TYPE_CHECKING:
    from localhub.hub import LocalHub


@route("resolve", "GET HEAD", "/datasets/{id}/resolve/{revision}/{path}")
def resolve_file(hub: LocalHub, request: Request, repo_id: str, revision: str, path: str) -> Response:
    repo, commit_id, file = _find(hub, request, repo_id, revision, path)
    headers = {"X-Repo-Commit": commit_id}
    if not file.large:
        etag = f'"{repo.object_id(repo.git_bytes(file))}"'
        location = f"/api/resolve-cache/datasets/{repo.id}/{commit_id}/{quote(path)}?etag={quote(etag)}"
        return redirect(307, location, {**headers, "X-Linked-Etag": etag})
    if file.blob.xet_hash not in repo.by_xet_hash:
        raise Refusal(404, "This file has been permanently deleted", "EntryNotFound", headers)
    etag = file.blob.sha256 if repo.storage_version == 1 else file.blob.xet_hash
    headers["X-Linked-Etag"] = f'"{etag}"'
    return _to_cdn(hub, request, file.blob, path, f"/api/datasets/{repo.id}/xet-read-token/{commit_id}", headers)


@route("resolve", "GET HEAD", "/api/resolve-cache/datasets/{id}/{revision}/{path}")
def resolve_cache(hub: LocalHub, request: Request, repo_id: str, revision: str, path: str) -> Response:
    repo, commit_id, file = _find(hub, request, repo_id, revision, path)
    data = repo.git_bytes(file)
    headers = {"X-Repo-Commit": commit_id, "ETag": f'"{repo.object_id(data)}"'}
    may_compress = "range" not in request.headers or hub.settings.gzip_overrides_range
    if may_compress and "gzip" in request.headers.get("accept-encoding", ""):
        headers |= {"Content-Encoding": "gzip", "ETag": f"W/{headers['ETag']}"}
        return Response(200, headers, Content([gzip.compress(data, 1)]), chunked=True)
    return ranged_response(request, Content([data]), headers)


@route("resolve", "GET HEAD", "/buckets/{id}/resolve/{path}")
def resolve_bucket_file(hub: LocalHub, request: Request, bucket_id: str, path: str) -> Response:
    bucket = access.readable(request, hub.buckets.get(bucket_id.lower()))
    if path not in bucket.files:
        raise Refusal(404, "File not found", "EntryNotFound")
    blob = bucket.files[path].blob
    headers = {"X-Linked-Etag": f'"{blob.xet_hash}"', "X-Xet-Hash": blob.xet_hash}
    return _to_cdn(hub, request, blob, path, f"/api/buckets/{bucket.id}/xet-read-token", headers)


def _find(hub: LocalHub, request: Request, repo_id: str, revision: str, path: str) -> tuple[Repo, str, RepoFile]:
    # A gated repo shows its card to everyone.
    allowed = access.visible if path == "README.md" else access.readable
    repo = allowed(request, hub.repos.get(repo_id.lower()))
    commit = repo.at(revision)
    if path not in commit.files:
        raise Refusal(404, "Entry not found", "EntryNotFound", {"X-Repo-Commit": commit.id})
    return repo, commit.id, commit.files[path]


def _to_cdn(
    hub: LocalHub, request: Request, blob: Blob, path: str, token_path: str, headers: dict[str, str]
) -> Response:
    headers["X-Linked-Size"] = str(blob.size)
    if hub.settings.xet:
        refresh = hub.endpoint + token_path
        reconstruction = f"{hub.urls['cas']}/v1/reconstructions/{blob.xet_hash}"
        headers["X-Xet-Hash"] = blob.xet_hash
        headers["Link"] = f'<{refresh}>; rel="xet-auth", <{reconstruction}>; rel="xet-reconstruction-info"'
        if "application/vnd.xet-fileinfo+json" in request.headers.get("accept", ""):
            description = {"hash": blob.xet_hash, "size": str(blob.size), "etag": headers["X-Linked-Etag"]}
            links = {"refreshUrl": refresh, "reconstructionUrl": reconstruction}
            return json_response(description | links, headers=headers)
    return redirect(302, download_url(hub, blob, path, request.headers.get("range")), headers)
