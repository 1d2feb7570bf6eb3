"""Adds the connector to a Spark driver that this process reaches through Py4J."""

from __future__ import annotations

import math
import time
from typing import Any

from spark_huggingface import _logging, _login
from spark_huggingface._jars import jar_for

_PROVIDER_FILE = "io/github/sparkhf/HuggingFaceSource.class"

# The token for each stand-in that this process has put in a setting or statement.
tokens: dict[str, str] = {}

# When this process last cancelled all jobs, a group or a tag, by ("all", ""), ("group", id) or ("tag", tag).
_cancelled_at: dict[tuple[str, str], float] = {}

# A JVM outlives its contexts and keeps the jar, but each new context must send it to its executors again.
_added_jar_url: str | None = None


class Callbacks:
    """What the JVM's `PythonCaller` calls, while a thread of this process waits for a read, a write or a statement."""

    def is_listening(self) -> bool:
        return True

    def login(self) -> str:
        return _login.describe(tokens, is_remote=False)

    def show(self, line: str) -> None:
        _logging.show(line)

    def was_cancelled(self, seconds: str, group: str, tags: str) -> bool:
        """Whether a job with this group and these tags would have been cancelled, had it started so long ago."""
        start = time.monotonic() - float(seconds)
        keys = [("all", ""), ("group", group), *(("tag", tag) for tag in tags.split(","))]
        return any(_cancelled_at.get(key, -math.inf) >= start for key in keys)


def note_cancel(kind: str, name: str) -> None:
    _cancelled_at[kind, name] = time.monotonic()


def add_to_context(context: Any) -> None:
    """Makes the source known in every thread of the driver and on the executors of this `SparkContext`."""
    global _added_jar_url
    if has_connector(context):
        return
    jvm = context._jvm
    loader = jvm.Thread.currentThread().getContextClassLoader()
    if loader.getResource(_PROVIDER_FILE) is None:
        jar = jar_for(context.version, getattr(jvm, "scala.util.Properties").versionNumberString())
        url = getattr(jvm, "java.io.File")(str(jar)).toURI().toURL()
        _application_loader(context._gateway, loader).addURL(url)
        _added_jar_url = url.toString()
    if _added_jar_url:  # Otherwise the user supplied a jar, and Spark ships that one.
        context._jsc.addJar(_added_jar_url)
    if takes_callbacks(context):
        _listen(context)
    getattr(jvm, "io.github.sparkhf.filesystem.Registration").register(context._jsc.sc())
    context._has_huggingface = True


def has_connector(context: Any) -> bool:
    return hasattr(context, "_has_huggingface")


def takes_callbacks(context: Any) -> bool:
    """False with PYSPARK_PIN_THREAD=false, and in hosts such as Livy that bring a plain gateway."""
    from py4j.clientserver import ClientServer

    return isinstance(context._gateway, ClientServer)


def send_login(spark: Any) -> None:
    """Gives the session this process's login, for use where the JVM cannot ask for it."""
    login = _login.describe(tokens, is_remote=False)
    with _logging.no_debug_log():
        spark.read.format(_login.SOURCE).option("secret_login", login).load()


def _listen(context: Any) -> None:
    gateway = context._gateway
    gateway.gateway_property.pool.put(Callbacks(), force_id="spark_huggingface")
    try:
        getattr(context._jvm, "io.github.sparkhf.compat.Callers").addGateway(gateway.java_gateway_server)
    except Exception:
        raise RuntimeError(
            "The spark-huggingface jar that Spark was started with does not fit this Spark or this Python package. "
            "Leave it out: the package brings the right one."
        ) from None


def _application_loader(gateway: Any, loader: Any) -> Any:
    """The outermost loader that takes new jars. Inner ones belong to one thread or session."""
    from py4j.java_gateway import is_instance_of

    outermost = None
    while loader is not None:
        if is_instance_of(gateway, loader, "org.apache.spark.util.MutableURLClassLoader"):
            outermost = loader
        loader = loader.getParent()
    if outermost is None:
        raise RuntimeError(
            "This Spark driver takes no jars once it runs. Install spark-huggingface's jar as a cluster library, "
            "or start Spark with --packages or --jars."
        )
    return outermost
