from deployment.certificates import Authority
from deployment.launching import ROOT
from localhub import LocalHub
from spark_huggingface import live_check


def test_the_live_check_passes_over_tls_and_leaves_only_what_was_there(bare, tmp_path):
    authority = Authority(tmp_path / "authority")
    with LocalHub(**authority.server) as hub:
        hub.create_repo("user/kept")
        hub.faults.busy("commit", times=6)

        report = bare.run(
            *("python", "-m", "spark_huggingface.live_check"),
            PYTHONPATH=ROOT / "python",
            HF_ENDPOINT=hub.endpoint,
            HF_HUB_DISABLE_XET=None,
            SSL_CERT_FILE=authority.certificate,
            SPARK_SUBMIT_OPTS=authority.java_option(),
        )

        assert "skipped" not in report
        assert "Waiting for the Hub to commit" in report
        assert "listed after" in report
        assert (set(hub.repos), set(hub.buckets)) == ({"user/kept"}, set())
        ours = {each.route for each in hub.traffic.log if "spark-huggingface" in each.headers.get("user-agent", "")}
        assert {"xorb_upload", "shard", "lfs_put", "lfs_part", "merge", "bucket_batch", "file_download"} <= ours


def test_the_live_check_reports_failures_and_still_cleans_up(spark, hub, capsys):
    before = set(hub.repos)
    hub.faults.status(("commit", "preupload", "xet_token", "lfs_batch"), 403, "Uploads are paused", times=None)

    status = live_check.main([])

    report = capsys.readouterr().out
    assert status == 1
    assert "FAILED  A write creates a private repo" in report
    assert "Uploads are paused" in report
    assert set(hub.repos) == before
