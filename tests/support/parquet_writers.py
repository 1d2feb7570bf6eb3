"""Saves Arrow files as Parquet with other libraries. A script, so that it can also run on old versions of them.

Usage: parquet_writers.py FOLDER. Each `<writer>.<anything>.arrow` in the folder becomes a `.parquet` beside it.
"""

import os
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

# DuckDB makes no smaller row groups.
GROUP_ROWS = 2048


def with_pyarrow(table, path):
    pq.write_table(table, path, row_group_size=GROUP_ROWS)


def with_page_index(table, path):
    pq.write_table(table, path, write_page_index=True, data_page_size=256, write_batch_size=100, compression="brotli")


def with_polars(table, path):
    # Without it, old versions turn decimals into floats.
    os.environ["POLARS_ACTIVATE_DECIMAL"] = "1"
    import polars

    columns = {name: polars.from_arrow(table[name].combine_chunks()) for name in table.column_names}
    polars.DataFrame(columns).write_parquet(path, statistics=True, row_group_size=GROUP_ROWS, data_page_size=512)


def with_duckdb(table, path):
    import duckdb

    connection = duckdb.connect(config={"threads": 1})
    connection.register("source", table)
    connection.execute("CREATE TYPE kind AS ENUM ('unused', 'ant', 'bee', 'cat', 'dog', 'eel', 'a')")
    rows = "SELECT * REPLACE (category::VARCHAR::kind AS category) FROM source"
    connection.execute(f"COPY ({rows}) TO '{path}' (FORMAT PARQUET, ROW_GROUP_SIZE {GROUP_ROWS})")


def with_fastparquet(table, path):
    import fastparquet
    import pandas as pd

    nullable = {pa.bool_(): "boolean", pa.int8(): "Int8", pa.int64(): "Int64", pa.uint64(): "UInt64"}
    frame = table.drop_columns(["day", "price", "wide", "nested"]).to_pandas(
        types_mapper=lambda stored: pd.api.types.pandas_dtype(nullable[stored]) if stored in nullable else None
    )
    frame = frame.astype({"text": object, "word": "UInt32"})
    # Its bounds for a categorical follow the order of the categories, not that of the values.
    frame["level"] = pd.Categorical(frame["level"].fillna(0).astype("int64"), categories=range(40, -41, -1))
    fastparquet.write(str(path), frame, row_group_offsets=GROUP_ROWS, stats=True)


if __name__ == "__main__":
    for source in sorted(Path(sys.argv[1]).glob("*.arrow")):
        write = globals()["with_" + source.name.split(".")[0]]
        write(pa.ipc.open_stream(source.read_bytes()).read_all(), source.with_suffix(".parquet"))
        source.unlink()
