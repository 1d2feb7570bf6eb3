"""Xet's keyed BLAKE3 hashes. Values are raw bytes; `to_text` gives the form used in URLs."""

import struct
from collections.abc import Sequence

from blake3 import blake3

CHUNK_KEY = bytes.fromhex("6697f5775b9550de3135cbaca597181c9de421109beb2b58b4d0b04b93adf229")
NODE_KEY = bytes.fromhex("017ec5c7a5472996fd946666b48a02e65ddd536f37c76dd2f86352e64a53713f")
TERM_KEY = bytes.fromhex("7f1857d6ce56ed66127ff913e7a5c3f3a4cd26d5b5db49e64124987f28fb94c3")
ZERO = bytes(32)

# A hash, and the number of bytes below it.
Node = tuple[bytes, int]


def to_text(value: bytes) -> str:
    return struct.pack(">4Q", *struct.unpack("<4Q", value)).hex()


def from_text(text: str) -> bytes:
    return struct.pack("<4Q", *struct.unpack(">4Q", bytes.fromhex(text)))


def last_word(value: bytes) -> int:
    return int.from_bytes(value[24:], "little")


def keyed(key: bytes, data: bytes | memoryview) -> bytes:
    return blake3(data, key=key).digest()


def chunk_node(data: bytes | memoryview) -> Node:
    return keyed(CHUNK_KEY, data), len(data)


def term_hash(chunks: Sequence[Node]) -> bytes:
    return keyed(TERM_KEY, b"".join(value for value, _ in chunks))


def xorb_hash(chunks: Sequence[Node]) -> bytes:
    level = chunks
    while len(level) > 1:
        level = _parents(level)
    return level[0][0]


def file_hash(chunks: Sequence[Node]) -> bytes:
    return keyed(ZERO, xorb_hash(chunks)) if chunks else ZERO


def _parents(level: Sequence[Node]) -> list[Node]:
    parents, group = [], []
    for index, node in enumerate(level, start=1):
        group.append(node)
        natural_end = len(group) >= 3 and last_word(node[0]) % 4 == 0
        if natural_end or len(group) == 9 or index == len(level):
            text = "".join(f"{to_text(value)} : {size}\n" for value, size in group)
            parents.append((keyed(NODE_KEY, text.encode()), sum(size for _, size in group)))
            group = []
    return parents
