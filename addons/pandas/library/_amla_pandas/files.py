"""The libraries' data, such as fonts, is packed with their code. Patches make them read it here."""

import builtins
import os
from typing import IO, Any

import _amla_importer
from _amla.resources import LibraryPath


def packed(path: object) -> LibraryPath | None:
    name = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
    return LibraryPath(name) if name.startswith(_amla_importer.FOLDER + "/") else None


def open(path: Any, mode: str = "r", **options: Any) -> IO[Any]:
    if not (file := packed(path)):
        return builtins.open(path, mode, **options)
    stream = file.open(mode, **options)
    getattr(stream, "buffer", stream).name = str(file)  # type: ignore[misc]
    return stream


def isfile(path: Any) -> bool:
    return file.is_file() if (file := packed(path)) else os.path.isfile(path)


def listed(folder: Any) -> list[str]:
    """The paths in a packed folder, and none for any other."""
    return [str(path) for path in inside.iterdir()] if (inside := packed(folder)) else []


def read_template(folder: object, name: str) -> str | None:
    file = LibraryPath(f"{folder}/{name}")
    return file.read_text() if file.is_file() else None
