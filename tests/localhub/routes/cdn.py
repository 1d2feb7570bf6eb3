"""The CDN, which serves whole files by signed URL."""

from __future__ import annotations

from typing import TYPE_CHECKING

from localhub.blobs import Blob
from localhub.network.messages import Request, Response, StorageRefusal, ranged_response
from localhub.routing import route

if TYPE_CHECKING:
    from localhub.hub import LocalHub


def download_url(hub: LocalHub, blob: Blob, path: str, byte_range: str | None) -> str:
    """A URL asked for with a range serves only that range."""
    hub.published[blob.xet_hash] = blob
    policy = {"response-content-disposition": f'inline; filename="{path}";'}
    if byte_range:
        policy["Range"] = byte_range
    target = hub.signer.sign(f"/xet-bridge/{blob.xet_hash}", hub.settings.url_lifetime_seconds, **policy)
    return hub.urls["cdn"] + target


@route("cdn", "GET HEAD", "/xet-bridge/{hash}")
def file_download(hub: LocalHub, request: Request, xet_hash: str) -> Response:
    hub.signer.check(request)
    if "Range" in request.query and request.headers.get("range") != request.parameter("Range"):
        raise StorageRefusal(403, "Auth failed: invalid range")
    return ranged_response(request, hub.published[xet_hash].content, {"ETag": f'"{xet_hash[::-1]}"'})
