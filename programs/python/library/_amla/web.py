"""HTTP for http.client, and so for urllib and requests, over the http tool.

Their connections get a stand-in for a socket, which makes each request a call. The libraries follow
redirects themselves, so each passes the gate.
"""

import binascii
import errno
import io
import json
import os
import re
import socket
from collections.abc import Callable
from types import ModuleType
from typing import Any

import _amla_native

from _amla import calls, network

# By the codes of the tool's errors.
_ERRORS: dict[str, Callable[[str], OSError]] = {
    "ENOTFOUND": lambda text: socket.gaierror(-2, text),
    "ECONNREFUSED": lambda text: OSError(errno.ECONNREFUSED, text),
    "ETIMEDOUT": TimeoutError,
    "ECONNRESET": lambda text: __import__("http.client").client.RemoteDisconnected(text),
    "ECERT": lambda text: __import__("ssl").SSLCertVerificationError(1, text),
    "ETLS": lambda text: __import__("ssl").SSLError(1, text),
}


def _unchunked(data: bytearray, at: int) -> bytes | None:
    """None until the last chunk has come."""
    chunks: list[bytearray] = []
    while data.endswith(b"0\r\n\r\n") and (end := data.find(b"\r\n", at)) >= 0:
        size = int(data[at:end].partition(b";")[0], 16)
        if not size:
            return b"".join(chunks)
        chunks.append(data[end + 2 : end + 2 + size])
        at = end + size + 4
    return None


def _as_bytes(result: Any) -> bytes:
    """The response as a server would have sent it, but never in chunks."""
    if not (isinstance(result, dict) and "raw_headers" in result):
        raise OSError(errno.EPROTO, "the tool called http is not the one that http_tool makes")
    if "body" in result:
        body: bytes = result["body"].encode()
    else:
        body = binascii.a2b_base64(result["body_base64"])
    lines = [f"HTTP/{result['version']} {result['status']} {result['reason']}"]
    for name, value in result["raw_headers"]:
        if name.lower() == "transfer-encoding":
            name, value = "Content-Length", len(body)
        lines.append(f"{name}: {value}")
    return "\r\n".join([*lines, "", ""]).encode() + body


class _Reader(io.RawIOBase):
    """It waits for the response only when it is read, which is where callers expect failures."""

    def __init__(self, wait: Callable[[], Any]) -> None:
        self._wait = wait
        self._data: io.BytesIO | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._data = self._data or io.BytesIO(_as_bytes(self._wait()))
        return self._data.readinto(buffer)


class ToolSocket:
    def __init__(self, origin: str, timeout: object) -> None:
        self._origin = origin
        self._timeout = timeout if isinstance(timeout, int | float) else socket.getdefaulttimeout()
        self._sent = bytearray()
        self._call = 0

    def settimeout(self, seconds: float | None) -> None:
        self._timeout = seconds

    def gettimeout(self) -> float | None:
        return self._timeout

    def sendall(self, data: bytes) -> None:
        """Starts the call once the request is whole."""
        self._sent += data
        end = self._sent.find(b"\r\n\r\n")
        if end < 0:
            return
        first, *lines = re.split(r"\r\n(?![ \t])", self._sent[:end].decode("latin-1"))
        headers: dict[str, str] = {}
        for name, _, value in (line.partition(":") for line in lines):
            name, value = name.title(), value.replace("\r\n", "").strip()
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
        body: bytes | bytearray | None = None
        if "chunked" in headers.get("Transfer-Encoding", ""):
            body = _unchunked(self._sent, end + 4)
        elif len(self._sent) - end - 4 >= int(headers.get("Content-Length", 0)):
            body = self._sent[end + 4 :]
        if body is not None:
            self._sent = bytearray()
            self._start(first, headers, body)

    def _start(self, line: str, headers: dict[str, str], body: bytes | bytearray) -> None:
        method, target, _ = line.split(" ")
        # A request to a proxy has the whole URL.
        url = self._origin + target if target.startswith("/") else target
        arguments = {"method": method, "url": url, "headers": headers}
        try:
            if body:
                arguments["body"] = body.decode()
        except UnicodeDecodeError:
            arguments["body_base64"] = binascii.b2a_base64(body, newline=False).decode()
        text = json.dumps(arguments, ensure_ascii=False)
        self._call = _amla_native.start_call(calls.Kind.CALL, "http", text, False)

    def _finish(self) -> Any:
        call, self._call = self._call, 0
        if not call:
            raise OSError(errno.EPROTO, "the request's body is shorter than its headers say")
        answer = _amla_native.take_answer(call, self._timeout or 0)
        assert answer is not None
        try:
            return calls.read_answer(calls.Kind.CALL, *answer[1:])
        except NameError:
            raise OSError(errno.ENETUNREACH, network.HTTP_ADVICE) from None
        except calls.ToolError as error:
            code, _, text = str(error).partition(": ")
            raise (_ERRORS[code](text) if code in _ERRORS else OSError(str(error))) from None

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(_Reader(self._finish))

    def close(self) -> None:
        """A request is made even if nobody reads the response."""
        if self._call:
            _amla_native.take_answer(self._call)
            self._call = 0


def _connect(self: Any) -> None:
    host, port = self._tunnel_host or self.host, self._tunnel_port or self.port
    scheme = "https" if self.default_port == 443 else "http"
    authority = f"[{host}]" if ":" in host else host.encode("idna").decode()
    origin = f"{scheme}://{authority}" + ("" if port == self.default_port else f":{port}")
    self.sock = ToolSocket(origin, self.timeout)
    # urllib3 asks. The host checks every certificate.
    self.is_verified = True


def _adapt_subclass(subclass: Any) -> None:
    if subclass.__module__.endswith("urllib3.connection"):
        subclass.connect = _connect
        subclass.is_connected = property(lambda self: self.sock is not None)


def _adapt_client(client: Any) -> None:
    client.HTTPConnection.connect = client.HTTPSConnection.connect = _connect
    client.HTTPConnection.__init_subclass__ = classmethod(_adapt_subclass)


def _adapt_urllib(request: Any) -> None:
    """It wraps failures to connect, which it expects earlier than they come here."""
    open_plainly = request.AbstractHTTPHandler.do_open

    def do_open(*arguments: object, **options: object) -> object:
        try:
            return open_plainly(*arguments, **options)
        except OSError as error:
            if isinstance(error, request.URLError | TimeoutError | ConnectionResetError):
                raise
            raise request.URLError(error) from None

    request.AbstractHTTPHandler.do_open = do_open


def _adapt_certifi(core: Any) -> None:
    """requests wants a file of certificates to exist, though it is the host that checks them."""
    core._CACERT_PATH = os.devnull


def adapt(module: ModuleType) -> None:
    adapters = {
        "http.client": _adapt_client,
        "urllib.request": _adapt_urllib,
        "certifi.core": _adapt_certifi,
    }
    adapters[module.__name__](module)
