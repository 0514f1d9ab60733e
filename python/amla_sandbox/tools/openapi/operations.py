"""From an operation to a tool's name and schemas, and to where each argument goes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..described import Schema
from .calls import FORM, MULTIPART, Body, Parameter, Route, is_json
from .document import Document

# A result's schema is only read, and in a large API it can reach nearly all the others.
_RESULT_DEFINITIONS = 16
_IGNORED_HEADERS = {"accept", "authorization", "content-type"}
_STYLES = {"path": "simple", "header": "simple", "query": "form", "cookie": "form"}
# An object whose schema says no more than this can give its members to the tool as arguments.
_PLAIN_KEYWORDS = {"additionalProperties", "properties", "required", "type", "nullable", "title"}
_PLAIN_KEYWORDS |= {"description", "example", "examples", "externalDocs", "xml"}


def _preference(media_type: str) -> int:
    return 0 if is_json(media_type) else {FORM: 1, MULTIPART: 2}.get(media_type.split(";")[0], 3)


class Operation:
    """`added` names the headers that the host adds, in lower case."""

    def __init__(
        self,
        document: Document,
        method: str,
        path: str,
        definition: Mapping[str, Any],
        added: set[str],
    ) -> None:
        self._document = document
        self._members: Schema = {}
        self._required: list[str] = []
        self._others: Any = False
        words = re.findall(r"[^\W_]+", path)
        self.name = str(definition.get("operationId") or "_".join([method.lower(), *words]))
        texts = dict.fromkeys(definition.get(key) for key in ("summary", "description"))
        self.description = "\n\n".join(str(text).strip() for text in texts if text)
        self.description = self.description or f"{method} {path}"
        parameters = self._read_parameters(path, definition["parameters"], added)
        body = self._read_body(document.follow(definition.get("requestBody")) or {})
        accept, self.returns = self._read_result(definition.get("responses") or {})
        self.route = Route(method, path, parameters, body, accept)
        schema = {
            "type": "object",
            "properties": self._members,
            "additionalProperties": self._others,
        }
        self.parameters = document.standalone(schema) | {"required": self._required}

    def _add(self, wanted: str, place: str, schema: Any, owner: Mapping[str, Any]) -> str:
        """Returns the argument's name, which has its place added if the plain one is taken."""
        name = wanted
        while name in self._members:
            name += f"_{place}"
        schema = dict(schema) if isinstance(schema, Mapping) else {}
        if owner.get("description"):
            schema["description"] = owner["description"]
        self._members[name] = schema
        if owner.get("required") or place == "path":
            self._required.append(name)
        return name

    def _read_parameters(self, path: str, given: list[Any], added: set[str]) -> list[Parameter]:
        by_key = {
            (name, "path"): {"schema": {"type": "string"}} for name in re.findall(r"{(.*?)}", path)
        }
        by_key |= {(each["name"], each["in"]): each for each in map(self._document.follow, given)}
        parameters = []
        for (name, place), each in by_key.items():
            if place == "header" and name.lower() in _IGNORED_HEADERS | added:
                continue
            if place == "cookie" and "cookie" in added:
                continue
            owner: Mapping[str, Any] = each
            media_type, media = next(iter(owner.get("content", {"": owner}).items()))
            style = owner.get("style", _STYLES[place])
            argument = self._add(name, place, media.get("schema"), owner)
            explodes = owner.get("explode", style == "form")
            parameters.append(
                Parameter(argument, name, place, style, explodes, is_json(media_type))
            )
        return parameters

    def _is_binary(self, schema: Any) -> bool:
        schema = self._document.follow(schema)
        if not isinstance(schema, Mapping):
            return False
        is_raw = "contentMediaType" in schema and "contentEncoding" not in schema
        inner = [schema.get("items"), *schema.get("anyOf", ())]
        return schema.get("format") == "binary" or is_raw or any(map(self._is_binary, inner))

    def _as_bytes(self, schema: Any) -> Schema:
        """A file's schema, as one for which the gate takes bytes."""
        schema = self._document.follow(schema)
        one = {"type": "string", "contentEncoding": "base64"}
        is_list = any("items" in choice for choice in (schema, *schema.get("anyOf", ())))
        return {"type": "array", "items": one} if is_list else one

    def _read_body(self, body: Mapping[str, Any]) -> Body | None:
        if not body.get("content"):
            return None
        media_type = min(body["content"], key=_preference)
        media = body["content"][media_type] or {}
        given = media.get("schema", {})
        schema = self._document.follow(given)
        schema = dict(schema) if isinstance(schema, Mapping) else {}
        kind = _preference(media_type)
        if "*" in media_type and schema.get("type") == "object":
            media_type, kind = "application/json", 0
        if kind == 3:
            is_text = media_type.startswith("text/") or "xml" in media_type or "yaml" in media_type
            is_text = (is_text or schema.get("type") == "string") and not self._is_binary(schema)
            given = {"type": "string"} if is_text else self._as_bytes({})
            argument = self._add("body", "request", given, body)
            return Body(media_type, argument, True, frozenset(() if is_text else [argument]), {})
        members = dict(schema.get("properties", {}))
        files = frozenset(n for n in members if kind == 2 and self._is_binary(members[n]))
        if files:
            members |= {name: self._as_bytes(members[name]) for name in files}
            given = schema | {"properties": members}
        is_required, encodings = bool(body.get("required")), media.get("encoding", {})
        is_plain = all(key in _PLAIN_KEYWORDS or key.startswith("x-") for key in schema)
        is_plain = is_plain and (is_required or not schema.get("required"))
        if not (members and is_plain and self._members.keys().isdisjoint(members)):
            argument = self._add("body", "request", given, body)
            return Body(media_type, argument, is_required, files, encodings)
        self._members |= {n: m for n, m in members.items() if not self._document.is_read_only(m)}
        self._required += [name for name in schema.get("required", ()) if name in self._members]
        self._others = schema.get("additionalProperties", False)
        return Body(media_type, None, is_required, files, encodings)

    def _read_result(self, responses: Mapping[Any, Any]) -> tuple[str, Schema | None]:
        """What to accept, and the schema of the first success."""
        successes = sorted((code for code in responses if str(code).startswith("2")), key=str)
        content = self._document.follow(responses[successes[0]]).get("content") if successes else {}
        if not content:
            return "*/*", None
        media_type = min(content, key=_preference)
        schema = (content[media_type] or {}).get("schema")
        if not (is_json(media_type) and schema):
            return media_type, None
        schema = self._document.follow(schema)
        return media_type, self._document.standalone(schema, _RESULT_DEFINITIONS)
