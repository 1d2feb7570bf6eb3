"""What the package tells the user, and what it keeps other libraries from telling."""

from __future__ import annotations

import contextlib
import functools
import logging
import threading
from collections.abc import Iterator

_log = logging.getLogger("spark_huggingface")

# Threads that overlapped would restore each other's level.
_level_lock = threading.RLock()


def show(line: str) -> None:
    """As a warning, the lowest level that Python and notebooks show by default."""
    _log.warning("%s", line)


@functools.cache
def show_once(line: str) -> None:
    show(line)


@contextlib.contextmanager
def no_debug_log() -> Iterator[None]:
    """At the debug level, Py4J and Spark Connect log all that they send."""
    with _level_lock:
        before = logging.root.manager.disable
        logging.disable(max(before, logging.INFO))
        try:
            yield
        finally:
            logging.disable(before)
