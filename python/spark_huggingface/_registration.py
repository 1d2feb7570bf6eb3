"""Decides when the connector is added to Spark."""

from __future__ import annotations

import functools
import importlib.util
import logging
from typing import TYPE_CHECKING, Any

from _spark_huggingface_hook import after_import
from spark_huggingface._classic import add_to_context

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_log = logging.getLogger("spark_huggingface")


def register(spark: SparkSession) -> None:
    """Enables `format("huggingface")` in this session, or raises an error that says why it cannot."""
    add_to_context(spark.sparkContext)


def activate() -> None:
    """Enables the source in the running `SparkContext`, if there is one, and in all later ones."""
    after_import("pyspark", _follow_contexts)


def _follow_contexts() -> None:
    import pyspark

    if not hasattr(pyspark, "SparkContext"):  # The pyspark-client distribution has only Spark Connect.
        return
    context_class: Any = pyspark.SparkContext
    start = context_class._do_init

    @functools.wraps(start)
    def start_with_connector(context: Any, *args: Any, **kwargs: Any) -> None:
        start(context, *args, **kwargs)
        _add_or_warn(context)

    context_class._do_init = start_with_connector
    if context_class._active_spark_context is not None:
        _add_or_warn(context_class._active_spark_context)


def _add_or_warn(context: Any) -> None:
    try:
        add_to_context(context)
    except Exception as error:  # The session may have no use for the connector, so it must start regardless.
        _log.warning('format("huggingface") is not available. %s', error)
    else:
        _say_which_connector_runs(context.version)


@functools.cache
def _say_which_connector_runs(spark_version: str) -> None:
    if importlib.util.find_spec("pyspark_huggingface") is None:
        return
    _log.warning(
        'pyspark_huggingface is installed too. format("huggingface") uses spark-huggingface. '
        "Uninstall one of them to end this notice."
    )
    if spark_version.startswith("3."):  # There it replaces DataFrameReader.load and DataFrameWriter.save.
        notice = (
            'pyspark_huggingface was imported, and on Spark 3 that takes over format("huggingface"). '
            "Remove the import to use spark-huggingface."
        )
        after_import("pyspark_huggingface", lambda: _log.warning(notice))
