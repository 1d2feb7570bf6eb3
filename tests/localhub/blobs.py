"""Stored files, known by their content."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from localhub.content import Content
from localhub.xet import hashes

FIXED_CHUNK_BYTES = 64 * 1024


@dataclass(eq=False)
class Blob:
    size: int
    sha256: str | None
    xet_hash: str
    load: Callable[[], Content]

    @cached_property
    def content(self) -> Content:
        return self.load()

    @staticmethod
    def of(content: Content) -> Blob:
        """Hashes a file that did not arrive by Xet.

        It is cut at fixed offsets, which Xet allows, so its Xet hash is valid but is not the one
        that a client would compute, and uploads do not deduplicate against it.
        """
        sha256 = hashlib.sha256()
        chunks = []
        for block in content.blocks(FIXED_CHUNK_BYTES):
            sha256.update(block)
            chunks.append(hashes.chunk_node(block))
        xet_hash = hashes.to_text(hashes.file_hash(chunks))
        return Blob(len(content), sha256.hexdigest(), xet_hash, lambda: content)
