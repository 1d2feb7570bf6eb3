from spark_huggingface import live_check


def test_the_live_check_passes_and_leaves_only_what_was_there(spark, hub, repo_id, capsys):
    hub.create_repo(repo_id)
    before = (set(hub.repos), set(hub.buckets))

    status = live_check.main([])

    report = capsys.readouterr().out
    assert status == 0, report
    assert "skipped" not in report
    assert (set(hub.repos), set(hub.buckets)) == before
    assert {"shard", "lfs_put", "lfs_part", "commit", "merge", "bucket_batch"} <= set(hub.traffic.by_route())


def test_the_live_check_reports_failures_and_still_cleans_up(spark, hub, capsys):
    before = set(hub.repos)
    hub.faults.status(("commit", "preupload", "xet_token", "lfs_batch"), 403, "Uploads are paused", times=None)

    status = live_check.main([])

    report = capsys.readouterr().out
    assert status == 1
    assert "FAILED  A write creates a private repo" in report
    assert "Uploads are paused" in report
    assert set(hub.repos) == before
