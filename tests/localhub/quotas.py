"""Fixed-window rate limits, counted per account."""

import math
import threading
import time
from dataclasses import dataclass

from localhub.network.messages import Refusal
from localhub.settings import Settings


@dataclass
class Window:
    opened: float
    used: int = 0


class Quotas:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._windows: dict[tuple[str, str], Window] = {}

    def spend_request(self, kind: str, holder: str) -> dict[str, str]:
        """Returns the RateLimit headers, which come with every answer."""
        settings = self._settings
        name, quota = ("api", settings.api_quota) if kind == "api" else ("resolvers", settings.resolve_quota)
        left, wait = self._spend(name, holder, quota, settings.quota_window_seconds)
        headers = {
            "RateLimit": f'"{name}";r={max(left, 0)};t={wait}',
            "RateLimit-Policy": f'"fixed window";"{name}";q={quota};w={math.ceil(settings.quota_window_seconds)}',
        }
        if left < 0:
            raise Refusal(429, f"We had to rate limit you: the '{name}' quota is spent.", headers=headers)
        return headers

    def spend_commit(self, holder: str) -> None:
        """Only the message tells how long to wait: the RateLimit headers are about another quota."""
        quota = self._settings.commit_quota
        left, wait = self._spend("commits", holder, quota, self._settings.commit_window_seconds)
        if left < 0:
            raise Refusal(
                429,
                f"You have exceeded the rate limit for repository commits ({quota} per hour). "
                f"You can retry this action in {_in_words(wait)}.",
            )

    def _spend(self, name: str, holder: str, quota: int, seconds: float) -> tuple[int, int]:
        now = time.monotonic()
        with self._lock:
            window = self._windows.get((name, holder))
            if window is None or now >= window.opened + seconds:
                window = self._windows[name, holder] = Window(now)
            window.used += 1
            return quota - window.used, math.ceil(window.opened + seconds - now)


def _in_words(seconds: int) -> str:
    if seconds < 60:
        return f"{seconds} seconds"
    return f"{math.ceil(seconds / 60)} minutes" if seconds < 45 * 60 else "about 1 hour"
