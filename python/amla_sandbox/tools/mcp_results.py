"""From the result of an MCP tool to the value that a script gets."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from ..result import ToolError
from .foreign import with_content


def read_result(name: str, result: dict[str, Any], is_wrapped: bool) -> object:
    """is_wrapped: whether the structured content only holds the value, as `result`."""
    blocks = result.get("content") or []
    if result.get("isError"):
        texts = (block["text"] for block in blocks if "text" in block)
        raise ToolError("\n".join(texts) or f"{name} failed")
    structured = result.get("structuredContent")
    if structured is None:
        values = [_read_block(block) for block in blocks]
        return values if len(values) > 1 else next(iter(values), None)
    if is_wrapped and not (isinstance(structured, dict) and "result" in structured):
        raise ToolError(f"{name} ran, but its result is not what its schema says")
    value = structured["result"] if is_wrapped else structured
    return with_content(value, _not_repeated(blocks, value, is_wrapped))


def _read_block(block: dict[str, Any]) -> object:
    """Servers with no output schema send JSON as text. Other text, even "1.10", stays text."""
    if "text" not in block:
        return block
    if block["text"].lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(block["text"], parse_constant=int)  # int refuses NaN and Infinity
    return block["text"]


def _not_repeated(blocks: list[dict[str, Any]], value: object, is_wrapped: bool) -> list[object]:
    """Most servers repeat their structured content as text, whole or an item at a time."""
    values = [_read_block(block) for block in blocks]
    if values == [value]:
        return []
    if is_wrapped:
        # The SDK wrote this JSON from the same value, though not always with the same members.
        pairs = zip(values, blocks, strict=True)
        values = [read for read, block in pairs if "text" not in block or isinstance(read, str)]
    if not values:
        return []
    members = value.values() if isinstance(value, dict) else ()
    repeats = {text for part in (value, *members) for text in _spellings(part)}
    return [
        read for read in values if (read if isinstance(read, str) else _json(read)) not in repeats
    ]


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _spellings(value: object) -> Iterator[str]:
    yield _json(value)
    if isinstance(value, str):
        yield value
        if not isinstance(read := _read_block({"text": value}), str):
            yield _json(read)
    elif isinstance(value, float) and value.is_integer():
        yield str(int(value))
    elif isinstance(value, list):
        for item in value:
            yield from _spellings(item)
