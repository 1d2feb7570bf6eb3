"""Writes whose rows name their splits and configs."""

import datasets
import pytest
from pyspark.sql import functions as F

from support.official import load, push
from support.reading import column, failure, read
from support.streams import forget_last_batch, stream
from support.writing import card, data_files, ids, numbers, save, table_name, uploads

BY_SPLIT = {"split_column": "part"}
BY_CONFIG = {"config_column": "lang"}


def named(spark, start, end, tasks=1, **columns):
    """Each column takes its names in turn."""
    frame = numbers(spark, start, end, tasks)
    for name, values in columns.items():
        frame = frame.withColumn(name, F.array(*map(F.lit, values))[(F.col("id") % len(values)).cast("int")])
    return frame


def splits(path, config=None):
    return {name: list(split["id"]) for name, split in load(path, config, split=None).items()}


def push_two_splits(repo_id):
    parts = {"train": [1, 2], "test": [3]}
    push(repo_id, datasets.DatasetDict({k: datasets.Dataset.from_dict({"id": v}) for k, v in parts.items()}))


@pytest.mark.core
def test_splits_land_in_one_commit_in_order(spark, hub, repo_id):
    hub.create_repo(repo_id)
    before = len(hub.commits(repo_id))
    rows = named(spark, 0, 400, 2, part=["extra", "test", "validation", "train"]).orderBy(F.desc("id"))
    save(rows, repo_id, card="{'license': 'mit'}", **BY_SPLIT)

    loaded = load(repo_id, split=None)
    assert list(loaded) == ["train", "validation", "test", "extra"]
    assert loaded["train"].column_names == ["id"]
    assert [list(split["id"]) for split in loaded.values()] == [
        list(range(last, -1, -4)) for last in (399, 398, 397, 396)
    ]
    assert len(hub.commits(repo_id)) == before + 1
    assert len(data_files(hub, repo_id)) <= 8
    assert card(hub, repo_id)["license"] == "mit"


@pytest.mark.core
def test_configs_and_splits_together(spark, hub, repo_id):
    rows = named(spark, 0, 60, 4, lang=["fr", "default", "pt br"], part=["test", "train"])
    save(rows, repo_id, **BY_CONFIG, **BY_SPLIT)

    assert [config["config_name"] for config in card(hub, repo_id)["configs"]] == ["default", "fr", "pt br"]
    assert splits(repo_id) == {"train": list(range(1, 60, 6)), "test": list(range(4, 60, 6))}
    assert splits(repo_id, "pt br") == {"train": list(range(5, 60, 6)), "test": list(range(2, 60, 6))}
    assert len(data_files(hub, repo_id)) == 6

    again = read(spark, repo_id, config="*", split="all").selectExpr("id", "-id AS minus")
    save(again, repo_id, "overwrite", config_column="_metadata.config", split_column="_metadata.split")
    assert load(repo_id, "fr", split="test")[1] == {"id": 6, "minus": -6}
    assert len(data_files(hub, repo_id)) == 6


def test_each_save_mode_holds_for_the_splits_that_get_rows(spark, hub, repo_id):
    push_two_splits(repo_id)
    head = hub.head(repo_id)
    rows = named(spark, 10, 14, part=["test", "dev"])
    assert "split 'test'" in failure(lambda: save(rows, repo_id, **BY_SPLIT))
    assert hub.head(repo_id) == head

    save(rows, repo_id, "ignore", **BY_SPLIT)
    assert splits(repo_id) == {"train": [1, 2], "test": [3], "dev": [11, 13]}
    for _ in range(2):
        save(rows, repo_id, "append", write_id="once", **BY_SPLIT)
    assert splits(repo_id) == {"train": [1, 2], "test": [3, 10, 12], "dev": [11, 13, 11, 13]}
    save(rows.withColumn("id", rows.id.cast("int")), repo_id, "overwrite", **BY_SPLIT)
    assert splits(repo_id) == {"train": [1, 2], "test": [10, 12], "dev": [11, 13]}
    assert card(hub, repo_id)["dataset_info"]["features"] == [{"name": "id", "dtype": "int64"}]


def test_overwriting_all_splits_changes_the_schema(spark, hub, repo_id):
    push_two_splits(repo_id)
    rows = read(spark, repo_id, split="all").selectExpr("int(id) AS id", "_metadata.split AS part")
    hub.traffic.clear()
    some = read(spark, repo_id).selectExpr("id", "1 AS new", "'train' AS part")
    assert "schema of the split 'test'" in failure(lambda: save(some, repo_id, "overwrite", **BY_SPLIT))
    assert uploads(hub) == 0

    save(rows, repo_id, "overwrite", **BY_SPLIT)
    assert splits(repo_id) == {"train": [1, 2], "test": [3]}
    assert load(repo_id, split="test").features["id"].dtype == "int32"


def test_a_split_that_loses_all_its_rows_keeps_them_only_if_asked_to(spark, repo_id):
    save(named(spark, 0, 2, part=["train", "test"]), repo_id, **BY_SPLIT)

    def write_back(*columns, **options):
        rows = read(spark, repo_id, split="all").filter("id != 1").selectExpr(*columns)
        save(rows, repo_id, "overwrite", split_column="_metadata.split", **options)
        return [tuple(row) for row in read(spark, repo_id, split="all").collect()]

    assert "reads the split 'test'" in failure(lambda: write_back("id"))
    assert write_back("id + 2 AS id", partitionOverwriteMode="dynamic") == [(2,), (1,)]
    assert write_back("id", partitionOverwriteMode="static") == [(2,)]
    assert write_back("id", "-id AS minus") == [(2, -2)]
    assert splits(repo_id) == {"train": [2]}
    assert read(spark, repo_id, split="test").columns == ["id", "minus"]


@pytest.mark.core
def test_a_large_config_that_several_tasks_share_keeps_its_order_in_a_bucket(spark, hub, bucket_id):
    path = f"buckets/{bucket_id}"
    save(numbers(spark, 0, 1), path)
    session = spark.newSession()
    session.conf.set("spark.sql.adaptive.enabled", True)
    session.conf.set("spark.sql.adaptive.coalescePartitions.enabled", False)
    session.conf.set("spark.sql.adaptive.advisoryPartitionSizeInBytes", 1)
    save(named(session, 0, 300, 3, lang=["en", "en", "fr"]).orderBy(F.desc("id")), path, **BY_CONFIG)

    english = [number for number in range(299, -1, -1) if number % 3 < 2]
    assert (ids(path), ids(path, "en"), ids(path, "fr")) == ([0], english, list(range(299, -1, -3)))
    assert sum(file.startswith("en/") for file in hub.list_bucket_files(bucket_id)) > 1 or spark.version < "3.4"


def test_csv_splits_become_parquet_together(spark, hub, repo_id):
    hub.put_files(repo_id, {"train.csv": b"id\n1\n2\n", "test.csv": b"id\n3\n"})
    save(read(spark, repo_id, split="all"), repo_id, "overwrite", split_column="_metadata.split")

    assert splits(repo_id) == {"train": [1, 2], "test": [3]}
    assert not [path for path in hub.list_files(repo_id) if path.endswith(".csv")]


def test_no_split_loses_an_update(spark, repo_id):
    push_two_splits(repo_id)
    rows = read(spark, repo_id, split="all")
    for _ in range(2):
        save(rows, repo_id, "overwrite", split_column="_metadata.split")
    push(repo_id, {"id": [4]}, split="test")

    message = failure(lambda: save(rows, repo_id, "overwrite", split_column="_metadata.split"))
    assert message.startswith("[HF_STALE_READ] Another write changed the split 'test'")


def test_buckets_and_partitions(spark, hub, bucket_id):
    path = f"buckets/{bucket_id}/stage"
    save(named(spark, 0, 4, part=["train", "test"]), path, **BY_SPLIT)
    wider = read(spark, path, split="all").selectExpr("id", "id > 1 AS high", "_metadata.split AS part")
    save(wider, path, "overwrite", partition_by=["high"], **BY_SPLIT)
    more = named(spark, 4, 8, part=["train", "dev"]).withColumn("high", F.expr("id < 6"))
    save(more, path, "append", **BY_SPLIT)

    assert splits(f"buckets/{bucket_id}/stage") == {"train": [0, 6, 2, 4], "test": [1, 3], "dev": [5, 7]}
    assert sum("train/high=" in file for file in hub.list_bucket_files(bucket_id)) == 4


def test_a_spanning_config_follows(spark, hub, repo_id):
    hub.put_files(repo_id, {"README.md": b"---\nconfigs:\n- config_name: all\n  data_files: '*/train-*'\n---\n"})
    save(named(spark, 0, 4, lang=["en", "fr"]), repo_id, **BY_CONFIG)
    save(named(spark, 4, 8, lang=["en", "de"]), repo_id, "overwrite", **BY_CONFIG)

    assert ids(repo_id, "all") == [5, 7, 4, 6, 1, 3]
    both = named(spark, 0, 4, lang=["en", "all"])
    assert "[HF_LAYOUT_CONFLICT]" in failure(lambda: save(both, repo_id, "append", **BY_CONFIG))


def test_a_pull_request_holds_all_splits(spark, hub, repo_id):
    push_two_splits(repo_id)
    save(named(spark, 10, 12, part=["train", "dev"]), repo_id, "overwrite", create_pr=True, **BY_SPLIT)

    assert ids(repo_id) == [1, 2]
    assert column(read(spark, repo_id, split="all", revision="refs/pr/1")) == [10, 3, 11]


def test_a_stream_routes_each_batch_once(spark, hub, repo_id, new_id, tmp_path):
    source = new_id()
    push(source, {"id": [1, 2, 3], "part": ["train", "test", "train"]})
    writer = stream(spark, source).writeStream.format("huggingface").trigger(availableNow=True)
    writer = writer.options(checkpointLocation=str(tmp_path), **BY_SPLIT)
    writer.start(repo_id).awaitTermination()
    forget_last_batch(tmp_path)
    writer.start(repo_id).awaitTermination()

    assert splits(repo_id) == {"train": [1, 3], "test": [2]}


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("if(id = 700, null, 'a')", BY_SPLIT, "Column 'part' is null in some row"),
        ("''", {"config_column": "part"}, "Column 'part' is empty in some row"),
        ("'a-b'", BY_SPLIT, "holds 'a-b', which cannot name a split"),
        ("'../b'", {"config_column": "part"}, "holds '../b', which cannot name a config"),
        ("if(id = 9, 'Dev', 'dev')", BY_SPLIT, "'dev' and 'Dev' would differ only in case"),
        ("string(id)", BY_SPLIT, "more than 500 splits"),
        ("string(id)", {"config_column": "part"}, "more than 5000 splits"),
        ("id", BY_SPLIT, "of type bigint, but names must be strings"),
        ("'a'", {"split_column": "absent"}, "names 'absent', which is not a column"),
        ("'a'", {"split": "a", **BY_SPLIT}, "Leave the split out"),
        ("'a'", {"partition_by": ["part"], **BY_SPLIT}, "routes the rows and is not stored"),
        ("'a'", {"config_column": "part", "data_dir": "x"}, "Leave out data_dir"),
    ],
)
def test_bad_routes_upload_nothing(spark, hub, repo_id, name, options, cause):
    rows = numbers(spark, 0, 6000).withColumn("part", F.expr(name))
    assert cause in failure(lambda: save(rows, repo_id, **options))
    assert uploads(hub) == 0


def test_a_table_takes_no_routing_column(spark, repo_id):
    statement = f"CREATE TABLE {table_name(spark, repo_id)} OPTIONS (split_column 'part') AS SELECT 1 id, 'a' part"
    assert "A table is one split" in failure(lambda: spark.sql(statement))


def test_a_stage_inside_another_stays_apart(spark, hub, bucket_id):
    path = f"buckets/{bucket_id}"
    save(numbers(spark, 0, 2), path, data_dir="a")
    save(numbers(spark, 2, 4), path, data_dir="a/b")

    assert [column(read(spark, f"{path}/{folder}")) for folder in ("a", "a/b")] == [[0, 1], [2, 3]]
    assert column(read(spark, path, data_dir="a")) == [0, 1]
    message = failure(lambda: save(named(spark, 0, 1, lang=["b"]), f"{path}/a", **BY_CONFIG))
    assert "the folder 'b'" in message


@pytest.mark.parametrize("cut", ["checkpoint", "pandas"])
def test_rows_without_a_lineage_are_not_repeated_in_a_split_that_they_left(spark, repo_id, cut):
    save(named(spark, 0, 2, part=["train", "test"]), repo_id, **BY_SPLIT)
    read(spark, repo_id, split="test")
    save(spark.createDataFrame([(5, "train")], "id long, part string"), repo_id, "overwrite", **BY_SPLIT)

    rows = read(spark, repo_id, split="all").selectExpr("id", "'train' AS part")
    rows = rows.localCheckpoint() if cut == "checkpoint" else spark.createDataFrame(rows.toPandas())
    for options in [{}, {"partitionOverwriteMode": "static"}]:
        assert "has read the split 'test'" in failure(
            lambda o=options: save(rows, repo_id, "overwrite", **BY_SPLIT, **o)
        )
    save(rows, repo_id, "overwrite", partitionOverwriteMode="dynamic", **BY_SPLIT)
    assert splits(repo_id) == {"train": [5, 1], "test": [1]}
