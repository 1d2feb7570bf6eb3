"""Edits keep the order of the rows and the card true, whatever the format and however configs share the files."""

import pytest

from support.official import load_rows
from support.parquet import parquet_bytes
from support.reading import column, failure, read
from support.writing import ids, numbers, save, table_name


def test_json_lines_are_rewritten_whole_and_keep_their_types(spark, hub, repo_id):
    files = {"a.jsonl": '{"id": 1, "note": "x"}\n{"id": 2}\n', "b.jsonl": '{"id":3}\n'}
    hub.put_files(repo_id, files)
    table = table_name(spark, repo_id)

    spark.sql(f"DELETE FROM {table} WHERE id = 1")
    assert hub.read_file(repo_id, "b.jsonl").decode() == files["b.jsonl"]
    assert read(spark, repo_id).dtypes == [("id", "bigint"), ("note", "string")]
    spark.sql(f"ALTER TABLE {table} RENAME COLUMN note TO text")
    assert load_rows(repo_id) == [{"id": 2, "text": None}, {"id": 3, "text": None}]
    spark.sql(f"DELETE FROM {table} WHERE id > 0")
    assert read(spark, repo_id).count() == 0


def test_other_formats_are_refused(spark, hub, repo_id):
    hub.put_files(repo_id, {"train.csv": "id\n1\n"})
    assert "'train.csv'" in failure(lambda: spark.sql(f"DELETE FROM {table_name(spark, repo_id)} WHERE id = 1"))


def test_configs_that_share_a_file_follow_its_edit(spark, hub, repo_id):
    globs = {"all": "data/*/*", "a": "data/a/*", "sample": "data/a/0.parquet"}
    entries = "".join(f"- {{config_name: {name}, data_files: {glob}}}\n" for name, glob in globs.items())
    rows = {"data/a/0.parquet": [1], "data/a/1.parquet": [2, 3], "data/b/0.parquet": [4]}
    files = {path: parquet_bytes({"id": values}) for path, values in rows.items()}
    hub.put_files(repo_id, files | {"README.md": f"---\nconfigs:\n{entries}---\n"})
    narrow, wide = (table_name(spark, repo_id, config, "train") for config in ["a", "all"])

    spark.sql(f"DELETE FROM {narrow} WHERE id < 3")
    assert "HF_LAYOUT_CONFLICT" in failure(lambda: spark.sql(f"ALTER TABLE {narrow} ADD COLUMN n INT"))
    spark.sql(f"ALTER TABLE {wide} ADD COLUMN n INT")

    assert (ids(repo_id, "all"), load_rows(repo_id, "a")) == ([3, 4], [{"id": 3, "n": None}])
    sample = read(spark, repo_id, config="sample")
    assert (sample.columns, sample.count()) == (["id", "n"], 0)


@pytest.mark.parametrize("store", ["", "buckets/"])
def test_of_two_deletes_in_one_file_the_later_fails(spark, hub, repo_id, store):
    save(numbers(spark, 0, 3), store + repo_id)
    delete = f"DELETE FROM {table_name(spark, store + repo_id)} WHERE id = "
    hub.faults.before(("commit", "bucket_batch"), lambda _: spark.sql(delete + "0"))

    assert "HF_STALE_READ" in failure(lambda: spark.sql(delete + "1"))
    assert column(read(spark, store + repo_id)) == [1, 2]


def test_a_read_of_a_bucket_does_not_see_half_of_a_write_to_two_folders(spark, hub, bucket_id):
    readme = "---\nconfigs:\n- config_name: default\n  data_files: {train: a/*, test: b/*}\n---\n"
    files = {f"{folder}/0.parquet": parquet_bytes({"id": [1]}) for folder in "ab"}
    hub.put_bucket_files(bucket_id, files | {"README.md": readme})
    path = f"buckets/{bucket_id}"
    rows = spark.sql("SELECT 2L AS id, explode(array('train', 'test')) AS part")
    save(rows, path, "append", split_column="part")
    hub.faults.before("bucket_tree", lambda _: save(rows, path, "append", split_column="part"), skip=1)

    assert "HF_FILE_CHANGED" in failure(lambda: read(spark, path, split="train+test").collect())
