"""HTTP on loopback, and git's smart protocol over it."""

import os
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.standin.faults import DROP, HANG, Reply


@dataclass
class Call:
    method: str
    path: str
    query: str
    headers: object
    body: bytes
    nodes: int = 0
    """For GraphQL, the most nodes that it could ask for."""

    @property
    def authorization(self):
        return self.headers.get("Authorization", "")

    @property
    def text(self):
        return f"{self.method} {self.path} {self.body.decode(errors='replace')}"


class Server(ThreadingHTTPServer):
    """Answers each call with `respond(call)`."""

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.closing = respond, threading.Event()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.command, url.path, url.query, self.headers, body)
        reply = DROP if self.server.closing.is_set() else self.server.respond(call)
        if reply is HANG:
            self.server.closing.wait()
        self.close_connection = reply.status <= 0 or bool(reply.missing)
        if reply.status > 0:
            self.send_response(reply.status)
            length = {"Content-Length": len(reply.body) + reply.missing}
            for name, value in (reply.headers | length).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def handle(self):
        with suppress(ConnectionError):  # the client is free to leave
            super().handle()

    def log_message(self, *_):
        """Standard error belongs to the command under test."""


def serve_git(call, git_dir, path, login):
    env = {
        "PATH": os.environ["PATH"],
        "GIT_PROJECT_ROOT": git_dir,
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": call.headers.get("Git-Protocol", ""),
        "PATH_INFO": path,
        "QUERY_STRING": call.query,
        "REQUEST_METHOD": call.method,
        "REMOTE_USER": login,
        "CONTENT_TYPE": call.headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": call.headers.get("Content-Encoding", ""),
    }
    said = subprocess.run(["git", "http-backend"], input=call.body, env=env, capture_output=True)
    head, _, body = said.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
    return Reply(int(headers.pop("Status", "200")[:3]), body, headers)
