"""Git LFS uploads: the batch call on the Hub, and the object store that takes the bytes."""

from __future__ import annotations

import math
import re
import secrets
from typing import TYPE_CHECKING, Any

from localhub import access
from localhub.blobs import Blob
from localhub.content import Content
from localhub.network.messages import Refusal, Request, Response, StorageRefusal, json_response
from localhub.repo import Repo
from localhub.routes.commits import check_storage
from localhub.routing import route

if TYPE_CHECKING:
    from localhub.hub import LocalHub

MEDIA_TYPE = "application/vnd.git-lfs+json"
MAX_OBJECTS = 1000
LARGEST_OBJECT_BYTES = 500 * 1000**3


@route("api", "POST", "/datasets/{id}.git/info/lfs/objects/batch")
def lfs_batch(hub: LocalHub, request: Request, repo_id: str) -> Response:
    body = request.json(MEDIA_TYPE)
    if MEDIA_TYPE not in request.headers.get("accept", ""):
        raise Refusal(406, f"Accept must be {MEDIA_TYPE}")
    revision = (body.get("ref") or {}).get("name")
    for_pull_request = revision is None or revision.startswith("refs/pr/")
    repo = access.writable(request, hub.repos.get(repo_id.lower()), by_anyone=for_pull_request)
    if revision is not None:
        repo.at(revision)
    check_storage(hub, repo)
    if body["operation"] != "upload" or body.get("hash_algo", "sha256") != "sha256":
        raise Refusal(422, "Only uploads by SHA-256 are served")
    if len(body["objects"]) > MAX_OBJECTS:
        raise Refusal(413, f"At most {MAX_OBJECTS} objects fit in a batch")
    multipart = "multipart" in body.get("transfers", [])
    objects = [{**each, **_plan(hub, repo, each["oid"], each["size"], multipart)} for each in body["objects"]]
    return json_response({"transfer": "basic", "objects": objects}, headers={"Content-Type": MEDIA_TYPE})


@route("api", "POST", "/datasets/{id}.git/info/lfs/objects/verify")
def lfs_verify(hub: LocalHub, request: Request, repo_id: str) -> Response:
    repo = access.writable(request, hub.repos.get(repo_id.lower()), by_anyone=True)
    body = request.json(MEDIA_TYPE if "git-lfs" in request.headers.get("content-type", "") else "application/json")
    blob = repo.by_sha256.get(body["oid"])
    if blob is None or blob.size != body["size"]:
        raise Refusal(404, f"Object {body['oid']} was not uploaded")
    return Response()


@route("s3", "PUT", "/lfs/{id}/{oid}")
def lfs_put(hub: LocalHub, request: Request, repo_id: str, oid: str) -> Response:
    check_put(hub, request)
    _store(hub, repo_id, oid, Content([hub.disk.keep(request.body)]))
    return Response(headers={"ETag": f'"{oid[:32]}"'})


@route("s3", "PUT", "/lfs-parts/{upload}/{number}")
def lfs_part(hub: LocalHub, request: Request, upload: str, number: str) -> Response:
    check_put(hub, request)
    etag = f'"{secrets.token_hex(16)}"'
    hub.lfs_parts[upload][int(number)] = etag, hub.disk.keep(request.body)
    return Response(headers={"ETag": etag})


@route("s3", "POST", "/lfs-complete/{id}/{upload}")
def lfs_complete(hub: LocalHub, request: Request, repo_id: str, upload: str) -> Response:
    hub.signer.check(request)
    body = request.json(MEDIA_TYPE)
    parts = sorted(hub.lfs_parts[upload].items())
    if [(part["partNumber"], part["etag"]) for part in body["parts"]] != [(n, etag) for n, (etag, _) in parts]:
        raise StorageRefusal(400, "InvalidPart: the parts must be listed in order, each with its ETag")
    _store(hub, repo_id, body["oid"], Content(piece for _, (_, piece) in parts))
    return json_response({"success": True})


def check_put(hub: LocalHub, request: Request) -> None:
    """What the object store demands of any signed upload."""
    hub.signer.check(request)
    if "content-length" not in request.headers:
        raise StorageRefusal(501, "NotImplemented: Transfer-Encoding is not supported")
    if len(request.body) != int(request.parameter("Size")):
        raise StorageRefusal(400, "The body does not have the size that was signed for")


def _plan(hub: LocalHub, repo: Repo, oid: str, size: int, multipart: bool) -> dict[str, Any]:
    def signed(path: str, size: int) -> str:
        return hub.urls["s3"] + hub.signer.sign(path, hub.settings.url_lifetime_seconds, Size=str(size))

    if repo.storage_version != 1:
        return {"error": {"code": 422, "message": "This repository accepts only Xet uploads"}}
    if not re.fullmatch("[0-9a-f]{64}", oid) or not 0 < size <= LARGEST_OBJECT_BYTES:
        return {"error": {"code": 422, "message": "Invalid oid or size"}}
    if oid in repo.by_sha256:
        return {}
    part_bytes = hub.settings.lfs_part_bytes
    upload: dict[str, Any]
    if multipart and size > part_bytes:
        upload_id = secrets.token_hex(8)
        hub.lfs_parts[upload_id] = {}
        # In the order of text, which is not the order of the parts.
        numbers = sorted(range(1, math.ceil(size / part_bytes) + 1), key=str)
        header = {
            str(n): signed(f"/lfs-parts/{upload_id}/{n}", min(part_bytes, size - (n - 1) * part_bytes)) for n in numbers
        }
        header["chunk_size"] = str(part_bytes)
        upload = {"href": signed(f"/lfs-complete/{repo.id}/{upload_id}", size), "header": header}
    else:
        upload = {"href": signed(f"/lfs/{repo.id}/{oid}", size)}
    verify = {"href": f"{hub.endpoint}/datasets/{repo.id}.git/info/lfs/objects/verify"}
    return {"actions": {"upload": upload, "verify": verify}}


def _store(hub: LocalHub, repo_id: str, oid: str, content: Content) -> None:
    blob = Blob.of(content)
    if blob.sha256 != oid:
        raise StorageRefusal(400, "BadDigest: the SHA-256 does not match the bytes")
    hub.repo(repo_id).hold(blob)
