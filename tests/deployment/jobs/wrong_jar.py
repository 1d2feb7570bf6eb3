"""Runs with the jar for the other Scala version."""

from pyspark.sql import SparkSession
from steps import failure_of, read

spark = SparkSession.builder.getOrCreate()
print("refused:", failure_of(lambda: read(spark, "user/any")))
print("refused:", failure_of(lambda: spark.range(3).write.format("huggingface").save("user/any")))
spark.conf.set("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
print("refused:", failure_of(lambda: spark.table("hf.user.any")))
