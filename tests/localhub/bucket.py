"""A Storage Bucket: mutable files, with no history."""

import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from localhub.blobs import Blob
from localhub.storage import Storage, now
from localhub.tree import Tree


class BucketFile(NamedTuple):
    blob: Blob
    modified: datetime
    uploaded: datetime


@dataclass(eq=False, kw_only=True)
class Bucket(Storage):
    files: dict[str, BucketFile] = field(default_factory=dict, repr=False)
    updated: datetime = field(default_factory=now)
    _tree: Tree | None = field(default=None, repr=False)
    # When each path changed, and what it held before.
    _changes: list[tuple[float, str, BucketFile | None]] = field(default_factory=list, repr=False)

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            self._tree = Tree(self.files)
        return self._tree

    def as_listed(self, lag_seconds: float) -> tuple[dict[str, BucketFile], Tree]:
        """The files as they were that long ago."""
        if not lag_seconds:
            return self.files, self.tree
        files, moment = dict(self.files), time.monotonic() - lag_seconds
        for changed, path, before in reversed(self._changes):
            if changed <= moment:
                break
            if before:
                files[path] = before
            else:
                files.pop(path, None)
        return files, Tree(files)

    def catch_up(self) -> None:
        """Makes a lagging listing show all changes so far."""
        self._changes.clear()

    def put(self, path: str, blob: Blob, modified: datetime | None = None) -> None:
        self._touch(path)
        self.hold(blob)
        self.files[path] = BucketFile(blob, modified or self.updated, self.updated)

    def delete(self, path: str) -> None:
        self._touch(path)
        self.files.pop(path, None)

    def _touch(self, path: str) -> None:
        self._changes.append((time.monotonic(), path, self.files.get(path)))
        self.updated = now()
        self._tree = None
