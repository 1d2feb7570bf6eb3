"""Lets other processes on this machine, such as a DataLoader's workers, read shards without a Spark session."""

from __future__ import annotations

import contextlib
import functools
import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

import pyarrow as pa

from spark_huggingface.export._shard_client import Piece, ShardClient

_clients: weakref.WeakValueDictionary[str, ShardClient] = weakref.WeakValueDictionary()
# A client that was pickled stays open, since no one can tell when the last copy is gone.
_pickled: set[ShardClient] = set()


class RelayedShards:
    """Reads the shards itself in the process that made it. A forked or unpickled copy asks that process."""

    def __init__(self, client: ShardClient) -> None:
        _clients[client.id] = client
        self._client: ShardClient | None = client
        self._id, self._owner = client.id, os.getpid()
        self._address, self._key = _start_server(self._owner)
        self._shard_count: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        if self._client:
            _pickled.add(self._client)
        return {**vars(self), "_client": None}

    def __deepcopy__(self, memo: object) -> RelayedShards:
        return self

    @property
    def shard_count(self) -> int:
        if self._shard_count is None:
            if client := self._own_client():
                self._shard_count = client.shard_count
            else:
                with self._ask(None) as connection:
                    self._shard_count = int(_receive(connection))
        return self._shard_count

    def pieces(self, shards: Sequence[int], skipped_rows: int) -> Iterator[Piece]:
        if client := self._own_client():
            yield from client.pieces(shards, skipped_rows)
        else:
            with self._ask((shards, skipped_rows)) as connection:
                while place := _receive(connection):
                    yield Piece._make([*place, pa.py_buffer(connection.recv_bytes())])

    def _own_client(self) -> ShardClient | None:
        return self._client if os.getpid() == self._owner else None

    @contextlib.contextmanager
    def _ask(self, wanted: tuple[Sequence[int], int] | None) -> Iterator[Connection]:
        try:
            with Client(self._address, authkey=self._key) as connection:
                connection.send((self._id, wanted))
                yield connection
        except (ConnectionError, FileNotFoundError, EOFError) as error:
            raise ConnectionError(
                "This IterableDataset gets its rows from the process that called to_iterable_dataset, which has ended "
                "or runs on another machine. To read without it, use to_dataset(df).to_iterable_dataset(num_shards)."
            ) from error


def _receive(connection: Connection) -> Any:
    message = connection.recv()
    if isinstance(message, Exception):
        raise message
    return message


@functools.cache
def _start_server(_process: int) -> tuple[Any, bytes]:
    """Starts one server for each process, on a socket file that only this user can reach. Call it before any fork."""
    key = os.urandom(32)
    listener = Listener(backlog=128, authkey=key)

    def accept() -> None:
        while True:
            with contextlib.suppress(AuthenticationError, ConnectionError, EOFError):
                threading.Thread(target=_serve, args=(listener.accept(),), daemon=True).start()

    threading.Thread(target=accept, name="huggingface-relay", daemon=True).start()
    return listener.address, key


def _serve(connection: Connection) -> None:
    """A full socket holds this thread back, so a slow worker gets no more than it can take."""
    with connection, contextlib.suppress(ConnectionError, EOFError):
        client_id, wanted = connection.recv()
        try:
            if wanted is None:
                connection.send(_clients[client_id].shard_count)
                return
            for *place, stream in _clients[client_id].pieces(*wanted):
                connection.send(place)
                connection.send_bytes(stream)
            connection.send(None)
        except Exception as error:
            # Spark's errors hold objects of the JVM.
            connection.send(ValueError(str(error)) if isinstance(error, ValueError) else RuntimeError(str(error)))
