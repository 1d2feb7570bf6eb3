"""A Storage Bucket: mutable files, with no history."""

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

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            self._tree = Tree(self.files)
        return self._tree

    def put(self, path: str, blob: Blob, modified: datetime | None = None) -> None:
        self._touch()
        self.hold(blob)
        self.files[path] = BucketFile(blob, modified or self.updated, self.updated)

    def delete(self, path: str) -> None:
        self._touch()
        self.files.pop(path, None)

    def _touch(self) -> None:
        self.updated = now()
        self._tree = None
