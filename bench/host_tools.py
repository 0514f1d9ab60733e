"""The tools that the scripts call. js/engines.mjs has the same in JavaScript."""

import asyncio
from collections.abc import Callable
from functools import cache
from typing import Any


@cache
def _records() -> list[dict[str, Any]]:
    note = "words that make this 100 bytes up"
    return [{"id": n, "name": f"user-{n}", "score": n / 8, "note": note} for n in range(100_000)]


def look(n: int) -> dict[str, int]:
    return {"n": n}


async def later(n: int) -> dict[str, int]:
    await asyncio.sleep(0.001)
    return {"n": n}


async def soon(n: int) -> dict[str, int]:
    return {"n": n}


def records() -> list[dict[str, Any]]:
    return _records()


def document() -> str:
    return "A line of text that ends in a line feed\n" * 250_000


TOOLS: dict[str, Callable[..., Any]] = {
    f.__name__: f for f in (look, soon, later, records, document)
}
