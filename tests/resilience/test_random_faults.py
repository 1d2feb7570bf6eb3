"""With a fifth of all requests failing, slow, busy or landing late, every way to read and write gives exact rows.

The session allows no task retry, so the connector must absorb each fault. SPARK_HF_FAULT_RUNS=200 makes more runs.
"""

import gzip
import os
import random

import pyarrow as pa
import pytest

import spark_huggingface
from localhub import Link
from localhub.network.link import Pacer
from support.files import json_lines, store, tar_bytes, zip_bytes
from support.hadoop import HadoopFiles, contents, values
from support.parquet import parquet_bytes
from support.reading import column, read
from support.streams import drain, stream
from support.writing import bucket_ids, numbers, repo_ids, save

IDS = list(range(120))
SHARDS = [IDS[start : start + 40] for start in range(0, len(IDS), 40)]


def noise(number, size=3000):
    return random.Random(number).randbytes(size)


def parquet_files():
    tables = [{"id": ids, "blob": [noise(n) for n in ids]} for ids in SHARDS]
    return {f"data/train-{n}.parquet": parquet_bytes(table, row_group_size=15) for n, table in enumerate(tables)}


def arrow_file():
    table, sink = pa.table({"id": IDS, "blob": [noise(n) for n in IDS]}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=30)
    return {"train.arrow": sink.getvalue().to_pybytes()}


def text_files():
    lines = [json_lines(*({"id": n, "blob": noise(n).hex()} for n in ids)) for ids in SHARDS]
    packed = {"b.jsonl.gz": gzip.compress(lines[1].encode()), "c.zip": zip_bytes({"c.jsonl": lines[2]})}
    return {"a.jsonl": lines[0], **packed}


def csv_file():
    return {"train.csv": "id,blob\n" + "".join(f'{n},"{noise(n).hex()}"\n' for n in IDS)}


def media_files():
    table = "file_name,id\n" + "".join(f"{n}.png,{n}\n" for n in IDS[:12])
    return {"metadata.csv": table, **{f"{n}.png": noise(n) for n in IDS[:12]}}


def web_dataset():
    return {"train.tar": tar_bytes([pair for n in IDS for pair in ((f"{n}.id", str(n)), (f"{n}.blob", noise(n)))])}


class Scene:
    """Each path sets up undisturbed, calls `storm`, and does its work."""

    def __init__(self, spark, hub, name, folder, seed):
        self.spark, self.hub, self.name, self.folder, self.seed = spark, hub, name, folder, seed

    def storm(self):
        self.hub.link = Link(uplink=Pacer(2_500_000))
        for bucket in self.hub.buckets.values():
            bucket.catch_up()
        self.hub.settings.bucket_listing_lag_seconds = random.Random(self.seed).choice((0.03, 0.3, 3))
        self.hub.faults.random(0.2, self.seed, stall_seconds=5)

    def put(self, files, kind="repo"):
        return store(kind, files, self.hub, self.name, self.folder)


def reading(files, kind="repo", blob="blob", ids=IDS, **settings):
    def run(scene):
        path = scene.put(files(), kind)
        for name, value in settings.items():
            setattr(scene.hub.settings, name, value)
        scene.storm()
        found = read(scene.spark, path).selectExpr("id", blob).collect()
        assert [tuple(row) for row in found] == [(n, noise(n)) for n in ids]

    return run


def writing(prefix="", revision="main", settings=(), **options):
    def run(scene):
        for name, value in dict(settings).items():
            setattr(scene.hub.settings, name, value)
        path = prefix + scene.name
        scene.storm()
        save(numbers(scene.spark, 500, 510, 2), path)
        for mode, start in (("overwrite", 0), ("append", 60)):
            frame = numbers(scene.spark, start, start + 60, 3)
            save(frame, path, mode, **(options if mode == "append" or revision == "main" else {}))
        assert (bucket_ids(scene.hub, scene.name) if prefix else repo_ids(scene.hub, scene.name, revision)) == IDS

    return run


def through_the_catalog(scene):
    scene.spark.conf.set("spark.sql.catalog.stormy", "io.github.sparkhf.HuggingFaceCatalog")
    table = f"stormy.`{scene.name}`"
    scene.storm()
    scene.spark.sql(f"CREATE TABLE {table} AS SELECT id FROM range(60)")
    scene.spark.sql(f"INSERT INTO {table} SELECT id + 60 FROM {table}")
    assert column(scene.spark.table(table)) == IDS
    assert tuple(scene.spark.sql(f"SELECT count(*), max(id) FROM {table}").first()) == (120, 119)


def stream_source(scene):
    path = scene.put(parquet_files())
    scene.storm()
    assert drain(stream(scene.spark, path, maxFilesPerTrigger=1), scene.folder / "checkpoint") == SHARDS


def stream_sink(prefix):
    def run(scene):
        source = stream(scene.spark, scene.put(parquet_files(), "folder"), maxFilesPerTrigger=1)
        writer = source.writeStream.format("huggingface").trigger(availableNow=True)
        scene.storm()
        writer.start(prefix + scene.name, checkpointLocation=str(scene.folder / ".checkpoint")).awaitTermination()
        assert (bucket_ids if prefix else repo_ids)(scene.hub, scene.name) == IDS

    return run


def export_through_a_bucket(scene):
    scene.storm()
    dataset = spark_huggingface.to_dataset(numbers(scene.spark, 0, 120, 3), cache_dir=f"hf://buckets/{scene.name}/x")
    assert list(dataset["id"]) == IDS


def files_of_a_repo(scene):
    scene.put({**parquet_files(), **media_files()})
    root = f"hf://datasets/{scene.name}"
    scene.storm()
    assert sorted(map(tuple, scene.spark.read.parquet(f"{root}/data").collect())) == [(n, noise(n)) for n in IDS]
    assert contents(scene.spark, f"{root}/*.png") == {f"{root}/{n}.png": noise(n) for n in IDS[:12]}


def files_in_a_bucket(scene):
    root, files = f"hf://buckets/{scene.name}", HadoopFiles(scene.spark)
    scene.storm()
    for mode, start in (("error", 500), ("overwrite", 0), ("append", 60)):
        numbers(scene.spark, start, start + 60, 3).write.mode(mode).parquet(f"{root}/staged")
    assert files.call("rename", f"{root}/staged", files.path(f"{root}/final"))
    assert values(scene.spark.read.parquet(f"{root}/final").select("id")) == IDS
    assert len(scene.hub.list_bucket_files(scene.name)) == 7


PATHS = {
    "parquet": reading(parquet_files),
    "parquet by hash": reading(parquet_files, resolve_quota=4),
    "parquet in a bucket": reading(parquet_files, "bucket"),
    "arrow": reading(arrow_file),
    "json": reading(text_files, blob="unhex(blob)"),
    "csv": reading(csv_file, blob="unhex(blob)"),
    "images": reading(media_files, blob="image.bytes", ids=IDS[:12]),
    "webdataset": reading(web_dataset),
    "xet": writing(),
    "xet on a newer repo": writing(settings={"storage_version": 2}),
    "lfs in parts": writing(settings={"xet": False, "lfs_part_bytes": 300}),
    "staged": writing(max_operations_per_commit=2),
    "pull request": writing(revision="refs/pr/1", create_pr=True),
    "bucket": writing("buckets/"),
    "catalog": through_the_catalog,
    "stream source": stream_source,
    "stream to a repo": stream_sink(""),
    "stream to a bucket": stream_sink("buckets/"),
    "files of a repo": files_of_a_repo,
    "files in a bucket": files_in_a_bucket,
    "export": export_through_a_bucket,
}
RUNS = int(os.environ.get("SPARK_HF_FAULT_RUNS", len(PATHS)))


@pytest.mark.parametrize(("seed", "path"), [(seed, list(PATHS)[seed % len(PATHS)]) for seed in range(RUNS)])
def test_rows_are_exact(spark, hub, new_id, tmp_path, impatient, seed, path):
    # A path of a few requests may get through a storm untouched, which proves nothing.
    for again in range(10):
        (tmp_path / str(again)).mkdir()
        PATHS[path](Scene(spark, hub, new_id(), tmp_path / str(again), seed + 1000 * again))
        if any(request.fault for request in hub.traffic.log):
            return
        hub.reset()
    pytest.fail("No fault struck")
