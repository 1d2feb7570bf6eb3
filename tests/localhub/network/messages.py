"""Requests, responses, and the exception that turns into an error response."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qs, quote, urlencode

from localhub.content import Content, Piece


@dataclass
class Request:
    origin: str
    method: str
    # Path and query, exactly as they were sent.
    target: str
    # Names are in lower case.
    headers: dict[str, str]
    # A large upload to the CAS or the object store lies on disk.
    body: Piece = b""
    # Set by faults: whether to send a whole file, and how many operations of a bucket batch fail.
    ignore_range: bool = False
    failing_operations: int = 0

    @cached_property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @cached_property
    def query(self) -> dict[str, list[str]]:
        return parse_qs(self.target.partition("?")[2], keep_blank_values=True)

    @property
    def token(self) -> str | None:
        value = self.headers.get("authorization")
        return None if value is None else value.removeprefix("Bearer ")

    def parameter(self, name: str, default: str = "") -> str:
        return self.query.get(name, [default])[0]

    def flag(self, name: str, default: bool = False) -> bool:
        return self.parameter(name, str(default)).lower() in ("1", "true")

    def target_with(self, **parameters: str) -> str:
        return f"{self.path}?{urlencode({**self.query, **parameters}, doseq=True)}"

    def require_type(self, media_type: str) -> None:
        if self.headers.get("content-type", "").split(";")[0].strip() != media_type:
            raise Refusal(400, f"Content-Type must be {media_type}")

    def json(self, media_type: str = "application/json") -> Any:
        if not self.body:
            return {}
        self.require_type(media_type)
        return json.loads(bytes(self.body))

    def json_lines(self) -> list[Any]:
        self.require_type("application/x-ndjson")
        return [json.loads(line) for line in self.body.split(b"\n") if line.strip()]

    def byte_range(self, size: int) -> tuple[int, int] | None:
        """The start and the exclusive end that `Range` asks for."""
        if self.ignore_range or "range" not in self.headers:
            return None
        match = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["range"])
        if match:
            start = int(match[1])
            stop = min(int(match[2]) + 1, size) if match[2] else size
            if start < stop:
                return start, stop
        raise Refusal(416, "Range not satisfiable", headers={"Content-Range": f"bytes */{size}"})


@dataclass
class Response:
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    body: Content = field(default_factory=Content)
    chunked: bool = False


def text_response(text: str, status: int, media_type: str, headers: dict[str, str]) -> Response:
    return Response(status, {"Content-Type": media_type, **headers}, Content([text.encode()]))


def json_response(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return text_response(json.dumps(value), status, "application/json", headers or {})


def redirect(status: int, location: str, headers: dict[str, str] | None = None) -> Response:
    # The body makes Content-Length differ from both zero and the file's size.
    return text_response("Redirecting", status, "text/plain", {"Location": location, **(headers or {})})


def ranged_response(request: Request, content: Content, headers: dict[str, str]) -> Response:
    headers = {"Accept-Ranges": "bytes", "Content-Type": "application/octet-stream", **headers}
    wanted = request.byte_range(len(content))
    if wanted is None:
        return Response(200, headers, content)
    start, stop = wanted
    headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(content)}"
    return Response(206, headers, content.slice(start, stop))


class Refusal(Exception):
    """An error in the Hub's own format."""

    def __init__(
        self,
        status: int,
        message: str,
        code: str | None = None,
        headers: dict[str, str] | None = None,
        details: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        headers = {"X-Error-Message": quote(message, safe=_HEADER_SAFE), **(headers or {})}
        if code:
            headers["X-Error-Code"] = code
        self.response = json_response({"error": message, **(details or {})}, status, headers)


class StorageRefusal(Refusal):
    """An error from the CDN or the object store, which send neither JSON nor error headers."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.response = text_response(message, status, "text/plain", {})


_HEADER_SAFE = "".join(map(chr, range(32, 127)))
