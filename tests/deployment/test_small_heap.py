from deployment.launching import JOBS
from support.official import load_rows


def test_a_partition_larger_than_the_heap_is_written_and_read(installed, hub, repo_id):
    hub.settings.postpone_checks = True

    output = installed.run("spark-submit", "--driver-memory", "512m", JOBS / "small_heap.py", repo_id)

    assert f"copied: ({sum(range(55))}, True)" in output
    assert [len(row["cell"]) for row in load_rows(f"{repo_id}-huge")] == [75_000_000]
