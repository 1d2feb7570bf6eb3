"""DELETE, UPDATE and MERGE, judged by what `load_dataset` reads afterwards."""

import datasets
import pyspark
import pytest
from pyspark.sql import functions as F

from support.connect import connect_session
from support.official import load, load_rows, push
from support.parquet import parquet_bytes
from support.reading import failure
from support.writing import data_files, ids

has_merge = pytest.mark.skipif(pyspark.__version__ < "3.5", reason="Spark runs UPDATE and MERGE from 3.5")

LABELLED = datasets.Features({"id": datasets.Value("int64"), "label": datasets.ClassLabel(names=["no", "yes"])})


def put(hub, repo_id, *files):
    hub.put_files(
        repo_id, {f"data/train-{number:05}.parquet": parquet_bytes(file) for number, file in enumerate(files)}
    )


def texts(*numbers):
    return {"id": list(numbers), "text": [f"old {number}" for number in numbers]}


def stored(repo_id):
    return [tuple(row.values()) for row in load_rows(repo_id)]


def upsert(table, rows, matched="WHEN MATCHED THEN UPDATE SET *"):
    source = f"(SELECT * FROM VALUES {rows} AS v(id, text))"
    return f"MERGE INTO {table} t USING {source} s ON t.id = s.id {matched} WHEN NOT MATCHED THEN INSERT *"


def append_before_commit(hub, repo_id, columns):
    hub.faults.before("commit", lambda _: hub.put_files(repo_id, {"data/train-00009.parquet": parquet_bytes(columns)}))


@pytest.mark.core
def test_delete_takes_any_condition_and_keeps_the_other_rows_in_order(sql, hub, repo_id, table):
    put(hub, repo_id, {"id": [5, 1, 1, None]}, {"id": [2, 3]}, {"id": [4, 1]})
    sql(f"DELETE FROM {table} WHERE id % 3 = 2 OR id IN (SELECT id + 3 FROM range(1))")
    assert ids(repo_id) == [1, 1, None, 4, 1]
    head = hub.head(repo_id)
    sql(f"DELETE FROM {table} WHERE id > 9 OR NULL")
    sql(f"EXPLAIN DELETE FROM {table} WHERE id = 1")
    assert hub.head(repo_id) == head
    sql(f"DELETE FROM {table}")
    head = hub.head(repo_id)
    sql(f"DELETE FROM {table}")
    sql(f"DELETE FROM {table} WHERE id = 1")
    assert (sql(f"SELECT * FROM {table}"), hub.head(repo_id)) == ([], head)


@has_merge
@pytest.mark.core
def test_update_and_every_clause_of_merge(sql, hub, repo_id, table):
    put(hub, repo_id, texts(4, 3), texts(2, 1, 0))
    sql(f"UPDATE {table} SET TEXT = upper(text) WHERE id > (SELECT avg(id) FROM {table})")
    assert stored(repo_id) == [(4, "OLD 4"), (3, "OLD 3"), (2, "old 2"), (1, "old 1"), (0, "old 0")]
    sql(f"""
        MERGE INTO {table} t USING (SELECT id, 'new' AS text FROM range(2, 7) WHERE id != 4) s ON t.id = s.id
        WHEN MATCHED AND t.id = 2 THEN DELETE
        WHEN MATCHED THEN UPDATE SET text = concat(t.text, s.text)
        WHEN NOT MATCHED AND s.id = 5 THEN INSERT (id) VALUES (s.id)
        WHEN NOT MATCHED BY SOURCE AND t.id = 0 THEN DELETE
        WHEN NOT MATCHED BY SOURCE AND t.id = 1 THEN UPDATE SET id = -1
    """)
    assert stored(repo_id) == [(4, "OLD 4"), (3, "OLD 3new"), (-1, "old 1"), (5, None)]
    append_before_commit(hub, repo_id, texts(7))
    sql(upsert(table, "(4, 'a'), (7, 'b'), (8, 'c')", matched=""))
    assert sorted(stored(repo_id))[3:] == [(5, None), (7, "old 7"), (8, "c")]
    assert len(hub.commits(repo_id)) == 1 + 1 + 3 + 1


def test_a_delete_reads_its_columns_and_rewrites_only_files_with_a_match(sql, hub, repo_id, table, noise):
    put(hub, repo_id, *({"id": [2 * file, 2 * file + 1], "blob": [noise(500_000), b""]} for file in range(6)))
    before = {path: hub.read_file(repo_id, path) for path in data_files(hub, repo_id)}
    hub.traffic.clear()
    sql(f"DELETE FROM {table} WHERE id % 100 = 3")
    assert hub.traffic.downloaded() < 1_500_000
    assert [path for path in before if hub.read_file(repo_id, path) != before[path]] == ["data/train-00001.parquet"]


@has_merge
def test_a_merge_reads_no_column_that_it_does_not_assign(sql, hub, repo_id, table, noise):
    put(hub, repo_id, *({"id": [file], "text": ["old"], "blob": [noise(500_000)]} for file in range(6)))
    hub.traffic.clear()
    sql(f"""
        MERGE INTO {table} t USING (SELECT 3 AS id) s ON t.id % 100 = s.id
        WHEN MATCHED THEN UPDATE SET text = 'new' WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)
    """)
    assert hub.traffic.downloaded() < 1_500_000
    assert sql(f"SELECT id, length(blob) FROM {table} WHERE text = 'new'") == [(3, 500_000)]


@has_merge
def test_one_of_two_equal_rows_is_told_by_its_place(sql, hub, repo_id, table):
    put(hub, repo_id, {"id": [1, 2, 1]})
    sql(f"DELETE FROM {table} AS t WHERE t.id = 1 AND _metadata.row_index = 0")
    assert ids(repo_id) == [2, 1]


@has_merge
def test_nested_fields_and_a_column_named_metadata(sql, hub, repo_id, table):
    put(hub, repo_id, {"id": [1, 2, 3], "_metadata": [{"file_path": "a", "row_index": 9}] * 3})
    sql(f"UPDATE {table} SET _metadata.row_index = id + floor(rand()) WHERE id < 3")
    sql(f"DELETE FROM {table} WHERE _metadata.row_index = 1")
    assert stored(repo_id) == [(2, {"file_path": "a", "row_index": 2}), (3, {"file_path": "a", "row_index": 9})]


@has_merge
def test_features_are_kept_and_a_refused_statement_publishes_nothing(sql, hub, new_id, repo_id, table):
    push(repo_id, {"id": [1, 2], "label": [0, 0]}, features=LABELLED)
    sql(f"UPDATE {table} SET label = 1 WHERE id = 2")
    assert (stored(repo_id), load(repo_id).features) == ([(1, 0), (2, 1)], LABELLED)

    head = hub.head(repo_id)
    assert "label" in failure(lambda: sql(f"UPDATE {table} SET label = 2"))
    with pytest.raises(Exception, match="MERGE_CARDINALITY_VIOLATION"):
        sql(f"MERGE INTO {table} t USING (VALUES (1), (1)) ON id = col1 WHEN MATCHED THEN UPDATE SET label = 1")
    other = new_id()
    push(other, load(repo_id).cast_column("label", datasets.ClassLabel(names=["yes", "no"])))
    merge = f"MERGE INTO {table} t USING hf.`{other}` s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *"
    assert "yes" in failure(lambda: sql(merge))
    hub.create_tag(repo_id, "v1")
    for revision in ("v1", head):
        assert "branch" in failure(lambda: sql(f"DELETE FROM hf.`{repo_id}@{revision}` WHERE id = 1"))  # noqa: B023
    assert hub.head(repo_id) == head


@has_merge
def test_a_row_moves_only_if_its_partition_changes(sql, hub, repo_id, table):
    sql(f"CREATE TABLE {table} (id INT, text STRING) PARTITIONED BY (text)")
    sql(upsert(table, "(1, 'a')"))
    sql(f"INSERT INTO {table} VALUES (2, 'a'), (3, 'a')")
    sql(upsert(table, "(1, 'a'), (2, NULL), (4, 'b')"))
    assert [sql(f"SELECT id FROM {table} WHERE text <=> {text}") for text in ("'a'", "NULL", "'b'")] == [
        [(1,), (3,)],
        [(2,)],
        [(4,)],
    ]
    assert {path.split("/")[2] for path in data_files(hub, repo_id)} == {
        "text=a",
        "text=b",
        "text=__HIVE_DEFAULT_PARTITION__",
    }


@has_merge
def test_a_concurrent_append_is_kept_and_a_merge_starts_again_only_if_it_matches(sql, hub, repo_id, table):
    put(hub, repo_id, texts(1, 2))
    append_before_commit(hub, repo_id, texts(3))
    sql(upsert(table, "(1, 'a'), (3, 'c')"))
    assert stored(repo_id) == [(1, "a"), (2, "old 2"), (3, "c")]
    hub.faults.before("commit", lambda _: hub.put_files(repo_id, {"data/train-00010.parquet": parquet_bytes(texts(4))}))
    sql(upsert(table, "(5, 'e')"))
    assert ids(repo_id) == [1, 2, 3, 4, 5]


def test_a_delete_of_all_rows_keeps_a_concurrent_append(sql, hub, repo_id, table):
    put(hub, repo_id, texts(1), texts(2))
    append_before_commit(hub, repo_id, texts(3))
    sql(f"DELETE FROM {table}")
    assert ids(repo_id) == [3]


@pytest.mark.core
def test_a_cached_table_shows_the_change(sql, spark, hub, repo_id, table):
    put(hub, repo_id, texts(1, 2))
    sql(f"CACHE TABLE {table}")
    sql(f"DELETE FROM {table} WHERE id = 1")
    assert spark.table(table).storageLevel.useMemory
    assert sql(f"SELECT id FROM {table}") == [(2,)]
    sql(f"ALTER TABLE {table} DROP COLUMN text")
    assert sql(f"SELECT * FROM {table}") == [(2,)]
    sql(f"CACHE TABLE none_of_them AS SELECT * FROM {table} WHERE id < 0")
    with pytest.raises(Exception, match=r"(?i)relation|v2 tables|view"):
        sql("DELETE FROM none_of_them")
    assert sql(f"SELECT * FROM {table}") == [(2,)]
    sql(f"DELETE FROM {table}")
    assert sql(f"SELECT id FROM {table}") == []
    spark.catalog.clearCache()


def test_merge_into_a_bucket_from_spark_connect(spark, bucket_id):
    table = f"hf.`buckets/{bucket_id}/out`"
    with connect_session(spark) as session:
        session.conf.set("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
        session.sql(f"CREATE TABLE {table} AS SELECT id, 'old' AS text FROM range(0, 3, 1, 1)")
        session.sql(f"DELETE FROM {table} WHERE id = 0")
        source = session.sql("SELECT id, 'new' AS text FROM range(2, 4)").alias("s")
        from pyspark.sql.connect.functions import expr

        merge = source.mergeInto(table, expr(f"s.id = {table}.id"))
        merge.whenMatched().updateAll().whenNotMatched().insertAll().merge()
        assert [tuple(row) for row in session.table(table).collect()] == [(1, "old"), (2, "new"), (3, "new")]


@pytest.mark.skipif(pyspark.__version__ < "4", reason="the clause came with Spark 4")
@pytest.mark.core
def test_schema_evolution_is_refused_if_it_would_change_the_columns(sql, hub, repo_id, table):
    put(hub, repo_id, {"id": [1]})
    merge = f"MERGE WITH SCHEMA EVOLUTION INTO {table} t USING ({{}}) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *"
    assert "ALTER TABLE first" in failure(lambda: sql(merge.format("SELECT 2L AS id, 'a' AS more")))
    if pyspark.__version__ >= "4.1":
        sql(merge.format("SELECT 3L AS id"))
        assert stored(repo_id) == [(1,), (3,)]


@pytest.mark.core
@pytest.mark.skipif(pyspark.__version__ < "4", reason="Spark has mergeInto from 4.0")
def test_merge_into_with_schema_evolution_drops_no_column_in_silence(spark, sql, hub, repo_id, table):
    put(hub, repo_id, {"id": [1]})
    source = spark.sql("SELECT 2L AS id, 'a' AS more").alias("s")

    def merge():
        return source.mergeInto(table, F.expr(f"s.id = {table}.id"))

    inserting = merge().whenNotMatched().insertAll()
    upserting = merge().whenMatched().updateAll().whenNotMatched().insertAll()
    for writer in [inserting, upserting]:
        assert "ALTER TABLE first" in failure(writer.withSchemaEvolution().merge)

    merge().whenNotMatched(F.expr("more = 'a'")).insertAll().merge()
    assert stored(repo_id) == [(1,), (2,)]
