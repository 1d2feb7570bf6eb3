"""Takes a DataFrame's partitions from Spark, one at a time, as small Arrow streams."""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import queue
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from datasets import Features

from spark_huggingface import _driver
from spark_huggingface.export._features import encoding_of

# One task encodes more slowly than Python reads.
_SHARDS_AHEAD = 2
_EXIT_WAIT_SECONDS = 10

_open_clients: weakref.WeakSet[ShardClient] = weakref.WeakSet()


class Piece(NamedTuple):
    """Some rows of a shard."""

    # The shard's place among those that were asked for.
    position: int
    shard_rows: int
    first_row: int
    stream: pa.Buffer


class ShardClient:
    """Python's side of the JVM's `ShardServer`. It works only in the process that has the Spark session."""

    def __init__(self, df: Any, features: Features) -> None:
        self.id = _driver.new_id()
        self._spark = df.sparkSession
        self._call = functools.partial(_driver.call, self._spark, id=self.id)
        self._call("open_shards", view=_driver.as_view(df), **encoding_of(features))
        self._clean_ups = _start_clean_up_thread()
        self.close = weakref.finalize(self, self._clean_ups.put, functools.partial(self._call, "close"))
        _open_clients.add(self)

    @functools.cached_property
    def shard_count(self) -> int:
        return int(self._call("count_shards")["shards"])

    def pieces(self, shards: Sequence[int], skipped_rows: int) -> Iterator[Piece]:
        """Spark computes the next shards while one is read.

        Of the first shard, the pieces before the one that holds its last skipped row are left out.
        """
        tickets: dict[int, str] = {}
        try:
            for position in range(len(shards)):
                self._order(tickets, shards, position)
                # The first shard has the cores to itself, since the reader waits for it.
                shard = self._await(tickets[position])
                for ahead in range(_SHARDS_AHEAD):
                    self._order(tickets, shards, position + 1 + ahead)
                yield from self._read(tickets[position], shard, position, skipped_rows if position == 0 else 0)
                self._release(tickets.pop(position))
        finally:
            for ticket in tickets.values():
                self._release(ticket)

    def _order(self, tickets: dict[int, str], shards: Sequence[int], position: int) -> None:
        if position < len(shards) and position not in tickets:
            tickets[position] = _driver.new_id()
            self._call("order", ticket=tickets[position], shard=shards[position])

    def _await(self, ticket: str) -> dict[str, Any]:
        while "files" not in (answer := self._call("await", ticket=ticket)):
            pass
        return answer

    def _read(self, ticket: str, shard: dict[str, Any], position: int, skipped_rows: int) -> Iterator[Piece]:
        shard_rows, first_row = sum(file["rows"] for file in shard["files"]), 0
        is_visible = os.access(shard["local"], os.R_OK | os.X_OK)
        for file in shard["files"]:
            if first_row + file["rows"] >= min(skipped_rows, shard_rows):
                if is_visible:
                    with pa.memory_map(os.path.join(shard["local"], file["name"])) as mapped:
                        stream = mapped.read_buffer()
                else:
                    name = f"{ticket}/{file['name']}"
                    stream = pa.py_buffer(_driver.read(self._spark, self.id, name, 0, file["size"]))
                yield Piece(position, shard_rows, first_row, stream)
            first_row += file["rows"]

    def _release(self, ticket: str) -> None:
        self._clean_ups.put(functools.partial(self._call, "release", ticket=ticket))


@functools.cache
def _start_clean_up_thread() -> queue.SimpleQueue[Callable[[], object] | None]:
    """Clean-up has its own thread: the garbage collector may ask for it in the middle of another call to Spark."""
    clean_ups: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()

    def work() -> None:
        while clean_up := clean_ups.get():
            with contextlib.suppress(Exception):  # A session that has stopped needs none.
                clean_up()

    def finish() -> None:
        # If Python ends while the thread is in a call, closing Spark Connect's channel waits for that call for ever.
        for client in list(_open_clients):
            client.close()
        clean_ups.put(None)
        thread.join(_EXIT_WAIT_SECONDS)

    thread = threading.Thread(target=work, name="huggingface-clean-up", daemon=True)
    thread.start()
    atexit.register(finish)
    return clean_ups
