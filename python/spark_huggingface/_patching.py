"""Adds to PySpark's methods, in such a way that a change in PySpark cannot fail a job."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from spark_huggingface import _errors


def wrap(owner: type, method: str, wrapper: Callable[..., Any]) -> None:
    """The wrapper is called in the method's place, with the original before the arguments.

    A call that does not fit the wrapper's parameters goes straight to the original.
    """
    original = getattr(owner, method, None)
    if original is None:
        return
    parameters = inspect.signature(wrapper)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        try:
            parameters.bind(original, *args, **kwargs)
            call = functools.partial(wrapper, original)
        except TypeError:
            call = original
        return call(*args, **kwargs)

    setattr(owner, method, wrapped)


@contextlib.contextmanager
def failing_open() -> Iterator[None]:
    """Drops any error but our own refusals, so that the call goes on as if there were no hook.

    If a token then reaches the JVM on a way that is not safe, the JVM refuses it.
    """
    try:
        yield
    except Exception as error:
        if _errors.is_coded(error):
            raise
