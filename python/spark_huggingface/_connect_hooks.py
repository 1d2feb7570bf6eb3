"""Notices when a Spark Connect session turns to the Hub. The login must not go to servers where none does."""

from __future__ import annotations

import functools
import operator
import re
import sys
from typing import Any

from _spark_huggingface_hook import after_import
from spark_huggingface import _connect
from spark_huggingface._patching import Action, extend, wrap

# Spark Connect's readers and writers, by module, and where each keeps its session, format and options.
_BUILDERS = {
    "pyspark.sql.connect.readwriter": {
        "DataFrameReader": ("_client", "_format", "_options"),
        "DataFrameWriter": ("_spark", "_write.source", "_write.options"),
    },
    "pyspark.sql.connect.streaming.readwriter": {
        "DataStreamReader": ("_client", "_format", "_options"),
        "DataStreamWriter": ("_session", "_write_proto.format", "_write_proto.options"),
    },
}
_SESSION_MODULE = "pyspark.sql.connect.session"
_CATALOG_CLASS = "io.github.sparkhf.HuggingFaceCatalog"
_CATALOG_TOKEN = re.compile(r"(spark\.sql\.catalog\.[^.]+)\.(?i:token)")


def follow(register: Action) -> None:
    """Has `register` called with each session that names the connector's format or catalog."""
    for module in _BUILDERS:
        after_import(module, functools.partial(_follow_builders, register, module))
    after_import(_SESSION_MODULE, functools.partial(_follow_settings, register))


def _follow_builders(register: Action, module: str) -> None:
    def register_on_use(attributes: tuple[str, ...], method: str, builder: Any) -> None:
        session, source, options = operator.attrgetter(*attributes)(builder)
        if str(source).lower() == "huggingface" and (_connect.hide_token(session, options) or method == "format"):
            register(session)

    for name, attributes in _BUILDERS[module].items():
        for method in ("format", "option", "options"):
            action = functools.partial(register_on_use, attributes, method)
            extend(getattr(sys.modules[module], name), method, after=action)


def _follow_settings(register: Action) -> None:
    module = sys.modules[_SESSION_MODULE]

    plain_conf = module.SparkSession.conf.fget

    # By itself it knows only the session's client.
    def conf_with_session(session: Any) -> Any:
        conf = plain_conf(session)
        conf._huggingface_session = session
        return conf

    def screened(conf: Any, settings: dict[str, Any]) -> dict[str, Any]:
        session = getattr(conf, "_huggingface_session", None)
        tokens = {key: value for key, value in settings.items() if _is_catalog_token(conf, settings, key)}
        if session is None or not (tokens or _CATALOG_CLASS in settings.values()):
            return settings
        hidden = {key: _connect.stand_in(session, token) for key, token in tokens.items()}
        register(session)
        return settings | hidden

    def set_one(original: Any, conf: Any, key: str, value: Any) -> None:
        original(conf, key, screened(conf, {key: value})[key])

    def set_all(original: Any, conf: Any, configs: dict[str, Any], silent: bool) -> None:
        original(conf, screened(conf, configs), silent)

    module.SparkSession.conf = property(conf_with_session, doc=module.SparkSession.conf.__doc__)
    wrap(module.RuntimeConf, "set", set_one)
    if hasattr(module.RuntimeConf, "_set_all"):  # Since Spark 4, for the builder's settings.
        wrap(module.RuntimeConf, "_set_all", set_all)


def _is_catalog_token(conf: Any, settings: dict[str, Any], key: str) -> bool:
    """Other catalogs have a setting of this name too."""
    found = _CATALOG_TOKEN.fullmatch(str(key))
    if not found:
        return False
    catalog = settings.get(found[1]) or conf.get(found[1], None)
    return str(catalog) == _CATALOG_CLASS if catalog else str(settings[key]).startswith("hf_")
