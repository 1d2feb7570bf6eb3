import datasets
import pytest
from pyspark.sql.functions import col

from support.official import load, load_rows, push
from support.writing import data_files, ids, numbers, save

FAILING = "SELECT IF(id < 3, id, CAST(raise_error('boom') AS BIGINT)) AS id FROM range(0, 4, 1, 2)"


@pytest.mark.core
def test_each_statement_is_one_commit_that_load_dataset_reads(sql, hub, repo_id, table):
    sql(f"CREATE TABLE {table} AS SELECT * FROM range(0, 2, 1, 1)")
    sql(f"INSERT INTO {table} VALUES (2)")
    assert ids(repo_id) == [0, 1, 2]
    sql(f"INSERT OVERWRITE {table} SELECT id + 10 FROM {table}")
    assert sorted(ids(repo_id)) == [10, 11, 12]
    sql(f"CREATE OR REPLACE TABLE {table} AS SELECT 'a' AS text")
    assert load_rows(repo_id) == [{"text": "a"}]
    assert len(hub.commits(repo_id)) == 1 + 4
    assert hub.repo(repo_id).private


@pytest.mark.parametrize(
    "statement", ["INSERT INTO {}", "INSERT OVERWRITE {}", "REPLACE TABLE {} AS", "CREATE TABLE {}.default.test AS"]
)
def test_a_failed_statement_leaves_the_old_data(sql, hub, repo_id, table, statement):
    push(repo_id, {"id": [1]})
    head = hub.head(repo_id)
    with pytest.raises(Exception, match="boom"):
        sql(f"{statement.format(table)} {FAILING}")
    assert hub.head(repo_id) == head


def test_create_and_replace_mind_what_exists(sql, hub, repo_id, table):
    with pytest.raises(Exception, match=r"TABLE_OR_VIEW_NOT_FOUND|cannot be replaced"):
        sql(f"REPLACE TABLE {table} AS SELECT 1L AS id")
    sql(f"EXPLAIN CREATE TABLE {table} AS SELECT 1L AS id")
    assert repo_id not in hub.repos
    sql(f"CREATE TABLE {table} USING huggingface OPTIONS (private false, commit_message 'Hi') AS SELECT 1L AS id")
    assert not hub.repo(repo_id).private
    assert hub.commits(repo_id)[0].title == "Hi"
    with pytest.raises(Exception, match="already exists"):
        sql(f"CREATE TABLE {table} AS SELECT 2L AS id")
    sql(f"CREATE TABLE IF NOT EXISTS {table} AS SELECT 2L AS id")
    sql(f"CREATE TABLE {table}.other.test AS SELECT 3L AS id")
    assert (ids(repo_id), ids(repo_id, "other", split="test")) == ([1], [3])


@pytest.mark.parametrize(
    ("clause", "message"),
    [
        ("USING csv", "written as Parquet"),
        ("OPTIONS (split 'test')", "Leave the option 'split' out"),
        ("PARTITIONED BY (bucket(4, id))", "Cannot partition by bucket"),
        ("TBLPROPERTIES (colour = 'red')", "Unknown option 'colour'"),
    ],
)
def test_a_clause_that_cannot_be_honoured_is_refused(sql, hub, repo_id, table, clause, message):
    with pytest.raises(Exception, match=message):
        sql(f"CREATE TABLE {table} {clause} AS SELECT 1L AS id")
    assert repo_id not in hub.repos


def test_no_statement_deletes_a_repo(sql, hub, repo_id, table):
    sql(f"DROP TABLE IF EXISTS {table}")
    push(repo_id, {"id": [1]})
    for statement in ("DROP TABLE {} PURGE", "DROP NAMESPACE {} CASCADE", "ALTER TABLE {} RENAME TO user.other"):
        with pytest.raises(Exception, match="HF_UNSUPPORTED"):
            sql(statement.format(table))
    assert ids(repo_id) == [1]
    sql(f"TRUNCATE TABLE {table}")
    assert sql(f"SELECT count(*), max(id) FROM {table}") == [(0, None)]
    sql(f"DROP TABLE {table}")
    assert hub.traffic.requests("delete_repo") == 0


def test_the_dataframe_writers(sql, spark, repo_id, table):
    numbers(spark, 0, 1).write.saveAsTable(table)
    numbers(spark, 1, 2).writeTo(table).append()
    numbers(spark, 2, 3).write.mode("append").saveAsTable(table)
    numbers(spark, 3, 4).write.insertInto(table)
    numbers(spark, 9, 10).writeTo(table).option("revision", "dev").append()
    assert (ids(repo_id), ids(repo_id, revision="dev")) == ([0, 1, 2, 3], [0, 1, 2, 3, 9])
    numbers(spark, 4, 5).writeTo(table).createOrReplace()
    assert ids(repo_id) == [4]
    numbers(spark, 5, 6).write.format("huggingface").mode("overwrite").saveAsTable(table)
    assert ids(repo_id) == [5]


def test_writes_go_to_the_config_that_the_name_reads_and_keep_its_features(sql, repo_id, table):
    features = datasets.Features({"label": datasets.ClassLabel(names=["no", "yes"])})
    push(repo_id, {"label": [0]}, "only", features=features)
    for statement in (f"INSERT OVERWRITE {table} VALUES (1)", f"REPLACE TABLE {table} AS SELECT * FROM {table}"):
        sql(statement)
        written = load(repo_id, "only")
        assert (list(written), written.features) == ([{"label": 1}], features)


def test_partitions_are_kept_and_replaced_one_by_one(sql, spark, hub, repo_id, table):
    def stored():
        return sorted((row["id"], row["lang"]) for row in load_rows(repo_id))

    sql(f"CREATE TABLE {table} (id INT, lang STRING) PARTITIONED BY (lang)")
    sql(f"INSERT INTO {table} VALUES (1, 'en'), (2, 'a/b'), (3, NULL)")
    assert sum("/lang=" in path for path in data_files(hub, repo_id)) == 3
    sql(f"INSERT OVERWRITE {table} PARTITION (lang = 'a/b') VALUES (4)")
    assert stored() == [(1, "en"), (3, None), (4, "a/b")]
    spark.sql("SELECT 5 AS id, 'en' AS lang").writeTo(table).overwritePartitions()
    assert stored() == [(3, None), (4, "a/b"), (5, "en")]
    sql(f"INSERT OVERWRITE {table} PARTITION (lang = 'a/b') SELECT 1 WHERE false")
    assert stored() == [(3, None), (5, "en")]
    with pytest.raises(Exception, match="only whole partitions"):
        spark.table(table).writeTo(table).overwrite(col("id") == 5)
    sql(f"INSERT OVERWRITE {table} VALUES (6, 'zh')")
    assert stored() == [(6, "zh")]
    assert all("/lang=zh/" in path for path in data_files(hub, repo_id))


def test_an_insert_costs_no_more_requests_than_an_append(sql, spark, hub, repo_id, table):
    save(numbers(spark, 0, 1), repo_id)
    hub.traffic.clear()
    save(numbers(spark, 1, 2), repo_id, "append")
    by_save = hub.traffic.rationed_requests()
    hub.traffic.clear()
    sql(f"INSERT INTO {table} VALUES (2)")
    # Before 3.5.3, Spark does not tell a catalog that it loads a table in order to write.
    assert hub.traffic.rationed_requests() <= by_save + (3 if spark.version < "3.5" else 0)


def test_rows_appended_during_a_rewrite_are_not_lost(sql, hub, repo_id, table):
    push(repo_id, {"id": [1]})
    content = hub.read_file(repo_id, data_files(hub, repo_id)[0])
    hub.faults.before("commit", lambda request: hub.put_files(repo_id, {"data/train-late.parquet": content}))
    with pytest.raises(Exception, match="those rows would be lost"):
        sql(f"INSERT OVERWRITE {table} SELECT id + 1 FROM {table}")
    assert sql(f"SELECT * FROM {table}") == [(1,), (1,)]


def test_a_bucket_folder_is_a_table_without_history(sql, bucket_id):
    table = f"hf.`buckets/{bucket_id}/out`"
    sql(f"CREATE TABLE {table} AS SELECT 1 AS id")
    sql(f"INSERT INTO {table} VALUES (2)")
    assert sorted(sql(f"SELECT * FROM {table}")) == [(1,), (2,)]
    with pytest.raises(Exception, match="has no history"):
        sql(f"SELECT * FROM {table} TIMESTAMP AS OF '2024-01-01'")
