"""Finds the connector's jar for a Spark version."""

from __future__ import annotations

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_IS_INSTALLED = (_PACKAGE / "VERSION").exists()
_CHECKOUT = _PACKAGE.parent.parent

VERSION = ((_PACKAGE if _IS_INSTALLED else _CHECKOUT) / "VERSION").read_text().strip()

_SCALA_OF_SPARK = {
    **dict.fromkeys(["3.3", "3.4", "3.5"], "2.12"),
    **dict.fromkeys(["4.0", "4.1", "4.2", "4.3"], "2.13"),
}


def jar_for(spark_version: str, scala_version: str | None = None) -> Path:
    """The jar for this Spark. Without `scala_version`, assumes the Scala that this Spark is released for."""
    scala = _SCALA_OF_SPARK.get(_minor(spark_version))
    if scala is None or (scala_version and _minor(scala_version) != scala):
        found = f"Spark {spark_version}" + (f" on Scala {scala_version}" if scala_version else "")
        raise RuntimeError(
            f"spark-huggingface {VERSION} does not support {found}. "
            "It supports Spark 3.3 to 3.5 on Scala 2.12, and Spark 4.0 to 4.3 on Scala 2.13."
        )
    folder = _PACKAGE / "jars" if _IS_INSTALLED else _CHECKOUT / "scala" / "target" / f"scala-{scala}"
    jar = folder / f"spark-huggingface_{scala}-{VERSION}.jar"
    if not jar.exists():
        way_out = "Reinstall spark-huggingface." if _IS_INSTALLED else "Build it with `scripts/sbt +package`."
        raise RuntimeError(f"The connector's jar is missing: {jar}. {way_out}")
    return jar


def _minor(version: str) -> str:
    return ".".join(version.split(".")[:2])
