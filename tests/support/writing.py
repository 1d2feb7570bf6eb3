"""Short ways to write a DataFrame and to look at what landed."""

import io

import pyarrow.parquet as pq
import yaml

from support.official import load


def numbers(spark, start, end, tasks=1):
    return spark.range(start, end, 1, tasks)


def save(frame, path, mode=None, partition_by=(), **options):
    writer = frame.write.format("huggingface").options(**options)
    if partition_by:
        writer = writer.partitionBy(*partition_by)
    writer.save(path, mode=mode)


def ids(path, config=None, **options):
    """The column `id`, in order, as `load_dataset` gives it."""
    return list(load(path, config, **options)["id"])


def data_files(hub, repo_id, revision="main"):
    return [path for path in hub.list_files(repo_id, revision) if path.endswith(".parquet")]


def parquet_file(hub, repo_id, path=None):
    return pq.ParquetFile(io.BytesIO(hub.read_file(repo_id, path or data_files(hub, repo_id)[0])))


def stored_ids(files):
    """The column `id` of Parquet files given as a mapping from path to bytes, in the order of the paths."""
    tables = (pq.read_table(io.BytesIO(files[path])) for path in sorted(files) if path.endswith(".parquet"))
    return [value for table in tables for value in table["id"].to_pylist()]


def repo_ids(hub, repo_id, revision="main", prefix=""):
    """Every stored row, whatever the card says."""
    paths = [path for path in data_files(hub, repo_id, revision) if path.startswith(prefix)]
    return stored_ids({path: hub.read_file(repo_id, path, revision) for path in paths})


def bucket_ids(hub, bucket_id, prefix=""):
    paths = [path for path in hub.list_bucket_files(bucket_id) if path.startswith(prefix)]
    return stored_ids({path: hub.read_bucket_file(bucket_id, path) for path in paths})


def card(hub, repo_id):
    return yaml.safe_load(hub.read_file(repo_id, "README.md").decode().split("---\n")[1])


def uploads(hub):
    """How many requests have carried or announced content."""
    return hub.traffic.requests("cas", "s3", "lfs_batch")


def table_name(spark, path, config=None, split=None):
    """The name in the catalog `hf`, which it gives the session."""
    spark.conf.set("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
    return f"hf.`{path}`" + (f".`{config}`.`{split}`" if split else "")
