"""Short-lived tokens for the CAS, each good for one repo or bucket."""

import secrets
import time
from dataclasses import dataclass

from localhub.network.messages import Refusal, Request
from localhub.signing import Signer
from localhub.storage import Storage


@dataclass(frozen=True)
class XetToken:
    value: str
    storage: Storage
    can_write: bool
    expires: int


class XetTokens:
    def __init__(self, signer: Signer) -> None:
        self._signer = signer
        self._issued: dict[str, XetToken] = {}

    def issue(self, storage: Storage, can_write: bool, lifetime: float) -> XetToken:
        token = XetToken(f"xet_{secrets.token_hex(16)}", storage, can_write, int(time.time() + lifetime))
        self._issued[token.value] = token
        return token

    def expire_all(self) -> None:
        self._issued.clear()

    def check(self, request: Request, *, write: bool = False) -> Storage:
        token = self._issued.get(request.token or "")
        if token is None or token.expires < time.time() or self._signer.is_revoked(token.value):
            raise Refusal(401, "The Xet token is missing, invalid or expired")
        if write and not token.can_write:
            raise Refusal(403, "The Xet token does not have the write scope")
        return token.storage
