"""The table of routes. A handler takes the Hub, the request and the decoded parts of its path."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from localhub.network.messages import Refusal, Request, Response

Handler = Callable[..., Response]

# Each kind of request goes to one origin.
ORIGINS = {"api": "hub", "resolve": "hub", "cdn": "cdn", "s3": "s3", "cas": "cas"}
_PLACEHOLDERS = {"id": "[^/]+/[^/]+", "path": ".+"}


@dataclass(frozen=True)
class Route:
    name: str
    kind: str
    methods: tuple[str, ...]
    pattern: re.Pattern[str]
    handler: Handler


_routes: list[Route] = []


def route(kind: str, methods: str, *templates: str) -> Callable[[Handler], Handler]:
    """Registers a handler under its own name. `{id}` spans two segments, `{path}` any number."""

    def register(handler: Handler) -> Handler:
        for template in templates:
            pattern = re.sub(r"\{([a-z]+)\}", lambda part: f"({_PLACEHOLDERS.get(part[1], '[^/]+')})", template)
            _routes.append(Route(handler.__name__, kind, tuple(methods.split()), re.compile(pattern), handler))
        return handler

    return register


def route_names() -> set[str]:
    return {each.name for each in _routes} | set(ORIGINS)


def find_route(request: Request) -> tuple[Route, list[str]]:
    for each in _routes:
        if request.method in each.methods and ORIGINS[each.kind] == request.origin:
            match = each.pattern.fullmatch(request.path)
            if match:
                return each, [unquote(part) for part in match.groups()]
    kind = "api" if request.origin == "hub" else request.origin
    return Route("unknown", kind, (), re.compile(""), _unknown), []


def _unknown(hub: object, request: Request) -> Response:
    raise Refusal(404, f"Sorry, we can't find {request.method} {request.path}")
