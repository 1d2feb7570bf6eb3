"""Runs in Spark's Python workers. It is pickled by value, so they need `datasets` but not this package."""

from __future__ import annotations

import itertools
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

STREAM_BYTES = 4 << 20
_BATCH_ROWS = 1000


def formatted(dataset: Any, kind: str | None) -> Any:
    result = dataset.with_format(kind)
    if hasattr(dataset, "epoch"):
        # `with_format` forgets the epoch. Where PyTorch is installed it is a tensor, which executors
        # may be unable to load.
        result._epoch = dataset.epoch
    return result


def streams(dataset: Any) -> Iterator[bytes]:
    """The rows as Arrow streams of a few megabytes. Media files on this machine's disk are read into them."""
    from datasets.features.features import require_storage_embed
    from datasets.table import embed_table_storage, table_cast

    schema = dataset.features.arrow_schema
    has_media = any(map(require_storage_embed, dataset.features.values()))
    batches: list[pa.RecordBatch] = []
    size = 0
    for table in _tables(dataset, _BATCH_ROWS // 10 if has_media else _BATCH_ROWS):
        table = table_cast(table, schema)
        if has_media:
            table = embed_table_storage(table, getattr(dataset, "_token_per_repo_id", None))
        # Rows that were picked one by one come as a batch each.
        if table.nbytes < STREAM_BYTES:
            table = table.combine_chunks()
        rows_in_stream = max(1, len(table) * STREAM_BYTES // max(table.nbytes, 1))
        for batch in table.to_batches(rows_in_stream):
            batches.append(batch)
            size += batch.nbytes
            if size >= STREAM_BYTES:
                yield _serialize(schema, batches)
                batches, size = [], 0
    if batches:
        yield _serialize(schema, batches)


def run(work: Callable[[int], Iterable[bytes]], numbers: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in numbers:
        for number in batch.column(0).to_pylist():
            for result in work(number):
                yield pa.RecordBatch.from_arrays([pa.array([result], pa.binary())], ["stream"])


def read_shard(pickled: bytes, count: int, index: int) -> Iterator[bytes]:
    dataset = pickle.loads(pickled)
    return streams(dataset if count == 1 else dataset.shard(count, index, contiguous=True))


def read_files(shards: list[list[str]], index: int) -> Iterator[bytes]:
    return (Path(path).read_bytes() for path in shards[index])


def missing_files(sizes: dict[str, int], _index: int) -> list[bytes]:
    """The first of the files that this machine does not have, if any."""
    return [os.fsencode(path) for path, size in sizes.items() if _size(path) != size][:1]


def _tables(dataset: Any, rows: int) -> Iterator[pa.Table]:
    from datasets import Dataset

    if isinstance(dataset, Dataset) or dataset._ex_iterable.iter_arrow:
        yield from formatted(dataset, "arrow").iter(rows)
        return
    # `datasets` would infer a type from each Python row by itself, and a null in one then clashes with the next.
    untyped = formatted(dataset, None)
    untyped._formatting = untyped._info.features = None
    examples = iter(untyped)
    while batch := list(itertools.islice(examples, rows)):
        if unknown := {name for example in batch for name in example} - set(dataset.features):
            raise ValueError(f"Some rows have the columns {sorted(unknown)}. Give the dataset features that name them.")
        yield pa.table({name: _column(name, feature, batch) for name, feature in dataset.features.items()})


def _column(name: str, feature: Any, examples: list[dict[str, Any]]) -> pa.ChunkedArray:
    from datasets import Dataset, Features
    from datasets.features.features import require_storage_embed

    # Media is cast later, which unlike encoding needs no codec on the executors.
    features = None if require_storage_embed(feature) else Features({name: feature})
    return Dataset.from_dict({name: [example.get(name) for example in examples]}, features).data.column(name)


def _size(path: str) -> int | None:
    return os.path.getsize(path) if os.access(path, os.R_OK) else None


def _serialize(schema: pa.Schema, batches: list[pa.RecordBatch]) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return bytes(sink.getvalue())
