"""Names that take a token's place wherever Spark would copy it into the event log. The JVM gets both with the login."""

from __future__ import annotations

import re
from collections.abc import Mapping, MutableMapping
from typing import Any

CATALOG_CLASS = "io.github.sparkhf.HuggingFaceCatalog"

_PREFIX = "sent-with-login-"
_CATALOG_TOKEN = re.compile(r"(spark\.sql\.catalog\.[^.]+)\.(?i:token)")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`"""
_SQL_OPTIONS = re.compile(
    rf"""\s*(?:CREATE|REPLACE)\b[^'"]*?\bUSING\s+huggingface\s+OPTIONS\s*\(((?:{_QUOTED}|[^)'"`])*)\)""",
    re.IGNORECASE | re.DOTALL,
)
_SQL_OPTION = re.compile(rf"({_QUOTED}|[\w.]+)[\s=]*({_QUOTED}|[\w.]*)", re.DOTALL)


def tokens_of(holder: Any) -> dict[str, str]:
    """The token for each stand-in. The holder is a Spark Connect session, or a classic one's context."""
    tokens: dict[str, str] = vars(holder).setdefault("_huggingface_tokens", {})
    return tokens


def hide_in_options(holder: Any, options: MutableMapping[str, str]) -> bool:
    """False if there was no token to hide."""
    given = {name: token for name, token in options.items() if name.lower() == "token"}
    hidden = {name: _stand_in(holder, token) for name, token in given.items()}
    options.update(hidden)
    return hidden != given


def hide_in_settings(holder: Any, conf: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """`conf` has the settings made before these."""
    return {
        key: _stand_in(holder, value) if _is_catalog_token(conf, settings, key) else value
        for key, value in settings.items()
    }


def hide_in_sql(holder: Any, statement: str) -> str | None:
    """Nothing if the statement gives this connector no options."""

    def hidden(option: re.Match[str]) -> str:
        if option[1].strip("'\"`").lower() != "token" or not re.fullmatch(r"""['"][\w.~+/=-]+['"]""", option[2]):
            return option[0]
        return f"{option[1]} '{_stand_in(holder, option[2][1:-1])}'"

    found = _SQL_OPTIONS.match(statement)
    if found is None:
        return None
    return statement[: found.start(1)] + _SQL_OPTION.sub(hidden, found[1]) + statement[found.end(1) :]


def _stand_in(holder: Any, token: str) -> str:
    if str(token or "").lower() in ("", "true", "false") or str(token).startswith(_PREFIX):
        return token
    tokens = tokens_of(holder)
    name = next((name for name, known in tokens.items() if known == token), f"{_PREFIX}{len(tokens)}")
    tokens[name] = token
    return name


def _is_catalog_token(conf: Any, settings: Mapping[str, Any], key: str) -> bool:
    """Other catalogs have a setting of this name too."""
    found = _CATALOG_TOKEN.fullmatch(str(key))
    if not found:
        return False
    catalog = settings.get(found[1]) or conf.get(found[1], None)
    return str(catalog) == CATALOG_CLASS if catalog else str(settings[key]).startswith("hf_")
