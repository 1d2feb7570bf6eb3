"""A plain script that never imports the connector."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from pyspark.sql import SparkSession
from steps import failure_of, jars_of, read, round_trip

source, target = sys.argv[1:]
token = os.environ.pop("LATE_TOKEN")

SparkSession.builder.getOrCreate().stop()
spark = SparkSession.builder.getOrCreate()
print("jars:", jars_of(spark))
print("before logging in:", failure_of(lambda: read(spark, source)))

os.environ["HF_TOKEN"] = token
with ThreadPoolExecutor() as pool:
    pool.submit(round_trip, spark.newSession(), source, target).result()
