"""From a call's arguments to a request, and from the response to its result."""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Awaitable, Iterator, Mapping
from email.message import Message
from typing import Any, NamedTuple
from urllib.parse import quote

from ...result import ToolError
from ..http import decode_base64
from ..http_client import Client, Response

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_ERROR_SHOWN = 2000
_SEPARATORS = {"spaceDelimited": "%20", "pipeDelimited": "%7C"}


class Parameter(NamedTuple):
    argument: str
    name: str
    place: str
    style: str
    explodes: bool
    is_json: bool = False


class Body(NamedTuple):
    """With no `argument`, it is made of all that are not parameters. `files` come as base 64."""

    media_type: str
    argument: str | None
    is_required: bool
    files: frozenset[str]
    encodings: Mapping[str, Any]


class Route(NamedTuple):
    method: str
    path: str
    parameters: list[Parameter]
    body: Body | None
    accept: str


def is_json(media_type: str) -> bool:
    return media_type.split(";")[0].strip().lower().endswith(("/json", "+json"))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _escaped(value: Any) -> str:
    return quote(_text(value), safe="")


def _flat(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    return value if isinstance(value, list) else [value]


def _nested_pairs(name: str, value: Any) -> Iterator[str]:
    if not isinstance(value, dict | list):
        yield f"{_escaped(name)}={'' if value is None else _escaped(value)}"
        return
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _nested_pairs(f"{name}[{key}]", inner)


def _pairs(parameter: Parameter, value: Any) -> list[str]:
    """As "name=value", for a query, a form or a cookie."""
    name = _escaped(parameter.name)
    if parameter.style == "deepObject":
        return list(_nested_pairs(parameter.name, value))
    if not parameter.explodes:
        return [f"{name}={_SEPARATORS.get(parameter.style, ',').join(map(_escaped, _flat(value)))}"]
    if isinstance(value, dict):
        return [f"{_escaped(key)}={_escaped(inner)}" for key, inner in value.items()]
    return [f"{name}={_escaped(item)}" for item in _flat(value)]


def _joined(parameter: Parameter, value: Any) -> str:
    """For a path or a header."""
    if parameter.style == "matrix":
        return "".join(f";{pair}" for pair in _pairs(parameter, value))
    write = _escaped if parameter.place == "path" else _text
    items = list(map(write, _flat(value)))
    if parameter.explodes and isinstance(value, dict):
        items = [f"{key}={inner}" for key, inner in zip(items[::2], items[1::2], strict=True)]
    if parameter.style == "label":
        return "." + ("." if parameter.explodes else ",").join(items)
    return ",".join(items)


def _multipart(body: Body, fields: Mapping[str, Any]) -> tuple[str, bytes]:
    boundary, parts = secrets.token_hex(16), []
    for name, value in fields.items():
        quoted = re.sub(r'["\r\n]', lambda found: quote(found[0]), name)
        for item in value if isinstance(value, list) else [value]:
            head = f'--{boundary}\r\nContent-Disposition: form-data; name="{quoted}"'
            data = decode_base64(item, name) if name in body.files else _text(item).encode()
            if name in body.files:
                kind = body.encodings.get(name, {}).get("contentType", "*")
                kind = "application/octet-stream" if "*" in kind or "," in kind else kind
                head += f'; filename="{quoted}"\r\nContent-Type: {kind}'
            elif isinstance(item, dict):
                head += "\r\nContent-Type: application/json"
            parts += [head.encode(), b"\r\n\r\n", data, b"\r\n"]
    return f"{MULTIPART}; boundary={boundary}", b"".join([*parts, f"--{boundary}--\r\n".encode()])


def _encode(body: Body, value: Any) -> tuple[str, bytes]:
    """The media type, and the bytes."""
    if is_json(body.media_type):
        return body.media_type, json.dumps(value, ensure_ascii=False).encode()
    if not body.media_type.startswith((FORM, MULTIPART)):
        kind = "application/octet-stream" if "*" in body.media_type else body.media_type
        return kind, decode_base64(value, "body") if body.files else value.encode()
    if not isinstance(value, dict):
        raise ToolError("the body must be an object with the form's fields")
    fields = {name: inner for name, inner in value.items() if inner is not None}
    if body.media_type.startswith(MULTIPART):
        return _multipart(body, fields)
    pairs = []
    for name, inner in fields.items():
        encoding = body.encodings.get(name, {})
        style = encoding.get("style", "form")
        field = Parameter(name, name, "query", style, encoding.get("explode", style == "form"))
        is_whole = isinstance(inner, dict) and not encoding.keys() & {"style", "explode"}
        pairs += _pairs(field, _text(inner) if is_whole else inner)
    return FORM, "&".join(pairs).encode()


async def _result(pending: Awaitable[Response]) -> object:
    head, body = await pending
    if not 200 <= head["status"] < 300:
        detail = body[:_ERROR_SHOWN].decode(errors="replace")
        # A redirect could lead to an operation that the gate has not been asked about.
        if 300 <= head["status"] < 400 and "location" in head["headers"]:
            detail = f"the redirect to {head['headers']['location']} was not followed"
        raise ToolError(
            f"HTTP {head['status']} {head['reason']}".strip() + (detail and f": {detail}")
        )
    if not body:
        return None
    kind = Message()
    kind["Content-Type"] = head["headers"].get("content-type", "application/octet-stream")
    try:
        if is_json(kind.get_content_type()):
            return json.loads(body)
        if kind.get_content_maintype() == "text" or kind.get_content_type().endswith("xml"):
            return body.decode(kind.get_content_charset("utf-8"))
    except (LookupError, ValueError):
        raise ToolError(f"the response is not valid {kind['Content-Type']}") from None
    return body


class Routes:
    """All of a document's paths, to tell when an argument would make one into another."""

    def __init__(self) -> None:
        self._paths: dict[tuple[str, int], list[list[str]]] = {}

    def add(self, method: str, path: str) -> None:
        self._paths.setdefault((method, path.count("/")), []).append(path.split("/"))

    def rival(self, route: Route, filled: str) -> str | None:
        """The path that has a fixed word where this one has an argument, as /users/me."""
        segments = filled.split("/")
        own = ["{" in segment for segment in route.path.split("/")]
        for other in self._paths[route.method, len(segments) - 1]:
            opens = ["{" in segment for segment in other]
            places = zip(other, segments, opens, strict=True)
            if opens < own and all(is_open or word == given for word, given, is_open in places):
                return "/".join(other)
        return None


class Caller:
    """An operation's function."""

    def __init__(
        self, client: Client, base: str, route: Route, routes: Routes, allow_slashes: bool
    ) -> None:
        self._client, self._base, self._route, self._routes = client, base, route, routes
        self._allow_slashes = allow_slashes

    def _fill_path(self, values: Mapping[str, str]) -> str:
        for name, text in values.items():
            has_slash = not self._allow_slashes and ("%2F" in text or "%5C" in text)
            if has_slash or text in ("", ".", ".."):
                raise ToolError(
                    f'{name} must be one segment of a path: not "", "." or "..", with no slash'
                )
        path = re.sub(r"{(.*?)}", lambda found: values[found[1]], self._route.path)
        if values and (rival := self._routes.rival(self._route, path)):
            raise ToolError(f"that would be another operation, {self._route.method} {rival}")
        # Some documents tell operations at one path apart by a fragment.
        return path.partition("#")[0]

    def _query(self, parameter: Parameter, value: Any) -> list[str]:
        pairs = _pairs(parameter, value)
        others = (other for other in self._route.parameters if other is not parameter)
        taken = {_escaped(other.name) for other in others if other.place == parameter.place}
        # An object's keys become names, and must not stand in for an argument that has limits.
        if clash := taken.intersection(pair.partition("=")[0] for pair in pairs):
            raise ToolError(f"{parameter.argument} cannot hold {min(clash)}: pass that by itself")
        return pairs

    def __call__(self, /, **arguments: Any) -> Awaitable[object]:
        route, headers = self._route, {"Accept": self._route.accept}
        in_path: dict[str, str] = {}
        pairs: dict[str, list[str]] = {"query": [], "cookie": []}
        for parameter in route.parameters:
            value = arguments.pop(parameter.argument, None)
            if value is not None and parameter.is_json:
                value = json.dumps(value, separators=(",", ":"))
            if parameter.place == "path":
                in_path[parameter.name] = "" if value is None else _joined(parameter, value)
            elif value is not None and parameter.place == "header":
                headers[parameter.name] = _joined(parameter, value)
            elif value is not None:
                pairs[parameter.place] += self._query(parameter, value)
        if pairs["cookie"]:
            headers["Cookie"] = "; ".join(pairs["cookie"])
        url, data, body = self._base + self._fill_path(in_path), None, route.body
        if pairs["query"]:
            url += ("&" if "?" in url else "?") + "&".join(pairs["query"])
        if body and (arguments or (body.is_required and not body.argument)):
            value = arguments[body.argument] if body.argument else arguments
            headers["Content-Type"], data = _encode(body, value)
        return _result(self._client.request(route.method, url, headers, data))
