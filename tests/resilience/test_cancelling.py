"""The driver's own waits, which no Spark job covers, are shown to the user and end when the user gives up."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from py4j.java_gateway import get_method
from py4j.protocol import Py4JError

from support.reading import failure, read
from support.waiting import PATIENCE_SECONDS, eventually
from support.writing import numbers, repo_ids, save, table_name


def test_cancelling_all_jobs_ends_a_silent_load(spark, hub, repo_id):
    save(numbers(spark, 0, 1), repo_id)
    table = table_name(spark, repo_id)
    for load in (lambda: read(spark, repo_id), lambda: spark.table(table)):
        stall = hub.faults.stall("api", 600, times=None)
        with ThreadPoolExecutor(1) as pool:
            message = pool.submit(failure, load)
            eventually(lambda stall=stall: stall.hits)
            spark.sparkContext.cancelAllJobs()
            assert "HF_CANCELLED" in message.result(PATIENCE_SECONDS)
        hub.faults.clear()
    assert spark.table(table).count() == 1


def test_a_busy_commit_is_shown_and_ends_with_its_own_group_only(spark, hub, repo_id, scale_time, caplog):
    def write():
        spark.sparkContext.setJobGroup("mine", "A write")
        save(numbers(spark, 0, 1), repo_id)

    scale_time(pauses=0.1)
    busy = hub.faults.busy("commit", times=None)
    with ThreadPoolExecutor(1) as pool:
        message = pool.submit(failure, write)
        eventually(lambda: busy.hits)
        spark.sparkContext.cancelJobGroup("another")
        eventually(lambda: "Waiting for the Hub to commit" in caplog.text)
        assert not message.done()
        spark.sparkContext.cancelJobGroup("mine")
        assert "cancelled during its commit" in message.result(PATIENCE_SECONDS)
    assert repo_ids(hub, repo_id) == []


@pytest.mark.parametrize("is_notebook", [False, True])
def test_no_commit_is_sent_after_ctrl_c(spark, hub, repo_id, is_notebook):
    """A notebook replaces PySpark's handler of the signal, which cancels all jobs, with Python's own."""

    def press_ctrl_c():
        eventually(lambda: busy.hits)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def has_stopped_committing():
        try:
            stacks = get_method(spark._jvm.Thread.getAllStackTraces(), "values")()
            return "RepoPublisher" not in spark._jvm.java.util.Arrays.deepToString(stacks.toArray())
        except Py4JError:
            # Shortly after Ctrl-C, Py4J closes every connection to the JVM, even one that was opened since.
            return False

    busy = hub.faults.busy("commit", times=None)
    threading.Thread(target=press_ctrl_c).start()
    before = signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, signal.default_int_handler if is_notebook else before)
    try:
        with pytest.raises(KeyboardInterrupt):
            save(numbers(spark, 0, 1), repo_id)
    finally:
        signal.signal(signal.SIGINT, before)
    eventually(has_stopped_committing)
    assert repo_ids(hub, repo_id) == []
