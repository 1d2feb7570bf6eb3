"""Queries on chat data in Parquet, in several layouts."""

from dataclasses import replace

from benchmark.content import CHAT
from benchmark.queries import Query, read_job
from benchmark.targets import READ_TARGET, times_faster_than

TITLE = "Reading chat data"

SMALL_GROUPS = replace(CHAT, name="chat-small-groups", row_group_rows=1000)
ONE_FILE = replace(CHAT, files=1)
SMALL_FILES = replace(CHAT, rows=100_000, files=1000, scales_by_files=True)

GROUP_BY = Query(count_by=("langdetect",))
FULL_SCAN = Query(scan=True)

JOBS = [
    read_job("first-rows", "first 5 rows", CHAT, Query(limit=5)),
    read_job("count", "count", CHAT, Query(count_by=())),
    read_job("group-by", "group by one column", CHAT, GROUP_BY),
    read_job("group-by-small-groups", "group by, 1,000-row row groups", SMALL_GROUPS, GROUP_BY),
    read_job("one-row", "one row by id", CHAT, Query(where=("id", 4321))),
    read_job("filter", "filter to a tenth", CHAT, Query(where=("langdetect", "zh-cn"), scan=True)),
    read_job("scan", "full scan", CHAT, FULL_SCAN),
    read_job("scan-small-groups", "full scan, 1,000-row row groups", SMALL_GROUPS, FULL_SCAN),
    read_job("scan-one-file", "full scan, one file", ONE_FILE, FULL_SCAN),
    read_job(
        "scan-small-files",
        "full scan, 1,000 files of 80 kB",
        SMALL_FILES,
        FULL_SCAN,
        targets=(READ_TARGET, times_faster_than(5, "polars")),
    ),
]
