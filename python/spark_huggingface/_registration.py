"""Decides when the connector is added to Spark, and when it is told of this process's settings."""

from __future__ import annotations

import functools
import importlib.util
import logging
import sys
from typing import TYPE_CHECKING, Any

from _spark_huggingface_hook import after_import
from spark_huggingface import _classic, _connect, _connect_hooks, _stand_ins
from spark_huggingface._patching import extend, wrap

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_log = logging.getLogger("spark_huggingface")

# The methods of a classic session through which a program can reach the Hub, by class in `pyspark.sql`.
_WAYS_TO_THE_HUB = {
    "SparkSession": ("sql", "table"),
    "Catalog": ("listDatabases", "listTables", "listColumns", "databaseExists", "tableExists", "getTable"),
    "DataFrameReader": ("load", "table"),
    "DataFrameWriter": ("save", "saveAsTable", "insertInto"),
    "readwriter.DataFrameWriterV2": ("__init__",),
    "streaming.DataStreamReader": ("load", "table"),
    "streaming.DataStreamWriter": ("start", "toTable"),
}


def register(spark: SparkSession) -> None:
    """Enables the connector in this session with this process's Hugging Face login, or raises the reason why not.

    It happens by itself, except on Spark Connect for a changed login or a catalog that the server set up.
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
    _connect_hooks.follow(register)


def _follow_classic_sessions() -> None:
    pyspark = sys.modules["pyspark"]
    if not hasattr(pyspark, "SparkContext"):  # The pyspark-client distribution has only Spark Connect.
        return
    context_class = pyspark.SparkContext

    def share_settings(_: Any) -> None:
        context = context_class._active_spark_context
        if _classic.has_connector(context):
            _share_or_warn(context)

    def set_without_token(original: Any, conf: Any, key: str, value: Any) -> None:
        context = context_class._active_spark_context
        if _classic.has_connector(context):
            value = _stand_ins.hide_in_settings(context, conf, {key: value})[key]
            _share_or_warn(context)
        original(conf, key, value)

    extend(context_class, "_do_init", after=_add_or_warn)
    wrap(importlib.import_module("pyspark.sql.conf").RuntimeConfig, "set", set_without_token)
    for name, methods in _WAYS_TO_THE_HUB.items():
        module, _, class_name = f"pyspark.sql.{name}".rpartition(".")
        owner = getattr(importlib.import_module(module), class_name)
        for method in methods:
            if hasattr(owner, method):  # Spark 3.3's catalog has fewer.
                extend(owner, method, before=share_settings)
    if context_class._active_spark_context is not None:
        _add_or_warn(context_class._active_spark_context)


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
