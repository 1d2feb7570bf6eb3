"""A DataFrame as a memory-mapped `Dataset`."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import datasets
from datasets.table import InMemoryTable, MemoryMappedTable, concat_tables
from datasets.utils import tqdm

from spark_huggingface import _driver, _errors
from spark_huggingface.export._features import encoding_of, features_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_PROGRESS_SECONDS = 1.0
_COPY_BYTES = 16 << 20
_COPY_THREADS = 4


def run(
    df: DataFrame,
    features: Mapping[str, Any] | None,
    cache_dir: str | os.PathLike[str] | None,
    split: str | datasets.NamedSplit | None,
    *,
    load_from_cache_file: bool,
) -> datasets.Dataset:
    spark, export_id, address = df.sparkSession, _driver.new_id(), _address(cache_dir)
    _driver.prepare(spark, needs_login=bool(address and address.startswith("hf:")))
    chosen = features_of(df, features)

    view = _driver.as_view(df)
    place = {"cache_dir": address} if address else {"home": str(own_cache())}
    settings = {"reuse": load_from_cache_file, **place, **encoding_of(chosen)}
    try:
        result = _driver.call(spark, "open_export", id=export_id, view=view, **settings)
        if "files" not in result:
            with _progress(spark, export_id), _errors.unwrapped():
                writer = spark.table(view).write.format(f"{_driver.PACKAGE}.ExportSink")
                writer.option("id", export_id).mode("append").save()
            result = _driver.call(spark, "result", id=export_id)
        paths = _local_files(spark, export_id, result)
    finally:
        with contextlib.suppress(Exception):  # If the session is gone, the first error says more.
            _driver.call(spark, "close", id=export_id)

    tables = [MemoryMappedTable.from_file(str(path)) for path in paths]
    return datasets.Dataset(
        concat_tables(tables) if tables else InMemoryTable(chosen.arrow_schema.empty_table()),
        info=datasets.DatasetInfo(features=chosen),
        split=split,
        # `map` caches its results by this.
        fingerprint=hashlib.sha256(result["run"].encode()).hexdigest()[:16],
    )


def own_cache() -> Path:
    """The cache of `datasets` on this machine."""
    folder = Path(datasets.config.HF_DATASETS_CACHE).expanduser().absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _address(cache_dir: str | os.PathLike[str] | None) -> str | None:
    """A plain path is on the local disk, whatever Hadoop's default file system is."""
    if cache_dir is None:
        return None
    text = os.fspath(cache_dir)
    if text.startswith("buckets/"):
        return f"hf://{text}"
    has_scheme = re.match(r"[A-Za-z][\w+.-]+:/", text)
    return text if has_scheme else f"file:{os.path.abspath(os.path.expanduser(text))}"


@contextlib.contextmanager
def _progress(spark: Any, export_id: str) -> Iterator[None]:
    """Shows a bar once the export has taken a while."""
    finished = threading.Event()

    def follow() -> None:
        if finished.wait(_PROGRESS_SECONDS):
            return
        with tqdm(desc="Exporting", unit=" partitions") as bar, contextlib.suppress(Exception):
            while True:
                is_last = finished.is_set()
                state = _driver.call(spark, "progress", id=export_id)
                bar.total = state["tasks"] or None
                bar.update(state["done"] - bar.n)
                bar.set_postfix_str(f"{state['rows']:,} rows")
                if is_last:
                    return
                finished.wait(_PROGRESS_SECONDS)

    follower = threading.Thread(target=follow, name="huggingface-progress", daemon=True)
    if not datasets.are_progress_bars_disabled():
        follower.start()
    try:
        yield
    finally:
        finished.set()
        if follower.is_alive():
            follower.join()


def _local_files(spark: Any, export_id: str, result: dict[str, Any]) -> list[Path]:
    """Only a local file can be mapped, so files elsewhere are copied into the cache of `datasets`."""
    files = result["files"]
    if "local" in result and os.path.isdir(result["local"]):
        return [Path(result["local"], file["name"]) for file in files]

    folder = own_cache() / result["run"]
    folder.mkdir(parents=True, exist_ok=True)
    sizes = {folder / file["name"]: file["size"] for file in files}
    missing = {path: size for path, size in sizes.items() if not (path.is_file() and path.stat().st_size == size)}
    if missing:
        _copy(spark, export_id, missing)
    return [folder / file["name"] for file in files]


def _copy(spark: Any, export_id: str, sizes: dict[Path, int]) -> None:
    """A file gets its name only once it is whole."""
    unfinished = {path: path.with_suffix(f".{export_id}.part") for path in sizes}

    def copy_range(place: tuple[Path, int]) -> int:
        path, offset = place
        content = _driver.read(spark, export_id, path.name, offset, min(_COPY_BYTES, sizes[path] - offset))
        with unfinished[path].open("r+b") as file:
            file.seek(offset)
            return file.write(content)

    ranges = [(path, offset) for path, size in sizes.items() for offset in range(0, size, _COPY_BYTES)]
    try:
        for part in unfinished.values():
            part.touch()
        bar = tqdm(desc="Copying", total=sum(sizes.values()), unit="B", unit_scale=True, delay=_PROGRESS_SECONDS)
        with bar, ThreadPoolExecutor(_COPY_THREADS) as pool:
            for size in pool.map(copy_range, ranges):
                bar.update(size)
        for path, part in unfinished.items():
            part.replace(path)
    finally:
        for part in unfinished.values():
            part.unlink(missing_ok=True)
