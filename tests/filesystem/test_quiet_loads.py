"""Spark looks for a stream's log at the start of each load, and prints what goes wrong there."""

import pytest

from support.hadoop import values


def test_a_glob_prints_no_stack_trace(spark, hub, repo_id, repo, spark_log):
    hub.put_files(repo_id, {"a/1.txt": "one", "[b]/2.txt": "two"})

    assert values(spark.read.text(f"{repo}/*/*.txt")) == ["one", "two"]
    assert values(spark.read.text(f"{repo}/a")) == ["one"]
    with pytest.raises(Exception, match="Path does not exist"):
        spark.read.text(f"{repo}/absent")
    assert "FileNotFoundException" not in spark_log()
