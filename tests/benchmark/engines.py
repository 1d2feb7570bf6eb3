"""The things that are timed. Each runs in a process of its own."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmark import duck
from benchmark.data import CACHE
from benchmark.scala_shell import ScalaShell


@dataclass(frozen=True)
class Engine:
    name: str
    label: str
    # Takes Spark's settings, and returns what steps are given.
    start: Callable[[dict[str, str]], Any]
    # The version of pyspark_huggingface that it needs.
    peer_version: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    # Spark settings without which it cannot finish its jobs.
    settings: Mapping[str, str] = field(default_factory=dict)
    # Without a JVM there is little to warm up.
    has_jvm: bool = True

    @property
    def is_ours(self) -> bool:
        return self.name.startswith("ours")

    def delete_downloads(self, session: Any) -> None:
        """The other engines download into the trial's scratch folder, which is deleted too."""
        if self.start is ScalaShell:
            session.time("io.github.sparkhf.store.cache.LocalCache.clear()")
        elif self.start is _spark_with_ours:
            session._jvm.io.github.sparkhf.store.cache.LocalCache.clear()

    def import_path(self) -> list[Path]:
        """Only one source can be called "huggingface", so no engine sees both ours and a peer."""
        tests = Path(__file__).parents[1]
        if self.peer_version:
            return [tests, _installed_peer(self.peer_version)]
        if self.name == "duckdb":
            return [tests, duck.PACKAGES]
        return [tests, tests.parent / "python"] if self.is_ours or self.start is _spark_with_ours else [tests]


def _spark(settings: dict[str, str]) -> Any:
    from pyspark.sql import SparkSession

    builder = SparkSession.builder
    for key, value in settings.items():
        builder = builder.config(key, value)
    return builder.getOrCreate()


def _spark_with_ours(settings: dict[str, str]) -> Any:
    import spark_huggingface  # noqa: F401

    return _spark(settings)


def _spark_with_peer(settings: dict[str, str]) -> Any:
    spark = _spark(settings)
    # On Spark 3 this import adds Python data sources to the running session.
    from pyspark_huggingface import DefaultSource

    if hasattr(spark, "dataSource"):
        spark.dataSource.register(DefaultSource)
    return spark


def _installed_peer(version: str) -> Path:
    folder = CACHE / f"pyspark_huggingface-{version}"
    if not folder.exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(folder)]
        subprocess.run([*install, f"pyspark_huggingface=={version}"], check=True)
    return folder


ENGINES = {
    engine.name: engine
    for engine in (
        Engine("ours", "spark-huggingface", _spark_with_ours),
        Engine("ours-sql", "from SQL", _spark_with_ours),
        Engine("ours-scala", "from Scala", ScalaShell),
        Engine("load", "by load or save", _spark_with_ours),
        Engine("peer", "pyspark_huggingface 2.1.0", _spark_with_peer, "2.1.0"),
        Engine("peer-tuned", "2.1.0 with columns/filters", _spark_with_peer, "2.1.0"),
        Engine("peer-2.0", "pyspark_huggingface 2.0.0", _spark_with_peer, "2.0.0"),
        Engine("download", "snapshot_download, then Spark", _spark),
        Engine("upload", "Spark, then upload the folder", _spark),
        Engine("from-spark", "from_spark", _spark, settings={"spark.driver.memory": "6g"}),
        Engine("datasets", "datasets: load, edit, push", lambda settings: None, has_jvm=False),
        Engine("polars", "Polars over HTTP", lambda settings: None, has_jvm=False),
        Engine(
            "duckdb", "DuckDB over HTTP", lambda settings: duck.connect(), environment=duck.ENVIRONMENT, has_jvm=False
        ),
        Engine("local", "Spark on local disk", _spark),
    )
}
