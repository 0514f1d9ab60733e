"""Reading a document, following its references, and making its schemas stand alone."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import yaml

from ..._async import schedule
from ..described import Schema
from ..http_client import Client, Headers, Response

Source = Mapping[str, Any] | str | bytes | os.PathLike[str]
METHODS = ("GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE")

_HOLD_ONE = {"additionalProperties", "contains", "else", "if", "items", "not", "propertyNames"}
_HOLD_ONE |= {"then", "unevaluatedItems", "unevaluatedProperties", "contentSchema"}
_HOLD_LISTS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_HOLD_MAPS = {"dependentSchemas", "patternProperties", "properties"}
_LEFT_OUT = {"$defs", "$id", "$schema", "discriminator", "example", "examples", "externalDocs"}
_LEFT_OUT |= {"title", "xml"}


class _Loader(yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader):  # type: ignore[misc]
    """OpenAPI is YAML 1.2, in which NO, 12:30 and 2030-01-01 are strings. So is every key."""

    yaml_implicit_resolvers: dict[str | None, list[Any]] = {}  # noqa: RUF012

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[str, Any]:
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


for _tag, _pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def is_url(text: str) -> bool:
    return text.startswith(("http://", "https://"))


def load(spec: Source) -> Any:
    if isinstance(spec, Mapping):
        return spec
    if isinstance(spec, str) and ("\n" in spec or spec.lstrip().startswith("{")):
        spec = spec.encode()
    data = spec if isinstance(spec, bytes) else Path(spec).read_bytes()
    try:
        return json.loads(data)
    except ValueError:
        try:
            return yaml.load(data, _Loader)
        except yaml.YAMLError as error:
            raise ValueError(f"the document is neither JSON nor YAML: {error}") from None


def fetch(url: str, base_url: str | None, headers: Headers | None, limits: tuple[Any, ...]) -> Any:
    """The headers are sent only if the document lies at the API's own origin."""
    parts = urlsplit(url)
    is_own = base_url is None or urlsplit(base_url)[:2] == parts[:2]
    client = Client(
        f"{parts.scheme}://{parts.netloc}/", "GET", headers if is_own else None, *limits
    )
    response = schedule(client.request("GET", url, {}, None)).result()
    if not isinstance(response, Response):
        raise ValueError(f"the document could not be fetched: {response}")
    if response.head["status"] != 200:
        raise ValueError(f"the document could not be fetched: HTTP {response.head['status']}")
    return load(response.body)


class Document:
    def __init__(self, root: Any) -> None:
        version = str(root.get("openapi")) if isinstance(root, Mapping) else ""
        if not version.startswith(("3.0", "3.1")):
            raise ValueError("this is not an OpenAPI 3.0 or 3.1 document; convert Swagger 2 first")
        self.root: Mapping[str, Any] = root
        # By reference: its copy with the references in that, and its name among a schema's $defs.
        self._copies: dict[str, tuple[Schema, list[str]]] = {}
        self._names: dict[str, str] = {}
        self._taken: set[str] = set()

    def _target(self, reference: str) -> Any:
        if not reference.startswith("#/"):
            raise ValueError(f"{reference} is outside the document; bundle it into one file first")
        node: Any = self.root
        try:
            for step in reference[2:].split("/"):
                key = unquote(step).replace("~1", "/").replace("~0", "~")
                node = node[int(key) if isinstance(node, list) else key]
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"{reference} leads nowhere") from None
        return node

    def follow(self, node: Any) -> Any:
        """What a node refers to, with the members that stand beside the reference."""
        seen = set()
        while isinstance(node, Mapping) and isinstance(reference := node.get("$ref"), str):
            if reference in seen:
                raise ValueError(f"{reference} refers to itself")
            seen.add(reference)
            beside = {key: value for key, value in node.items() if key != "$ref"}
            node = self._target(reference)
            node = {**node, **beside} if beside else node
        return node

    def server_of(self, node: Mapping[str, Any]) -> str | None:
        if not node.get("servers"):
            return None
        server = node["servers"][0]
        url: str = server["url"]
        for name, variable in server.get("variables", {}).items():
            url = url.replace(f"{{{name}}}", str(variable["default"]))
        return url

    def operations(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """Each one's method, path and definition, with what its path gives to all."""
        for path, item in (self.root.get("paths") or {}).items():
            item = self.follow(item) if path.startswith("/") else {}
            for method in METHODS:
                if (own := item.get(method.lower())) is not None:
                    parameters = [*item.get("parameters", ()), *own.get("parameters", ())]
                    servers = own.get("servers") or item.get("servers")
                    yield method, path, {**own, "parameters": parameters, "servers": servers}

    def is_read_only(self, schema: Any) -> bool:
        schema = self.follow(schema)
        return isinstance(schema, Mapping) and schema.get("readOnly") is True

    def _name(self, reference: str) -> str:
        if reference not in self._names:
            name = re.sub(r"\W", "_", reference.rpartition("/")[2], flags=re.ASCII)
            while name in self._taken:
                name += "_"
            self._taken.add(name)
            self._names[reference] = name
        return self._names[reference]

    def _copy(self, schema: Any, references: list[str]) -> Any:
        if not isinstance(schema, Mapping):
            return schema
        copy: Schema = {}
        for key, value in schema.items():
            if key == "$ref":
                references.append(value)
                copy[key] = f"#/$defs/{self._name(value)}"
            elif key in _HOLD_MAPS:
                copy[key] = {name: self._copy(inner, references) for name, inner in value.items()}
            elif key in _HOLD_LISTS:
                copy[key] = [self._copy(inner, references) for inner in value]
            elif key in _HOLD_ONE:
                copy[key] = self._copy(value, references)
            elif key not in _LEFT_OUT and not key.startswith("x-"):
                copy[key] = value
        # What only the server fills in is not asked of a caller.
        if isinstance(required := copy.get("required"), list):
            members = schema.get("properties", {})
            copy["required"] = [n for n in required if not self.is_read_only(members.get(n))]
        # The discriminator says which is meant, though several may fit.
        if "discriminator" in schema and "oneOf" in copy and "anyOf" not in copy:
            copy["anyOf"] = copy.pop("oneOf")
        return copy

    def standalone(self, schema: Any, most: int | None = None) -> Schema:
        """With what it refers to as $defs. Past the `most` nearest, those allow any value."""
        references: list[str] = []
        whole: Schema = self._copy(schema if isinstance(schema, Mapping) else {}, references)
        definitions: Schema = {}
        for reference in references:  # It grows as it is read.
            if (name := self._names[reference]) in definitions:
                continue
            if most is not None and len(definitions) >= most:
                definitions[name] = {}
                continue
            if reference not in self._copies:
                inner: list[str] = []
                self._copies[reference] = self._copy(self._target(reference), inner), inner
            definitions[name], inner = self._copies[reference]
            references += inner
        return whole | {"$defs": definitions} if definitions else whole
