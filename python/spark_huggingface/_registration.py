"""Decides when the connector is added to Spark."""

from __future__ import annotations

import functools
import warnings
from typing import TYPE_CHECKING, Any

from spark_huggingface._classic import add_to_context

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def register(spark: SparkSession) -> None:
    """Enables `format("huggingface")` in this session, or raises an error that says why it cannot."""
    add_to_context(spark.sparkContext)


def activate() -> None:
    """Enables the source in the running `SparkContext`, if there is one, and in all later ones."""
    try:
        from pyspark import SparkContext
    except ImportError:
        return
    start = SparkContext._do_init

    @functools.wraps(start)
    def start_with_connector(context: Any, *args: Any, **kwargs: Any) -> None:
        start(context, *args, **kwargs)
        _add_or_warn(context)

    SparkContext._do_init = start_with_connector  # type: ignore[method-assign, assignment]
    if SparkContext._active_spark_context is not None:
        _add_or_warn(SparkContext._active_spark_context)


def _add_or_warn(context: Any) -> None:
    # The session may have no use for the connector, so it must start whatever goes wrong here.
    try:
        add_to_context(context)
    except Exception as error:
        warnings.warn(f'format("huggingface") is not available. {error}', RuntimeWarning, stacklevel=2)
