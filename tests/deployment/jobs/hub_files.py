"""`hf://` paths on executors in other JVMs."""


def on_cluster(spark, source, bucket):
    """The bucket's listing lags. Its 40 folders are listed on the executors."""
    repo, out = f"hf://datasets/{source}", f"hf://buckets/{bucket}/out"
    before = spark.read.option("pathGlobFilter", "*.parquet").option("recursiveFileLookup", True).parquet(repo)
    rows = before.count()
    spark.read.format("huggingface").load(source).limit(1).write.format("huggingface").mode("overwrite").save(source)
    assert before.count() == rows > 1

    card = spark.sparkContext.textFile(f"{repo}/README.md")
    lines = card.collect()
    spark.read.format("huggingface").load(source).write.format("huggingface").mode("append").save(source)
    assert spark.sparkContext.textFile(f"{repo}/README.md").collect() != lines
    assert card.collect() == lines

    for first in (100, 0):
        df = spark.range(first, first + 40, 1, 4).selectExpr("id", "id AS key")
        df.write.partitionBy("key").json(out, "overwrite")
    assert sorted(row.id for row in spark.read.json(out).collect()) == list(range(40))
    assert spark.sparkContext.textFile(f"{out}/key=1?").count() == 10

    writer = spark.readStream.text(f"{out}/key=1").groupBy().count().writeStream.outputMode("complete")
    writer = writer.format("memory").queryName("counted").option("checkpointLocation", f"{out}-state")
    writer.trigger(availableNow=True).start().awaitTermination()
    assert spark.table("counted").first()[0] == 1
    print("files on the cluster: ok")
