import pytest

from support.hadoop import HadoopFiles


@pytest.fixture
def files(spark):
    return HadoopFiles(spark)


@pytest.fixture
def repo(repo_id):
    return f"hf://datasets/{repo_id}"


@pytest.fixture
def bucket(hub, bucket_id):
    hub.create_bucket(bucket_id, private=True)
    return f"hf://buckets/{bucket_id}"


@pytest.fixture
def second_api(spark):
    """Spark's file sources as other libraries build them."""
    spark.conf.set("spark.sql.sources.useV1SourceList", "")
    yield
    spark.conf.unset("spark.sql.sources.useV1SourceList")
