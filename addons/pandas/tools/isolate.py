"""Ready the extension modules in site/ to be linked into one program: isolate.py TABLE OBJECTS.

Each was written to be a shared library. Some define the same names differently, and some have
constructors that need a running Python. So all that a module defines becomes private to it, and its
constructors wait for its import. TABLE is a C file that makes the modules built-in ones, and
OBJECTS lists their files for the linker.
"""

import sys
from pathlib import Path

from handlers import write_helpers
from wasm.encoding import CUSTOM, HEADER, Reader, sized, unsigned, vector
from wasm.module import NAMES

# From LLVM's "WebAssembly Object File Linking".
LINKING = sized(b"linking")
CONSTRUCTORS, COMDATS, SYMBOLS = 6, 7, 8
FUNCTION, DATA, SECTION = 0, 1, 3
WEAK, LOCAL, UNDEFINED, EXPORTED, EXPLICIT_NAME, NO_STRIP = 1, 2, 0x10, 0x20, 0x40, 0x80
START = """
PyObject *{init}(void);
static PyObject *start_{name}(void) {{
  static int is_constructed;
  if (!is_constructed++) {{ {constructors} }}
  return {init}();
}}
"""
TABLE = """
__attribute__((constructor)) static void add_modules(void) {{
  static struct _inittab modules[] = {{{entries}{{0}}}};
  PyImport_ExtendInittab(modules);
}}
"""


class Extension:
    def __init__(self, path: Path) -> None:
        self.module = ".".join([*path.parts[2:-1], path.name.partition(".")[0]])
        self.name = self.module.replace(".", "__")
        # Their names, by their symbols' numbers, in the order that they run.
        self.constructors: dict[int, str] = {}
        parts = [HEADER]
        for kind, body in Reader(path.read_bytes(), len(HEADER)).sections():
            if kind == CUSTOM and body.startswith(LINKING):
                body = self._isolate_linking(body)
            if kind != CUSTOM or not body.startswith(NAMES):
                parts.append(bytes([kind]) + sized(body))
        self.binary = b"".join(parts)

    def _isolate_linking(self, section: bytes) -> bytes:
        reader = Reader(section, len(LINKING))
        version = unsigned(reader.unsigned())
        parts = dict(reader.sections())
        parts.pop(COMDATS, None)
        reader = Reader(parts.pop(CONSTRUCTORS, vector([])))
        by_priority = [(reader.unsigned(), place, reader.unsigned()) for place in reader.items()]
        self.constructors = {n: f"construct_{self.name}_{n}" for _, _, n in sorted(by_priority)}
        reader = Reader(parts[SYMBOLS])
        parts[SYMBOLS] = vector([self._isolate_symbol(reader, n) for n in reader.items()])
        return LINKING + version + b"".join(bytes([k]) + sized(body) for k, body in parts.items())

    def _isolate_symbol(self, reader: Reader, number: int) -> bytes:
        start = reader.at
        kind, flags = reader.byte(), reader.unsigned()
        index = b"" if kind == DATA else unsigned(reader.unsigned())
        is_defined = not flags & UNDEFINED
        has_name = kind == DATA or (kind != SECTION and (is_defined or flags & EXPLICIT_NAME))
        name = reader.sized().decode() if has_name else ""
        if not is_defined or kind == SECTION:
            return reader.data[start : reader.at]
        place = b"".join(unsigned(reader.unsigned()) for _ in range(3 if kind == DATA else 0))
        flags &= ~(WEAK | LOCAL | EXPORTED | NO_STRIP)
        if name == "PyInit_" + self.module.rpartition(".")[2]:
            name = f"PyInit_{self.name}"
        elif number in self.constructors:
            name = self.constructors[number]
        else:
            flags |= LOCAL
            # barriers.txt goes by these names.
            name = f"{self.module}:{name}" if kind == FUNCTION else name
        return bytes([kind]) + unsigned(flags) + index + sized(name.encode()) + place

    def write_start(self) -> str:
        calls = " ".join(f"void {name}(void); {name}();" for name in self.constructors.values())
        return START.format(init=f"PyInit_{self.name}", name=self.name, constructors=calls)


def main() -> None:
    table, objects = map(Path, sys.argv[1:])
    folder = Path("isolated").resolve()
    folder.mkdir(exist_ok=True)
    extensions = [Extension(path) for path in sorted(Path("site").rglob("*.so"))]
    for each in extensions:
        (folder / f"{each.module}.o").write_bytes(each.binary)
    objects.write_text("".join(f'"{folder}/{each.module}.o"\n' for each in extensions))
    entries = "".join(f'{{"{each.module}", start_{each.name}}},\n' for each in extensions)
    binaries = [Path("charts/cxx.a").read_bytes(), *(each.binary for each in extensions)]
    table.write_text(
        '#include "Python.h"\n'
        + "".join(each.write_start() for each in extensions)
        + TABLE.format(entries=entries)
        + write_helpers(binaries)
    )


if __name__ == "__main__":
    main()
