"""Proxies on loopback. Whatever host they are asked for, they lead to one local port."""

import base64
import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Relay(ThreadingTCPServer):
    """`greet(relay, client)` gives the connection to go on with, or None to hang up."""

    daemon_threads = True

    def __init__(self, greet, onward, login=None, context=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.greet, self.onward, self.login, self.context = greet, onward, login, context
        self.port, self.asked = self.server_address[1], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class _Handler(BaseRequestHandler):
    def handle(self):
        with suppress(OSError):
            if client := self.server.greet(self.server, self.request):
                with client, socket.create_connection(("127.0.0.1", self.server.onward)) as onward:
                    other = {client: onward, onward: client}
                    while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 20):
                        other[ready].sendall(data)


def tls(relay, client):
    return relay.context.wrap_socket(client, server_side=True)


def http(relay, client):
    head = client.recv(4096)
    wanted = relay.login and base64.b64encode(relay.login.encode())
    if not head.startswith((b"CONNECT ", b"POST ")):
        status = b"400 Bad Request"
    elif wanted and wanted not in head:
        status = b"407 Proxy Authentication Required"
    else:
        relay.asked.append(head.split()[1].decode().partition(":")[0])
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return client
    client.sendall(b"HTTP/1.1 " + status + b"\r\nContent-Length: 0\r\n\r\n")
    return None


def socks(relay, client):
    client.recv(4096)
    client.sendall(b"\5\2" if relay.login else b"\5\0")
    if relay.login:
        right = client.recv(4096).endswith(relay.login.partition(":")[2].encode())
        client.sendall(b"\1\0" if right else b"\1\1")
        if not right:
            return None
    if request := client.recv(4096):
        relay.asked.append(request[5:-2].decode())
        client.sendall(b"\5\0\0\1" + bytes(6))
    return request and client
