"""This process's Hugging Face settings, in the form that the JVM's `ClientSettings` takes."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import threading
from collections.abc import Iterator
from pathlib import Path

_LOCATION_VARIABLES = ("HOME", "XDG_CACHE_HOME")
_PORTABLE_VARIABLES = ("HF_ENDPOINT", "HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_IMPLICIT_TOKEN")

# Threads that overlapped would restore each other's level.
_log_lock = threading.RLock()


def for_driver(option_tokens: dict[str, str]) -> str:
    """For a JVM on this machine, which finds the login's files by itself."""
    names = [name for name in os.environ if name.startswith(("HF_", "HUGGING_FACE_")) or name in _LOCATION_VARIABLES]
    return json.dumps({name: os.environ[name] for name in names} | option_tokens)


def for_server(option_tokens: dict[str, str]) -> str:
    """For a Spark Connect server, which cannot see this machine's files."""
    variables = {name: os.environ.get(name) for name in _PORTABLE_VARIABLES} | {"HF_TOKEN": _token()}
    return json.dumps({name: value for name, value in variables.items() if value} | option_tokens)


@contextlib.contextmanager
def no_debug_log() -> Iterator[None]:
    """At the debug level, Py4J and Spark Connect log all that they send."""
    with _log_lock:
        before = logging.root.manager.disable
        logging.disable(max(before, logging.INFO))
        try:
            yield
        finally:
            logging.disable(before)


def _token() -> str | None:
    if os.environ.get("HF_PROFILE"):
        from huggingface_hub import get_token

        return get_token()
    home = os.environ.get("HF_HOME") or f"{os.environ.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    file = Path(os.path.expandvars(os.environ.get("HF_TOKEN_PATH") or f"{home}/token")).expanduser()
    token = os.environ.get("HF_TOKEN") or os.environ.get("HUGGING_FACE_HUB_TOKEN")
    return token or (file.read_text() if file.is_file() else None)
