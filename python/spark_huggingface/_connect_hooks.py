"""Notices when a Spark Connect session turns to the Hub. The login must not go to servers where none does."""

from __future__ import annotations

import functools
import operator
import sys
from typing import Any

from _spark_huggingface_hook import after_import
from spark_huggingface import _stand_ins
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


def follow(register: Action) -> None:
    """Has `register` called with each session that names the connector's format or catalog."""
    for module in _BUILDERS:
        after_import(module, functools.partial(_follow_builders, register, module))
    after_import(_SESSION_MODULE, functools.partial(_follow_sessions, register))


def _follow_builders(register: Action, module: str) -> None:
    def register_on_use(attributes: tuple[str, ...], method: str, builder: Any) -> None:
        session, source, options = operator.attrgetter(*attributes)(builder)
        if str(source).lower() == "huggingface" and (
            _stand_ins.hide_in_options(session, options) or method == "format"
        ):
            register(session)

    for name, attributes in _BUILDERS[module].items():
        for method in ("format", "option", "options"):
            action = functools.partial(register_on_use, attributes, method)
            extend(getattr(sys.modules[module], name), method, after=action)


def _follow_sessions(register: Action) -> None:
    _follow_sql(register)
    _follow_settings(register)


def _follow_sql(register: Action) -> None:
    def sql(original: Any, session: Any, /, sqlQuery: str, *args: Any, **kwargs: Any) -> Any:
        hidden = _stand_ins.hide_in_sql(session, sqlQuery)
        if hidden:
            register(session)
        return original(session, hidden or sqlQuery, *args, **kwargs)

    wrap(sys.modules[_SESSION_MODULE].SparkSession, "sql", sql)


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
        if session is None:
            return settings
        hidden = _stand_ins.hide_in_settings(session, conf, settings)
        if hidden != settings or _stand_ins.CATALOG_CLASS in settings.values():
            register(session)
        return hidden

    def set_one(original: Any, conf: Any, key: str, value: Any) -> None:
        original(conf, key, screened(conf, {key: value})[key])

    def set_all(original: Any, conf: Any, configs: dict[str, Any], silent: bool) -> None:
        original(conf, screened(conf, configs), silent)

    module.SparkSession.conf = property(conf_with_session, doc=module.SparkSession.conf.__doc__)
    wrap(module.RuntimeConf, "set", set_one)
    if hasattr(module.RuntimeConf, "_set_all"):  # Since Spark 4, for the builder's settings.
        wrap(module.RuntimeConf, "_set_all", set_all)
