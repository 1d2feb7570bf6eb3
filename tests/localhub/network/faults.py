"""Failures that tests inject into chosen requests."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from localhub.network.messages import Refusal, Request, Response, text_response
from localhub.network.traffic import Exchange

Routes = str | tuple[str, ...]


@dataclass(frozen=True)
class Effect:
    """What happens to one request. Fractions are of the response's body."""

    name: str = ""
    before: Callable[[Request], object] | None = None
    answer: Callable[[], Response] | None = None
    drop: bool = False
    # With `answer` or `drop`: the request takes effect all the same.
    applied: bool = False
    # With `answer` or `drop`: it takes effect this much later, when the client has gone.
    applied_after_seconds: float | None = None
    expire: bool = False
    cut_at: float | None = None
    stall_seconds: float = 0
    stall_at: float | None = None
    bytes_per_second: float | None = None


@dataclass
class Fault:
    effect: Effect
    routes: tuple[str, ...]
    path: str = ""
    times: int | None = 1
    skip: int = 0
    hits: int = 0

    def strikes(self, exchange: Exchange) -> bool:
        if self.hits == self.times or not exchange.is_one_of(self.routes) or self.path not in exchange.url:
            return False
        if self.skip:
            self.skip -= 1
            return False
        self.hits += 1
        return True


class Faults:
    """Each method takes a route name, a kind, a tuple of them or "*", and these keywords.

    `times`: how many requests are hit (default 1; None for all). `skip`: how many pass first.
    `path`: text that the decoded URL must contain. The `Fault` returned counts its `hits`.
    """

    def __init__(self, known_routes: Collection[str]) -> None:
        self._known_routes = known_routes
        self._lock = threading.Lock()
        self._faults: list[Fault] = []
        self._random: RandomFaults | None = None

    def clear(self) -> None:
        with self._lock:
            self._faults = []
            self._random = None

    def status(
        self,
        routes: Routes,
        status: int,
        message: str | None = None,
        *,
        code: str | None = None,
        headers: dict[str, str] | None = None,
        applied: bool = False,
        **when: Any,
    ) -> Fault:
        """Answers with an error: the Hub's JSON if it has a message, else a proxy's HTML page."""
        return self._add(routes, _status(status, message, code, headers, applied), when)

    def answer(self, routes: Routes, response: Response, **when: Any) -> Fault:
        """Answers with exactly this response."""
        return self._add(routes, Effect("answer", answer=lambda: response), when)

    def drop(self, routes: Routes, *, applied: bool = False, **when: Any) -> Fault:
        """Closes the connection without an answer."""
        return self._add(routes, Effect("drop", drop=True, applied=applied), when)

    def cut(self, routes: Routes, *, at: float = 0.5, **when: Any) -> Fault:
        """Closes the connection after this fraction of the body."""
        return self._add(routes, Effect("cut", cut_at=at), when)

    def stall(self, routes: Routes, seconds: float, *, at: float | None = None, **when: Any) -> Fault:
        """Goes silent before the headers, or after a fraction of the body, then carries on."""
        return self._add(routes, Effect("stall", stall_seconds=seconds, stall_at=at), when)

    def slow(self, routes: Routes, seconds: float, **when: Any) -> Fault:
        """Takes this long before the request has any effect, whether or not the client waits."""
        return self._add(routes, _slow(seconds), when)

    def late(self, routes: Routes, seconds: float, status: int | None = 504, **when: Any) -> Fault:
        """A gateway gives up at once, with this status or none, and the request takes effect later."""
        return self._add(routes, _late(seconds, status), when)

    def busy(self, routes: Routes, **when: Any) -> Fault:
        """Answers with the 429 of a full queue, which names no wait."""
        return self._add(routes, _BUSY, when)

    def crawl(self, routes: Routes, bytes_per_second: float = 1000, **when: Any) -> Fault:
        return self._add(routes, Effect("crawl", bytes_per_second=bytes_per_second), when)

    def ignore_range(self, routes: Routes = "cdn", **when: Any) -> Fault:
        """Answers a range with the whole file."""
        return self._add(routes, _IGNORE_RANGE, when)

    def expire(self, routes: Routes, **when: Any) -> Fault:
        """Makes the request's signed URL or Xet token expire for good."""
        return self._add(routes, _EXPIRE, when)

    def before(self, routes: Routes, callback: Callable[[Request], object], **when: Any) -> Fault:
        """Runs `callback(request)` first. It may call the Hub, or block."""
        return self._add(routes, Effect("before", before=callback), when)

    def partial_batch(self, failing: int = 1, **when: Any) -> Fault:
        """Fails the first operations of a bucket batch, under a 200 unless all of them fail."""
        return self._add("bucket_batch", _partial_batch(failing), when)

    def partial_duplicate(self, failing: int = 1, **when: Any) -> Fault:
        """Fails the first files of a request to share them with another repo, under a 200."""
        return self._add("lfs_duplicate", _partial_batch(failing), when)

    def random(self, rate: float, seed: int, routes: Routes = "*", *, stall_seconds: float = 1) -> None:
        """Hits this share of requests with a passing fault that suits their route."""
        self._random = RandomFaults(rate, seed, self._names(routes), stall_seconds)

    def effect_on(self, exchange: Exchange) -> Effect:
        with self._lock:
            for fault in self._faults:
                if fault.strikes(exchange):
                    return fault.effect
            return self._random.effect_on(exchange) if self._random else NO_EFFECT

    def _add(self, routes: Routes, effect: Effect, when: dict[str, Any]) -> Fault:
        fault = Fault(effect, self._names(routes), **when)
        with self._lock:
            self._faults.append(fault)
        return fault

    def _names(self, routes: Routes) -> tuple[str, ...]:
        if routes == "*":
            return ()
        names = (routes,) if isinstance(routes, str) else routes
        for name in names:
            if name not in self._known_routes:
                raise ValueError(f"No route is named {name}. Choose from {sorted(self._known_routes)}")
        return names


class RandomFaults:
    """The n-th request to a route meets the same fate in every run, however routes interleave."""

    def __init__(self, rate: float, seed: int, routes: tuple[str, ...], stall_seconds: float) -> None:
        self._rate, self._seed, self._routes = rate, seed, routes
        self._stall_seconds = stall_seconds
        self._generators: dict[str, random.Random] = {}

    def effect_on(self, exchange: Exchange) -> Effect:
        if not exchange.is_one_of(self._routes):
            return NO_EFFECT
        if exchange.route not in self._generators:
            self._generators[exchange.route] = random.Random(f"{self._seed} {exchange.route}")
        generator = self._generators[exchange.route]
        if generator.random() >= self._rate:
            return NO_EFFECT
        applied = generator.random() < 0.5
        choices = [
            _status(generator.choice((500, 502, 503, 504)), applied=applied),
            _status(429, "Too many requests", headers={"Retry-After": "0"}),
            Effect("drop", drop=True, applied=applied),
            Effect("cut", cut_at=generator.random()),
            Effect("stall", stall_seconds=self._stall_seconds, stall_at=generator.choice((None, 0.5))),
        ]
        choices += [_BUSY, _slow(generator.random() * self._stall_seconds / 4)]
        if exchange.route in ("commit", "merge", "bucket_batch"):
            choices.append(_late(generator.random() * self._stall_seconds / 10, generator.choice((504, None))))
        if exchange.kind not in ("api", "resolve"):
            choices.append(_EXPIRE)
        if exchange.route in ("file_download", "resolve_cache", "xorb_download"):
            choices.append(_IGNORE_RANGE)
        if exchange.route in ("bucket_batch", "lfs_duplicate"):
            choices.append(_partial_batch(1))
        return generator.choice(choices)


def _status(
    status: int,
    message: str | None = None,
    code: str | None = None,
    headers: dict[str, str] | None = None,
    applied: bool = False,
) -> Effect:
    def answer() -> Response:
        if message or code:
            return Refusal(status, message or HTTPStatus(status).phrase, code, headers).response
        page = f"<html><body><h1>{status} {HTTPStatus(status).phrase}</h1></body></html>"
        return text_response(page, status, "text/html", headers or {})

    return Effect(str(status), answer=answer, applied=applied)


def _slow(seconds: float) -> Effect:
    return Effect("slow", before=lambda _: time.sleep(seconds))


def _late(seconds: float, status: int | None) -> Effect:
    answer = _status(status).answer if status else None
    return Effect("late", answer=answer, drop=not status, applied_after_seconds=seconds)


def _partial_batch(failing: int) -> Effect:
    return Effect("partial_batch", before=lambda request: setattr(request, "failing_operations", failing))


NO_EFFECT = Effect()
_BUSY = _status(429, "maximum queue size reached")
_EXPIRE = Effect("expire", expire=True)
_IGNORE_RANGE = Effect("ignore_range", before=lambda request: setattr(request, "ignore_range", True))
