"""What a failure on the driver looks like in Python."""

import contextlib

import pytest

import spark_huggingface
from support.connect import connect_session
from support.errors import short_error
from support.parquet import parquet_bytes
from support.reading import read


@pytest.fixture
def dataset(hub, repo_id):
    hub.create_repo(repo_id)
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"id": [1]})})
    return repo_id


def test_mistakes_in_a_load_a_listing_a_view_and_a_save_are_one_line_with_a_code(spark, dataset, new_id):
    view = f"CREATE TEMPORARY VIEW mistaken USING huggingface OPTIONS (path '{dataset}', splt 'a')"
    writer = spark.range(1).write.format("huggingface").option("compression", "zip")

    assert "[HF_DATASET_NOT_FOUND]" in short_error(lambda: read(spark, new_id()))
    assert "[HF_SPLIT_NOT_FOUND]" in short_error(lambda: read(spark, dataset, split="trian"))
    assert "[HF_DATASET_NOT_FOUND]" in short_error(lambda: spark_huggingface.list_splits(new_id(), spark))
    assert "[HF_UNKNOWN_OPTION] Unknown option 'splt'" in short_error(lambda: spark.sql(view))
    assert "[HF_INVALID_OPTION] Option 'compression'" in short_error(lambda: writer.save(new_id()))


@pytest.mark.parametrize("is_connect", [False, True])
def test_a_job_whose_task_fails_is_one_line_with_the_code_of_the_tasks_error(spark, hub, dataset, new_id, is_connect):
    content = parquet_bytes({"id": [2]})
    hub.put_files(dataset, {"train-2.parquet": content[:4] + bytes(40) + content[44:]})
    with connect_session(spark) if is_connect else contextlib.nullcontext(spark) as session:
        session.conf.set("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
        df = read(session, dataset).coalesce(1)  # A copy by hash would decode nothing.
        jobs = [lambda: df.write.format("huggingface").save(new_id())]
        if not spark.version.startswith("3."):  # Spark 3 wraps the failure of any job that it starts itself.
            jobs += [df.collect, df.writeTo(f"hf.`{new_id()}`").create]

        for job in jobs:
            assert "[HF_BAD_FILE] File 'train-2.parquet'" in short_error(job)
