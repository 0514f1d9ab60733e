"""Lets a script await a tool's result after all.

A call gives its plain result unless call_sites.py saw that it would be awaited. Where that was
missed, the call has been made, and awaiting its result just gives the result.
"""

from typing import Any

JSON_TYPES = frozenset({dict, list, str, bytes, int, float, bool, type(None)})

# Until a call has given a plain result, awaiting such a value is the mistake that it is anywhere.
any_was_plain = False


async def ready(value: object) -> object:
    return value


def awaitable(value: Any) -> Any:
    return ready(value) if any_was_plain and type(value) in JSON_TYPES else value
