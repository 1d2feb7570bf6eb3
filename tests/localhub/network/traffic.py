"""The log of requests, and counts over it."""

from collections import Counter
from dataclasses import dataclass

from localhub.network.messages import Request

RATIONED = ("api", "resolve")


@dataclass(slots=True)
class Exchange:
    """One request and its answer. It is logged on arrival, and filled in as the answer is sent."""

    # The class of request: api, resolve, cdn, s3 or cas.
    kind: str
    route: str
    method: str
    # Path and query, decoded. Signed download URLs name their file in the query.
    url: str
    headers: dict[str, str]
    token: str | None
    bytes_received: int
    status: int = 0
    bytes_sent: int = 0
    fault: str | None = None

    def is_one_of(self, names: tuple[str, ...]) -> bool:
        return not names or self.kind in names or self.route in names


class Traffic:
    """Every method takes kinds or route names, and covers all requests when given none."""

    def __init__(self) -> None:
        self.log: list[Exchange] = []
        self.connections = 0

    def clear(self) -> None:
        self.log = []
        self.connections = 0

    def record(self, request: Request, kind: str, route: str, url: str) -> Exchange:
        exchange = Exchange(kind, route, request.method, url, request.headers, request.token, len(request.body))
        self.log.append(exchange)
        return exchange

    def select(self, *names: str, path: str = "") -> list[Exchange]:
        return [each for each in self.log if each.is_one_of(names) and path in each.url]

    def requests(self, *names: str, path: str = "") -> int:
        return len(self.select(*names, path=path))

    def rationed_requests(self) -> int:
        return self.requests(*RATIONED)

    def downloaded(self, *names: str, path: str = "") -> int:
        return sum(each.bytes_sent for each in self.select(*names, path=path))

    def uploaded(self, *names: str, path: str = "") -> int:
        return sum(each.bytes_received for each in self.select(*names, path=path))

    def by_route(self) -> Counter[str]:
        return Counter(each.route for each in self.log)
