"""Runs in Spark's Python workers. It is pickled by value, so they need `datasets` but not this package."""

from __future__ import annotations

import os
import pickle
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

STREAM_BYTES = 4 << 20
_BATCH_ROWS = 1000


def streams(dataset: Any) -> Iterator[bytes]:
    """The rows as Arrow streams of a few megabytes. Media files on this machine's disk are read into them."""
    from datasets.features.features import require_storage_embed
    from datasets.table import embed_table_storage, table_cast

    schema = dataset.features.arrow_schema
    has_media = any(map(require_storage_embed, dataset.features.values()))
    batches: list[pa.RecordBatch] = []
    size = 0
    for table in dataset.with_format("arrow").iter(_BATCH_ROWS // 10 if has_media else _BATCH_ROWS):
        table = table_cast(table, schema)
        table = embed_table_storage(table) if has_media else table
        # Rows that were picked one by one come as a batch each.
        table = table.combine_chunks() if table.nbytes < STREAM_BYTES else table
        for batch in table.to_batches(max(1, len(table) * STREAM_BYTES // max(table.nbytes, 1))):
            batches.append(batch)
            size += batch.nbytes
            if size >= STREAM_BYTES:
                yield _serialize(schema, batches)
                batches, size = [], 0
    if batches:
        yield _serialize(schema, batches)


def read_shards(pickled: bytes, count: int, indices: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    dataset = pickle.loads(pickled)
    for index in (index for batch in indices for index in batch.column(0).to_pylist()):
        shard = dataset if count == 1 else dataset.shard(count, index, contiguous=True)
        for stream in streams(shard):
            yield pa.RecordBatch.from_arrays([pa.array([stream], pa.binary())], ["stream"])


def sees_files(sizes: dict[str, int], indices: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    sees = all(os.path.isfile(path) and os.path.getsize(path) == size for path, size in sizes.items())
    for _ in indices:
        yield pa.RecordBatch.from_arrays([pa.array([sees])], ["sees"])


def _serialize(schema: pa.Schema, batches: list[pa.RecordBatch]) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return bytes(sink.getvalue())
