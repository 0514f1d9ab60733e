"""The library's data files, such as the time zones, for importlib.resources."""

import io
from collections.abc import Iterator
from importlib.resources.abc import Traversable, TraversableResources
from typing import IO, Any

import _amla_importer


class LibraryPath(Traversable):
    def __init__(self, path: str) -> None:
        self._path = path

    def __str__(self) -> str:
        return self._path

    @property
    def name(self) -> str:
        return self._path.rpartition("/")[2]

    @property
    def parent(self) -> "LibraryPath":
        return LibraryPath(self._path.rpartition("/")[0])

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def is_file(self) -> bool:
        return _amla_importer.inner_name(self._path) in _amla_importer.FILES

    def is_dir(self) -> bool:
        return bool(_amla_importer.list_folder(self._path))

    def iterdir(self) -> Iterator["LibraryPath"]:
        return map(self.joinpath, _amla_importer.list_folder(self._path))

    def joinpath(self, *parts: object) -> "LibraryPath":
        return LibraryPath("/".join([self._path, *map(str, parts)]).rstrip("/"))

    def read_bytes(self) -> bytes:
        return _amla_importer.read_file(self._path)

    def read_text(self, encoding: str | None = None) -> str:
        return self.read_bytes().decode(encoding or "utf-8")

    def open(self, mode: str = "r", *arguments: Any, **options: Any) -> IO[Any]:
        stream = io.BytesIO(self.read_bytes())
        return stream if "b" in mode else io.TextIOWrapper(stream, *arguments, **options)


class Reader(TraversableResources):
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def files(self) -> LibraryPath:
        return LibraryPath(self._folder)
