"""A server on the loopback address, and stand-ins that keep tests of HTTP from leaving it."""

import asyncio
import gzip
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

ALL_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
BINARY = bytes(range(256)) * 3
# These differ from client to client.
UNECHOED = ("host", "user-agent", "connection", "accept-encoding", "accept-language", "expect")
UNECHOED += ("sec-fetch-mode",)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def reply(self, body=b"", status=200, kind="text/plain", headers=()):
        self.send_response_only(status)
        for name, value in [("Content-Type", kind), ("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def echo(self, body):
        headers = {k.lower(): ", ".join(self.headers.get_all(k)) for k in sorted(self.headers)}
        seen = {
            "method": self.command,
            "path": self.path,
            "headers": dict(sorted((k, v) for k, v in headers.items() if k not in UNECHOED)),
            "body": body.decode("latin-1"),
        }
        text = json.dumps(seen)
        if boundary := self.headers.get_boundary():
            del seen["headers"]["content-length"]
            text = json.dumps(seen).replace(boundary, "BOUNDARY")
        return text.encode() + b"\n"

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, self.headers))
        parts = urlsplit(self.path)
        pairs = parse_qsl(parts.query)
        query, name = dict(pairs), parts.path.rpartition("/")[2]
        headers = [value.split(":", 1) for key, value in pairs if key == "header"]
        status = int(query.get("status", 200))
        if name == "redirect":
            self.reply(
                b"moved\n",
                int(query.get("status", 302)),
                headers=[("Location", query["to"]), *headers],
            )
        elif name == "loop":
            self.reply(status=302, headers=[("Location", "loop")])
        elif name == "missing":
            self.reply(b"not here\n", 404)
        elif name in ("data.json", "text.txt", "binary.bin"):
            data = {"d": b'{"a": [1, 2]}\n', "t": "héllo\n".encode(), "b": BINARY}[name[0]]
            self.reply(
                data, status, "application/json" if name[0] == "d" else "text/plain", headers
            )
        elif name == "zipped":
            data = b"\0" * int(query["zeros"]) if "zeros" in query else self.echo(body)
            self.reply(gzip.compress(data), headers=[("Content-Encoding", "gzip")])
        elif name == "say":
            self.reply(self.server.saying, headers=[("X-Said", self.server.saying.decode())])
        elif name == "flaky":
            tries = sum(path == self.path for _, path, _ in self.server.seen)
            self.reply(f"try {tries}\n".encode(), 503 if tries < 2 else 200)
        elif name == "together":
            self.server.barrier.wait(20)
            self.reply(b"met\n")
        elif name == "slow":
            self.server.closing.wait(60)
            self.close_connection = True
        elif name == "hangup":
            self.close_connection = True
        else:
            self.reply(self.echo(body), status, "application/json", headers)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = serve


class Server(ThreadingHTTPServer):
    """`/together` answers only once three requests wait for it, and `/slow` never."""

    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.seen, self.saying, self.barrier = [], b"", threading.Barrier(3)
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *arguments):
        """Clients hang up on purpose."""

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def server(network):
    with Server() as made:
        network.ports.add(made.server_port)
        yield made


@pytest.fixture
def other_server(network):
    with Server() as made:
        network.ports.add(made.server_port)
        yield made


class Network:
    """`names` maps names to addresses. Only the `ports` of 127.0.0.1 are really connected to."""

    def __init__(self):
        self.names, self.ports, self.attempts = {"localhost": ["127.0.0.1"]}, set(), []

    def resolve(self, host, port, *arguments, **options):
        addresses = [host] if host == "127.0.0.1" else self.names.get(host)
        if not addresses:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [
            (socket.AF_INET6, socket.SOCK_STREAM, 6, "", (each, port, 0, 0))
            if ":" in each
            else (socket.AF_INET, socket.SOCK_STREAM, 6, "", (each, port))
            for each in addresses
        ]


@pytest.fixture
def network(monkeypatch):
    made = Network()
    loop_class = asyncio.selector_events.BaseSelectorEventLoop
    really_connect = loop_class.sock_connect

    async def connect(loop, connection, address):
        made.attempts.append(address[0])
        if address[0] != "127.0.0.1" or address[1] not in made.ports:
            raise ConnectionRefusedError(111, "the stand-in refused")
        await really_connect(loop, connection, address)

    monkeypatch.setattr(socket, "getaddrinfo", made.resolve)
    monkeypatch.setattr(loop_class, "sock_connect", connect)
    return made
