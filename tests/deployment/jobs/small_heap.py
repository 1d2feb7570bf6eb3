"""Copies far more than the heap holds, in one task, to a repo and from there to a bucket."""

import sys

from pyspark.sql import SparkSession
from steps import read

name = sys.argv[1]
spark = SparkSession.builder.getOrCreate()
# Random bytes, which neither compress nor repeat.
cell = "aes_encrypt(repeat('x', 10000000 + int(id)), '0123456789abcdef') AS cell"
spark.range(0, 55, 1, 1).selectExpr("id", cell).write.format("huggingface").save(name)
read(spark, name).coalesce(1).write.format("huggingface").save(f"buckets/{name}")
# One cell of a seventh of the heap. Spark itself takes three times that to make the row.
huge = spark.range(0, 1, 1, 1).selectExpr("repeat('x', 75000000 + int(id)) AS cell")
huge.write.format("huggingface").save(f"{name}-huge")
print("copied:", tuple(read(spark, f"buckets/{name}").selectExpr("sum(id)", "min(length(cell)) > 1e7").first()))
