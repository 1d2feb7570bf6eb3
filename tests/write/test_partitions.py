"""`partitionBy`."""

import pytest

from support.official import load_rows, push
from support.reading import read
from support.writing import data_files, save, uploads


def frame(spark, *rows):
    return spark.createDataFrame(rows, "id bigint, lang string").coalesce(1)


def pairs(path):
    return sorted((row["id"], row["lang"]) for row in load_rows(path))


@pytest.mark.core
def test_partitions_are_folders_and_the_column_stays_in_the_files(spark, hub, repo_id):
    save(frame(spark, (1, "zh"), (2, "en"), (3, "zh")), repo_id, partition_by=["LANG"])
    assert [path.rpartition("/")[0] for path in data_files(hub, repo_id)] == [
        "data/train/lang=en",
        "data/train/lang=zh",
    ]
    assert pairs(repo_id) == [(1, "zh"), (2, "en"), (3, "zh")]


ODD = [
    None,
    "",
    " ",
    "a/b",
    "中文 😀",
    "100%",
    "%2F",
    "..",
    "*[?]",
    "a::b#c",
    "__HIVE_DEFAULT_PARTITION__",
    "x" * 400,
    "x" * 401,
]


@pytest.mark.parametrize("prefix", ["", "buckets/"])
def test_odd_values_survive_and_each_is_its_own_partition(spark, repo_id, prefix):
    path = prefix + repo_id
    save(frame(spark, *enumerate(ODD)), path, partition_by=["lang"])
    changed = [(100 + index, value) for index, value in enumerate(ODD) if index % 2]
    save(frame(spark, *changed), path, "overwrite", ["lang"], partitionOverwriteMode="dynamic")

    expected = list(enumerate(ODD))[::2] + changed
    assert pairs(path) == sorted(map(tuple, read(spark, path).collect())) == expected


def test_several_columns_of_other_types_nest(spark, hub, repo_id):
    rows = spark.sql("select date'2024-02-03' as day, true as __ok, -1 as n")
    save(rows, repo_id, partition_by=["day", "__ok", "n"])
    assert data_files(hub, repo_id)[0].startswith("data/train/day=2024-02-03/~5F_ok=true/n=-1/")
    assert len(load_rows(repo_id)) == 1


def test_an_append_follows_the_partitions_and_a_static_overwrite_replaces_all(spark, hub, repo_id):
    save(frame(spark, (1, "zh"), (2, "en")), repo_id, partition_by=["lang"])
    save(frame(spark, (3, "zh")), repo_id, "append")
    assert [row["id"] for row in load_rows(repo_id)] == [2, 1, 3]
    assert all("/lang=" in path for path in data_files(hub, repo_id))

    save(frame(spark, (4, "fr")), repo_id, "overwrite", ["lang"])
    assert (pairs(repo_id), len(data_files(hub, repo_id))) == ([(4, "fr")], 1)


@pytest.mark.core
def test_the_session_can_make_overwrites_dynamic(spark, repo_id):
    save(frame(spark, (1, "zh"), (2, "en")), repo_id, partition_by=["lang"])
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "DYNAMIC")
    try:
        save(frame(spark, (3, "zh")), repo_id, "overwrite", ["lang"])
        save(frame(spark, (4, "zh")).limit(0), repo_id, "overwrite", ["lang"])
    finally:
        spark.conf.unset("spark.sql.sources.partitionOverwriteMode")
    assert pairs(repo_id) == [(2, "en"), (3, "zh")]


def test_partitions_of_files_that_others_wrote_cannot_be_replaced(spark, hub, repo_id):
    push(repo_id, {"id": [1], "lang": ["zh"]})
    hub.traffic.clear()
    with pytest.raises(Exception, match="was not written partitioned by 'lang'"):
        save(frame(spark, (2, "zh")), repo_id, "overwrite", ["lang"], partitionOverwriteMode="dynamic")
    assert uploads(hub) == 0


def test_all_nan_are_one_partition_and_so_are_both_zeros(spark, hub, repo_id):
    value = "CAST(element_at(array('NaN', '0.0', '-0.0'), CAST(id % 3 + 1 AS int)) AS double) AS value"
    save(spark.range(0, 30, 1, 1).selectExpr("id", value), repo_id, partition_by=["value"])

    assert [path.split("/")[2] for path in data_files(hub, repo_id)] == ["value=0.0", "value=NaN"]
    stored = spark.read.format("huggingface").load(repo_id)
    conditions = ["value = double('NaN')", "value > 1", "value = 0", "CAST(value AS string) = '-0.0'"]
    assert [stored.filter(condition).count() for condition in conditions] == [10, 10, 20, 10]
