"""With `skipChangeCommits`, a stream over a bucket gives each row that one over a repo would give, or stops."""

import pytest

from spark_huggingface import compact
from support.reading import failure
from support.streams import drain, stream
from support.writing import numbers, save, table_name


@pytest.fixture
def bucket(bucket_id):
    return f"buckets/{bucket_id}/out"


@pytest.fixture
def given(spark, bucket, tmp_path):
    def run(**options):
        batches = drain(stream(spark, bucket, skipChangeCommits=True, **options), tmp_path)
        return [id for batch in batches for id in batch]

    return run


def test_an_overwrite_stops_a_stream_only_if_it_removes_rows_that_were_not_given(spark, bucket, given):
    save(numbers(spark, 0, 1), bucket)
    assert given() == [0]
    save(numbers(spark, 7, 8), bucket, "append", split="test")
    save(numbers(spark, 8, 9), bucket, "overwrite", split="test")
    save(numbers(spark, 10, 11), bucket, "overwrite")
    save(numbers(spark, 0, 1), bucket, "append")
    assert given() == [0]

    save(numbers(spark, 1, 2), bucket, "append")
    save(numbers(spark, 11, 12), bucket, "overwrite")
    save(numbers(spark, 2, 3), bucket, "append")
    assert "failOnDataLoss=false" in failure(given)
    assert given(failOnDataLoss=False) == [2]

    spark.sql(f"TRUNCATE TABLE {table_name(spark, bucket)}")
    save(numbers(spark, 3, 4), bucket, "overwrite")
    assert given() == [3]


def test_an_update_stops_a_stream_only_if_it_moves_rows_that_were_not_given(spark, bucket, given):
    def append(start, end):
        save(numbers(spark, start, end).selectExpr("id", "'a' AS part"), bucket, "append", ["part"])

    append(0, 2)
    assert given() == [0, 1]
    append(2, 3)
    compact(bucket)
    spark.sql(f"UPDATE {table_name(spark, bucket)} SET part = 'b' WHERE id = 0")
    assert given() == [2]

    append(3, 4)
    spark.sql(f"UPDATE {table_name(spark, bucket)} SET part = 'b' WHERE id = 3")
    assert "moved or overwritten before the stream read them" in failure(given)


def test_a_batch_that_has_lost_its_files_stops_a_stream(spark, bucket, tmp_path):
    save(numbers(spark, 0, 2, tasks=2), bucket)

    def overwrite(batch, number):
        batch.collect()
        save(numbers(spark, 5, 6), bucket, "overwrite")

    writer = stream(spark, bucket, skipChangeCommits=True, maxFilesPerTrigger=1).writeStream.foreachBatch(overwrite)
    query = writer.option("checkpointLocation", str(tmp_path)).trigger(availableNow=True).start()
    assert "before the stream read them" in failure(query.awaitTermination)
