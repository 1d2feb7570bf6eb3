"""Reads and writes on executors, one of which the test kills during each. Only this process has the token."""

import os
import sys
import time
from pathlib import Path

import exports
import hub_files
from pyspark.sql import SparkSession
from steps import read, round_trip

source, target, folder = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
os.environ["HF_TOKEN"] = Path(folder, "secret").read_text()


def offer_executor(step):
    process = "reflect('java.lang.ProcessHandle', 'current')"
    pid, token = spark.range(1).selectExpr(process, "reflect('java.lang.System', 'getenv', 'HF_TOKEN')").first()
    assert token in (None, "null"), "The executor has the token in its environment"
    Path(folder, "pid").write_text(pid)
    Path(folder, "pid").rename(Path(folder, step))


def scan_again_from_the_cache():
    """Each executor reads one half, so a task that goes to the other would have to download its half."""
    while len(spark._jsc.sc().statusTracker().getExecutorInfos()) < 3:
        time.sleep(0.1)
    spark.conf.set("spark.sql.files.minPartitionNum", 2)
    expected = read(spark, source).collect()
    Path(folder, "warm").touch()
    for _ in range(4):
        assert read(spark, source).collect() == expected
    Path(folder, "warm").unlink()
    stored = list(Path(folder, "local").glob("**/huggingface-cache/*"))
    assert len({file.parent for file in stored}) >= 3
    assert not any(b"PAR1" in file.read_bytes() for file in stored), "The cache is not encrypted"


rows = read(spark, source)
offer_executor("read")
print("ids:", [row.id for row in rows.collect()])
offer_executor("write")
round_trip(spark, source, target)

exports.on_cluster(spark, rows, target)
scan_again_from_the_cache()
hub_files.on_cluster(spark, source, f"{target}-files")
