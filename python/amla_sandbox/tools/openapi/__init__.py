"""A typed tool for each operation of an OpenAPI 3.0 or 3.1 document."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from ..definition import Tool
from ..http_client import MAX_SIZE, TIMEOUT, Client, Headers
from .calls import Caller, Routes
from .document import METHODS, Document, Source, fetch, is_url, load
from .operations import Operation

if TYPE_CHECKING:
    from ssl import SSLContext


def _choose_base(document: Document, fetched_from: str | None) -> str:
    base = urljoin(fetched_from or "", document.server_of(document.root) or "/")
    if not is_url(base):
        raise ValueError("the document names no server's whole URL, so give base_url")
    # Whoever serves the document must not choose where the credentials go.
    if fetched_from and urlsplit(base)[:2] != urlsplit(fetched_from)[:2]:
        raise ValueError(f"the document's server is elsewhere; to use it, give base_url={base!r}")
    return base


def _valid_name(wanted: str) -> str:
    parts = (re.sub(r"[^\w-]+", "_", part, flags=re.ASCII) for part in re.split(r"[./]", wanted))
    return ".".join(filter(None, (part.strip("_") for part in parts))) or "operation"


def from_openapi(
    spec: Source,
    base_url: str | None = None,
    headers: Headers | None = None,
    *,
    allow_private: bool | Iterable[str] = False,
    allow_slashes: bool = False,
    timeout: float = TIMEOUT,
    max_size: int = MAX_SIZE,
    ssl_context: SSLContext | None = None,
) -> list[Tool]:
    """`spec` is the document, its JSON or YAML, or the path or URL of that.

    allow_slashes: lets an argument in a path hold "/", which is sent as %2F. Many servers take
    that for the end of the segment. The other options are those of `http_tool`.
    """
    if not isinstance(allow_private, bool | str):
        allow_private = list(allow_private)
    limits = allow_private, timeout, max_size, ssl_context
    fetched_from = spec if isinstance(spec, str) and is_url(spec) else None
    document = Document(
        fetch(fetched_from, base_url, headers, limits) if fetched_from else load(spec)
    )
    base = (base_url or _choose_base(document, fetched_from)).rstrip("/")
    client = Client(base + "/", METHODS, headers, *limits)
    given = headers or {}
    added = {n.lower() for k, v in given.items() for n in (v if isinstance(v, Mapping) else [k])}
    routes, tools, counts = Routes(), [], Counter[str]()
    for method, path, definition in document.operations():
        try:
            operation = Operation(document, method, path, definition, added)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{method} {path} is not valid OpenAPI: {error!r}") from error
        routes.add(method, path)
        server = None if base_url else document.server_of(definition)
        start = urljoin(base + "/", server).rstrip("/") if server else base
        caller = Caller(client, start, operation.route, routes, allow_slashes)
        name = _valid_name(operation.name)
        counts[name] += 1
        name += f"_{counts[name]}" if counts[name] > 1 else ""
        tool = Tool(name, caller, operation.description, operation.parameters, operation.returns)
        tool.interface.may_collide = True
        tools.append(tool)
    return tools
