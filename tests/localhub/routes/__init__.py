"""The Hub's endpoints. Importing this package registers all of them."""

from localhub.routes import buckets, cdn, commits, lfs, listing, pull_requests, refs, repos, resolve

__all__ = ["buckets", "cdn", "commits", "lfs", "listing", "pull_requests", "refs", "repos", "resolve"]
