"""`writeStream`."""

import json

import pytest

from support.official import load_rows
from support.writing import data_files, ids


class Stream:
    """A query over a folder of JSON files, run until it has caught up."""

    def __init__(self, spark, folder):
        self.folder = folder / "input"
        self.checkpoint = folder / "checkpoint"
        self.folder.mkdir()
        self.rows = spark.readStream.schema("id bigint").option("maxFilesPerTrigger", 1).json(str(self.folder))

    def add(self, *values):
        name = f"{len(list(self.folder.iterdir()))}.json"
        (self.folder / name).write_text("".join(json.dumps({"id": value}) + "\n" for value in values))

    def run(self, path, rows=None, mode="append", partition_by=(), **options):
        writer = (self.rows if rows is None else rows).writeStream.format("huggingface").outputMode(mode)
        if partition_by:
            writer = writer.partitionBy(*partition_by)
        writer.trigger(availableNow=True).start(
            path, checkpointLocation=str(self.checkpoint), **options
        ).awaitTermination()

    def forget_commit(self, batch):
        """As if the driver had died just after it published the batch."""
        for name in (str(batch), f".{batch}.crc"):
            (self.checkpoint / "commits" / name).unlink(missing_ok=True)


@pytest.fixture
def stream(spark, tmp_path):
    return Stream(spark, tmp_path)


@pytest.mark.parametrize("prefix", [pytest.param("", marks=pytest.mark.core), "buckets/"])
def test_each_batch_is_published_once_across_failures_and_replays(stream, hub, repo_id, prefix, hasty):
    path = prefix + repo_id
    stream.add(1, 2)
    stream.run(path)
    stream.forget_commit(0)
    stream.add(3)

    # The commit lands, or the bucket's files do, and then the Hub goes silent.
    hub.faults.status(("commit", "bucket_batch"), 500, applied=True, times=None)
    hub.faults.status("commits", 500, times=None)
    with pytest.raises(Exception, match="500"):
        stream.run(path)
    hub.faults.clear()
    stream.add(4)
    stream.run(path)

    assert ids(path) == [1, 2, 3, 4]


def test_empty_batches_make_no_commit_and_the_commit_limit_is_waited_out(stream, hub, repo_id):
    hub.faults.status("commit", 429, "You have exceeded the rate limit for repository commits. Retry in 1 second.")
    stream.add(1)
    stream.add(-1)
    stream.run(repo_id, stream.rows.filter("id > 0").selectExpr("id", "id % 2 as odd"), partition_by=["odd"])

    assert len(hub.commits(repo_id)) == 2
    assert [path.split("/")[2] for path in data_files(hub, repo_id)] == ["odd=1"]


def test_complete_mode_replaces_the_split(stream, repo_id):
    counts = stream.rows.groupBy("id").count()
    stream.add(1)
    stream.run(repo_id, counts, "complete")
    stream.forget_commit(0)
    stream.add(1)
    stream.run(repo_id, counts, "complete")
    assert load_rows(repo_id) == [{"id": 1, "count": 2}]


def test_state_of_a_later_version_is_not_guessed_at(stream, hub, repo_id):
    stream.add(1)
    stream.run(repo_id)
    [state] = [path for path in hub.list_files(repo_id) if path.startswith(".spark-huggingface/")]
    hub.put_files(repo_id, {state: '{"version": 2}'})
    stream.add(2)
    with pytest.raises(Exception, match=r"version 2.*Upgrade"):
        stream.run(repo_id)


@pytest.mark.parametrize("options, message", [({"mode": "update"}, "cannot update"), ({"splt": "a"}, "'splt'")])
def test_what_a_stream_cannot_do_is_refused_at_the_start(stream, repo_id, options, message):
    with pytest.raises(Exception, match=message):
        stream.run(repo_id, **options)
