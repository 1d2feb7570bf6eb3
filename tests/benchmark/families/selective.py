"""Queries that keep few rows and all columns, behind a link on which bytes are the cost."""

import hashlib
import json
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmark.content import CHAT, prose
from benchmark.data import Data, data_files
from benchmark.jobs import Job
from benchmark.queries import OTHER_INTERFACES, Query, read_job
from benchmark.targets import times_faster_than

TITLE = "Finding rare rows"

PEERS = ("polars", "duckdb")
SPARK_PEERS = ("peer", "peer-tuned", "download")
# Their rows are spread evenly, and there are 25 pages of each.
SITES = 8000
CLASSES = 1000


def page_id(row: int) -> str:
    """Random to statistics, but known to the queries."""
    return f"<urn:uuid:{uuid.UUID(bytes=hashlib.sha256(str(row).encode()).digest()[:16])}>"


def pages(random: np.random.Generator, rows: np.ndarray) -> pa.Table:
    """The columns of HuggingFaceFW/fineweb."""
    count = len(rows)
    titles = prose(random, count, 2).to_pylist()
    urls = [
        f"https://www.site{row * 7919 % SITES}.org/{'-'.join(title.split())}"
        for row, title in zip(rows, titles, strict=True)
    ]
    return pa.table(
        {
            "text": prose(random, count, 549),
            "id": [page_id(row) for row in rows],
            "dump": ["CC-MAIN-2024-10"] * count,
            "url": urls,
            "language": ["en"] * count,
            "language_score": random.random(count),
            "token_count": random.integers(50, 2000, count),
        }
    )


def photos(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    """Random bytes stand in for JPEG."""
    count = len(ids)
    numbers = {
        "id": ids,
        "label": random.integers(CLASSES, size=count),
        "width": random.integers(200, 2000, count),
        "height": random.integers(200, 2000, count),
    }
    features = {name: {"_type": "Value", "dtype": "int64"} for name in numbers} | {"image": {"_type": "Image"}}
    images = [{"bytes": random.bytes(20_000), "path": f"{id}.jpg"} for id in ids]
    return pa.table(
        {**numbers, "image": images}, metadata={"huggingface": json.dumps({"info": {"features": features}})}
    )


def web(name: str, **layout: object) -> Data:
    return Data(name, pages, rows=200_000, files=4, write=partial(pq.write_table, **layout))


WEB = web("web", row_group_size=1000)
WEB_INDEXED = web("web-indexed", row_group_size=25_000, write_page_index=True, write_batch_size=64)
WEB_LARGE_GROUPS = web("web-large-groups", row_group_size=25_000)
PHOTOS = Data("photos", photos, rows=20_000, files=4)

WEB_ROWS = Query(scan=True, summed="token_count")
ONE_ID = replace(WEB_ROWS, condition=f"id = '{page_id(123_456)}'")
ONE_SITE = replace(WEB_ROWS, condition="url LIKE '%site1234.org%'")
TEN_IDS = replace(WEB_ROWS, joined_ids=tuple(page_id(row) for row in range(4321, 200_000, 20_000)))


def megabytes(count: float) -> Callable[[Path], int]:
    return lambda folder: round(count * 1e6)


def each_byte_once(folder: Path) -> int:
    return round(1.01 * sum(path.stat().st_size for path in data_files(folder)))


def only_the_card(folder: Path) -> int:
    return (folder / "README.md").stat().st_size


def job(
    name: str,
    title: str,
    data: Data,
    query: Query,
    allowed_bytes: Callable[[Path], int],
    times_faster: float | None = None,
    without: tuple[str, ...] = (),
) -> Job:
    """Peers run only where a target is measured against them."""
    targets = (times_faster_than(times_faster, *PEERS),) if times_faster else ()
    left_out = SPARK_PEERS + without + (() if targets else PEERS)
    made = read_job(name, title, data, query, targets=targets, without=left_out)
    return replace(made, allowed_bytes=allowed_bytes, gigabits=1)


def where(condition: str, query: Query | None = None) -> Query:
    return replace(query or Query(scan=True), condition=condition)


JOBS = [
    job("web-id", "Web, one id", WEB, ONE_ID, megabytes(12), 2),
    job("web-site", "Web, one site by LIKE", WEB, ONE_SITE, megabytes(55), 3),
    job("web-join", "Web, joined to ten ids", WEB, TEN_IDS, megabytes(32), 3),
    job("photos-label", "Photos, one label", PHOTOS, where("label = 7"), megabytes(25), 3),
    job(
        "photos-area", "Photos, arithmetic on two columns", PHOTOS, where("width * height > 3850000"), megabytes(25), 3
    ),
    job(
        "chat-conditions",
        "Chat, three conditions",
        CHAT,
        where("langdetect = 'ja' AND source = 'source-3' AND reward > 1.5"),
        megabytes(70),
        3,
    ),
    # Other engines would pick other rows.
    job(
        "photos-sample",
        "Photos, a sample of 0.1%",
        PHOTOS,
        Query(sample=0.001, scan=True),
        megabytes(30),
        without=("local",),
    ),
    replace(
        job("photos-again", "Photos, a second scan", PHOTOS, Query(scan=True), only_the_card),
        times_second_run=True,
    ),
    # Other selectivities and layouts.
    job("web-all", "Web, every row", WEB, WEB_ROWS, each_byte_once, without=OTHER_INTERFACES),
    job(
        "web-half",
        "Web, half of the rows",
        WEB,
        where("language_score < 0.5", WEB_ROWS),
        each_byte_once,
        without=OTHER_INTERFACES,
    ),
    job(
        "web-hundredth",
        "Web, 1% of the rows",
        WEB,
        where("language_score < 0.01", WEB_ROWS),
        each_byte_once,
        without=OTHER_INTERFACES,
    ),
    job(
        "photos-hundredth",
        "Photos, 1% of the rows",
        PHOTOS,
        where("label % 100 = 7"),
        each_byte_once,
        without=OTHER_INTERFACES,
    ),
    job(
        "web-site-indexed",
        "Web with a page index, one site",
        WEB_INDEXED,
        ONE_SITE,
        megabytes(55),
        3,
        ("duckdb", *OTHER_INTERFACES),
    ),
    job(
        "web-id-large-groups",
        "Web in 25,000-row row groups, one id",
        WEB_LARGE_GROUPS,
        ONE_ID,
        megabytes(60),
        without=OTHER_INTERFACES,
    ),
]
