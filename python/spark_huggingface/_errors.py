"""The errors of this package's functions. Like the JVM's, each is one line that starts with a code."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

_CODED = re.compile(r"\[(HF_[A-Z_]+)\] (.*)")


def coded(code: str, message: str) -> ValueError:
    """A `ValueError` that is also one of `pyspark.errors`, on the versions of PySpark that have those."""
    try:
        from pyspark.errors import PySparkValueError as Error
    except ImportError:
        return ValueError(f"[{code}] {message}")
    return Error(f"[{code}] {message}")


@contextlib.contextmanager
def unwrapped() -> Iterator[None]:
    """Raises the connector's error without the stack that Spark puts around a failed job."""
    try:
        yield
    except Exception as error:
        if own := _CODED.search(str(error)):
            raise coded(own[1], own[2].removesuffix(" SQLSTATE: P0001")) from None
        raise


def is_coded(error: Exception) -> bool:
    return _CODED.match(str(error)) is not None
