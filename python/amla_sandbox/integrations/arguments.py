"""What a model sends to the sandbox tool, and is told of it, whatever the framework."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from .._abi import LANGUAGE_NAMES
from .._native import language_number
from .._run import agent_context, call_tracer, default_asker

if TYPE_CHECKING:
    from .._run import Asker, Tracer

CODE = "The script, in Python, JavaScript or bash."
_NAMES = sorted(LANGUAGE_NAMES.values())
LANGUAGE = f"{' or '.join(map(json.dumps, _NAMES))}. Without it, the text of the script decides."


class BadArguments(ValueError):
    """Its text is for the model."""


def parameters(strict: bool = False) -> dict[str, Any]:
    """OpenAI's strict schemas have no optional parameters, but they allow null."""
    language: dict[str, object] = {"type": "string", "enum": list(_NAMES)}
    if strict:
        language = {"anyOf": [language, {"type": "null"}]}
    return {
        "type": "object",
        "properties": {
            "code": {"type": "string", "description": CODE},
            "language": {**language, "description": LANGUAGE},
        },
        "required": ["code", "language"] if strict else ["code"],
        "additionalProperties": False,
    }


def read_script(arguments: Mapping[str, Any] | str) -> tuple[str, str | None]:
    """The code and the language."""
    try:
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
        if not isinstance(given, Mapping) or not isinstance(given.get("code"), str):
            raise ValueError('"code" must be a string that holds the script')
        if unknown := given.keys() - {"code", "language"}:
            raise ValueError(f'there is no "{min(unknown)}", only "code" and "language"')
        language = given.get("language")
        language_number(language if isinstance(language, str | None) else repr(language))
    except (ValueError, RecursionError) as error:
        raise BadArguments(f"The script was not run. Its arguments are invalid: {error}") from None
    return given["code"], language


def reply(text: str) -> str:
    """Some providers refuse an empty message."""
    return text or "[no output]"


@contextlib.contextmanager
def within_agent(
    context: object, tracer: Tracer | None, asker: Asker | None = None
) -> Iterator[None]:
    """Gives the framework's context to its own tools, and shows it the script's calls.

    asker: answers a rule's question if the sandbox has no `on_ask`. Without it, the run pauses.
    """
    outer_asker = default_asker.set(asker)
    outer_context, outer_tracer = agent_context.set(context), call_tracer.set(tracer)
    try:
        yield
    finally:
        call_tracer.reset(outer_tracer)
        agent_context.reset(outer_context)
        default_asker.reset(outer_asker)
