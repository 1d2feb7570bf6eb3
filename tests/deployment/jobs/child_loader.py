"""With the start-up hook off, loads the jar in a class loader below the one that holds Spark."""

import sys

from pyspark.sql import SparkSession
from steps import failure_of, read, round_trip

source, target, jar = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
print("without the connector:", failure_of(lambda: read(spark, source)))

spark.sql(f"ADD JAR '{jar}'")
round_trip(spark, source, target)
