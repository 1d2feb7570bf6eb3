"""A company's proxy, on loopback: it wants a password, and opens tunnels to loopback only."""

import base64
import select
import socket

from localhub.network.listener import Listener

USER, PASSWORD = "someone", "p@ss word"


class Proxy:
    def __init__(self, *, wants_password):
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode())
        self._required = b"Basic " + login if wants_password else b""
        self._listener = Listener(self._serve, None)
        self.port = int(self._listener.url.rsplit(":", 1)[1])
        self.tunnelled_ports = set()

    def close(self):
        self._listener.close()

    def _serve(self, client):
        with client.makefile("rb", buffering=0) as lines:
            head = b"".join(iter(lambda: lines.readline().strip(b"\r\n") + b"\n", b"\n"))
        if self._required not in head:
            challenge = b'Proxy-Authenticate: Basic realm="company"\r\nConnection: close\r\nContent-Length: 0'
            client.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\n" + challenge + b"\r\n\r\n")
        elif head.startswith(b"CONNECT 127.0.0.1:"):
            self._tunnel(client, int(head.split()[1].split(b":")[1]))

    def _tunnel(self, client, port):
        self.tunnelled_ports.add(port)
        with socket.create_connection(("127.0.0.1", port)) as server:
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            other_end = {client: server, server: client}
            while True:
                for end in select.select(list(other_end), [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    other_end[end].sendall(data)
