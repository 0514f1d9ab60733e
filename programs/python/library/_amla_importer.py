"""Imports from the library that ../pack_library.py packed, as if it lay in FOLDER.

This runs before any other module can be imported, so it uses only those that are built in.
"""

import _frozen_importlib
import _frozen_importlib_external
import marshal
import sys
import zlib

import _amla_native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, ModuleType

    from _amla.resources import Reader

FOLDER = "/usr/lib/python3.13"
FIRST_MODULES = 4
ADAPTED = ("http.client", "urllib.request", "certifi.core")


def read_index() -> dict[str, tuple[int, int]]:
    start = size = 0
    for _ in range(FIRST_MODULES + 1):
        start += size + 4
        size = int.from_bytes(_amla_native.read_data(start - 4, 4), "little")
    lines = [line.split("\t") for line in _amla_native.read_data(start, size).decode().splitlines()]
    return {name: (start + size + int(offset), int(length)) for name, offset, length in lines}


FILES = read_index()


def inner_name(path: str) -> str:
    return path.removeprefix(FOLDER).lstrip("/")


def read_file(path: str) -> bytes:
    if (place := FILES.get(inner_name(path))) is None:
        raise FileNotFoundError(2, "No such file or directory", path)
    return zlib.decompress(_amla_native.read_data(*place), wbits=-15)


def list_folder(path: str) -> list[str]:
    prefix = inner_name(path + "/")
    inside = (name.removeprefix(prefix) for name in FILES if name.startswith(prefix))
    return sorted({name.partition("/")[0] for name in inside})


class LibraryLoader(_frozen_importlib_external._LoaderBasics):
    def __init__(self, path: str) -> None:
        self.path = path

    def get_filename(self, name: str | None = None) -> str:
        return self.path

    def get_code(self, name: str) -> "CodeType":
        code: CodeType = marshal.loads(read_file(self.path))
        return code

    def get_source(self, name: str) -> None:
        """Only bytecode is shipped."""

    def get_data(self, path: str) -> bytes:
        return read_file(path)

    def get_resource_reader(self, name: str) -> "Reader":
        from _amla.resources import Reader

        return Reader(self.path.rpartition("/")[0])


class WebLoader(LibraryLoader):
    """Only for the modules that need it, as its frame would upset a warning's `stacklevel`."""

    def exec_module(self, module: "ModuleType") -> None:
        super().exec_module(module)
        from _amla.web import adapt

        adapt(module)


class LibraryFinder:
    def __init__(self, path: str) -> None:
        if not (path + "/").startswith(FOLDER + "/"):
            raise ImportError("not in the library", path=path)
        self.path = path.rstrip("/")

    def find_spec(self, name: str, target: object = None) -> _frozen_importlib.ModuleSpec | None:
        stem = f"{self.path}/{name.rpartition('.')[2]}"
        for path, folders in ((f"{stem}/__init__.py", [stem]), (f"{stem}.py", None)):
            if inner_name(path) in FILES:
                loader = WebLoader if name in ADAPTED else LibraryLoader
                return _frozen_importlib_external.spec_from_file_location(
                    name, path, loader=loader(path), submodule_search_locations=folders
                )
        return None

    def invalidate_caches(self) -> None:
        """The library never changes."""

    def iter_modules(self, prefix: str = "") -> "Iterator[tuple[str, bool]]":
        """For pkgutil."""
        for name in list_folder(self.path):
            if name.endswith(".py") and name != "__init__.py":
                yield prefix + name.removesuffix(".py"), False
            elif inner_name(f"{self.path}/{name}/__init__.py") in FILES:
                yield prefix + name, True


sys.path_hooks.insert(0, LibraryFinder)
