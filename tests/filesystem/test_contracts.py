"""Hadoop's own contract tests, on a bucket whose listing lags."""

import re
import subprocess

from deployment.launching import ROOT

CONTRACTS = ["Open", "Seek", "Status", "Create", "Rename", "Delete", "Mkdir", "VectoredRead"]

# A file gets its name only when it is closed, since the name points to the hash of all its bytes.
SKIPPED = {"testCreatedFileIsImmediatelyVisible", "testCreatedFileIsVisibleOnFlush"}


def test_a_bucket_keeps_hadoops_contracts(hub, bucket):
    subprocess.run([ROOT / "scripts" / "build", "contracts"], check=True)
    class_path = (ROOT / "scala" / "target" / "scala-2.13" / "test.classpath").read_text()
    hub.settings.bucket_listing_lag_seconds = 30
    hub.settings.api_quota = 100_000
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Dbucket={bucket}", "-cp", class_path]

    printed = subprocess.check_output([*java, "io.github.sparkhf.filesystem.BucketContract", *CONTRACTS], text=True)

    def tests(outcome):
        return re.findall(rf"^@ {outcome} (\w+)", printed, re.MULTILINE)

    assert not tests("failed"), printed
    assert set(tests("skipped")) == SKIPPED
    assert len(tests("started")) > 130
