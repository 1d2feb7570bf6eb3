"""Signed, expiring URLs for the CDN and the object store."""

import base64
import hmac
import itertools
import secrets
import time
from urllib.parse import quote, urlencode

from localhub.network.messages import Request, StorageRefusal


class Signer:
    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        self._serials = itertools.count(1)
        self._expired_up_to = 0
        self._revoked: set[str] = set()

    def sign(self, path: str, lifetime: float, **parameters: str) -> str:
        policy = {**parameters, "Serial": next(self._serials), "Expires": int(time.time() + lifetime)}
        target = f"{path}?{urlencode(policy, quote_via=quote)}"
        return f"{target}&Signature={self._signature(target)}"

    def check(self, request: Request) -> None:
        """The signature covers the URL as it was written, so encoding it anew breaks it."""
        if request.token is not None:
            raise StorageRefusal(400, "Only one auth mechanism allowed")
        target, _, signature = request.target.partition("&Signature=")
        if signature != self._signature(target):
            raise StorageRefusal(403, "Auth failed: invalid signature")
        if (
            int(request.parameter("Expires")) < time.time()
            or int(request.parameter("Serial")) <= self._expired_up_to
            or self.is_revoked(request.target)
        ):
            raise StorageRefusal(403, "Request has expired")

    def expire_all(self) -> None:
        self._expired_up_to = next(self._serials)

    def revoke(self, credential: str) -> None:
        self._revoked.add(credential)

    def is_revoked(self, credential: str) -> bool:
        return credential in self._revoked

    def _signature(self, target: str) -> str:
        return quote(base64.b64encode(hmac.digest(self._key, target.encode(), "sha256")), safe="")
