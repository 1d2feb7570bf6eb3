"""Parquet files as bytes, for `hub.put_files`."""

import pyarrow as pa
import pyarrow.parquet as pq


def parquet_bytes(data, **options):
    """Takes columns (a dict) or an Arrow table, and the options of `pyarrow.parquet.write_table`."""
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(data), sink, **options)
    return sink.getvalue().to_pybytes()
