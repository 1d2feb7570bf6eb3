"""Names that take a token's place wherever Spark would copy it into the event log. The JVM gets both with the login."""

from __future__ import annotations

import re
import uuid
from collections.abc import Mapping, MutableMapping
from typing import Any

CATALOG_CLASS = "io.github.sparkhf.HuggingFaceCatalog"

_PREFIX = "sent-with-login-"
_CATALOG_TOKEN = re.compile(r"(spark\.sql\.catalog\.[^.]+)\.(?i:token)")
_SQL_PIECE = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))|'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|`[^`]*`?|\w+|[^\s=]""", re.DOTALL
)
# A variable such as ${name} is left for Spark to fill in.
_TOKEN_LITERAL = re.compile(r"""['"]\s*([\w.~+/=-]+)\s*['"]""")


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
    """Nothing if the statement does not create something `USING huggingface`."""
    if "huggingface" not in statement.lower():
        return None
    pieces = [piece for piece in _SQL_PIECE.finditer(statement) if not piece["comment"]]
    words = [piece[0].lower() for piece in pieces]
    if words[:1] not in (["create"], ["replace"]) or ("using", "huggingface") not in zip(words, words[1:]):
        return None
    start = words.index("using")
    end = words.index("as", start) if "as" in words[start:] else len(words)
    for at in reversed(range(start + 2, end)):
        literal = _TOKEN_LITERAL.fullmatch(pieces[at][0])
        if literal and words[at - 1].strip("'\"`") == "token" and words[at - 2] in ("(", ","):
            before, after = statement[: pieces[at].start()], statement[pieces[at].end() :]
            statement = f"{before}'{_stand_in(holder, literal[1])}'{after}"
    return statement


def _stand_in(holder: Any, token: str) -> str:
    if str(token or "").lower() in ("", "true", "false") or str(token).startswith(_PREFIX):
        return token
    tokens = tokens_of(holder)
    name = next((name for name, known in tokens.items() if known == token), f"{_PREFIX}{uuid.uuid4().hex}")
    tokens[name] = token
    return name


def _is_catalog_token(conf: Any, settings: Mapping[str, Any], key: str) -> bool:
    """Other catalogs have a setting of this name too."""
    found = _CATALOG_TOKEN.fullmatch(str(key))
    if not found:
        return False
    catalog = settings.get(found[1]) or conf.get(found[1], None)
    return str(catalog) == CATALOG_CLASS if catalog else str(settings[key]).startswith("hf_")
