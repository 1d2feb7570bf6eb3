import json

import pytest

from support.parquet import parquet_bytes
from support.reading import column, read
from support.writing import data_files, save


def touched(hub, repo_id):
    """The data files that any request has named."""
    return [path for path in data_files(hub, repo_id) if hub.traffic.requests("resolve", path=path)]


@pytest.mark.core
def test_a_query_on_one_partition_touches_only_its_files(spark, sql, hub, repo_id, table):
    save(spark.range(0, 40, 1, 1).selectExpr("id", "id % 20 AS part"), repo_id, partition_by=["part"])
    for query in (
        lambda: read(spark, repo_id).filter("part = 7"),
        lambda: read(spark, repo_id, filters="[('part', '=', 7)]"),
        lambda: spark.sql(f"SELECT * FROM {table} WHERE part > 6 AND part < 8"),
    ):
        hub.traffic.clear()
        assert column(query()) == [7, 27]
        assert [path.split("/")[-2] for path in touched(hub, repo_id)] == ["part=7"]

    hub.traffic.clear()
    assert read(spark, repo_id).filter("part = 99").count() == 0
    assert hub.traffic.requests("cdn") == 0


@pytest.mark.parametrize(
    "values",
    [
        ["'a/b'", "''", "'中文 %41'", "'__HIVE_DEFAULT_PARTITION__'", "'007'"],
        ["true", "false"],
        ["DATE'1969-12-31'", "DATE'2024-02-29'"],
        ["TIMESTAMP'1969-12-31 23:59:59.000001'", "TIMESTAMP'2024-02-29 00:00:00'"],
        ["1.50BD", "100.00BD"],
        ["0.1F", "-0.0F"],
        ["0.1D", "1e300D"],
    ],
    ids=lambda values: values[0],
)
def test_each_value_finds_its_own_partition(spark, hub, repo_id, values):
    values = [*values, "NULL"]
    rows = ", ".join(f"({index}, {value})" for index, value in enumerate(values))
    save(spark.sql(f"SELECT * FROM VALUES {rows} AS t(id, key)").coalesce(1), repo_id, partition_by=["key"])
    for index, value in enumerate(values):
        hub.traffic.clear()
        assert column(read(spark, repo_id).filter(f"key <=> {value}")) == [index]
        assert len(touched(hub, repo_id)) == 1


def test_values_that_a_folder_does_not_tell_are_looked_for_in_the_files(spark, repo_id):
    rows = "(0, repeat('x', 300), double('NaN'), 1.50BD), (1, 'y', 1D, 2.00BD)"
    frame = spark.sql(f"SELECT * FROM VALUES {rows} AS t(id, text, score, price)")
    save(frame, repo_id, partition_by=["text", "score", "price"])
    assert column(read(spark, repo_id).filter("text = repeat('x', 300) AND score > 5")) == [0]
    as_text = spark.read.format("huggingface").schema("id int, price string").load(repo_id)
    assert column(as_text.filter("price = '1.50'")) == [0]


def test_a_folder_names_the_stored_value_whatever_type_it_came_in(spark, repo_id):
    features = {"label": {"_type": "ClassLabel", "names": ["1", "2"]}, "score": "float64"}
    frame = spark.sql("SELECT * FROM VALUES (0, '1', 5), (1, '2', 5) AS t(id, label, score)")
    save(frame, repo_id, partition_by=["label", "score"], features=json.dumps(features))
    assert column(read(spark, repo_id).filter("label = 1")) == [1]
    replacement = spark.sql("SELECT 2 AS id, 1L AS label, 5D AS score")
    save(replacement, repo_id, "overwrite", ["label", "score"], partitionOverwriteMode="dynamic")
    assert column(read(spark, repo_id)) == [0, 2]


def test_folders_that_someone_else_named_are_not_believed(spark, hub, repo_id):
    save(spark.sql("SELECT 1L AS id, 'en' AS lang"), repo_id, partition_by=["lang"])
    [ours] = data_files(hub, repo_id)
    files = {
        ours.replace("lang=en", "lang=fr"): hub.read_file(repo_id, ours),
        "data/train/lang=zh/train-0.parquet": parquet_bytes({"id": [2], "lang": ["en"]}),
    }
    hub.put_files(repo_id, files)
    assert column(read(spark, repo_id).filter("lang = 'en'")) == [1, 1, 2]
