"""What an edit keeps of the files that other tools wrote, besides their rows."""

import base64
import io
import json

import datasets
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from spark_huggingface import compact
from support.official import load, load_rows, push
from support.parquet import parquet_bytes
from support.reading import failure, read, rows
from support.ways import COPIED, IN_PLACE, PLAIN, contents, way
from support.writing import save, table_name


def test_categories_keep_their_order_and_lose_those_that_no_row_has(spark, hub, repo_id):
    sizes = pd.Categorical(
        ["large", "small", "secret", "medium"] + ["large"] * 4, ["small", "secret", "medium", "large"]
    )
    frame = pd.DataFrame({"id": range(8), "size": sizes.as_ordered()})
    hub.put_files(repo_id, {f"train-{n}.parquet": frame.to_parquet(row_group_size=3, compression=None) for n in (0, 1)})
    table = table_name(spark, repo_id)

    def categories():
        return list(pd.read_parquet(io.BytesIO(contents(hub, repo_id)[0]))["size"].cat.categories)

    spark.sql(f"DELETE FROM {table} WHERE id = 0")
    assert categories() == ["small", "secret", "medium", "large"]
    spark.sql(f"UPDATE {table} SET size = if(id = 2, 'large', size)")
    compact(repo_id, spark)

    assert categories() == ["small", "medium", "large"]
    assert b"secret" not in contents(hub, repo_id)[0]
    assert list(load(repo_id)["size"]) == (["small", "large", "medium"] + ["large"] * 4) * 2


def test_a_copy_of_a_categorical_has_the_feature_that_datasets_gives_the_source(spark, hub, repo_id, new_id):
    kinds = pa.array(["a", "b"], pa.large_string()).dictionary_encode()
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"kind": kinds})})
    copy = new_id()

    save(read(spark, repo_id), copy)

    assert load(copy).features == load(repo_id).features


def test_footer_notes_that_may_hold_a_removed_value_go_with_it(spark, hub, repo_id):
    geo = {"primary_column": "place", "columns": {"place": {"encoding": "WKB", "bbox": [0, 0, 77.125, 1]}}}
    frame = pd.DataFrame({"id": [1, 2], "place": [b"a", b"b"]})
    frame.attrs["last"] = "secret"
    source = pa.Table.from_pandas(frame)
    source = source.replace_schema_metadata(source.schema.metadata | {"geo": json.dumps(geo), "author": "secret"})
    hub.put_files(repo_id, {"train.parquet": parquet_bytes(source)})
    table = table_name(spark, repo_id)

    def notes():
        return pq.read_metadata(pa.BufferReader(contents(hub, repo_id)[0])).metadata

    spark.sql(f"ALTER TABLE {table} ADD COLUMN n INT")
    assert (notes()[b"author"], json.loads(notes()[b"geo"])) == (b"secret", geo)

    spark.sql(f"DELETE FROM {table} WHERE id = 2")
    for text in [contents(hub, repo_id)[0], base64.b64decode(notes()[b"ARROW:schema"])]:
        assert b"WKB" in text
        assert b"secret" not in text
        assert b"77.125" not in text

    spark.sql(f"ALTER TABLE {table} RENAME COLUMN place TO spot")
    assert b"geo" not in notes()


@pytest.mark.parametrize(("nanos", "files_left"), [(2000, 1), (2001, 2)])
def test_int96_is_stored_anew_only_if_it_has_no_nanoseconds(spark, hub, repo_id, nanos, files_left):
    def part(kind):
        columns = {"id": pa.array([1], kind), "time": pa.array([nanos], pa.timestamp("ns"))}
        return parquet_bytes(columns, use_deprecated_int96_timestamps=True)

    hub.put_files(repo_id, {"train-0.parquet": part(pa.int64()), "train-1.parquet": part(pa.int32())})

    compact(repo_id, spark)

    assert len(contents(hub, repo_id)) == files_left
    assert [time.value for time in load(repo_id).to_pandas()["time"].dt.as_unit("ns")] == [nanos] * 2


@pytest.mark.core
def test_float16_stays_in_edits_and_compaction(spark, hub, repo_id):
    table = pa.table({"id": [1, 2], "vector": pa.array([[0.5], [1.5]], pa.list_(pa.float16()))})
    hub.put_files(repo_id, {f"train-{n}.parquet": parquet_bytes(table) for n in (0, 1)})

    spark.sql(f"DELETE FROM {table_name(spark, repo_id)} WHERE id = 1")
    compact(repo_id, spark)

    assert pq.read_table(pa.BufferReader(*contents(hub, repo_id))) == table.take([1, 1])


def test_new_labels_must_fit_each_of_many_files(spark, hub, repo_id):
    files = {f"train-{n:03}.parquet": parquet_bytes({"id": [n], "label": [7 if n == 1 else 0]}) for n in range(101)}
    hub.put_files(repo_id, files)
    labels = json.dumps(datasets.Features({"label": datasets.ClassLabel(names=["no", "yes"])}).to_dict())

    kept = read(spark, repo_id).filter("id != 50")
    assert "label" in failure(lambda: save(kept, repo_id, "overwrite", features=labels))


def test_a_pushed_dataset_takes_the_fast_ways_and_ends_as_after_a_plain_write(spark, hub, repo_id, new_id, caplog):
    label = datasets.ClassLabel(names=["no", "yes"])
    features = datasets.Features(
        id=datasets.Value("int64"),
        image=datasets.Image(decode=False),
        label=label,
        spans=datasets.List({"start": datasets.Value("int32"), "tag": label}),
    )
    data = [
        {"id": n, "image": {"bytes": b"%d" % n, "path": None}, "label": n % 2, "spans": [{"start": n, "tag": 1}] * n}
        for n in range(4)
    ]
    split = datasets.Dataset.from_list(data, features=features)
    push(repo_id, datasets.DatasetDict(train=split, test=split))
    plain, copy = new_id(), new_id()

    flipped = F.udf(lambda value: 1 - value, "long")
    edited = read(spark, repo_id).filter(~F.col("id").isin(1, 2)).withColumn("label", flipped("label"))
    save(edited, plain, **PLAIN)
    save(edited, repo_id, "overwrite")
    assert way(caplog) == IN_PLACE
    save(read(spark, repo_id, split="test"), copy)
    assert way(caplog) == COPIED

    assert load(repo_id).features == load(copy).features == features
    assert load_rows(repo_id) == load_rows(plain) == rows(read(spark, repo_id))
    assert load_rows(copy) == load_rows(repo_id, split="test") == data


def test_an_edit_of_json_lines_leaves_the_other_rows_as_datasets_loads_them(spark, hub, repo_id):
    lines = [
        {"id": 1, "day": "2020-01-01", "score": 1, "meta": {"tags": []}, "text": 'é\n"'},
        {"id": 2, "day": "2020-01-02", "score": 0.1, "meta": {"tags": ["a"]}},
        {"id": 3, "day": None, "score": 1e-30, "meta": None, "text": "x"},
    ]
    hub.put_files(repo_id, {"train.jsonl": "\r\n".join(map(json.dumps, lines))})
    before = load(repo_id)

    spark.sql(f"UPDATE {table_name(spark, repo_id)} SET text = 'new' WHERE id = 2")

    assert load(repo_id).features == before.features
    assert load_rows(repo_id) == [before[0], before[1] | {"text": "new"}, before[2]]


def test_a_file_in_a_bucket_is_spliced(spark, hub, bucket_id, noise):
    table = pa.table({"id": range(400), "data": [noise(5000) for _ in range(400)]})
    hub.put_bucket_files(bucket_id, {"train.parquet": parquet_bytes(table, row_group_size=20)})
    path = f"buckets/{bucket_id}"
    hub.traffic.clear()

    save(read(spark, path).filter("id != 200").withColumn("size", F.length("data")), path, "overwrite")

    assert hub.traffic.uploaded() < 700_000
    expected = table.append_column("size", pa.array([5000] * 400, pa.int32())).to_pylist()
    assert pq.read_table(pa.BufferReader(*contents(hub, path))).to_pylist() == expected[:200] + expected[201:]


def test_a_struct_with_int96_is_refused_for_that_reason(spark, hub, repo_id):
    event = pa.struct({"count": pa.int32(), "time": pa.timestamp("ns")})
    columns = {"event": pa.array([{"count": 1, "time": 10**18}], event)}
    hub.put_files(repo_id, {"train-0.parquet": parquet_bytes(columns, use_deprecated_int96_timestamps=True)})

    message = failure(lambda: spark.sql(f"ALTER TABLE {table_name(spark, repo_id)} ALTER event.count TYPE bigint"))

    assert "column 'event'" in message
    assert "INT96" in message


def test_int96_stays_an_instant_when_a_card_gains_its_feature(spark, hub, repo_id):
    columns = {"id": [1], "time": pa.array([10**18], pa.timestamp("ns"))}
    hub.put_files(repo_id, {"train-0.parquet": parquet_bytes(columns, use_deprecated_int96_timestamps=True)})
    table = table_name(spark, repo_id)

    spark.sql(f"ALTER TABLE {table} ADD COLUMN score DOUBLE")
    spark.sql(f"INSERT INTO {table} VALUES (2, timestamp_seconds(7), 0.5)")
    spark.sql(f"UPDATE {table} SET id = 3 WHERE id = 1")

    assert dict(spark.table(table).dtypes)["time"] == "timestamp"
    assert [tuple(row) for row in spark.table(table).selectExpr("id", "unix_seconds(time)").collect()] == [
        (3, 10**9),
        (2, 7),
    ]
    assert load(repo_id).features["time"].dtype == "timestamp[ns]"


def test_footer_notes_that_stay_true_are_kept(spark, hub, repo_id):
    def file(*ids):
        notes = {"license": "cc-by-4.0", "source": "a crawl", "rows": "2", "last": str(ids[-1])}
        return parquet_bytes(pa.table({"id": ids}).replace_schema_metadata(notes))

    def notes():
        return pq.read_schema(pa.BufferReader(contents(hub, repo_id)[0])).metadata

    hub.put_files(repo_id, {"train-a.parquet": file(5, 6), "train-b.parquet": file(7, 8)})
    compact(repo_id)
    assert notes() == {b"license": b"cc-by-4.0", b"source": b"a crawl"}
    spark.sql(f"DELETE FROM {table_name(spark, repo_id)} WHERE id = 5")
    assert notes() == {b"license": b"cc-by-4.0"}
