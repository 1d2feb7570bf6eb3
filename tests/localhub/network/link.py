"""The speed of the simulated network."""

import threading
import time
from dataclasses import dataclass

LARGEST_STEP_BYTES = 1024 * 1024
STEPS_PER_SECOND = 200
LONGEST_CATCH_UP_SECONDS = 1


@dataclass(frozen=True)
class Link:
    """Seconds added to each request and to each new connection, and one connection's bandwidth."""

    latency: float = 0
    connect_latency: float = 0
    bytes_per_second: float | None = None
    # What all uploads share, in place of a bandwidth for each.
    uplink: "Pacer | None" = None


class Pacer:
    """Holds a body, or several at once, to a bandwidth."""

    def __init__(self, bytes_per_second: float | None) -> None:
        self._rate = bytes_per_second
        self._lock = threading.Lock()
        self._due = time.monotonic()
        self.step = LARGEST_STEP_BYTES
        if bytes_per_second:
            self.step = max(1, min(self.step, int(bytes_per_second / STEPS_PER_SECOND)))

    def wait_for(self, size: int) -> None:
        if self._rate:
            with self._lock:
                self._due = max(self._due, time.monotonic() - LONGEST_CATCH_UP_SECONDS) + size / self._rate
                delay = self._due - time.monotonic()
            if delay > 0.0005:
                time.sleep(delay)
