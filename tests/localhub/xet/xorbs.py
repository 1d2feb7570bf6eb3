"""Xorbs: runs of chunks, each behind an 8-byte header."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import lz4.frame

from localhub.content import Content, Disk, Piece
from localhub.xet import hashes
from localhub.xet.chunker import LARGEST_CHUNK_BYTES

HEADER_BYTES = 8
# Of unpacked bytes, as hf_xet counts them: with their headers, its xorbs can be a little larger.
LARGEST_XORB_BYTES = 64 * 1024 * 1024
MAX_CHUNKS = 8192
RAW, LZ4, GROUPED_LZ4 = 0, 1, 2


class InvalidUpload(Exception):
    pass


class Chunk(NamedTuple):
    node: hashes.Node
    data: Piece
    # Where it lies in the serialized xorb, header included.
    start: int
    stop: int


@dataclass(eq=False)
class Xorb:
    hash: bytes
    serialized: Content
    _unpack: Callable[[], list[Chunk]]

    @cached_property
    def chunks(self) -> list[Chunk]:
        return self._unpack()

    @staticmethod
    def uploaded(hash: bytes, serialized: Piece, disk: Disk) -> Xorb:
        return Xorb(hash, Content([serialized]), lambda: _unpack(serialized, disk))

    @staticmethod
    def over(blocks: list[Piece]) -> Xorb:
        """Presents bytes that are already stored as raw chunks, without copying them."""
        pieces: list[Piece] = []
        chunks: list[Chunk] = []
        for block in blocks:
            start = chunks[-1].stop if chunks else 0
            pieces += [2 * (b"\0" + len(block).to_bytes(3, "little")), block]
            chunks.append(Chunk(hashes.chunk_node(bytes(block)), block, start, start + HEADER_BYTES + len(block)))
        return Xorb(hashes.xorb_hash([chunk.node for chunk in chunks]), Content(pieces), lambda: chunks)

    def check(self) -> None:
        nodes = [chunk.node for chunk in self.chunks]
        if not 0 < len(nodes) <= MAX_CHUNKS or sum(size for _, size in nodes) > LARGEST_XORB_BYTES:
            raise InvalidUpload(f"A xorb holds 1 to {MAX_CHUNKS} chunks and at most {LARGEST_XORB_BYTES} bytes")
        if hashes.xorb_hash(nodes) != self.hash:
            raise InvalidUpload("The xorb's hash does not match its chunks")


def _unpack(serialized: Piece, disk: Disk) -> list[Chunk]:
    view = memoryview(bytes(serialized))
    chunks: list[Chunk] = []
    # Compressed chunks are unpacked into one second file: (index of the chunk, offset there).
    unpacked, places = bytearray(), []
    start = 0
    while start < len(view):
        header = view[start : start + HEADER_BYTES]
        body, size = start + HEADER_BYTES, int.from_bytes(header[5:], "little")
        stop = body + int.from_bytes(header[1:4], "little")
        if stop > len(view) or header[0] != 0 or not 0 < size <= LARGEST_CHUNK_BYTES:
            raise InvalidUpload(f"Invalid chunk header at byte {start}")
        data = _decompress(header[4], view[body:stop])
        if len(data) != size:
            raise InvalidUpload(f"The chunk at byte {start} does not have the size in its header")
        if header[4] != RAW:
            places.append((len(chunks), len(unpacked)))
            unpacked += data
        chunks.append(Chunk(hashes.chunk_node(data), serialized[body:stop], start, stop))
        start = stop
    kept = disk.keep(bytes(unpacked))
    for index, offset in places:
        chunks[index] = chunks[index]._replace(data=kept[offset : offset + chunks[index].node[1]])
    return chunks


def _decompress(scheme: int, data: memoryview) -> bytes | memoryview:
    if scheme == RAW:
        return data
    if scheme not in (LZ4, GROUPED_LZ4):
        raise InvalidUpload(f"Unknown compression scheme {scheme}")
    try:
        plain = lz4.frame.decompress(data)
    except RuntimeError as error:
        raise InvalidUpload(f"A chunk is not an LZ4 frame: {error}") from error
    return plain if scheme == LZ4 else _ungroup(plain)


def _ungroup(grouped: bytes) -> bytes:
    """Undoes the sorting of bytes by their position modulo 4."""
    plain, start = bytearray(len(grouped)), 0
    for lane in range(4):
        size = len(range(lane, len(grouped), 4))
        plain[lane::4] = grouped[start : start + size]
        start += size
    return bytes(plain)
