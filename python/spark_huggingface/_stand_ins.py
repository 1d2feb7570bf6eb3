"""Names that take a token's place wherever Spark would copy it into the event log. The JVM gets both with the login."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

FORMAT = "huggingface"
CATALOG_CLASS = "io.github.sparkhf.HuggingFaceCatalog"

_PREFIX = "sent-with-login-"
_CATALOG_TOKEN = re.compile(r"spark\.sql\.catalog\.([^.]+)\.(?i:token)")


class StandIns:
    """Replaces the tokens that are meant for the connector. Other sources and catalogs have options of that name too.

    Args:
        tokens: The token for each stand-in, to which new ones are added.
        setting: Gives the session's value of a setting, if it has one.
    """

    def __init__(self, tokens: dict[str, str], setting: Callable[[str], str | None]) -> None:
        self._tokens, self._setting = tokens, setting

    def replace(self, token: str) -> str:
        if token.strip().lower() in ("", "true", "false") or token.startswith(_PREFIX):
            return token
        for name, known in list(self._tokens.items()):
            if known == token:
                return name
        name = f"{_PREFIX}{uuid.uuid4().hex}"
        self._tokens[name] = token
        return name

    def is_ours(self, token: str, source: str | None, table: str | None) -> bool:
        """Whether a token that is given with this format and this table's name is for the connector."""
        source = (source or "").lower()
        if source == FORMAT or not table:
            return source == FORMAT
        catalog = table.split(".")[0].strip("` ")
        if catalog_class := self._setting(f"spark.sql.catalog.{catalog}"):
            return catalog_class == CATALOG_CLASS
        # The table is of the current catalog, or of one that is yet to be set up.
        return source in ("", "parquet") and token.strip().startswith("hf_")

    def hide_in_options(self, options: MutableMapping[str, Any], source: str | None, table: str | None) -> bool:
        """False if they hold no token for the connector."""
        names = [name for name in options if name.lower() == "token" and options[name]]
        ours = [name for name in names if self.is_ours(options[name], source, table)]
        for name in ours:
            options[name] = self.replace(options[name])
        return bool(ours)

    def hide_in_settings(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings, which are about to be made together, with stand-ins for the tokens of our catalogs."""
        hidden = dict(settings)
        for key, value in settings.items():
            found = _CATALOG_TOKEN.fullmatch(str(key))
            if found and isinstance(value, str):
                new_class = settings.get(f"spark.sql.catalog.{found[1]}")
                if new_class == CATALOG_CLASS or (not new_class and self.is_ours(value, None, found[1])):
                    hidden[key] = self.replace(value)
        return hidden
