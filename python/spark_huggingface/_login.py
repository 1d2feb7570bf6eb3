"""This process's Hugging Face login, in the JSON that the JVM's `Logins` reads."""

from __future__ import annotations

import configparser
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path

# The data source that takes a login where the JVM cannot ask for one.
SOURCE = "io.github.sparkhf.auth.ClientCalls"

_VARIABLES = (
    "HF_ENDPOINT",
    "HF_HUB_DISABLE_XET",
    "HF_HUB_DISABLE_IMPLICIT_TOKEN",
    "HF_HUB_ETAG_TIMEOUT",
    "HF_HUB_DOWNLOAD_TIMEOUT",
)


def describe(stand_ins: Mapping[str, str], *, is_remote: bool) -> str:
    """A remote server may fill in a variable that is not set here. A classic driver has only our earlier values."""
    variables = {name: os.environ.get(name, "") for name in _VARIABLES}
    if is_remote:
        variables = {name: value for name, value in variables.items() if value}
    login: dict[str, object] = {"variables": variables, "stand_ins": dict(stand_ins)}
    try:
        login["token"] = _token()
    except Exception as error:  # It fails only the calls that need this token.
        login["problem"] = str(error)
    return json.dumps(login)


def _token() -> str | None:
    # huggingface_hub is slow to import, and only these two variables would make it pass over HF_TOKEN.
    token = os.environ.get("HF_TOKEN", "").strip()
    is_overruled = "HF_PROFILE" in os.environ or "HF_OIDC_RESOURCE" in os.environ
    if token and not is_overruled and "huggingface_hub" not in sys.modules:
        return token
    try:
        from huggingface_hub import get_token
    except ImportError:
        return _stored_token()
    return get_token()


def _stored_token() -> str | None:
    """From where `huggingface_hub` would take it, though without refreshing it."""
    home = os.environ.get("HF_HOME") or f"{os.environ.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    file = Path(os.path.expandvars(os.environ.get("HF_TOKEN_PATH") or f"{home}/token")).expanduser()
    if profile := os.environ.get("HF_PROFILE"):
        profiles = configparser.ConfigParser(interpolation=None)
        profiles.read(file.with_name("stored_tokens"))
        return profiles.get(f"oauth-{profile}", "hf_token", fallback=None)
    token = os.environ.get("HF_TOKEN") or os.environ.get("HUGGING_FACE_HUB_TOKEN")
    if not token and file.is_file():
        token = file.read_text().strip()
    return token or None
