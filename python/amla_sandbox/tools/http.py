"""The tool behind curl, wget, fetch and urllib."""

from __future__ import annotations

import base64
import contextlib
from collections.abc import Awaitable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .. import _native
from ..result import ToolError
from .definition import Tool
from .http_client import MAX_SIZE, TIMEOUT, Client, Headers, Response

if TYPE_CHECKING:
    from ssl import SSLContext


async def _result(pending: Awaitable[Response]) -> dict[str, Any]:
    response = await pending
    # A NUL takes six bytes in JSON, and text has none.
    if b"\0" not in response.body:
        with contextlib.suppress(UnicodeDecodeError):
            return response.head | {"body": response.body.decode()}
    return response.head | {"body_base64": base64.b64encode(response.body).decode()}


class _Http:
    def __init__(self, client: Client) -> None:
        self._client = client

    def __call__(
        self,
        url: str,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: str | None = None,
        body_base64: str | None = None,
    ) -> Awaitable[dict[str, Any]]:
        if body is not None and body_base64 is not None:
            raise ToolError("give body or body_base64, but not both")
        data = None if body is None else body.encode()
        if body_base64 is not None:
            data = decode_base64(body_base64, "body_base64")
        return _result(self._client.request(method, url, headers or {}, data))


def decode_base64(text: str, name: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise ToolError(f"{name} must be bytes, or base 64") from None


def http_tool(
    urls: Iterable[str] | str,
    methods: Iterable[str] = ("GET", "HEAD"),
    headers: Headers | None = None,
    *,
    allow_private: bool | Iterable[str] = False,
    timeout: float = TIMEOUT,
    max_size: int = MAX_SIZE,
    ssl_context: SSLContext | None = None,
) -> Tool:
    """One tool, `http`, that makes requests under the URLs. "*" stands for every public one.

    headers: added by the host, and kept from scripts. It may map each URL to its own.
    allow_private: networks such as "10.0.0.0/8" that names may lead to, or all private ones.
    timeout, max_size: seconds for a whole request, and bytes in a response's body.
    """
    client = Client(urls, methods, headers, allow_private, timeout, max_size, ssl_context)
    definition = _native.http_definition(client.rules)
    allowance = definition.pop("http")
    tool = Tool(function=_Http(client), **definition)
    tool.interface.http = allowance
    return tool
