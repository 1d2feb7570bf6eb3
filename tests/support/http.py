"""Plain HTTP that follows no redirect, retries nothing and adds no header of its own."""

import json as json_module
from http.client import HTTPConnection, HTTPSConnection
from typing import NamedTuple
from urllib.parse import urlsplit


class Reply(NamedTuple):
    status: int
    headers: object
    body: bytes

    def json(self):
        return json_module.loads(self.body)


def send(method, url, *, token=None, headers=None, body=None, json=None, timeout=10, tls=None):
    parts = urlsplit(url)
    headers = dict(headers or {})
    if token:
        headers["Authorization"] = f"Bearer {token}"
    if json is not None:
        body = json_module.dumps(json)
        headers.setdefault("Content-Type", "application/json")
    if tls:
        connection = HTTPSConnection(parts.netloc, timeout=timeout, context=tls)
    else:
        connection = HTTPConnection(parts.netloc, timeout=timeout)
    try:
        connection.request(method, url.split(parts.netloc, 1)[1], body, headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
    finally:
        connection.close()


def send_lines(url, lines, token):
    body = "\n".join(map(json_module.dumps, lines))
    return send("POST", url, token=token, body=body, headers={"Content-Type": "application/x-ndjson"})
