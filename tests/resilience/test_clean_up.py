"""Jobs that end early leave nothing running."""

import contextlib
import random
import re
import threading
import time
from pathlib import Path

import pytest

from localhub import Link
from support.parquet import parquet_bytes
from support.reading import read
from support.waiting import eventually, running_tasks
from support.ways import PLAIN
from support.writing import save


def busy_threads(spark):
    # A thread prints as Thread[name,...] or, from Java 19 on, as Thread[#id,name,...].
    threads = str(spark._jvm.Thread.getAllStackTraces().keySet().toString())
    return re.findall(r"[\[,](huggingface-(?!timer)[\w-]+)", threads)


@pytest.fixture(scope="module")
def repo(hub, new_id):
    name, blobs = new_id(), [random.Random(n).randbytes(100_000) for n in range(60)]
    hub.put_files(name, {f"{n}.parquet": parquet_bytes({"blob": blobs, "file": [n] * 60}) for n in range(4)})
    return name


def cancel_once_stalled(spark, stall, job):
    def run():
        with contextlib.suppress(Exception):
            job()

    thread = threading.Thread(target=run)
    thread.start()
    eventually(lambda: stall.hits > 0)
    spark.sparkContext.cancelAllJobs()
    thread.join()


def spooled_files(spark):
    return set(Path(spark._jvm.System.getProperty("java.io.tmpdir")).glob("spark-huggingface-*.lfs"))


def test_limits_and_cancelled_jobs_leave_no_threads_connections_or_files(spark, hub, repo, repo_id):
    hub.hang_up()  # The official clients keep theirs.
    spooled = spooled_files(spark)
    df = read(spark, repo)
    hub.link = Link(0, 0, 20e6)
    assert len(df.where("length(blob) > 0").limit(1).collect()) == 1
    assert busy_threads(spark)

    cancel_once_stalled(spark, hub.faults.stall("cdn", 600, at=0.5, times=None), df.collect)
    hub.faults.clear()
    stall = hub.faults.stall(("xorb_upload", "xorb_grant"), 600, times=None)
    cancel_once_stalled(spark, stall, lambda: save(df, repo_id, **PLAIN))

    hub.settings.xet = False
    cancel_once_stalled(spark, hub.faults.stall("lfs_put", 600, times=None), lambda: save(df, repo_id, **PLAIN))

    eventually(lambda: not busy_threads(spark) and spooled_files(spark) <= spooled)
    requests = hub.traffic.requests()
    time.sleep(0.5)  # Long enough for a transfer that lives on to try again.
    eventually(lambda: hub.open_connections() == 0)
    assert hub.traffic.requests() == requests
    assert [path for path in hub.list_files(repo_id) if path.endswith(".parquet")] == []


def test_a_cancelled_task_drops_the_file_that_was_fetched_ahead_for_it(spark, hub, repo_id):
    hub.put_files(repo_id, {"a.parquet": b"longest", "b.parquet": b"short"})
    files = spark.read.format("binaryFile").load(f"hf://datasets/{repo_id}").coalesce(1)
    hub.faults.stall("cdn", 600, path="b.parquet")
    # By the second try, the task is done with the first file.
    second_try = hub.faults.stall("cdn", 600, path="b.parquet", times=None)

    cancel_once_stalled(spark, second_try, files.collect)

    eventually(lambda: running_tasks(spark) == 0 and not busy_threads(spark))
