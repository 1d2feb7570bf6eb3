"""The example that the README offers first."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_round_trip_shows_its_counts_and_what_was_published(tmp_path):
    path = os.pathsep.join(str(ROOT / folder) for folder in ("python", "tests"))
    command = [sys.executable, ROOT / "examples" / "round_trip.py"]

    run = subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, cwd=tmp_path, capture_output=True, text=True)

    assert run.returncode == 0, run.stderr
    assert "|zh-cn|200|" in run.stdout.replace(" ", "")
    assert "load_dataset finds 200 rows" in run.stdout
    assert "7的平方是多少" in run.stdout
