"""A loopback port with a thread for each connection."""

import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress

BACKLOG = 4096


class Listener:
    def __init__(self, serve: Callable[[socket.socket], None], tls: ssl.SSLContext | None) -> None:
        self._serve, self._tls = serve, tls
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=BACKLOG)
        self._closed = False
        self.peers: set[socket.socket] = set()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._socket.getsockname()[1]}"
        threading.Thread(target=self._accept, name=self.url, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        _shut_down(self._socket)
        self._socket.close()
        self.hang_up()

    def hang_up(self) -> None:
        for peer in list(self.peers):
            _shut_down(peer)

    def _accept(self) -> None:
        while not self._closed:
            with suppress(OSError):
                peer, _ = self._socket.accept()
                threading.Thread(target=self._attend, args=(peer,), daemon=True).start()

    def _attend(self, peer: socket.socket) -> None:
        # Clients may hang up at any point, which also shows as an empty chunk size.
        with suppress(OSError, ValueError):
            try:
                peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self._tls:
                    peer = self._tls.wrap_socket(peer, server_side=True)
                self.peers.add(peer)
                self._serve(peer)
            finally:
                self.peers.discard(peer)
                peer.close()


def _shut_down(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
