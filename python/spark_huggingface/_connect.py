"""Adds the connector to a Spark Connect session."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from spark_huggingface import _settings, _stand_ins
from spark_huggingface._jars import jar_for

T = TypeVar("T")

_LOGIN_SOURCE = "io.github.sparkhf.auth.ClientLoginSource"


def add_to_session(spark: Any) -> None:
    """Sends this process's login to the server, after the jar if the server has none."""
    with_jar(spark, lambda: _send_login(spark))


def with_jar(spark: Any, action: Callable[[], T]) -> T:
    """Runs an action that loads one of the connector's sources; again after sending the jar, if the server has none."""
    from pyspark.errors import PySparkException

    try:
        return action()
    except PySparkException as error:
        if "DATA_SOURCE_NOT_FOUND" not in str(error):
            raise
        if not hasattr(type(spark), "addArtifact"):
            raise RuntimeError(
                "A Spark 3.4 client cannot send jars. Start the Spark Connect server with --packages or --jars."
            ) from None
        spark.addArtifact(str(jar_for(spark.version)))
        return action()


def _send_login(spark: Any) -> None:
    variables = _settings.for_server(_stand_ins.tokens_of(spark))
    with _settings.no_debug_log():
        _ = spark.read.format(_LOGIN_SOURCE).option("secret_variables", variables).load().schema
