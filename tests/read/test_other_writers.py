"""Random tables from other Parquet writers: no shortcut through their statistics changes an answer.

It needs `scripts/setup 4.3 writers old-writers`. SPARK_HF_WRITERS_SEED chooses other tables.
"""

import datetime
import decimal
import functools
import os
import random
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from support import parquet_writers
from support.files import arrow_bytes
from support.reading import comparable, read, rows

SEED = int(os.environ.get("SPARK_HF_WRITERS_SEED", 1))
OLD_WRITERS = Path(sys.prefix, "old-writers")
WRITERS = {
    "new": ["pyarrow", "page_index", "polars", "duckdb", "fastparquet"],
    # These have no wheels for Python 3.12 and later.
    "old": ["pyarrow", "polars", "duckdb"] if (OLD_WRITERS / "pyarrow").is_dir() else [],
}
LARGE_ROWS = 2 * parquet_writers.GROUP_ROWS + 100
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
CATEGORIES = ["eel", "ant", "dog", "bee", "cat"]

# Each column's type, and its value for a number from -40 to 40.
COLUMNS = {
    "flag": (pa.bool_(), lambda n: n > -20),
    "tiny": (pa.int8(), lambda n: 3 * n),
    "level": (pa.int64(), lambda n: n),
    "word": (pa.uint32(), lambda n: 2**31 + n),
    "hash": (pa.uint64(), lambda n: 2**63 + n),
    "score": (pa.float64(), lambda n: float("nan") if n % 13 == 5 else n / 4 if n > -40 else float("-inf")),
    "text": (pa.string(), lambda n: "aZzé😀"[n % 5] + "long " * (n % 3 * 30) + str(n)),
    "category": (pa.string(), lambda n: CATEGORIES[(n + 40) // 17]),
    "day": (pa.date32(), lambda n: (EPOCH + datetime.timedelta(days=99 * n)).date()),
    "time": (pa.timestamp("us", "UTC"), lambda n: EPOCH + datetime.timedelta(hours=n, microseconds=n)),
    "price": (pa.decimal128(9, 2), lambda n: decimal.Decimal(n * 77).scaleb(-2)),
    "wide": (pa.decimal128(30, 2), lambda n: decimal.Decimal(n * 10**22).scaleb(-2)),
    "nested": (pa.struct({"n": pa.int32(), "s": pa.string()}), lambda n: {"n": n if n % 4 else None, "s": str(n)}),
}


def random_column(rng, name, size):
    """In runs, each with its own range and share of nulls, so that pages and row groups can be skipped."""
    stored, value = COLUMNS[name]
    chunks = []
    while missing := size - sum(map(len, chunks)):
        length = min(missing, rng.choice([700, parquet_writers.GROUP_ROWS]))
        low, nulls = rng.randint(-40, 34), rng.choice([0, 0, 0.3, 0.5, 1])
        values = [None if rng.random() < nulls else value(low + rng.randint(0, 6)) for _ in range(length)]
        chunks.append(pa.array(values, stored))
    return pa.chunked_array([chunk.dictionary_encode() if name == "category" else chunk for chunk in chunks])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """For each writer a large file and a small one, in which no other row group hides a false bound."""
    pytest.importorskip("fastparquet")
    root, rng, first_id = tmp_path_factory.mktemp("writers"), random.Random(SEED), 0
    for age, writers in WRITERS.items():
        (root / age).mkdir()
        for writer in writers:
            for name, size in {"large": LARGE_ROWS, "small": 4}.items():
                columns = {column: random_column(rng, column, size) for column in COLUMNS}
                table = pa.table({"id": range(first_id, first_id + size), **columns})
                (root / age / f"{writer}.{name}.arrow").write_bytes(arrow_bytes(table))
                first_id += size
        environment = {**os.environ, "PYTHONPATH": str(OLD_WRITERS) if age == "old" else ""}
        subprocess.run([sys.executable, parquet_writers.__file__, root / age], env=environment, check=True)
    return root


def test_a_plain_scan_gives_pyarrows_rows(spark, folder):
    scanned = read(spark, folder).toArrow().to_pylist()

    stored = [row for path in sorted(folder.glob("*/*.parquet")) for row in pq.read_table(path).to_pylist()]
    assert len(scanned) == len(stored) == sum(map(len, WRITERS.values())) * (LARGE_ROWS + 4)
    for ours, theirs in zip(scanned, stored, strict=True):
        assert comparable(ours) == comparable(dict.fromkeys(COLUMNS) | theirs)


@pytest.mark.parametrize("name", [*(name for name in COLUMNS if name != "nested"), "nested.n", "nested.s"])
def test_pushed_filters_keep_the_rows_of_a_plain_scan(spark, folder, name):
    df, column, rng = read(spark, folder), F.col(name), random.Random(f"{SEED} {name}")
    top, _, field = name.partition(".")

    def literal():
        value = COLUMNS[top][1](rng.randrange(-39, 40, 2))
        return F.lit(value[field] if field else decimal.Decimal(value) if name == "hash" else value)

    conditions = [column.isNull(), column.isNotNull(), column.isin(literal(), literal())]
    conditions += [column == literal(), column != literal(), column < literal(), column >= literal()]
    conditions += [~column.eqNullSafe(literal()), (column > literal()) | F.col("level").isNull()]
    if name in ("text", "category"):
        conditions.append(column.startswith("é" if name == "text" else "d"))

    filtered = [df.filter(each).select(F.lit(index).alias("index"), "id") for index, each in enumerate(conditions)]
    pushed = functools.reduce(DataFrame.union, filtered).toArrow()
    plain = df.select("id", *(each.alias(str(index)) for index, each in enumerate(conditions))).toArrow()

    for index, condition in enumerate(conditions):
        kept = pushed.filter(pc.field("index") == index)["id"].to_pylist()
        assert kept == plain.filter(plain[str(index)])["id"].to_pylist(), condition


def is_pushed(df):
    return "ReadSchema: struct<count(*)" in df._jdf.queryExecution().executedPlan().toString()


@pytest.mark.parametrize(("age", "writer"), [(age, writer) for age in WRITERS for writer in WRITERS[age]])
def test_pushed_aggregates_are_those_of_a_plain_scan(spark, folder, age, writer):
    for path in (folder / age).glob(f"{writer}.*"):
        df = read(spark, path)
        names = [name for name in df.columns if name not in ("nested", "score")]
        aggregates = ["count(*)", "count(score)", *(f"{f}({name})" for name in names for f in ("count", "min", "max"))]

        pushed = df.selectExpr(*aggregates)
        plain = df.filter("abs(id) >= 0").selectExpr(*aggregates)

        assert (is_pushed(pushed), is_pushed(plain)) == (True, False)
        assert rows(pushed) == rows(plain), path.name
