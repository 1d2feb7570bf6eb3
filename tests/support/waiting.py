"""Waiting for what another thread or process does."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

# Only a guard against hanging: what tests wait for takes seconds.
PATIENCE_SECONDS = 60


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def running_jobs(spark):
    return len(spark.sparkContext.statusTracker().getActiveJobsIds())


def running_tasks(spark):
    return spark._jsc.sc().statusTracker().getExecutorInfos()[0].numRunningTasks()


@contextmanager
def all_cores_busy(spark):
    """Jobs that begin inside the block get their first task when it ends."""

    tracker = spark.sparkContext.statusTracker()

    def has_begun():
        return set(tracker.getJobIdsForGroup("occupy")) & set(tracker.getActiveJobsIds())

    def occupy():
        spark.sparkContext.setJobGroup("occupy", "", interruptOnCancel=True)
        spark.range(2, numPartitions=2).selectExpr("reflect('java.lang.Thread', 'sleep', 60000L)").collect()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(occupy)
        eventually(lambda: running_jobs(spark) == 1 and has_begun())
        try:
            yield
        finally:
            spark.sparkContext.cancelJobGroup("occupy")
