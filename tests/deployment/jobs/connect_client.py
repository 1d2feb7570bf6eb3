"""Clients of a Spark Connect server whose own login can read `foreign`."""

import os
import sys
import zipfile

from pyspark.sql import SparkSession
from steps import failure_of, read, round_trip

address, source, target, foreign = sys.argv[1:]


def connect():
    return SparkSession.builder.remote(address).create()


spark = connect()
round_trip(spark, source, target)
print("as the client:", failure_of(lambda: read(spark, foreign).count()))

read(spark, source).limit(1).write.format("huggingface").option("split", "test").save(f"{target}-later")
pinned = read(spark, f"{target}-later", split="test")
pinned.write.format("huggingface").option("split", "test").mode("append").save(f"{target}-later")
zipfile.ZipFile("other.jar", "w").close()
spark.addArtifact("other.jar")  # The server then loads an uploaded connector anew.
print("rows as loaded, and now:", pinned.count(), read(spark, f"{target}-later", split="test").count())

files = connect()
files.range(3).write.json(f"hf://buckets/{target}/out")
print("rows in a bucket:", files.read.json(f"hf://buckets/{target}/out").count())
print("files as the client:", failure_of(lambda: files.read.parquet(f"hf://datasets/{foreign}").count()))
files.stop()
print("rows after that session:", spark.sql(f"SELECT count(*) FROM json.`hf://buckets/{target}/out`").first()[0])

import exports  # noqa: E402

import spark_huggingface  # noqa: E402

sql = connect()
spark_huggingface.register(sql)
sql.sql(f"CREATE TEMPORARY VIEW rows USING huggingface OPTIONS (path '{source}')")
print("rows in SQL:", sql.sql("SELECT count(*) FROM rows").first()[0])
exporting = connect()
exports.on_connect(exporting, source)

token = os.environ.pop("HF_TOKEN")
anonymous = connect()
print("logged out:", failure_of(lambda: read(anonymous, foreign).count()))
round_trip(anonymous, source, f"{target}-by-option", token=token)
anonymous.sql(f"CREATE TEMPORARY VIEW own USING huggingface OPTIONS (path '{target}', token '{token}')")
print("rows with a token in SQL:", anonymous.sql("SELECT count(*) > 0 FROM own").first()[0])

catalog = sql.newSession() if "newSession" in vars(type(sql)) else connect()
catalog.conf.set("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
catalog.conf.set("spark.sql.catalog.hf.token", token)
catalog.range(1).collect()
print("rows in the catalog:", catalog.table(f"hf.`{source}`").count())

for session in (spark, sql, exporting, anonymous, catalog):
    session.stop()
