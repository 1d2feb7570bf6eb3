"""Storage Buckets."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from localhub import access
from localhub.bucket import Bucket, BucketFile
from localhub.network.messages import Refusal, Request, Response, json_response
from localhub.routes.paging import cursor_of, page_response
from localhub.routes.repos import wants_private
from localhub.routing import route
from localhub.storage import Storage, timestamp

if TYPE_CHECKING:
    from localhub.hub import LocalHub

LARGEST_PAGE = 5000
MAX_PATHS = 2000
_ILLEGAL_KEY = re.compile(r"^$|^/|/$|^\./|\.\.$|//|\.\./|[\\\0]")


@route("api", "POST", "/api/buckets/{namespace}/{name}")
def create_bucket(hub: LocalHub, request: Request, namespace: str, name: str) -> Response:
    namespace = access.logged_in(request).name if namespace == "me" else namespace
    access.creator(request, namespace, name)
    bucket_id = f"{namespace}/{name}"
    url = {"url": f"{hub.endpoint}/buckets/{bucket_id}"}
    if bucket_id.lower() in hub.buckets:
        raise Refusal(409, "You already created this bucket", details=url)
    hub.create_bucket(bucket_id, private=wants_private(request.json()))
    return json_response(url)


@route("api", "GET", "/api/buckets/{id}")
def bucket_info(hub: LocalHub, request: Request, bucket_id: str) -> Response:
    return json_response(_describe(access.readable(request, hub.buckets.get(bucket_id.lower()))))


@route("api", "DELETE", "/api/buckets/{id}")
def delete_bucket(hub: LocalHub, request: Request, bucket_id: str) -> Response:
    access.writable(request, hub.buckets.get(bucket_id.lower()))
    del hub.buckets[bucket_id.lower()]
    return Response()


@route("api", "GET", "/api/buckets/{id}/tree/?", "/api/buckets/{id}/tree/{path}")
def bucket_tree(hub: LocalHub, request: Request, bucket_id: str, prefix: str = "") -> Response:
    """The prefix is matched as a string, and the listing is recursive unless told otherwise."""
    bucket = access.readable(request, hub.buckets.get(bucket_id.lower()))
    size = int(request.parameter("limit", str(hub.settings.tree_page_size)))
    if not 0 < size <= LARGEST_PAGE:
        raise Refusal(400, f"limit must be between 1 and {LARGEST_PAGE}")
    recursive = request.flag("recursive", default=True)
    files, tree = bucket.as_listed(hub.settings.bucket_listing_lag_seconds)
    if not recursive and prefix and prefix in tree.folders:
        prefix += "/"
    paths, more = tree.page(prefix, recursive, cursor_of(request), size)
    entries = [_entry(bucket, path, files.get(path)) for path in dict.fromkeys(paths) if path in files or not recursive]
    return page_response(hub, request, entries, paths[-1] if more else None)


@route("api", "POST", "/api/buckets/{id}/paths-info")
def bucket_paths_info(hub: LocalHub, request: Request, bucket_id: str) -> Response:
    bucket = access.readable(request, hub.buckets.get(bucket_id.lower()))
    paths = request.json()["paths"]
    if len(paths) > MAX_PATHS:
        raise Refusal(413, f"At most {MAX_PATHS} paths can be asked for at once")
    files, _ = bucket.as_listed(hub.settings.bucket_look_up_lag_seconds)
    return json_response([_entry(bucket, path, files[path]) for path in paths if path in files])


@route("api", "POST", "/api/buckets/{id}/batch")
def bucket_batch(hub: LocalHub, request: Request, bucket_id: str) -> Response:
    """Not atomic: what can be applied is, and only the body tells of the rest."""
    bucket = access.writable(request, hub.buckets.get(bucket_id.lower()))
    operations = request.json_lines()
    if len(operations) > hub.settings.max_operations_per_batch:
        raise Refusal(413, f"A batch holds at most {hub.settings.max_operations_per_batch} operations")
    deletes = [operation["type"] == "deleteFile" for operation in operations]
    if deletes != sorted(deletes):
        raise Refusal(400, "All additions must come before the deletions")
    failed = []
    for index, operation in enumerate(operations):
        error = "Internal error" if index < request.failing_operations else _apply(hub, request, bucket, operation)
        if error:
            failed.append({"path": operation["path"], "error": error})
    succeeded = len(operations) - len(failed)
    outcome = {"success": not failed, "processed": len(operations), "succeeded": succeeded, "failed": failed}
    return json_response(outcome, 422 if failed and not succeeded else 200)


def _apply(hub: LocalHub, request: Request, bucket: Bucket, operation: dict[str, Any]) -> str | None:
    """Returns why the operation failed, if it did."""
    kind, path = operation["type"], operation["path"]
    if _ILLEGAL_KEY.search(path):
        return "Invalid path"
    if kind == "deleteFile":
        bucket.delete(path)
        return None
    if kind == "copyFile" and hub.settings.copies:
        source = _source_of(hub, request, operation)
        if source.region != bucket.region:
            return "The source is in another storage region"
        stored = source.by_xet_hash
    elif kind == "addFile":
        stored = bucket.by_xet_hash
    else:
        return f"Unknown operation {kind}"
    if operation["xetHash"] not in stored:
        return "File not found in Xet storage"
    modified = datetime.fromtimestamp(operation["mtime"] / 1000, timezone.utc) if "mtime" in operation else None
    bucket.put(path, stored[operation["xetHash"]], modified)
    return None


def _source_of(hub: LocalHub, request: Request, operation: dict[str, Any]) -> Storage:
    sources: dict[str, Mapping[str, Storage]] = {"bucket": hub.buckets, "dataset": hub.repos, "model": {}, "space": {}}
    if operation["sourceRepoType"] not in sources:
        raise Refusal(400, f"Invalid sourceRepoType: {operation['sourceRepoType']}")
    return access.readable(request, sources[operation["sourceRepoType"]].get(operation["sourceRepoId"].lower()))


def _describe(bucket: Bucket) -> dict[str, Any]:
    return {
        "id": bucket.id,
        "private": bucket.private,
        "createdAt": timestamp(bucket.created),
        "updatedAt": timestamp(bucket.updated),
        "size": sum(file.blob.size for file in bucket.files.values()),
        "totalFiles": len(bucket.files),
    }


def _entry(bucket: Bucket, path: str, file: BucketFile | None) -> dict[str, Any]:
    if file is None:
        return {"type": "directory", "path": path, "uploadedAt": timestamp(bucket.updated)}
    return {
        "type": "file",
        "path": path,
        "size": file.blob.size,
        "xetHash": file.blob.xet_hash,
        "mtime": timestamp(file.modified),
        "uploadedAt": timestamp(file.uploaded),
    }
