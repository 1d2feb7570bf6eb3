"""Spark Connect sessions on a server inside the JVM of the tests' classic session."""

import contextlib
import functools

import pytest


@functools.cache
def _start_server(spark):
    if spark.version.startswith("3."):
        pytest.skip("PySpark 3 comes without the Connect server")
    settings = spark._jsc.sc().conf()
    settings.set("spark.connect.grpc.binding.address", "127.0.0.1").set("spark.connect.grpc.binding.port", "0")
    package = spark._jvm.org.apache.spark.sql.connect.service
    package.SparkConnectService.start(spark._jsc.sc())
    return getattr(getattr(package, "SparkConnectService$"), "MODULE$").localPort()


@contextlib.contextmanager
def connect_session(spark):
    """It does not become the active session, so `pyspark.sql.functions` stays classic: use SQL expressions."""
    port = _start_server(spark)
    from pyspark.sql.connect.session import SparkSession

    session = SparkSession(f"sc://127.0.0.1:{port}")
    try:
        yield session
    finally:
        session.client.release_session()
        session.client.close()
