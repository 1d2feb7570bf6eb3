"""Stored files, known by their content."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from localhub.content import Content
from localhub.xet import hashes
from localhub.xet.chunker import chunk_bounds


@dataclass(eq=False)
class Blob:
    size: int
    sha256: str | None
    xet_hash: str
    load: Callable[[], Content]
    # Only of a file that did not arrive by Xet.
    chunk_sizes: list[int] = field(default_factory=list, repr=False)

    @cached_property
    def content(self) -> Content:
        return self.load()

    @staticmethod
    def of(content: Content) -> Blob:
        """Hashes a file that did not arrive by Xet, cut into the chunks that a client would make of it."""
        sha256 = hashlib.sha256()
        chunks = []
        for start, stop in pairwise(chunk_bounds(content)):
            block = bytes(content.slice(start, stop))
            sha256.update(block)
            chunks.append(hashes.chunk_node(block))
        xet_hash = hashes.to_text(hashes.file_hash(chunks))
        return Blob(len(content), sha256.hexdigest(), xet_hash, lambda: content, [size for _, size in chunks])
