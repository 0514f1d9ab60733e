"""A module as its sections, and its functions as objects that can be changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from . import encoding as section
from .encoding import HEADER, Reader, sized, unsigned, vector

NAMES = sized(b"name")
FUNCTION_NAMES = 1
FUNCTION_KIND = 0


class UnsupportedError(Exception):
    """The module has something that these tools do not know."""


class Signature(NamedTuple):
    """Each byte is a value type."""

    parameters: bytes
    results: bytes


@dataclass(eq=False)
class Function:
    index: int
    type: int
    signature: Signature
    name: str = ""
    body: bytes = b""  # its locals and its code; empty for an import


class Module:
    def __init__(self, binary: bytes) -> None:
        self.sections: dict[int, bytes] = {}
        self.names = b""  # the one custom section that is kept
        for kind, body in Reader(binary, len(HEADER)).sections():
            if kind != section.CUSTOM:
                self.sections[kind] = body
            elif body.startswith(NAMES):
                self.names = body
        reader = self._read(section.TYPE)
        self.types = [self._read_signature(reader) for _ in reader.items()]
        self.functions: list[Function] = []
        self._read_functions()
        self._read_names()

    def _read(self, kind: int) -> Reader:
        return Reader(self.sections.get(kind, vector([])))

    @staticmethod
    def _read_signature(reader: Reader) -> Signature:
        reader.byte()
        return Signature(reader.sized(), reader.sized())

    def _declare(self, type_index: int, name: str = "", body: bytes = b"") -> Function:
        function = Function(len(self.functions), type_index, self.types[type_index], name, body)
        self.functions.append(function)
        return function

    def _read_functions(self) -> None:
        imports = self._read(section.IMPORT)
        for _ in imports.items():
            name = f"{imports.sized().decode()}.{imports.sized().decode()}"
            if imports.byte() != FUNCTION_KIND:
                raise UnsupportedError(f"the import {name} is not a function")
            self._declare(imports.unsigned(), name)
        types, code = self._read(section.FUNCTION), self._read(section.CODE)
        code.items()
        for _ in types.items():
            self._declare(types.unsigned(), body=code.sized())

    def _read_names(self) -> None:
        names = Reader(dict(Reader(self.names, len(NAMES)).sections()).get(FUNCTION_NAMES, b"\0"))
        for _ in names.items():
            function = self.functions[names.unsigned()]
            function.name = names.sized().decode()

    def find(self, name: str) -> Function | None:
        return next((function for function in self.functions if function.name == name), None)

    def function(self, name: str) -> Function:
        found = self.find(name)
        if not found:
            raise UnsupportedError(f"the module has no function called {name}")
        return found

    def exports(self) -> dict[str, tuple[int, int]]:
        """The kind and index of each."""
        reader = self._read(section.EXPORT)
        return {reader.sized().decode(): (reader.byte(), reader.unsigned()) for _ in reader.items()}

    def set_exports(self, exports: dict[str, tuple[int, int]]) -> None:
        self.sections[section.EXPORT] = vector(
            [
                sized(name.encode()) + bytes([kind]) + unsigned(at)
                for name, (kind, at) in exports.items()
            ]
        )

    def keep_exports(self, names: set[str]) -> None:
        self.set_exports({name: found for name, found in self.exports().items() if name in names})

    def elements(self) -> Iterator[tuple[bytes, list[int]]]:
        """The table's segments: the bytes that say where each lies, and its functions' indexes."""
        reader = self._read(section.ELEMENT)
        for _ in reader.items():
            start = reader.at
            if reader.take(2) != b"\0\x41":
                raise UnsupportedError("an element segment is not at a constant place")
            reader.unsigned(), reader.byte()
            yield reader.data[start : reader.at], [reader.unsigned() for _ in reader.items()]

    def table(self) -> set[Function]:
        """The functions that can be called through a pointer."""
        return {self.functions[index] for _, indexes in self.elements() for index in indexes}

    def add_function(self, signature: Signature, body: bytes) -> Function:
        if signature not in self.types:
            self.types.append(signature)
        return self._declare(self.types.index(signature), body=body)

    def append(self, kind: int, item: bytes) -> int:
        """Adds to a section that is a vector, and returns the item's index."""
        reader = self._read(kind)
        count = reader.unsigned()
        self.sections[kind] = unsigned(count + 1) + reader.data[reader.at :] + item
        return count

    def encode(self) -> bytes:
        defined = [function for function in self.functions if function.body]
        sections = self.sections | {
            section.TYPE: vector([b"\x60" + sized(p) + sized(r) for p, r in self.types]),
            section.FUNCTION: vector([unsigned(function.type) for function in defined]),
            section.CODE: vector([sized(function.body) for function in defined]),
        }
        # The count of data segments comes before the code, though its number is higher.
        order = sorted(sections, key=lambda k: section.CODE - 0.5 if k == section.DATA_COUNT else k)
        parts = [(kind, sections[kind]) for kind in order]
        if self.names:
            parts.append((section.CUSTOM, self.names))
        return HEADER + b"".join(bytes([kind]) + sized(body) for kind, body in parts)
