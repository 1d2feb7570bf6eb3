"""The benchmark judges targets and agreement as it says it does."""

import pytest

from benchmark.families import reads
from benchmark.jobs import Trial
from benchmark.results import disagreements
from benchmark.runner import Measurement
from benchmark.targets import READ_TARGET, strictest, times_faster_than
from support.parquet import parquet_bytes


@pytest.mark.parametrize(
    ("seconds", "allowed"),
    [
        ({"peer": 6, "download": 4, "local": 1}, 2),
        ({"peer": 6, "peer-tuned": 2, "local": 1}, 1.45),
        ({"download": 28, "polars": 19, "local": 1.7}, 3.8),
        ({"ours": 1}, None),
    ],
)
def test_a_read_may_take_half_the_faster_peer_or_a_little_more_than_local_disk(seconds, allowed):
    assert strictest([READ_TARGET, times_faster_than(5, "polars")], seconds) == pytest.approx(allowed)


def test_engines_must_agree_on_the_keys_that_they_share():
    measurements = {
        "ours": Measurement(results=[{"row_count": 5, "hash": 1}, {}]),
        "polars": Measurement(results=[{"row_count": 5}]),
        "local": Measurement(results=[{"row_count": 5, "hash": 2}]),
    }

    assert disagreements(measurements) == ["hash is 2 for local, but 1 for ours"]


def test_python_sql_and_local_disk_are_asked_the_same_questions(spark, hub, repo_id, tmp_path):
    (tmp_path / "data").mkdir()
    columns = {"id": range(4315, 4325), "langdetect": ["zh-cn", "en"] * 5}
    (tmp_path / "data" / "train-0.parquet").write_bytes(parquet_bytes(columns))
    hub.put_folder(repo_id, tmp_path)
    trial = Trial(repo_id, tmp_path, "unused", tmp_path)
    expected = {
        "count": {"rows": ['{"count": 10}']},
        "one-row": {"rows": ['{"id": 4321, "langdetect": "zh-cn"}']},
        "filter": {"row_count": 5},
    }

    for job in (job for job in reads.JOBS if job.name in expected):
        ours, sql, local = (job.checks[engine](spark, trial) for engine in ("ours", "ours-sql", "local"))
        assert ours == sql == local
        assert expected[job.name].items() <= ours.items()
