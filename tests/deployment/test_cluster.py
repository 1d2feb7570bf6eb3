import itertools
import os
import signal

from deployment.launching import JOBS


def test_rows_stay_exact_when_executors_die_and_tasks_follow_the_cache(installed, hub, trip, logged_out, tmp_path):
    killed, downloaded_again = [], []

    def kill_at_third_request(step):
        requests = itertools.count(1)

        def on_request(_):
            if (tmp_path / step).exists() and next(requests) == 3:
                killed.append(int((tmp_path / step).read_text()))
                os.kill(killed[-1], signal.SIGKILL)

        return on_request

    hub.faults.before("cdn", kill_at_third_request("read"), times=None)
    hub.faults.before(("s3", "cas"), kill_at_third_request("write"), times=None)
    hub.faults.before(
        "cdn", lambda request: (tmp_path / "warm").exists() and downloaded_again.append(request), times=None
    )
    hub.settings.bucket_listing_lag_seconds = 30
    (tmp_path / "secret").write_text(hub.token)

    output = installed.run(
        "spark-submit",
        *("--master", "local-cluster[2,1,1024]", "--conf", "spark.sql.files.minPartitionNum=8"),
        *("--conf", "spark.io.encryption.enabled=true", "--conf", "spark.locality.wait=60s"),
        *(JOBS / "cluster.py", *trip.arguments, tmp_path),
        SPARK_LOCAL_DIRS=tmp_path / "local",
    )

    assert len(set(killed)) == 2
    assert f"ids: {[row['id'] for row in trip.rows]}" in output
    assert "files on the cluster: ok" in output
    assert hub.token not in output
    assert not downloaded_again
    assert not list((tmp_path / "local").rglob("huggingface-cache"))
    trip.check()
