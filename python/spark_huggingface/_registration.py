"""Decides when the connector is added to Spark, and when it is told of this process's settings."""

from __future__ import annotations

import functools
import importlib.util
import logging
import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from _spark_huggingface_hook import after_import
from spark_huggingface import _classic, _connect

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_Action = Callable[[Any], None]

_log = logging.getLogger("spark_huggingface")

# The methods of a classic session through which a program can reach the Hub, by class in `pyspark.sql`.
_WAYS_TO_THE_HUB = {
    "SparkSession": ("sql", "table"),
    "DataFrameReader": ("load", "table"),
    "DataFrameWriter": ("save", "saveAsTable", "insertInto"),
    "readwriter.DataFrameWriterV2": ("__init__",),
    "streaming.DataStreamReader": ("load", "table"),
    "streaming.DataStreamWriter": ("start", "toTable"),
}

# Spark Connect's readers and writers, by module, and where each keeps its session, format and options.
_CONNECT_BUILDERS = {
    "pyspark.sql.connect.readwriter": {
        "DataFrameReader": ("_client", "_format", "_options"),
        "DataFrameWriter": ("_spark", "_write.source", "_write.options"),
    },
    "pyspark.sql.connect.streaming.readwriter": {
        "DataStreamReader": ("_client", "_format", "_options"),
        "DataStreamWriter": ("_session", "_write_proto.format", "_write_proto.options"),
    },
}


def register(spark: SparkSession) -> None:
    """Enables the connector in this session with this process's Hugging Face login, or raises the reason why not.

    Only SQL on Spark Connect needs this call. Everywhere else it happens by itself.
    """
    if "_jsparkSession" not in vars(spark):
        _connect.add_to_session(spark)
    else:
        _classic.add_to_context(spark.sparkContext)
        _classic.share_settings(spark.sparkContext)
    _say_which_connector_runs(is_spark_3=sys.modules["pyspark"].__version__.startswith("3."))


def activate() -> None:
    """Enables the connector in running and future sessions, without importing PySpark."""
    after_import("pyspark", _follow_classic_sessions)
    for module in _CONNECT_BUILDERS:
        after_import(module, functools.partial(_follow_connect_builders, module))


def _follow_classic_sessions() -> None:
    pyspark = sys.modules["pyspark"]
    if not hasattr(pyspark, "SparkContext"):  # The pyspark-client distribution has only Spark Connect.
        return
    context_class = pyspark.SparkContext

    def share_settings(_: Any) -> None:
        context = context_class._active_spark_context
        if _classic.has_connector(context):
            _share_or_warn(context)

    _extend(context_class, "_do_init", after=_add_or_warn)
    for name, methods in _WAYS_TO_THE_HUB.items():
        module, _, class_name = f"pyspark.sql.{name}".rpartition(".")
        for method in methods:
            _extend(getattr(importlib.import_module(module), class_name), method, before=share_settings)
    if context_class._active_spark_context is not None:
        _add_or_warn(context_class._active_spark_context)


def _follow_connect_builders(module: str) -> None:
    # Only on use: the login must not go to servers where the user never reads from the Hub.
    def register_on_use(attributes: tuple[str, ...], method: str, builder: Any) -> None:
        session, source, options = operator.attrgetter(*attributes)(builder)
        if str(source).lower() == "huggingface" and (_connect.hide_token(session, options) or method == "format"):
            register(session)

    for name, attributes in _CONNECT_BUILDERS[module].items():
        for method in ("format", "option", "options"):
            action = functools.partial(register_on_use, attributes, method)
            _extend(getattr(sys.modules[module], name), method, after=action)


def _extend(owner: type, method: str, *, before: _Action | None = None, after: _Action | None = None) -> None:
    """Runs actions on the object whose method is called."""
    original = getattr(owner, method)

    @functools.wraps(original)
    def extended(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if before:
            before(self)
        result = original(self, *args, **kwargs)
        if after:
            after(self)
        return result

    setattr(owner, method, extended)


# The program may have no use for the connector, so neither of the next two may fail it.
def _add_or_warn(context: Any) -> None:
    try:
        _classic.add_to_context(context)
    except Exception as error:
        _warn_once(f'format("huggingface") is not available. {error}')
    else:
        _say_which_connector_runs(is_spark_3=context.version.startswith("3."))


def _share_or_warn(context: Any) -> None:
    try:
        _classic.share_settings(context)
    except Exception:
        _warn_once(
            "The spark-huggingface jar that Spark was started with does not fit this Spark or this Python package. "
            "Leave it out: the package brings the right one."
        )


@functools.cache
def _say_which_connector_runs(is_spark_3: bool) -> None:
    if importlib.util.find_spec("pyspark_huggingface") is None:
        return
    _warn_once(
        'pyspark_huggingface is installed too. format("huggingface") uses spark-huggingface. '
        "Uninstall one of them to end this notice."
    )
    if is_spark_3:  # There it replaces DataFrameReader.load and DataFrameWriter.save.
        notice = (
            'pyspark_huggingface was imported, and on Spark 3 that takes over format("huggingface"). '
            "Remove the import to use spark-huggingface."
        )
        after_import("pyspark_huggingface", lambda: _warn_once(notice))


@functools.cache
def _warn_once(message: str) -> None:
    _log.warning(message)
