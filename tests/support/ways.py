"""Which way a write took: copying files, editing them, or writing them anew."""

import re

import pyarrow as pa

from support.parquet import parquet_bytes

# A write with an option for the layout encodes every row. This one changes nothing else.
PLAIN = {"maxRecordsPerFile": 10**15}

COPIED = "files copied by hash"
IN_PLACE = "files edited in place"
COPIED_AND_EDITED = "files copied and edited"
ANEW = "files written anew, since "


def way(caplog):
    """As the last report line says it."""
    line = [each.message for each in caplog.records if re.search(r": https?://\S+$", each.message)][-1]
    return re.search(r"\((files [cew].*)\)(, in a new [a-z ]+)?: http", line)[1]


def pages(start, end):
    ids = list(range(start, end))
    return pa.table(
        {
            "id": ids,
            "text": [f"page {id} " * 8 for id in ids],
            "score": pa.array([None if id % 7 == 3 else id % 5 for id in ids], pa.int64()),
            "meta": [{"tags": ["a"] * (id % 3), "size": id} for id in ids],
        }
    )


def page_files(files=3, rows=20):
    """As pyarrow writes them, with several row groups each."""
    return {
        f"data/train-{index:05}-of-{files:05}.parquet": parquet_bytes(
            pages(index * rows, (index + 1) * rows), row_group_size=max(rows // 4, 1)
        )
        for index in range(files)
    }


def contents(hub, path, revision="main"):
    """The bytes of the Parquet files of a repo or of `buckets/...`, in the order of their paths."""
    if path.startswith("buckets/"):
        bucket = path.removeprefix("buckets/")
        return [
            hub.read_bucket_file(bucket, p) for p in sorted(hub.list_bucket_files(bucket)) if p.endswith(".parquet")
        ]
    return [hub.read_file(path, p, revision) for p in sorted(hub.list_files(path, revision)) if p.endswith(".parquet")]
