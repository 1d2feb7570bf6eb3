import datetime as dt
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from spark_huggingface import to_dataset, to_iterable_dataset
from spark_huggingface.export import _to_dataset

UTC = dt.timezone.utc

VALUES = {
    "true": True,
    "-1Y": -1,
    "-300S": -300,
    "70000": 70000,
    "-9000000000L": -9000000000,
    "1.5F": 1.5,
    "0.1D": 0.1,
    "'héllo'": "héllo",
    "''": "",
    "X'00ff'": b"\x00\xff",
    "-12.30BD": Decimal("-12.30"),
    "CAST('-1234567890123456789012345678.9' AS decimal(38, 10))": Decimal("-1234567890123456789012345678.9"),
    "DATE'1500-01-02'": dt.date(1500, 1, 2),
    "TIMESTAMP'2024-03-04 05:06:07.000008+02:00'": dt.datetime(2024, 3, 4, 3, 6, 7, 8, UTC),
    "INTERVAL '1 00:00:02' DAY TO SECOND": dt.timedelta(1, 2),
    "NULL": None,
    "array()": [],
    "array(array(1, NULL), NULL, array())": [[1, None], None, []],
    "array(named_struct('a', 'x', 'b', array(false)), NULL)": [{"a": "x", "b": [False]}, None],
    "named_struct('inner', named_struct('n', NULL, 'a.b', 1))": {"inner": {"n": None, "a.b": 1}},
    "map('a', array(1), 'b', NULL)": [{"key": "a", "value": [1]}, {"key": "b", "value": None}],
}


@pytest.mark.core
def test_every_type_arrives_with_its_nulls(spark):
    df = spark.range(0, 20, 1, 2).selectExpr(*(f"IF(id % 3 = 1, NULL, {sql}) c{n}" for n, sql in enumerate(VALUES)))
    dataset = to_dataset(df)

    dataset.data.table.validate(full=True)
    row = {f"c{n}": value for n, value in enumerate(VALUES.values())}
    assert dataset.to_list() == [dict.fromkeys(row) if index % 3 == 1 else row for index in range(20)]


def test_rows_keep_their_order_across_batches_and_files_and_are_mapped(spark, home):
    df = spark.range(0, 200_000, 1, 12).selectExpr("id AS part_id", "id % 3 = 0 AS `a b.c`")
    before = pa.total_allocated_bytes()
    dataset = to_dataset(df, split="test")

    assert pa.total_allocated_bytes() - before < 100_000
    assert [Path(file["filename"]).is_relative_to(home) for file in dataset.cache_files] == [True] * 12
    assert dataset.split == "test"
    assert dataset[:] == {"part_id": list(range(200_000)), "a b.c": [n % 3 == 0 for n in range(200_000)]}
    assert to_dataset(df.orderBy(df.part_id.desc()))[:]["part_id"] == list(reversed(range(200_000)))


def test_a_column_may_exceed_both_2_gb_and_the_memory_of_the_driver(spark):
    size, count = 1 << 20, 2100
    assert spark._jvm.Runtime.getRuntime().maxMemory() < size * count
    df = spark.range(0, count, 1, 1).selectExpr(f"concat(lpad(id, 8, '0'), repeat('x', {size - 8})) AS text")
    dataset = to_dataset(df)
    try:
        assert pc.sum(pc.binary_length(dataset.data["text"])).as_py() == size * count
        assert dataset[-1]["text"] == "00002099" + "x" * (size - 8)
    finally:
        for file in dataset.cache_files:
            Path(file["filename"]).unlink()


def test_an_empty_frame_keeps_its_features(spark):
    dataset = to_dataset(spark.range(5).selectExpr("id", "array('a') AS tags").filter("id < 0"))
    assert len(dataset) == 0
    assert dataset.features == {"id": datasets.Value("int64"), "tags": datasets.List(datasets.Value("string"))}


def test_the_result_maps_pickles_and_saves_like_any_dataset(spark, tmp_path):
    dataset = to_dataset(spark.range(0, 6, 1, 2)).map(lambda row: {"twice": row["id"] * 2})
    pickle.loads(pickle.dumps(dataset)).save_to_disk(tmp_path / "saved")
    assert datasets.load_from_disk(tmp_path / "saved")["twice"] == [0, 2, 4, 6, 8, 10]


def test_an_export_leaves_no_view_and_uncaches_nothing(spark):
    df = spark.range(7).cache()
    to_dataset(df)
    with pytest.raises(ValueError):
        to_dataset(df, {"id": datasets.Audio()})
    assert not [table.name for table in spark.catalog.listTables() if table.name.startswith("huggingface_")]
    assert df.storageLevel.useMemory
    df.unpersist()


def test_cache_dir_may_be_a_relative_path_with_odd_characters(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = to_dataset(spark.range(3), cache_dir="my cache/50% é#[1]")
    assert dataset["id"] == [0, 1, 2]
    assert Path(dataset.cache_files[0]["filename"]).is_relative_to(tmp_path / "my cache" / "50% é#[1]")


def test_cache_dir_may_be_a_hadoop_file_system(spark, tmp_path, home, jobs_of, monkeypatch):
    monkeypatch.setattr(_to_dataset, "_COPY_BYTES", 3000)
    (tmp_path / "mounted").mkdir()
    spark.conf.set("fs.viewfs.mounttable.exports.link./shared", (tmp_path / "mounted").as_uri())
    df = spark.range(0, 1000, 1, 2)
    dataset = to_dataset(df, cache_dir="viewfs://exports/shared/cache")

    assert dataset["id"] == list(range(1000))
    assert len(list((tmp_path / "mounted").rglob("*.arrow"))) == len(list(home.rglob("*.arrow"))) == 2
    assert jobs_of(lambda: to_dataset(df, cache_dir="viewfs://exports/shared/cache"))[1] == 0


@pytest.mark.core
def test_cache_dir_may_be_a_bucket_which_is_made_private(spark, hub, bucket_id, jobs_of):
    df, cache_dir = spark.range(0, 1000, 1, 2), f"hf://buckets/{bucket_id}/cache"
    assert to_dataset(df, cache_dir=cache_dir)["id"] == list(range(1000))
    assert hub.bucket(bucket_id).private

    hub.traffic.clear()
    again, jobs = jobs_of(lambda: to_dataset(df, cache_dir=cache_dir))
    assert (again["id"], jobs) == (list(range(1000)), 0)
    assert hub.traffic.downloaded("cdn") < 1000


@pytest.mark.parametrize(
    ("cache_dir", "error", "words"),
    [
        ("hf://datasets/user/name", ValueError, "Use a bucket"),
        ("hf://buckets/stranger/name", ValueError, "stranger/name"),
        ("nowhere://cache", ValueError, "nowhere"),
        (f"{__file__}/cache", ValueError, "test_to_dataset.py"),
    ],
)
def test_an_unusable_cache_dir_is_refused_before_any_job(spark, jobs_of, cache_dir, error, words):
    def export():
        with pytest.raises(error, match=words):
            to_dataset(spark.range(3), cache_dir=cache_dir)

    assert jobs_of(export)[1] == 0


def test_frames_that_cannot_be_a_dataset_are_refused(spark):
    with pytest.raises(ValueError, match="more than one column 'id'"):
        to_dataset(spark.range(1).select("id", "id"))
    with pytest.raises(ValueError, match="foreachBatch"):
        to_dataset(spark.readStream.format("rate").load())
    with pytest.raises(ValueError, match=r"Column 'age' has the type interval year.*Cast it"):
        to_dataset(spark.sql("SELECT INTERVAL 1 YEAR AS age"))


def test_a_long_export_shows_its_progress(spark, monkeypatch, capsys):
    monkeypatch.setattr(_to_dataset, "_PROGRESS_SECONDS", 0.001)
    monkeypatch.setattr(datasets, "are_progress_bars_disabled", lambda: False)
    monkeypatch.setattr(_to_dataset, "tqdm", pytest.importorskip("tqdm").tqdm)
    to_dataset(spark.range(0, 3000, 1, 3))
    last = capsys.readouterr().err.split("\r")[-1]
    assert "3/3" in last
    assert "3,000 rows" in last


def test_without_datasets_the_package_imports_and_says_what_to_install():
    script = "import sys; sys.modules['datasets'] = None; import spark_huggingface; spark_huggingface.to_dataset(None)"
    python = Path(__file__).parents[2] / "python"
    result = subprocess.run([sys.executable, "-c", script], cwd=python, capture_output=True, text=True)
    assert result.stderr.endswith("pip install 'spark-huggingface[datasets]'\n")


def test_no_python_worker_takes_part(spark, monkeypatch):
    monkeypatch.setattr(spark.sparkContext, "pythonExec", "/no/such/python")
    df = spark.range(0, 6, 1, 2)
    with pytest.raises(Exception, match="/no/such/python"):
        df.rdd.map(len).collect()
    assert list(to_dataset(df)["id"]) == [row["id"] for row in to_iterable_dataset(df)] == list(range(6))
