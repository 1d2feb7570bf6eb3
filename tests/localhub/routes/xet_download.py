"""The CAS calls of a download: which chunks make a file, and their bytes."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from localhub.content import Content, Piece
from localhub.network.messages import Refusal, Request, Response, StorageRefusal, json_response, ranged_response
from localhub.routes.xet_upload import HASH, require_version
from localhub.routing import route
from localhub.xet import hashes
from localhub.xet.shards import Term
from localhub.xet.store import XetStore
from localhub.xet.xorbs import Xorb

if TYPE_CHECKING:
    from localhub.hub import LocalHub

BOUNDARY = "xorb-ranges"


@route("cas", "GET", f"/(v1|v2)/reconstructions/{HASH}")
def reconstruction(hub: LocalHub, request: Request, version: str, file_hash: str) -> Response:
    require_version(hub, version)
    blob = hub.xet_tokens.check(request).by_xet_hash.get(file_hash)
    if blob is None:
        raise Refusal(404, "File not found")
    start, stop = request.byte_range(blob.size) or (0, blob.size)
    terms, skipped = _trim(hub.xet, hub.xet.terms_of(blob), start, stop)
    answer: dict[str, Any] = {
        "offset_into_first_range": skipped,
        "terms": [
            {"hash": hashes.to_text(term.xorb), "unpacked_length": term.size, "range": _span(term.start, term.stop)}
            for term in terms
        ],
    }
    fetches = {}
    for hash, runs in _merged_runs(terms).items():
        xorb = hub.xet.xorbs[hash]
        ranges = [
            {"chunks": _span(first, end), "bytes": _span(xorb.chunks[first].start, xorb.chunks[end - 1].stop - 1)}
            for first, end in runs
        ]
        if version == "v2":
            fetch = [{"url": _url(hub, xorb, ranges), "ranges": ranges}]
        else:
            fetch = [{"url": _url(hub, xorb, [r]), "range": r["chunks"], "url_range": r["bytes"]} for r in ranges]
        fetches[hashes.to_text(hash)] = fetch
    return json_response({**answer, "xorbs" if version == "v2" else "fetch_info": fetches})


@route("cdn", "GET", f"/xorbs/default/{HASH}")
def xorb_download(hub: LocalHub, request: Request, xorb_hash: str) -> Response:
    """Serves only the ranges that the URL was signed for, one at a time or together."""
    hub.signer.check(request)
    content = hub.xet.xorbs[hashes.from_text(xorb_hash)].serialized
    asked = [each.strip() for each in request.headers.get("range", "").removeprefix("bytes=").split(",")]
    if request.ignore_range:
        return Response(200, {}, content)
    if not set(asked) <= set(request.parameter("X-Xet-Signed-Range").removeprefix("bytes=").split(",")):
        raise StorageRefusal(403, "Auth failed: invalid range")
    if len(asked) == 1:
        return ranged_response(request, content, {})
    pieces: list[Piece] = []
    for each in asked:
        first, last = map(int, each.split("-"))
        head = f"--{BOUNDARY}\r\nContent-Range: bytes {each}/{len(content)}\r\n\r\n"
        pieces += [head.encode(), *content.slice(first, last + 1).pieces, b"\r\n"]
    body = Content([*pieces, f"--{BOUNDARY}--\r\n".encode()])
    return Response(206, {"Content-Type": f"multipart/byteranges; boundary={BOUNDARY}"}, body)


def _trim(store: XetStore, terms: list[Term], start: int, stop: int) -> tuple[list[Term], int]:
    """The chunks that cover a range of the file, and how many of their first bytes lie before it."""
    trimmed, skipped, offset = [], 0, 0
    for term in terms:
        if offset < stop and offset + term.size > start:
            kept, position = [], offset
            for index, ((_, size), *_) in enumerate(store.chunks_of(term), term.start):
                if position < stop and position + size > start:
                    kept.append((index, size))
                    skipped = max(skipped, start - position)
                position += size
            trimmed.append(Term(term.xorb, sum(size for _, size in kept), kept[0][0], kept[-1][0] + 1))
        offset += term.size
    return trimmed, skipped


def _merged_runs(terms: list[Term]) -> dict[bytes, list[tuple[int, int]]]:
    """Terms that touch share one range, so a range can hold more than the term that needs it."""
    runs: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
    for term in sorted(terms, key=lambda term: term.start):
        own = runs[term.xorb]
        if own and term.start <= own[-1][1]:
            own[-1] = own[-1][0], max(own[-1][1], term.stop)
        else:
            own.append((term.start, term.stop))
    return runs


def _span(start: int, end: int) -> dict[str, int]:
    return {"start": start, "end": end}


def _url(hub: LocalHub, xorb: Xorb, ranges: list[dict[str, dict[str, int]]]) -> str:
    policy = {"X-Xet-Signed-Range": "bytes=" + ",".join("{start}-{end}".format(**each["bytes"]) for each in ranges)}
    path = f"/xorbs/default/{hashes.to_text(xorb.hash)}"
    return hub.urls["cdn"] + hub.signer.sign(path, hub.settings.url_lifetime_seconds, **policy)
