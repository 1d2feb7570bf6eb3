"""Shards: 48-byte records that describe files as runs of chunks in xorbs."""

import struct
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from localhub.xet import hashes
from localhub.xet.xorbs import InvalidUpload, Xorb

TAG = b"HFRepoMetaData\0" + bytes.fromhex("556967456a7b815783a5bdd95ccdd14aa9")
HEADER = struct.Struct("<32s2Q")
RECORD = struct.Struct("<32s4I")
FOOTER = struct.Struct("<9Q32s2Q48x4Q")
BOOKEND = b"\xff" * 32
HAS_VERIFICATION, HAS_SHA256 = 1 << 31, 1 << 30
LARGEST_SHARD_BYTES = 64 * 1024 * 1024
KEY_LIFETIME_SECONDS = 7 * 24 * 3600

Record = tuple[bytes, int, int, int, int]


class Term(NamedTuple):
    """Chunks `start` up to `stop` of a xorb, which unpack to `size` bytes."""

    xorb: bytes
    size: int
    start: int
    stop: int


@dataclass
class FileEntry:
    hash: bytes
    terms: list[Term]
    term_hashes: list[bytes]
    sha256: str | None


@dataclass
class XorbEntry:
    hash: bytes
    size: int
    # The hash, unpacked offset and size of each chunk.
    chunks: list[tuple[bytes, int, int]]


def parse_upload(data: bytes) -> tuple[list[FileEntry], list[XorbEntry]]:
    if not HEADER.size < len(data) <= LARGEST_SHARD_BYTES or len(data) % RECORD.size:
        raise InvalidUpload("A shard is made of 48-byte records, and has at most 64 MiB")
    if HEADER.unpack_from(data) != (TAG, 2, 0):
        raise InvalidUpload("A shard starts with its tag, version 2 and a footer size of 0")
    records = RECORD.iter_unpack(data[HEADER.size :])
    files = [_file_entry(header, records) for header in _section(records)]
    xorbs = [
        XorbEntry(hash, size, [chunk[:3] for chunk in _take(records, count)])
        for hash, _, count, size, _ in _section(records)
    ]
    if next(records, None):
        raise InvalidUpload("The shard goes on after its last section")
    return files, xorbs


def dedup_answer(xorbs: Sequence[Xorb], key: bytes) -> bytes:
    """Lists the xorbs with keyed chunk hashes, which only those who hold a chunk can recognize."""
    end = RECORD.pack(BOOKEND, 0, 0, 0, 0)
    records = [HEADER.pack(TAG, 2, FOOTER.size), end]
    for xorb in xorbs:
        offset, entries = 0, []
        for (hash, size), *_ in xorb.chunks:
            entries.append(RECORD.pack(hashes.keyed(key, hash), offset, size, 0, 0))
            offset += size
        records += [RECORD.pack(xorb.hash, 0, len(entries), offset, len(xorb.serialized)), *entries]
    body = b"".join([*records, end])
    empty_lookup_tables = (len(body), 0) * 3
    sections = (HEADER.size, HEADER.size + RECORD.size, *empty_lookup_tables)
    now = int(time.time())
    return body + FOOTER.pack(1, *sections, key, now, now + KEY_LIFETIME_SECONDS, 0, 0, 0, len(body))


def _file_entry(header: Record, records: Iterator[Record]) -> FileEntry:
    hash, flags, count, *_ = header
    terms = [Term(xorb, size, start, stop) for xorb, _, size, start, stop in _take(records, count)]
    if count and not flags & HAS_VERIFICATION:
        raise InvalidUpload("Verification entries are mandatory")
    term_hashes = [record[0] for record in _take(records, count)]
    sha256 = hashes.to_text(_take(records, 1)[0][0]) if flags & HAS_SHA256 else None
    return FileEntry(hash, terms, term_hashes, sha256)


def _section(records: Iterator[Record]) -> Iterator[Record]:
    while (record := _take(records, 1)[0])[0] != BOOKEND:
        yield record


def _take(records: Iterator[Record], count: int) -> list[Record]:
    taken = [record for _, record in zip(range(count), records, strict=False)]
    if len(taken) < count:
        raise InvalidUpload("The shard ends early")
    return taken
