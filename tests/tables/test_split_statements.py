"""DROP TABLE, and ALTER TABLE ... RENAME TO."""

import io

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.official import load, push
from support.reading import column, failure, read
from support.writing import card, data_files, ids, numbers, save, table_name, uploads


def splits(path, config=None):
    return [(name, list(split["id"])) for name, split in load(path, config, split=None).items()]


def push_splits(repo_id, config="default", **parts):
    push(repo_id, datasets.DatasetDict({k: datasets.Dataset.from_dict({"id": v}) for k, v in parts.items()}), config)


def parquet(*values):
    out = io.BytesIO()
    pq.write_table(pa.table({"id": values}), out)
    return out.getvalue()


def readme(**patterns):
    entries = "".join(f"- config_name: {name}\n  data_files: '{pattern}'\n" for name, pattern in patterns.items())
    return f"---\nconfigs:\n{entries}---\nAbout\n".encode()


@pytest.mark.core
def test_rename_and_drop_down_to_an_empty_repo(spark, hub, repo_id):
    push_splits(repo_id, train=[1, 2], dev=[3], test=[4])
    push_splits(repo_id, "fr", train=[5])
    commits = len(hub.commits(repo_id))
    hub.traffic.clear()
    dev, validation = (table_name(spark, repo_id, "default", split) for split in ("dev", "validation"))
    spark.sql(f"ALTER TABLE {dev} RENAME TO {validation}")
    assert uploads(hub) == 0
    assert len(hub.commits(repo_id)) == commits + 1
    assert splits(repo_id) == [("train", [1, 2]), ("validation", [3]), ("test", [4])]
    assert "data/validation-00000-of-00001.parquet" in data_files(hub, repo_id)

    spark.sql(f"DROP TABLE {table_name(spark, repo_id, 'fr', 'train')}")
    spark.sql(f"DROP TABLE {table_name(spark, repo_id)}")
    assert datasets.get_dataset_config_names(repo_id) == ["default"]
    assert splits(repo_id) == [("validation", [3]), ("test", [4])]

    for split in ("validation", "test", "test"):
        spark.sql(f"DROP TABLE IF EXISTS {table_name(spark, repo_id, 'default', split)}")
    assert hub.list_files(repo_id) == [".gitattributes", "README.md"]
    assert card(hub, repo_id) == {}
    spark.sql(f"CREATE TABLE {table_name(spark, repo_id)} AS SELECT 'a' AS id")
    assert ids(repo_id) == ["a"]


def test_inferred_splits_stay_loadable(spark, hub, repo_id):
    hub.put_files(
        repo_id, {"train.csv": b"id\n1\n", "dev.csv": b"id\n2\n", "test.csv": b"id\n3\n", "notes.csv": b"a\n"}
    )
    spark.sql(f"DROP TABLE {table_name(spark, repo_id)}")
    assert splits(repo_id) == [("validation", [2]), ("test", [3])]
    spark.sql(f"ALTER TABLE {table_name(spark, repo_id, 'default', 'test')} RENAME TO held_out")
    assert splits(repo_id) == [("validation", [2]), ("held_out", [3])]

    for split in ("validation", "held_out"):
        spark.sql(f"DROP TABLE {table_name(spark, repo_id, 'default', split)}")
    assert hub.list_files(repo_id) == [".gitattributes", "README.md", "notes.csv"]
    spark.sql(f"CREATE TABLE {table_name(spark, repo_id)} AS SELECT 7 AS id")
    assert splits(repo_id) == [("train", [7])]


def test_a_spanning_config_follows_a_drop_and_an_alias_keeps_its_files(spark, hub, repo_id):
    files = {f"data/{lang}/train-00000-of-00001.parquet": parquet(n) for n, lang in enumerate(["de", "en", "fr"])}
    patterns = {"all": "data/*/*", "de": "data/de/*", "en": "data/en/*", "fr": "data/fr/*", "french": "data/fr/*"}
    hub.put_files(repo_id, {**files, "README.md": readme(**patterns)})

    for config in ("de", "fr"):
        spark.sql(f"DROP TABLE {table_name(spark, repo_id, config, 'train')}")
    spark.sql(f"ALTER TABLE {table_name(spark, repo_id, 'en', 'train')} RENAME TO test")
    assert (ids(repo_id, "all"), ids(repo_id, "french"), splits(repo_id, "en")) == ([1, 2], [2], [("test", [1])])

    spark.sql(f"DROP TABLE {table_name(spark, repo_id, 'all', 'train')}")
    assert data_files(hub, repo_id) == list(files)[1:]
    assert hub.read_file(repo_id, "README.md").endswith(b"About\n")


def test_a_bucket_keeps_partitions_and_other_folders(spark, hub, bucket_id):
    path = f"buckets/{bucket_id}/work"
    hub.create_bucket(bucket_id)
    hub.put_bucket_files(bucket_id, {"raw/train.csv": b"id\n9\n"})
    save(numbers(spark, 0, 4).selectExpr("id", "id > 1 AS high"), path, partition_by=["high"])
    table = table_name(spark, path, "default", "old")
    spark.sql(f"ALTER TABLE {table_name(spark, path)} RENAME TO {table}")
    assert splits(path) == [("old", [0, 1, 2, 3])]
    assert "high" in str(spark.sql(f"DESCRIBE {table}").collect()[2:])

    spark.sql(f"DROP TABLE {table} PURGE")
    assert [file for file in hub.list_bucket_files(bucket_id) if "/.spark" not in file] == [
        "raw/train.csv",
        "work/README.md",
    ]


def test_a_session_may_write_what_it_has_dropped(spark, repo_id):
    push_splits(repo_id, train=[1])
    rows = spark.createDataFrame(read(spark, repo_id).collect())
    spark.sql(f"DROP TABLE {table_name(spark, repo_id)}")
    save(rows, repo_id, "overwrite")
    assert column(read(spark, repo_id)) == [1]


def test_refused_statements_change_nothing(spark, hub, repo_id):
    push_splits(repo_id, train=[1], test=[2])
    head = hub.head(repo_id)
    table = table_name(spark, repo_id, "default", "test")
    one_file = table_name(spark, f"{repo_id}/{data_files(hub, repo_id)[0]}")
    causes = {
        f"ALTER TABLE {table} RENAME TO train": "already has the split 'train'",
        f"ALTER TABLE {table} RENAME TO Train": "already has the split 'train'",
        f"ALTER TABLE {table} RENAME TO `a-b`": "cannot name a split",
        f"ALTER TABLE {table} RENAME TO hf.user.other.default.dev": "only within its config",
        f"ALTER TABLE {table} RENAME TO {table_name(spark, repo_id, 'fr', 'dev')}": "only within its config",
        f"DROP TABLE {table} PURGE": "keeps dropped files in its history",
        f"DROP TABLE {one_file}": "names files and not a split",
        f"DROP NAMESPACE {table_name(spark, repo_id)} CASCADE": "does not drop",
    }
    for statement, cause in causes.items():
        assert cause in failure(lambda statement=statement: spark.sql(statement)), statement
    for statement in (f"CREATE OR REPLACE TABLE {table}", f"CREATE TABLE {table_name(spark, repo_id, 'default', 'x')}"):
        with pytest.raises(Exception, match="broken"):
            spark.sql(f"{statement} AS SELECT if(id = 0, raise_error('broken'), id) AS id FROM range(1)")
    assert hub.head(repo_id) == head

    numbers(spark, 7, 8).write.format("huggingface").mode("overwrite").saveAsTable(table)
    assert hub.commits(repo_id)[1].id == head
    assert splits(repo_id) == [("train", [1]), ("test", [7])]


def test_a_folder_that_only_holds_stages_is_not_dropped_in_silence(spark, bucket_id):
    work = f"buckets/{bucket_id}/work"
    save(numbers(spark, 0, 2), f"{work}/cleaned")

    assert "not a split" in failure(lambda: spark.sql(f"DROP TABLE {table_name(spark, work)}"))
    assert column(read(spark, work)) == [0, 1]
