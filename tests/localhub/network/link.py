"""The speed of the simulated network."""

import threading
import time
from dataclasses import dataclass, replace

LARGEST_STEP_BYTES = 1024 * 1024
STEPS_PER_SECOND = 200


@dataclass(frozen=True)
class Link:
    """Seconds added to each request and to each new connection, and one connection's bandwidth."""

    latency: float = 0
    connect_latency: float = 0
    bytes_per_second: float | None = None
    # What all uploads share, in place of a bandwidth for each.
    uplink: "Pacer | None" = None
    # What all downloads share, on top of the bandwidth of each.
    downlink: "Pacer | None" = None

    def capped(self, bytes_per_second: float) -> "Link":
        """With a limit on all connections together, in each direction. Idle time earns next to no burst."""
        uplink, downlink = (Pacer(bytes_per_second, catch_up_seconds=0.01) for _ in range(2))
        return replace(self, uplink=uplink, downlink=downlink)


class Pacer:
    """Holds a body, or several at once, to a bandwidth."""

    def __init__(self, bytes_per_second: float | None, catch_up_seconds: float = 1) -> None:
        self._rate, self._catch_up_seconds = bytes_per_second, catch_up_seconds
        self._lock = threading.Lock()
        self._due = time.monotonic()
        self.step = LARGEST_STEP_BYTES
        if bytes_per_second:
            self.step = max(1, min(self.step, int(bytes_per_second / STEPS_PER_SECOND)))

    def wait_for(self, size: int) -> None:
        if self._rate:
            with self._lock:
                self._due = max(self._due, time.monotonic() - self._catch_up_seconds) + size / self._rate
                delay = self._due - time.monotonic()
            if delay > 0.0005:
                time.sleep(delay)
