"""Reads and writes on an executor that the test kills during each. Only this process has the token."""

import os
import sys
from pathlib import Path

import exports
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


rows = read(spark, source)
offer_executor("read")
print("ids:", [row.id for row in rows.collect()])
offer_executor("write")
round_trip(spark, source, target)

exports.on_cluster(spark, rows, target)
