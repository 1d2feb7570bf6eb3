"""Adds the connector to Spark, by itself or when asked."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from _spark_huggingface_hook import after_import
from spark_huggingface import _classic, _classic_hooks, _connect, _connect_hooks, _other_connector

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def register(spark: SparkSession) -> None:
    """Enables the connector in this session with this process's Hugging Face login, or raises the reason why not.

    It happens by itself, except on Spark Connect for a catalog that the server set up.
    """
    session: Any = spark
    if is_connect(spark):
        _connect.send_login(session.client)
    else:
        _classic.add_to_context(spark.sparkContext)
        if not _classic.takes_callbacks(spark.sparkContext):
            _classic.send_login(spark)
    _other_connector.say_which_runs()


def activate() -> None:
    """Enables the connector in running and future sessions, without importing PySpark."""
    after_import("pyspark", _classic_hooks.install)
    _connect_hooks.install()


def is_connect(spark: Any) -> bool:
    return "_jsparkSession" not in vars(spark)
