"""Compile Python's library with the Python just linked: pack_library.py WASM SOURCES PACKAGES OUT.

PACKAGES is what pack_packages.py made. The result stays outside the sandbox's memory. It holds:

    the first modules   each is a u32 size and marshalled code, in the order of native/boot.c
    the index           a u32 size, and for each file a line: path, offset and size, between tabs
    the files           each is deflated, and a module is marshalled code; offsets count from here
"""

import pickle
import struct
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from wasm.instance import Instance

FOLDER = "/usr/lib/python3.13"
FIRST = 4
GLUE = Path(__file__).parent / "library"
# These need a screen, a terminal or native code.
LEFT_OUT = ("__phello__", "antigravity.py", "ctypes/", "curses/", "turtle.py", "venv/")


class Compiler:
    def __init__(self, module: Path) -> None:
        self._instance = Instance(module.read_bytes())
        self._instance.call("start_compiler")

    def compile(self, source: Path, shown_as: str) -> bytes:
        text = shown_as.encode() + b"\0" + source.read_bytes()
        self._instance.write(self._instance.call("reserve_source", len(text)), text)
        result = self._instance.call("compile_source")
        if not result:
            sys.exit(f"{source} does not compile")
        size, address = struct.unpack("<II", self._instance.read(result, 8))
        return self._instance.read(address, size)

    def pack_packages(self, files: Iterable[tuple[str, Path]]) -> dict[str, bytes]:
        """Deflates files of site-packages, and gives them by their names in the library."""
        packed = {}
        for inner, path in files:
            name = f"site-packages/{inner}"
            is_module = name.endswith(".py")
            data = self.compile(path, f"{FOLDER}/{name}") if is_module else path.read_bytes()
            packed[name] = deflate(data)
        return packed


def files_in(folder: Path, pattern: str) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.rglob(pattern)):
        if path.is_file() and "__pycache__" not in path.parts:
            yield path.relative_to(folder).as_posix(), path


def library_files(compiler: Compiler, sources: Path) -> dict[str, bytes]:
    files = {
        name: compiler.compile(path, f"{FOLDER}/{name}")
        for name, path in files_in(sources / "python/Lib", "*.py")
        if not name.startswith(LEFT_OUT)
    }
    return files | glue_files(compiler, GLUE)


def glue_files(compiler: Compiler, folder: Path) -> dict[str, bytes]:
    """The interpreter knows the glue by the start of its name: see hook_is_glue."""
    files = files_in(folder, "*.py")
    return {name: compiler.compile(path, f"<sandbox {name}>") for name, path in files}


def deflate(data: bytes) -> bytes:
    return zlib.compress(data, wbits=-15)


def sized(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def write_library(out: Path, first: list[bytes], files: dict[str, bytes]) -> None:
    index, packed = [], bytearray()
    places: dict[bytes, str] = {}
    for name, data in files.items():
        if data not in places:
            places[data] = f"{len(packed)}\t{len(data)}"
            packed += data
        index.append(f"{name}\t{places[data]}\n")
    out.write_bytes(b"".join(map(sized, [*first, "".join(index).encode()])) + packed)


def read_library(path: Path) -> tuple[list[bytes], dict[str, bytes]]:
    with path.open("rb") as file:
        *first, index = (file.read(*struct.unpack("<I", file.read(4))) for _ in range(FIRST + 1))
        packed = file.read()
    lines = (line.split("\t") for line in index.decode().splitlines())
    return first, {name: packed[int(at) : int(at) + int(size)] for name, at, size in lines}


def main() -> None:
    module, sources, packages, out = map(Path, sys.argv[1:])
    compiler = Compiler(module)
    library = sources / "python/Lib"
    files = library_files(compiler, sources)
    first = [
        compiler.compile(library / f"{name.replace('.', '/')}.py", f"<frozen {name}>")
        for name in ("importlib._bootstrap", "importlib._bootstrap_external", "zipimport")
    ]
    first.append(files.pop("_amla_importer.py"))
    deflated = {name: deflate(data) for name, data in files.items()}
    write_library(out, first, deflated | pickle.loads(packages.read_bytes()))


if __name__ == "__main__":
    main()
