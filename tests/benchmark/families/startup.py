"""What a program pays once. Every run starts an interpreter and a JVM of its own."""

import importlib.util
import json
import py_compile
import statistics
import subprocess
import sys
from functools import partial
from typing import Any

from benchmark.content import CHAT
from benchmark.jobs import Job, Timed, Trial
from benchmark.targets import times_faster_than

TITLE = "Starting cold"

# The clock starts once the session is up, since that takes every engine the same time.
COLD_SESSION = """
import json, sys, time
from pyspark.sql import SparkSession
spark = SparkSession.builder.config("spark.ui.enabled", "false").getOrCreate()
ids, start = None, time.perf_counter()
{timed}
print(json.dumps([time.perf_counter() - start, {{"ids": ids}}]))
"""
IMPORT_OURS = "import spark_huggingface"
# Spark 4 finds it without an import.
IMPORT_PEER = "if spark.version < '4': import pyspark_huggingface"
FIRST_ROWS = "ids = [row.id for row in spark.read.format('huggingface').load(sys.argv[1]).take(5)]"
FIRST_LOCAL_ROWS = "spark.read.parquet(sys.argv[2]).take(5)"

HOOK = """
import time
start = time.perf_counter()
import _spark_huggingface_hook; _spark_huggingface_hook.autoload('spark_huggingface', after='pyspark')
print(time.perf_counter() - start)
"""


def last_line_of(code: str, *arguments: object) -> Any:
    printed = subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)], text=True)
    return json.loads(printed.splitlines()[-1])


def in_cold_session(lines: tuple[str, ...], _: Any, trial: Trial) -> Timed:
    seconds, result = last_line_of(COLD_SESSION.format(timed="\n".join(lines)), trial.repo_id, trial.folder / "data")
    return Timed(seconds, result if result["ids"] is not None else None)


def thousand_hooks(_: Any, __: Trial) -> Timed:
    py_compile.compile(importlib.util.find_spec("_spark_huggingface_hook").origin)  # As pip does.
    return Timed(1000 * statistics.median(last_line_of(HOOK) for _ in range(21)), None)


JOBS = [
    Job("hook", "the start-up hook, times 1,000", CHAT, {"ours": thousand_hooks}, targets=[lambda _: 1.0]),
    Job(
        "register",
        "import and register the jar",
        CHAT,
        {"ours": partial(in_cold_session, (IMPORT_OURS,))},
        targets=[lambda _: 0.3],
    ),
    Job(
        "cold-first-rows",
        "import, then the first 5 rows",
        CHAT,
        {
            "ours": partial(in_cold_session, (IMPORT_OURS, FIRST_ROWS)),
            "peer": partial(in_cold_session, (IMPORT_PEER, FIRST_ROWS)),
            "local": partial(in_cold_session, (FIRST_LOCAL_ROWS,)),
        },
        targets=[times_faster_than(2, "peer")],
    ),
]
