"""Pages linked by the `Link` header."""

from __future__ import annotations

import base64
from typing import TYPE_CHECKING, Any

from localhub.network.messages import Request, Response, json_response

if TYPE_CHECKING:
    from localhub.hub import LocalHub


def cursor_of(request: Request) -> str:
    return base64.b64decode(request.parameter("cursor"), validate=True).decode()


def page_response(hub: LocalHub, request: Request, entries: list[Any], next_cursor: str | None) -> Response:
    if next_cursor is None:
        return json_response(entries)
    target = request.target_with(cursor=base64.b64encode(next_cursor.encode()).decode())
    return json_response(entries, headers={"Link": f'<{hub.endpoint}{target}>; rel="next"'})
