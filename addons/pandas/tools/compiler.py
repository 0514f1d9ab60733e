"""The C and C++ compiler that meson is given: compiler.py SETTINGS cc|c++ ARGUMENT...

It compiles as for any program. A shared library comes out as one object, to be linked later.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

NOT_LINKING = {"-c", "-E", "-S", "--version", "-v", "-fsyntax-only", "--print-search-dirs"}
# Meson asks this Python for its headers, and takes the system for one with threads and libraries.
DROPPED = {f"-I{sysconfig.get_path('include')}", "-pthread", "-fPIC", "-g", "-O3"}
# For the real work. Meson's checks need their warnings.
QUIET = ["-Wno-everything", "-Werror=incompatible-pointer-types", "-Werror=int-conversion"]


def read_settings(path: str) -> dict[str, list[str]]:
    """CMake writes a line for each: a name, and then words, with semicolons between."""
    lines = (line.split(";") for line in Path(path).read_text().splitlines())
    return {name: [word for word in words if word] for name, *words in lines}


def link(zig: str, clang: list[str], libraries: list[str], words: list[str]) -> int:
    linker = [zig, "wasm-ld"]
    if "-Wl,--version" in words:
        return subprocess.call([*linker, "--version"])
    at = words.index("-o")
    out, words = words[at + 1], words[:at] + words[at + 2 :]
    inputs = [word for word in words if word.endswith((".o", ".a"))]
    if "-shared" in words:
        return subprocess.call([*linker, "--relocatable", *inputs, "-o", out])
    # The rest are meson's checks for a function.
    with tempfile.TemporaryDirectory() as scratch:
        if not inputs:
            inputs = [f"{scratch}/check.o"]
            options = [word for word in words if not word.startswith(("-Wl,", "-l"))]
            if status := subprocess.call([*clang, *options, "-c", "-o", *inputs]):
                return status
        entry = ["--no-entry", "--allow-multiple-definition"]
        entry += [f"--export-if-defined={name}" for name in ("main", "__main_argc_argv")]
        return subprocess.call([*linker, *entry, *inputs, *libraries, "-o", out])


def main() -> int:
    settings, language = read_settings(sys.argv[1]), sys.argv[2]
    words = [word for word in sys.argv[3:] if word not in DROPPED]
    (zig,) = settings["zig"]
    (clang,) = settings["clang"]
    flags = [*(settings["c++"] if language == "c++" else []), *settings["c"]]
    if NOT_LINKING.isdisjoint(words):
        return link(zig, [clang, *flags], settings["libraries"], words)
    if any(word.endswith(".d") for word in words):
        words += QUIET
    command = [*filter(None, [shutil.which("ccache")]), clang, *flags, *words]
    os.execv(command[0], command)


if __name__ == "__main__":
    sys.exit(main())
