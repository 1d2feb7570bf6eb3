"""Pruning never changes a result, and the option `filters` means what it does to pyarrow."""

import datetime as dt
import io
import json
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.parquet import parquet_bytes
from support.reading import column, failure, read, rows

ROWS = 6000


@pytest.fixture(scope="module")
def table():
    rng = random.Random(1)

    def gappy(value):
        return [None if 1000 <= i < 1600 or rng.random() < 0.02 else value(i) for i in range(ROWS)]

    return pa.table(
        {
            "id": range(ROWS),
            "n": gappy(lambda i: i // 100 - 30),
            "u": pa.array(gappy(lambda i: i * 700_000), pa.uint32()),
            "x": gappy(lambda i: float("nan") if i % 977 == 0 else rng.choice([0.0, -0.0]) if i < 300 else i / 100),
            "t": gappy(lambda i: ["a", "ab", "b", "z", "é", "😀"][i // 1000] + "x" * (i % 2)),
            "day": gappy(lambda i: dt.date(2020, 1, 1) + dt.timedelta(i // 200)),
            "at": pa.array(gappy(lambda i: i * 10**9 + 999), pa.timestamp("ns", "UTC")),
            "money": pa.array(gappy(lambda i: Decimal(i - 3000) / 100), pa.decimal128(9, 2)),
            "flag": gappy(lambda i: i > 4000),
            "s": gappy(lambda i: {"k": i // 50}),
            "tags": [[rng.randbytes(12).hex() for _ in range(i % 4)] for i in range(ROWS)],
        }
    )


@pytest.fixture(scope="module")
def content(table):
    pages = {"data_page_size": 300, "write_batch_size": 50, "write_page_index": True}
    return parquet_bytes(table, row_group_size=2000, store_decimal_as_integer=True, use_dictionary=["t"], **pages)


@pytest.fixture(scope="module")
def repo(hub, new_id, content):
    name = new_id()
    hub.put_files(name, {"train.parquet": content})
    return name


LITERALS = {
    "id": ["0", "1999", "2000", "4321"],
    "n": ["-30", "0", "12", "99"],
    "u": ["0", "2100000000", "4000000000"],
    "x": ["0.0D", "-0.0D", "25.5D", "1000D", "double('NaN')"],
    "t": ["'a'", "'abx'", "'z'", "'é'", "'😀'"],
    "day": ["date'2020-01-01'", "date'2020-01-20'"],
    "at": ["timestamp'1970-01-01 00:00:10'", "timestamp'1970-01-01 01:00:00'"],
    "money": ["-29.99", "0", "12.5"],
    "flag": ["true", "false"],
    "s.k": ["0", "60", "119"],
}


def random_sql(rng, depth):
    if depth and rng.random() < 0.7:
        left, right = random_sql(rng, depth - 1), random_sql(rng, depth - 1)
        return rng.choice([f"({left} and {right})", f"({left} or {right})", f"not ({left})"])
    name = rng.choice(list(LITERALS))
    value, other = rng.choices(LITERALS[name], k=2)
    tests = [f"{name} {operator} {value}" for operator in ("=", "!=", "<", "<=", ">", ">=", "<=>")]
    tests += [f"{name} is null", f"{name} is not null", f"{name} in ({value}, {other})", f"{name} not in ({value})"]
    return rng.choice([*tests, "t like 'a%'", "t like '%x'", "t like '%b%'", "s is null"])


@pytest.mark.parametrize("seed", range(4))
def test_random_conditions_give_what_spark_gives_without_pruning(spark, repo, seed):
    rng = random.Random(seed)
    conditions = [random_sql(rng, 2) for _ in range(12)]
    df = read(spark, repo)
    # As values of a projection, conditions are not pushed down.
    truth = df.selectExpr("id", "tags", *conditions).collect()

    for index, condition in enumerate(conditions):
        expected = [(row[0], row[1]) for row in truth if row[2 + index]]
        assert [tuple(row) for row in df.where(condition).select("id", "tags").collect()] == expected, condition


def test_random_filters_options_give_what_pyarrow_gives(spark, repo, table):
    rng = random.Random(0)
    values = {"id": [5, 2000, 4321.5], "n": [-30, 0, 12], "x": [25.5, 3, 1000], "t": ["a", "é", "zx"], "flag": [True]}

    def triple():
        name, operator = rng.choice(list(values)), rng.choice(["=", "==", "!=", "<", "<=", ">", ">=", "in", "not in"])
        return name, operator, values[name][:2] if "in" in operator else rng.choice(values[name])

    for attempt in range(30):
        filters = [[triple() for _ in range(rng.randint(1, 2))] for _ in range(rng.randint(1, 2))]
        filters = filters[0] if len(filters) == 1 else filters
        expected = table.filter(pq.filters_to_expression(filters))["id"].to_pylist()
        text = repr(filters) if attempt % 2 else json.dumps(filters)
        assert column(read(spark, repo, filters=text, columns='["id"]')) == expected, text


def test_filters_combine_with_columns_the_query_and_limits(spark, repo, content):
    df = read(spark, repo, filters="[('s.k', '>=', 100), ('day', '<', '2020-01-27')]", columns="['t', 'id', 's']")
    everything = pq.read_table(io.BytesIO(content), columns=["id", "s", "day"]).to_pylist()
    expected = [r["id"] for r in everything if r["s"] and r["s"]["k"] >= 100 and r["day"] and r["day"].day < 27]

    assert df.columns == ["id", "t", "s"]
    assert df.count() == len(expected)
    assert column(df.limit(3)) == expected[:3]
    assert rows(df.where("id = 5100").select("s.k")) == [{"k": 102}]


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ("[('nope', '=', 1)]", "no column 'nope'. The columns are 'id'"),
        ("[('id', '~', 1)]", "'~' is none of"),
        ("[('id', '=', 'one')]", "cannot be compared"),
        ("[('id', 'in', 1)]", "takes a list"),
        ("id > 3", "triples"),
    ],
)
def test_bad_filters_fail_in_load(spark, repo, filters, cause):
    assert cause in failure(lambda: read(spark, repo, filters=filters))
