"""Adds the connector to a Spark Connect session."""

from __future__ import annotations

from typing import Any

from spark_huggingface import _settings
from spark_huggingface._jars import jar_for

_LOGIN_SOURCE = "io.github.sparkhf.options.ClientLoginSource"


def add_to_session(spark: Any) -> None:
    """Sends this process's login to the server, after the jar if the server has none."""
    from pyspark.errors import PySparkException

    try:
        _send_login(spark)
    except PySparkException as error:
        if "DATA_SOURCE_NOT_FOUND" not in str(error):
            raise
        spark.addArtifact(str(jar_for(spark.version)))
        _send_login(spark)


def _send_login(spark: Any) -> None:
    with _settings.no_debug_log():
        _ = spark.read.format(_LOGIN_SOURCE).option("secret_variables", _settings.for_server()).load().schema
