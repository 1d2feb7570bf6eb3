"""Scans of Parquet data that is shaped unlike chat."""

import json

import numpy as np
import pyarrow as pa

from benchmark.content import prose
from benchmark.data import Data
from benchmark.queries import OTHER_INTERFACES, Query, read_job

TITLE = "Reading other shapes"

EMBEDDING_WIDTH = 768
COLUMN_COUNT = 500


def documents(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    return pa.table({"id": ids, "text": prose(random, len(ids), 8000)})


def images(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    """Random bytes stand in for JPEG, which does not compress either."""
    pictures = [{"bytes": random.bytes(random.integers(10_000, 30_000)), "path": f"{id}.jpg"} for id in ids]
    features = {"id": {"_type": "Value", "dtype": "int64"}, "image": {"_type": "Image"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return pa.table({"id": ids, "image": pictures}, metadata=metadata)


def measurements(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    makers = (
        lambda: random.normal(size=len(ids)),
        lambda: random.integers(1000, size=len(ids)),
        lambda: prose(random, len(ids), 1),
    )
    return pa.table({"id": ids, **{f"c{index}": makers[index % 3]() for index in range(1, COLUMN_COUNT)}})


def embeddings(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    values = random.standard_normal(len(ids) * EMBEDDING_WIDTH, dtype=np.float32)
    offsets = np.arange(len(ids) + 1, dtype=np.int32) * EMBEDDING_WIDTH
    return pa.table({"id": ids, "embedding": pa.ListArray.from_arrays(offsets, values)})


WIDE = Data("wide", measurements, rows=50_000, files=4)

JOBS = [
    read_job(name, title, data, Query(columns=columns, scan=True), without=OTHER_INTERFACES)
    for name, title, data, columns in (
        ("long-strings", "50 kB strings", Data("documents", documents, rows=6000, files=4), None),
        ("images", "20 kB images", Data("images", images, rows=10_000, files=4), None),
        ("many-columns", "500 columns", WIDE, None),
        ("few-of-many-columns", "3 of 500 columns", WIDE, ("id", "c200", "c400")),
        ("embeddings", "768-float embeddings", Data("embeddings", embeddings, rows=50_000, files=4), None),
    )
]
