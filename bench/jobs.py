"""A job is a script at one scale, as an engine gets it. An engine makes a runner from it."""

import os
import shutil
import tempfile
from collections.abc import Callable
from typing import TypedDict

PLENTY = 1 << 30


class Job(TypedDict):
    script: str
    language: str
    python: str  # The same for Monty, if the row has that.
    folder: str  # Holds the inputs, and must not be changed.
    files: list[str]  # Their names in it.
    tools: list[str]
    is_async: bool  # Whether to use the async API, as a peer must for an async tool.
    create: bool  # Whether making the sandbox is on the clock.
    cpu: bool  # Whether the clock is CPU time.


Runner = Callable[[], str]


def copy_folder(source: str | os.PathLike[str]) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    shutil.copytree(source, folder.name, copy_function=shutil.copy, dirs_exist_ok=True)
    return folder


def native_environment() -> dict[str, str]:
    search = ":".join(filter(None, [os.environ.get("AMLA_REFERENCE"), os.environ["PATH"]]))
    return {"PATH": search, "LC_ALL": "C.UTF-8", "TZ": "UTC"}
