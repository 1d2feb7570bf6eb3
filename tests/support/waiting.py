"""Waiting for what another thread or process does."""

import time

# Only a guard against hanging: what tests wait for takes seconds.
PATIENCE_SECONDS = 60


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
