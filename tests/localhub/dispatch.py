"""Takes a request through the log, the faults, the quota and its handler."""

from __future__ import annotations

import dataclasses
import re
import threading
import traceback
import uuid
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import unquote

from localhub import access
from localhub.network.connection import Answer
from localhub.network.messages import Refusal, Request, Response, redirect
from localhub.network.traffic import RATIONED
from localhub.routing import Route, find_route

if TYPE_CHECKING:
    from localhub.hub import LocalHub

_REPO_IN_PATH = re.compile(r"(/api/datasets/|/datasets/)([^/]+)(/[^/]+?)?(?=\.git/|/|$)")


def dispatch(hub: LocalHub, request: Request) -> Answer:
    route, parts = find_route(request)
    exchange = hub.traffic.record(request, route.kind, route.name, unquote(request.target))
    effect = hub.faults.effect_on(exchange)
    exchange.fault = effect.name or None
    if effect.expire:
        hub.signer.revoke(request.token or request.target)

    response: Response | None = None
    quota_headers: dict[str, str] = {}
    try:
        if effect.before:
            effect.before(request)
        if route.kind in RATIONED:
            quota_headers = hub.quotas.spend_request(route.kind, access.quota_holder(request))
        if effect.applied_after_seconds is not None:
            threading.Timer(effect.applied_after_seconds, _handle_unheard, (hub, request, route, parts)).start()
        if effect.applied or not (effect.answer or effect.drop):
            response = _handle(hub, request, route, parts)
    except Refusal as refusal:
        response = refusal.response
    except Exception:
        traceback.print_exc()
        response = Refusal(500, "The local Hub failed; its traceback is on stderr").response
    if effect.answer:
        response = effect.answer()
    if effect.drop or response is None:
        return Answer(None, effect, exchange)
    exchange.status = response.status
    headers = {"X-Request-Id": f"Root=1-{uuid.uuid4().hex}", **quota_headers, **response.headers}
    return Answer(dataclasses.replace(response, headers=headers), effect, exchange)


def _handle(hub: LocalHub, request: Request, route: Route, parts: list[str]) -> Response:
    try:
        if route.kind not in RATIONED:
            return route.handler(hub, request, *parts)
        with hub.lock:
            return _moved(hub, request) or route.handler(hub, request, *parts)
    except (KeyError, TypeError, ValueError) as error:
        raise Refusal(400, f"Malformed request: {error!r}") from error


def _handle_unheard(hub: LocalHub, request: Request, route: Route, parts: list[str]) -> None:
    with suppress(Refusal):
        _handle(hub, request, route, parts)


def _moved(hub: LocalHub, request: Request) -> Response | None:
    """Redirects an id in the wrong case, an old name, or an old name without a namespace."""
    match = _REPO_IN_PATH.match(request.path)
    if match:
        for asked in (match[2] + (match[3] or ""), match[2]):
            repo = hub.repos.get(asked.lower()) or hub.former_names.get(asked.lower())
            if repo:
                rest = request.target[len(match[1]) + len(asked) :]
                return None if repo.id == asked else redirect(307, match[1] + repo.id + rest)
    return None
