"""A DataFrame as an `IterableDataset`."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import datasets
import pyarrow as pa
from datasets.formatting import PythonFormatter
from datasets.iterable_dataset import _BaseExamplesIterable

from spark_huggingface import _driver, _errors
from spark_huggingface.export._features import features_of
from spark_huggingface.export._relay import RelayedShards
from spark_huggingface.export._shard_client import ShardClient

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

# How many rows become Python objects at once. Decoded media can be far larger than their files.
_PLAIN_ROWS = 128
_DECODED_ROWS = 4


def run(
    df: DataFrame,
    features: Mapping[str, Any] | None,
    split: str | datasets.NamedSplit | None,
) -> datasets.IterableDataset:
    _driver.prepare(df.sparkSession)
    features = features_of(df, features)
    shards = Partitions(RelayedShards(ShardClient(df, features)), features)
    return datasets.IterableDataset(shards, info=datasets.DatasetInfo(features=features), split=split)


class Partitions(_BaseExamplesIterable):  # type: ignore[misc]
    """Some of a DataFrame's shards, in some order.

    The iterables of `datasets` would resume by reading the skipped rows again, so this one keeps its own state.
    """

    _sleep_on_threads_shutdown = False

    def __init__(self, source: RelayedShards, features: datasets.Features, chosen: Sequence[int] | None = None) -> None:
        super().__init__()
        self._source, self._features, self._chosen = source, features, chosen

    @property
    def features(self) -> datasets.Features:
        return self._features

    @property
    def num_shards(self) -> int:
        return len(self._shards)

    @property
    def iter_arrow(self) -> Callable[[], Iterator[tuple[str, pa.Table]]]:
        return self._iter_arrow

    def shuffle_data_sources(self, generator: Any) -> Partitions:
        return Partitions(self._source, self._features, copy.deepcopy(generator).permutation(self._shards).tolist())

    def shard_data_sources(self, num_shards: int, index: int, contiguous: bool = True) -> Partitions:
        places = self.split_shard_indices_by_worker(num_shards, index, contiguous=contiguous)
        return Partitions(self._source, self._features, [self._shards[place] for place in places])

    def reshard_data_sources(self) -> Partitions:
        return Partitions(self._source, self._features, self._chosen)

    def __iter__(self) -> Iterator[tuple[str, dict[str, Any]]]:
        formatter = PythonFormatter(features=self._features)
        step = _DECODED_ROWS if any(self._features._column_requires_decoding.values()) else _PLAIN_ROWS
        state = self._state_dict or self._new_state()
        for key, table in self._tables(state):
            for start in range(0, len(table), step):
                columns = formatter.format_batch(table.slice(start, step))
                for values in zip(*columns.values()):
                    state["shard_example_idx"] += 1
                    yield key, dict(zip(columns, values))

    def _iter_arrow(self) -> Iterator[tuple[str, pa.Table]]:
        state = self._state_dict or self._new_state()
        for key, table in self._tables(state):
            state["shard_example_idx"] += len(table)
            yield key, table

    def _init_state_dict(self) -> dict[str, Any]:
        self._state_dict = self._new_state()
        return self._state_dict

    def _new_state(self) -> dict[str, Any]:
        return {"shard_idx": 0, "shard_example_idx": 0, "shape": None, "type": type(self).__name__}

    @property
    def _shards(self) -> Sequence[int]:
        return range(self._source.shard_count) if self._chosen is None else self._chosen

    def _tables(self, state: dict[str, Any]) -> Iterator[tuple[str, pa.Table]]:
        """The rows from where the state points. The caller counts in it those that it hands out."""
        start, skipped, saved_shape = state["shard_idx"], state["shard_example_idx"], state["shape"]
        for piece in self._source.pieces(self._shards[start:], skipped):
            shard_index = start + piece.position
            shape = f"{self._source.shard_count} partitions, and {piece.shard_rows} rows in {self._shards[shard_index]}"
            _check_resumable(saved_shape, shape)
            saved_shape = None
            if shard_index != state["shard_idx"]:
                state.update(shard_idx=shard_index, shard_example_idx=0)
            state["shape"] = shape
            row = piece.first_row
            for batch in pa.ipc.open_stream(piece.stream):
                done = state["shard_example_idx"] - row
                if done < len(batch):
                    yield f"{self._shards[shard_index]}_{row}", pa.Table.from_batches([batch.slice(done)])
                row += len(batch)
        _check_resumable(saved_shape, "no rows there")


def _check_resumable(saved: str | None, found: str) -> None:
    if saved not in (None, found):
        raise _errors.coded(
            "HF_CANNOT_RESUME",
            f"The state_dict is of a DataFrame with {saved}, but this one has {found}, so resuming would repeat or "
            "miss rows. Keep the data and Spark's settings the same, or resume on "
            "to_dataset(df).to_iterable_dataset().",
        )
