"""The CAS calls of an upload: deduplication, xorbs, then the shard."""

from __future__ import annotations

import json
import secrets
from typing import TYPE_CHECKING

from localhub.content import Content, Piece
from localhub.network.messages import Refusal, Request, Response, StorageRefusal, json_response
from localhub.repo import Repo
from localhub.routes.lfs import check_put
from localhub.routing import route
from localhub.xet import hashes
from localhub.xet.xorbs import InvalidUpload

if TYPE_CHECKING:
    from localhub.hub import LocalHub

HASH = "([0-9a-f]{64})"
CHECKSUM_HEADER = "x-amz-checksum-crc64nvme"


@route("cas", "GET", f"/v1/chunks/default(?:-merkledb)?/{HASH}")
def dedup(hub: LocalHub, request: Request, chunk_hash: str) -> Response:
    hub.xet_tokens.check(request)
    answer = hub.xet.dedup_shard(hashes.from_text(chunk_hash)) if hub.settings.xet_global_dedup else None
    if answer is None:
        raise Refusal(404, "The chunk is not tracked")
    return Response(200, {"Content-Type": "application/octet-stream"}, Content([answer]))


@route("cas", "POST", f"/v1/xorbs/default/{HASH}")
def xorb_upload(hub: LocalHub, request: Request, xorb_hash: str) -> Response:
    hub.xet_tokens.check(request, write=True)
    return _add_xorb(hub, xorb_hash, hub.disk.keep(request.body))


@route("cas", "POST", f"/v1/xorb-grants/default/{HASH}")
def xorb_grant(hub: LocalHub, request: Request, xorb_hash: str) -> Response:
    """The CRC is handed back but not computed: the xorb's hash covers the same bytes."""
    if not hub.settings.xet_grants:
        raise Refusal(404, "Not found")
    hub.xet_tokens.check(request, write=True)
    body = request.json()
    checksum = body["checksum"]["value"]
    if body["checksum"]["algo"] != "crc64nvme" or not (isinstance(checksum, str) and checksum.isdigit()):
        raise Refusal(400, "The checksum must be a CRC-64/NVME, as a decimal string")
    if hashes.from_text(xorb_hash) in hub.xet.xorbs:
        return json_response({})
    grant = secrets.token_hex(16)
    lifetime = hub.settings.url_lifetime_seconds
    url = hub.urls["s3"] + hub.signer.sign(f"/xorb-uploads/{grant}", lifetime, Size=str(body["length"]), Crc=checksum)
    return json_response({"id": grant, "method": "PUT", "url": url, "headers": {CHECKSUM_HEADER: checksum}}, 201)


@route("s3", "PUT", "/xorb-uploads/{grant}")
def xorb_put(hub: LocalHub, request: Request, grant: str) -> Response:
    check_put(hub, request)
    if request.headers.get(CHECKSUM_HEADER) != request.parameter("Crc"):
        raise StorageRefusal(403, "SignatureDoesNotMatch: the grant's headers were not sent")
    if grant in hub.xet.granted:
        raise StorageRefusal(412, "PreconditionFailed")
    hub.xet.granted[grant] = hub.disk.keep(request.body)
    return Response()


@route("cas", "POST", f"/v1/xorb-commits/default/{HASH}/grant/{{grant}}")
def xorb_commit(hub: LocalHub, request: Request, xorb_hash: str, grant: str) -> Response:
    hub.xet_tokens.check(request, write=True)
    if grant not in hub.xet.granted:
        raise Refusal(404, "Nothing was uploaded for this grant")
    return _add_xorb(hub, xorb_hash, hub.xet.granted[grant])


@route("cas", "POST", "/(v1|v2)/shards")
def shard(hub: LocalHub, request: Request, version: str) -> Response:
    """Version 2 answers 200 whatever happens, and tells the outcome in its last event."""
    require_version(hub, version)
    storage = hub.xet_tokens.check(request, write=True)
    try:
        needs_sha256 = isinstance(storage, Repo) and storage.storage_version == 1
        for blob in hub.xet.add_shard(bytes(request.body), needs_sha256=needs_sha256):
            storage.hold(blob)
        events = [{"type": "committing", "stage": "syncing"}, {"type": "result"}]
    except InvalidUpload as error:
        if version == "v1":
            raise Refusal(400, str(error)) from error
        events = [{"type": "error", "message": str(error), "retryable": False}]
    if version == "v1":
        return json_response({"result": 1})
    lines = [
        f"{json.dumps(event)}\n".encode() for event in [{"type": "validating", "verified": 0, "total": 1}, *events]
    ]
    return Response(200, {"Content-Type": "application/x-ndjson"}, Content(lines), chunked=True)


def require_version(hub: LocalHub, version: str) -> None:
    if version == "v2" and not hub.settings.xet_v2_routes:
        raise Refusal(404, "Not found")


def _add_xorb(hub: LocalHub, xorb_hash: str, serialized: Piece) -> Response:
    try:
        return json_response({"was_inserted": hub.xet.add_xorb(hashes.from_text(xorb_hash), serialized)})
    except InvalidUpload as error:
        raise Refusal(400, str(error)) from error
