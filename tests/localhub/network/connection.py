"""One keep-alive connection: reads requests and writes answers at the link's speed."""

from __future__ import annotations

import os
import select
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http import HTTPStatus

from localhub.content import Content, Disk, Piece, Span
from localhub.network.faults import Effect
from localhub.network.link import Link, Pacer
from localhub.network.messages import Request, Response
from localhub.network.traffic import Exchange

LONGEST_LINE = 64 * 1024
SPOOLED_ABOVE_BYTES = 1024 * 1024
SENT_WITH_HEADERS_BYTES = 16 * 1024


@dataclass
class Answer:
    # None closes the connection instead.
    response: Response | None
    effect: Effect
    exchange: Exchange


class Connection:
    def __init__(
        self,
        peer: socket.socket,
        origin: str,
        disk: Disk,
        link: Callable[[], Link],
        answer: Callable[[Request], Answer],
    ) -> None:
        self._peer, self._origin, self._link, self._answer = peer, origin, link, answer
        self._disk = disk
        self._input = peer.makefile("rb")

    def serve(self) -> None:
        with self._input:
            time.sleep(self._link().connect_latency)
            while request := self._read_request():
                if latency := self._link().latency:
                    time.sleep(latency)
                answer = self._answer(request)
                if answer.response is None or not self._write(request, answer.response, answer):
                    return
                if request.headers.get("connection", "").lower() == "close":
                    return

    def _read_request(self) -> Request | None:
        words = self._read_line().split(" ")
        if len(words) != 3:
            return None
        headers = {}
        while line := self._read_line():
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
        if headers.get("expect", "").lower() == "100-continue":
            self._peer.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        return Request(self._origin, words[0], words[1], headers, self._read_body(headers))

    def _read_line(self) -> str:
        return self._input.readline(LONGEST_LINE).decode("latin-1").rstrip("\r\n")

    def _read_body(self, headers: dict[str, str]) -> Piece:
        pacer = self._link().uplink or Pacer(self._link().bytes_per_second)
        if headers.get("transfer-encoding") == "chunked":
            return b"".join(map(bytes, self._read_chunks(pacer)))
        size = int(headers.get("content-length", 0))
        if size > SPOOLED_ABOVE_BYTES and self._origin != "hub":
            return self._disk.spool(self._read_blocks(size, pacer))
        return b"".join(map(bytes, self._read_blocks(size, pacer)))

    def _read_chunks(self, pacer: Pacer) -> Iterator[memoryview]:
        while size := int(self._read_line().partition(";")[0], 16):
            yield from self._read_blocks(size, pacer)
            self._read_line()
        self._read_line()

    def _read_blocks(self, size: int, pacer: Pacer) -> Iterator[memoryview]:
        """Each block lasts only until the next is read."""
        buffer = memoryview(bytearray(min(size, pacer.step)))
        for start in range(0, size, pacer.step):
            block = buffer[: size - start]
            if self._input.readinto(block) < len(block):
                raise ConnectionResetError("The request's body ended early")
            yield block
            pacer.wait_for(len(block))

    def _write(self, request: Request, response: Response, answer: Answer) -> bool:
        """Tells whether the connection can carry another request."""
        effect, body = answer.effect, response.body
        if response.chunked:
            framing = "Transfer-Encoding: chunked"
            body = Content([b"%x\r\n" % len(body), *body.pieces, b"\r\n0\r\n\r\n"])
        else:
            framing = f"Content-Length: {len(body)}"
        if request.method == "HEAD":
            body = Content()
        lines = [f"HTTP/1.1 {response.status} {HTTPStatus(response.status).phrase}", framing]
        lines += [f"{name}: {value}" for name, value in response.headers.items()]
        head = "\r\n".join([*lines, "\r\n"]).encode("latin-1")

        if not effect.name and len(body) <= SENT_WITH_HEADERS_BYTES:
            answer.exchange.bytes_sent = len(body)
            self._peer.sendall(head + bytes(body))
            return True
        if effect.stall_at is None:
            self._stall(effect.stall_seconds)
        self._peer.sendall(head)
        if effect.cut_at is not None:
            self._send(body.slice(0, int(len(body) * effect.cut_at)), answer)
            return False
        if effect.stall_at is not None:
            middle = int(len(body) * effect.stall_at)
            self._send(body.slice(0, middle), answer)
            self._stall(effect.stall_seconds)
            body = body.slice(middle, len(body))
        self._send(body, answer)
        return True

    def _stall(self, seconds: float) -> None:
        """Ends early if the client hangs up."""
        if seconds:
            poller = select.poll()
            poller.register(self._peer, select.POLLIN)
            poller.poll(seconds * 1000)

    def _send(self, body: Content, answer: Answer) -> None:
        pacer = Pacer(answer.effect.bytes_per_second or self._link().bytes_per_second)
        for piece in body.pieces:
            for start in range(0, len(piece), pacer.step):
                part = piece[start : start + pacer.step]
                pacer.wait_for(len(part))
                if downlink := self._link().downlink:
                    downlink.wait_for(len(part))
                # Counted first, so that a client holding the bytes finds them in the log.
                answer.exchange.bytes_sent += len(part)
                if isinstance(part, Span) and not isinstance(self._peer, ssl.SSLSocket):
                    self._send_span(part)
                else:
                    self._peer.sendall(bytes(part))

    def _send_span(self, span: Span) -> None:
        descriptor = os.open(span.path, os.O_RDONLY)
        try:
            sent = 0
            while sent < span.length:
                sent += os.sendfile(self._peer.fileno(), descriptor, span.offset + sent, span.length - sent)
        finally:
            os.close(descriptor)
