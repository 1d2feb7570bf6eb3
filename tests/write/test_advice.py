"""The advice in an error of a write or of the catalog is safe to follow. Each test follows it."""

import pytest

from support.official import load
from support.parquet import parquet_bytes
from support.reading import column, failure, read
from support.writing import ids, numbers, save, table_name


def put_card(hub, repo_id, configs, **files):
    contents = {f"{name}.parquet": parquet_bytes({"id": rows}) for name, rows in files.items()}
    hub.put_files(repo_id, contents | {"README.md": f"---\nconfigs: [{configs}]\n---\n"})


@pytest.fixture
def table(spark, hub, repo_id):
    put_card(hub, repo_id, "{config_name: default, data_files: rows.parquet}", rows=[1, 2])
    return table_name(spark, repo_id)


def test_a_split_that_exists(spark, repo_id, table):
    rows = numbers(spark, 3, 4)
    assert 'Use mode("append")' in failure(lambda: save(rows, repo_id))
    save(rows, repo_id, "append")
    save(rows, repo_id, split="other")
    assert (ids(repo_id), ids(repo_id, split="other")) == ([1, 2, 3], [3])


def test_a_split_that_is_not_partitioned_yet(spark, repo_id, table):
    def replace_partition():
        save(numbers(spark, 2, 3), repo_id, "overwrite", ["id"], partitionOverwriteMode="dynamic")

    assert "First load all of the split's rows and overwrite it with them" in failure(replace_partition)
    save(read(spark, repo_id), repo_id, "overwrite", ["id"], partitionOverwriteMode="static")
    replace_partition()
    assert ids(repo_id) == [1, 2]


def test_a_card_that_filters_rows(spark, hub, repo_id):
    put_card(hub, repo_id, "{config_name: default, data_files: rows.parquet, filters: [[id, '>', 1]]}", rows=[1, 2])
    rows = numbers(spark, 0, 1)
    assert "Write to another config, or remove that key" in failure(lambda: save(rows, repo_id, "append"))

    save(rows, repo_id, "append", config="more")
    assert (column(read(spark, repo_id)), ids(repo_id, "more")) == ([2], [0])

    put_card(hub, repo_id, "{config_name: default, data_files: rows.parquet}")
    save(rows, repo_id, "append")
    assert ids(repo_id) == [1, 2, 0]


def test_a_path_that_names_a_file(spark, repo_id, table):
    rows = numbers(spark, 3, 4)
    assert "choose a split with the option split" in failure(lambda: save(rows, f"{repo_id}/test.jsonl"))
    save(rows, repo_id, split="test")
    assert (ids(repo_id), ids(repo_id, split="test")) == ([1, 2], [3])


def test_a_new_split_that_another_config_cannot_load(spark, hub, repo_id):
    configs = "{config_name: default, data_files: 'data/*/*'}, {config_name: notes, data_files: notes.parquet}"
    put_card(hub, repo_id, configs, **{"data/a/0": [1]})
    hub.put_files(repo_id, {"notes.parquet": parquet_bytes({"note": ["x"]})})
    rows = read(spark, repo_id, config="notes")

    refusal = failure(lambda: save(rows, repo_id, config="notes", split="test", data_dir="data/notes"))
    assert "Choose a folder outside that pattern" in refusal

    save(rows, repo_id, config="notes", split="test", data_dir="notes")
    assert (ids(repo_id), list(load(repo_id, "notes", split="test")["note"])) == ([1], ["x"])


def test_a_rerun_is_known_however_it_names_its_target(spark, hub, repo_id):
    put_card(hub, repo_id, "{config_name: plain, data_files: rows.parquet}", rows=[1])
    stage = f"buckets/{repo_id}/stage"
    for path, options in [(repo_id, {}), (repo_id, {"config": "plain"})]:
        save(numbers(spark, 2, 3), path, "append", write_id="job", **options)
    for path, options in [(stage, {}), (f"buckets/{repo_id}", {"data_dir": "stage"})]:
        save(numbers(spark, 2, 3), path, "append", write_id="job", **options)
    assert (ids(repo_id), ids(stage)) == ([1, 2], [2])


def test_an_option_that_belongs_in_the_name(spark, repo_id, table):
    rows = numbers(spark, 3, 4)
    assert "put its value in the name" in failure(rows.writeTo(table).option("split", "test").replace)
    assert "Name both" in failure(rows.writeTo(f"{table}.test").create)
    rows.writeTo(f"{table}.default.test").create()
    assert (ids(repo_id), ids(repo_id, split="test")) == ([1, 2], [3])


def test_a_table_without_a_default_config(spark, hub, repo_id):
    configs = "{config_name: a, data_files: a.parquet}, {config_name: b, data_files: b.parquet}"
    put_card(hub, repo_id, configs, a=[1], b=[2])
    table = table_name(spark, repo_id)
    assert "with one of: 'a', 'b'" in failure(lambda: spark.sql(f"INSERT INTO {table} VALUES (3)"))
    spark.sql(f"INSERT INTO {table}.b.train VALUES (3)")
    assert (ids(repo_id, "a"), ids(repo_id, "b")) == ([1], [2, 3])


def test_statements_that_the_catalog_lacks(spark, repo_id, new_id, table):
    def advice(statement):
        return failure(lambda: spark.sql(statement))

    assert "ALTER TABLE adds, renames" in advice(f"ALTER TABLE {table} SET TBLPROPERTIES ('odd' = 'yes')")
    spark.sql(f"CREATE OR REPLACE TABLE {table} AS SELECT *, id % 2 AS odd FROM {table}")
    assert list(load(repo_id)) == [{"id": 1, "odd": 1}, {"id": 2, "odd": 0}]

    copy = new_id()
    create = f"CREATE TABLE {table_name(spark, copy)} {{}} AS SELECT * FROM {table}"
    assert "To move it, use CREATE TABLE" in advice(f"ALTER TABLE {table} RENAME TO `{copy}`")
    assert "Leave out USING json" in advice(create.format("USING json"))
    assert "Compute it as a column" in advice(create.format("PARTITIONED BY (bucket(2, id))"))
    spark.sql(create.format("PARTITIONED BY (odd)"))

    assert "Leave out PURGE" in advice(f"DROP TABLE {table} PURGE")
    spark.sql(f"DROP TABLE {table}")
    assert (spark.sql(f"SHOW TABLES IN {table}").count(), ids(copy)) == (0, [2, 1])
