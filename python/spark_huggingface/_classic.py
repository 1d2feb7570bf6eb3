"""Adds the connector to a Spark driver that this process reaches through Py4J."""

from __future__ import annotations

from typing import Any

from spark_huggingface import _settings, _stand_ins
from spark_huggingface._jars import jar_for

_PROVIDER_FILE = "io/github/sparkhf/HuggingFaceSource.class"

# A JVM outlives its contexts and keeps the jar, but each new context must send it to its executors again.
_added_jar_url: str | None = None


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
    context._huggingface_settings = None


def has_connector(context: Any) -> bool:
    return hasattr(context, "_huggingface_settings")


def share_settings(context: Any) -> None:
    """Tells the JVM of changes to the environment: it sees only the one that it was started with."""
    settings = _settings.for_driver(_stand_ins.tokens_of(context))
    if settings != context._huggingface_settings:
        with _settings.no_debug_log():
            getattr(context._jvm, "io.github.sparkhf.auth.ClientSettings").setForDriver(settings)
        context._huggingface_settings = settings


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
