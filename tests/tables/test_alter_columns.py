"""ALTER TABLE on columns, judged by what `load_dataset` reads afterwards."""

import datasets
import pytest
from datasets import ClassLabel, Features, List, Value

from support.official import load, load_rows, push
from support.parquet import parquet_bytes
from support.reading import failure

LABEL = ClassLabel(names=["no", "yes"])


def test_each_change_reaches_every_split_in_one_commit(sql, hub, repo_id, table):
    features = Features(
        {"id": Value("int32"), "label": LABEL, "spans": List({"a": Value("float32"), "b": Value("int8")})}
    )
    row = {"id": 1, "label": 1, "spans": [{"a": 0.5, "b": 2}]}
    split = datasets.Dataset.from_list([row], features=features)
    push(repo_id, datasets.DatasetDict(train=split, test=split))
    changes = [
        "ADD COLUMNS (first STRING FIRST, tags ARRAY<STRING> AFTER ID, spans.element.c BOOLEAN)",
        "RENAME COLUMN LABEL TO verdict",
        "RENAME COLUMN spans.element.a TO start",
        "ALTER COLUMN spans.element.start TYPE DOUBLE",
        "ALTER COLUMN id TYPE BIGINT",
        "DROP COLUMNS (tags, spans.element.b)",
        "ALTER COLUMN verdict FIRST",
    ]
    before = len(hub.commits(repo_id))
    for change in [*changes, "DROP COLUMN IF EXISTS absent", "ALTER COLUMN id TYPE BIGINT"]:
        sql(f"ALTER TABLE {table} {change}")

    assert len(hub.commits(repo_id)) == before + len(changes)
    spans = List({"start": Value("float64"), "c": Value("bool")})
    expected = {"verdict": LABEL, "first": Value("string"), "id": Value("int64"), "spans": spans}
    for altered in load(repo_id, split=None).values():
        assert list(altered.features.items()) == list(expected.items())
        assert list(altered) == [{"verdict": 1, "first": None, "id": 1, "spans": [{"start": 0.5, "c": None}]}]


def test_a_field_moves_within_its_struct(sql, repo_id, table):
    push(repo_id, {"s": [{"a": 1, "b": 2}]})
    sql(f"ALTER TABLE {table} ALTER COLUMN s.b FIRST")
    assert list(load(repo_id).features["s"]) == ["b", "a"]
    assert load_rows(repo_id) == [{"s": {"b": 2, "a": 1}}]


def test_what_could_lose_a_value_is_refused(sql, hub, repo_id, table):
    features = Features({"id": Value("int64"), "label": LABEL, "image": datasets.Image(), "s": {"a": Value("int32")}})
    push(repo_id, [{"id": 1, "label": 0, "image": None, "s": {"a": 1}}], features=features)
    head = hub.head(repo_id)
    for change, cause in {
        "ALTER COLUMN id TYPE DOUBLE": "from bigint to double",
        "ALTER COLUMN id TYPE STRING": "from bigint to string",
        "ALTER COLUMN label TYPE DECIMAL(20, 0)": "ClassLabel",
        "DROP COLUMN image.bytes": "Image",
        "DROP COLUMN s.a": "Column 's' has no fields",
        "REPLACE COLUMNS (id BIGINT)": "every column of",
        "ADD COLUMN n INT NOT NULL": "NOT NULL",
        "ADD COLUMN n INT DEFAULT 3": "DEFAULT",
        "SET TBLPROPERTIES (colour = 'red')": "SetProperty",
    }.items():
        with pytest.raises(Exception, match=cause):
            sql(f"ALTER TABLE {table} {change}")
    assert hub.head(repo_id) == head


def test_the_folders_of_a_bucket_follow_a_renamed_partition_column(sql, hub, bucket_id):
    table = f"hf.`buckets/{bucket_id}/out`"
    sql(f"CREATE TABLE {table} PARTITIONED BY (part) AS SELECT 1 AS id, 7 AS part")
    for change in ("DROP COLUMN part", "ALTER COLUMN part TYPE BIGINT"):
        assert "partitioned by it" in failure(lambda: sql(f"ALTER TABLE {table} {change}"))  # noqa: B023
    sql(f"ALTER TABLE {table} RENAME COLUMN part TO day")
    sql(f"INSERT INTO {table} VALUES (2, 7)")
    assert sql(f"SELECT * FROM {table} WHERE day = 7") == [(1, 7), (2, 7)]
    assert all("/day=7/" in path for path in hub.list_bucket_files(bucket_id) if path.endswith(".parquet"))


def test_a_file_that_is_appended_meanwhile_is_changed_too(sql, hub, repo_id, table):
    push(repo_id, {"id": [1]})
    late = {"data/train-late.parquet": parquet_bytes({"id": [2]})}
    hub.faults.before("commit", lambda _: hub.put_files(repo_id, late))
    sql(f"ALTER TABLE {table} RENAME COLUMN id TO key")
    assert load_rows(repo_id, verification_mode="no_checks") == [{"key": 1}, {"key": 2}]


def test_an_empty_table_takes_a_new_column(sql, repo_id, table):
    sql(f"CREATE TABLE {table} (id INT)")
    sql(f"ALTER TABLE {table} ADD COLUMN text STRING")
    sql(f"INSERT INTO {table} VALUES (1, 'a')")
    assert load_rows(repo_id) == [{"id": 1, "text": "a"}]
