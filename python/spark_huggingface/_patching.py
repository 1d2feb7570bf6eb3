"""Adds to PySpark's methods."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

Action = Callable[[Any], None]


def wrap(owner: type, method: str, wrapper: Callable[..., Any]) -> None:
    """The wrapper is called in the method's place, with the original before the arguments."""
    original = getattr(owner, method)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, method, wrapped)


def extend(owner: type, method: str, *, before: Action | None = None, after: Action | None = None) -> None:
    """Runs actions on the object whose method is called."""

    def extended(original: Any, self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if before:
            before(self)
        result = original(self, *args, **kwargs)
        if after:
            after(self)
        return result

    wrap(owner, method, extended)
