"""Bytes that may lie in memory, on disk or both, and can be sliced without being read."""

from __future__ import annotations

import itertools
import os
import shutil
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

KEPT_IN_MEMORY_BYTES = 32 * 1024


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a file. It slices like `bytes`."""

    path: str
    offset: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, part: slice) -> Span:
        start, stop, _ = part.indices(self.length)
        return Span(self.path, self.offset + start, stop - start)

    def __bytes__(self) -> bytes:
        with open(self.path, "rb") as file:
            file.seek(self.offset)
            return file.read(self.length)


Piece = bytes | Span


class Content:
    __slots__ = ("_starts", "pieces")

    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self.pieces = [piece for piece in pieces if len(piece)]
        self._starts = list(itertools.accumulate(map(len, self.pieces), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __bytes__(self) -> bytes:
        return b"".join(map(bytes, self.pieces))

    def slice(self, start: int, stop: int) -> Content:
        pieces = []
        index = bisect_right(self._starts, start) - 1
        while index < len(self.pieces) and self._starts[index] < stop:
            origin = self._starts[index]
            pieces.append(self.pieces[index][max(start - origin, 0) : stop - origin])
            index += 1
        return Content(pieces)

    def blocks(self, size: int) -> Iterator[bytes]:
        for start in range(0, len(self), size):
            yield bytes(self.slice(start, start + size))


class Disk:
    """A folder that keeps whatever is too large for memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names = itertools.count()

    def keep(self, source: Piece | Path) -> Piece:
        if isinstance(source, Path):
            target = str(shutil.copyfile(source, self._new_path()))
            return Span(target, 0, os.path.getsize(target))
        if isinstance(source, Span) or len(source) <= KEPT_IN_MEMORY_BYTES:
            return source
        return self.spool([source])

    def spool(self, blocks: Iterable[bytes | memoryview]) -> Span:
        with self._new_path().open("wb") as file:
            file.writelines(blocks)
            return Span(file.name, 0, file.tell())

    def _new_path(self) -> Path:
        return self._folder / str(next(self._names))
