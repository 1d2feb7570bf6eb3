"""What repos and buckets have in common."""

from dataclasses import dataclass, field
from datetime import datetime, timezone

from localhub.blobs import Blob


def now() -> datetime:
    return datetime.now(timezone.utc)


def timestamp(moment: datetime) -> str:
    return moment.astimezone(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(eq=False, kw_only=True)
class Storage:
    id: str
    owner: str
    private: bool = False
    # Only the owner has been let in.
    gated: bool = False
    disabled: bool = False
    # Content is copied by hash only within a storage region.
    region: str = "us"
    created: datetime = field(default_factory=now)
    # Uploads belong to one repo or bucket, whether or not a path names them yet.
    by_sha256: dict[str, Blob] = field(default_factory=dict, repr=False)
    by_xet_hash: dict[str, Blob] = field(default_factory=dict, repr=False)

    def hold(self, blob: Blob) -> None:
        self.by_xet_hash[blob.xet_hash] = blob
        if blob.sha256:
            self.by_sha256[blob.sha256] = blob

    def release(self, blob: Blob) -> None:
        self.by_xet_hash.pop(blob.xet_hash, None)
        self.by_sha256.pop(blob.sha256 or "", None)
