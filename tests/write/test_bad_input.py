"""What cannot be written is refused before anything is uploaded."""

import pytest

from support.official import load, push
from support.writing import numbers, save, uploads


@pytest.mark.parametrize(
    "options, message",
    [
        ({"spilt": "test"}, "Unknown option 'spilt'.*split"),
        ({"split": "my-split"}, "'my-split' cannot name a split"),
        ({"config": "a/b"}, "'a/b' cannot name a config"),
        ({"data_dir": "../x"}, "folder named '..'"),
        ({"compression": "brotli"}, "'compression' must be one of 'snappy', 'zstd'"),
        ({"compression_level": 3}, "unless compression is zstd or gzip"),
        ({"max_bytes_per_file": 0}, "above zero"),
        ({"use_content_defined_chunking": "{'min_chunk_size': 9, 'max_chunk_size': 1}"}, "min_chunk_size < max"),
        ({"coerce_timestamps": "ms"}, "not supported.*date_trunc"),
        ({"features": '{"nope": "image"}'}, "'nope', which is not a column. The columns: 'id'"),
        ({"features": '{"id": "image"}'}, "'id' is bigint and not .*Image"),
        ({"partition_by": ["nope"]}, "partitioning names 'nope'"),
        ({"features": "{'id': Value('int64')}"}, "json.dumps"),
        ({"token": "hf_wrong"}, "token is invalid"),
    ],
)
def test_a_bad_option_is_named_and_creates_no_repo(spark, hub, repo_id, options, message):
    with pytest.raises(Exception, match=message):
        save(numbers(spark, 0, 1), repo_id, **options)
    assert repo_id not in hub.repos


@pytest.mark.parametrize(
    "columns, message",
    [
        (["id", "id"], "(?i)more than one 'id'|already exists|duplicate"),
        (["interval 1 year as age"], "age"),
        (["struct() as nothing"], "'nothing' has no fields"),
    ],
)
def test_a_schema_that_cannot_load_is_refused(spark, hub, repo_id, columns, message):
    with pytest.raises(Exception, match=message):
        save(spark.range(1).selectExpr(*columns), repo_id)
    assert repo_id not in hub.repos


@pytest.mark.parametrize(
    "columns, message",
    [
        (["id", "'a' as text", "1 as more"], "extra columns 'more'"),
        (["id"], "lacks the columns 'text'"),
        (["'1' as id", "'a' as text"], "'id' is string and not bigint"),
    ],
)
def test_an_append_of_other_columns_is_refused(spark, hub, repo_id, columns, message):
    push(repo_id, {"id": [1], "text": ["a"]})
    hub.traffic.clear()
    with pytest.raises(Exception, match=message):
        save(spark.range(1).selectExpr(*columns), repo_id, "append")
    assert uploads(hub) == 0


def test_an_append_may_order_columns_otherwise_and_use_narrower_types(spark, repo_id):
    push(repo_id, {"id": [1], "pair": [{"a": 1.5, "b": "x"}], "note": ["n"]})
    save(spark.sql("select null as note, named_struct('b', 'y', 'a', float(2.5)) as pair, 2 as id"), repo_id, "append")
    assert load(repo_id)[1] == {"id": 2, "pair": {"a": 2.5, "b": "y"}, "note": None}


def test_a_split_cannot_leave_the_schema_of_its_siblings(spark, hub, repo_id):
    save(numbers(spark, 0, 1), repo_id)
    save(numbers(spark, 0, 1), repo_id, split="test")
    hub.traffic.clear()
    with pytest.raises(Exception, match=r"schema of the split 'test'.*another config"):
        save(spark.sql("select 'a' as text"), repo_id, "overwrite")
    assert uploads(hub) == 0


@pytest.mark.parametrize("xet", [True, False])
def test_a_read_only_token_fails_before_the_query_runs(spark, hub, repo_id, xet):
    hub.settings.xet = xet
    hub.create_repo(repo_id)
    failing = spark.range(5).selectExpr("int(raise_error('computed')) as id").repartition(2)
    with pytest.raises(Exception, match="write token") as failure:
        save(failing, repo_id, token=hub.read_token)
    assert "computed" not in str(failure.value) and hub.read_token not in str(failure.value)


def test_writing_without_a_login_says_how_to_log_in(spark, repo_id, logged_out):
    with pytest.raises(Exception, match="hf auth login"):
        save(numbers(spark, 0, 1), repo_id)


def test_a_tag_cannot_be_written_to(spark, hub, repo_id):
    hub.create_repo(repo_id)
    hub.create_tag(repo_id, "v1")
    with pytest.raises(Exception, match=r"'v1'.*is a tag or a commit"):
        save(numbers(spark, 0, 1), repo_id, revision="v1")


def test_files_that_the_repo_would_ignore_are_refused(spark, hub, repo_id):
    hub.put_files(repo_id, {".gitignore": "*.parquet\n"})
    with pytest.raises(Exception, match=r".gitignore .* excludes 'data/train-"):
        save(numbers(spark, 0, 1), repo_id)
    assert uploads(hub) == 0
