"""Running streams from the Hub, and seeing their batches."""


def stream(spark, path, **options):
    return spark.readStream.format("huggingface").options(**{"minPollIntervalMs": 20, **options}).load(str(path))


def start(frame, checkpoint, batches, column="id", **trigger):
    """Appends the column's values in each batch that has rows to `batches`."""

    def collect(batch, _):
        if values := [row[column] for row in batch.collect()]:
            batches.append(values)

    writer = frame.writeStream.foreachBatch(collect).option("checkpointLocation", str(checkpoint))
    return (writer.trigger(**trigger) if trigger else writer).start()


def drain(frame, checkpoint, column="id"):
    """The batches of one run with `availableNow`."""
    batches = []
    start(frame, checkpoint, batches, column, availableNow=True).awaitTermination()
    return batches


def forget_last_batch(checkpoint):
    """As if the driver had died just before it recorded the batch as done."""
    last = max(int(path.name) for path in (checkpoint / "commits").glob("[0-9]*"))
    for name in (str(last), f".{last}.crc"):
        (checkpoint / "commits" / name).unlink(missing_ok=True)
