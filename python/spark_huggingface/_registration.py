"""Decides when the connector is added to Spark, and when it is told of this process's settings."""

from __future__ import annotations

import functools
import importlib.util
import logging
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from _spark_huggingface_hook import after_import
from spark_huggingface import _classic, _connect

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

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

# Spark Connect's readers and writers, by module, and the attribute in which each keeps its session.
_CONNECT_BUILDERS = {
    "pyspark.sql.connect.readwriter": {"DataFrameReader": "_client", "DataFrameWriter": "_spark"},
    "pyspark.sql.connect.streaming.readwriter": {"DataStreamReader": "_client", "DataStreamWriter": "_session"},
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
    start = context_class._do_init

    @functools.wraps(start)
    def start_with_connector(context: Any, *args: Any, **kwargs: Any) -> None:
        start(context, *args, **kwargs)
        _add_or_warn(context)

    def share_settings(*_args: Any, **_kwargs: Any) -> None:
        context = context_class._active_spark_context
        if _classic.has_connector(context):
            _share_or_warn(context)

    context_class._do_init = start_with_connector
    for name, methods in _WAYS_TO_THE_HUB.items():
        module, _, class_name = f"pyspark.sql.{name}".rpartition(".")
        for method in methods:
            _run_before(getattr(importlib.import_module(module), class_name), method, share_settings)
    if context_class._active_spark_context is not None:
        _add_or_warn(context_class._active_spark_context)


def _follow_connect_builders(module: str) -> None:
    # Only on first use: the login must not go to servers where the user never reads from the Hub.
    def register_on_use(session_attribute: str, builder: Any, source: str) -> None:
        if str(source).lower() == "huggingface":
            register(getattr(builder, session_attribute))

    for name, session_attribute in _CONNECT_BUILDERS[module].items():
        builder_class = getattr(sys.modules[module], name)
        _run_before(builder_class, "format", functools.partial(register_on_use, session_attribute))


def _run_before(owner: type, method: str, action: Callable[..., None]) -> None:
    original = getattr(owner, method)

    @functools.wraps(original)
    def with_action(*args: Any, **kwargs: Any) -> Any:
        action(*args, **kwargs)
        return original(*args, **kwargs)

    setattr(owner, method, with_action)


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
