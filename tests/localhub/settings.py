"""The switches and limits that tests may change. The defaults are those of a free account."""

from dataclasses import dataclass


@dataclass(slots=True)
class Settings:
    # Requests allowed to one account in each window.
    api_quota: int = 1000
    resolve_quota: int = 5000
    quota_window_seconds: float = 300
    commit_quota: int = 128
    commit_window_seconds: float = 3600

    tree_page_size: int = 1000
    commits_page_size: int = 50
    max_siblings: int = 1000
    # Additions and deletions together. The Hub has been seen to time out at this size.
    max_files_per_commit: int = 2000
    max_files_per_folder: int = 10_000
    max_files_per_repo: int = 1_000_000
    # Whether the account has no room for more private files.
    storage_full: bool = False
    # An owner can turn them off.
    pull_requests: bool = True
    max_operations_per_batch: int = 1000
    # A bucket's listing shows it as it was this long ago. Downloads are current.
    bucket_listing_lag_seconds: float = 0
    # The same for look-ups by path, which `huggingface_hub` takes to be current.
    bucket_look_up_lag_seconds: float = 0

    # Off, the Hub knows neither `lfs-files/duplicate` nor `copyFile`.
    copies: bool = True

    url_lifetime_seconds: float = 3600
    # HfFileSystem accepts gzip on ranged reads, so the official clients need this off.
    gzip_overrides_range: bool = False
    # Larger LFS objects are uploaded in parts of this size.
    lfs_part_bytes: int = 16 * 1024 * 1024

    # How repos made from now on are stored: version 2 refuses LFS.
    storage_version: int = 1
    sha256_commit_ids: bool = False

    xet: bool = True
    xet_grants: bool = True
    # Off, /v2/shards and /v2/reconstructions answer 404 and clients must use /v1.
    xet_v2_routes: bool = True
    xet_global_dedup: bool = True
    xet_token_lifetime_seconds: float = 900
    # Postpones hash checks until `XetStore.finish_checks`, so a benchmark does not time them.
    postpone_checks: bool = False
