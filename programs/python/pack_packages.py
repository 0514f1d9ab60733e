"""Compile the packages of sources.toml for pack_library.py: pack_packages.py WASM SOURCES OUT.

The result is a pickle of the deflated files, by their names in the library.
"""

import pickle
import sys
from pathlib import Path

from fetch_sources import read_sources
from pack_library import FOLDER, Compiler, deflate, files_in

# The host checks certificates, so nothing here reads them.
LEFT_OUT = ("certifi/cacert.pem", "certifi/tests/")


def main() -> None:
    module, sources, out = map(Path, sys.argv[1:])
    compiler = Compiler(module)
    files = {}
    for package in (name for name, source in read_sources().items() if "wheel" in source):
        for inner, path in files_in(sources / package / "site-packages", "*"):
            if inner.startswith(LEFT_OUT):
                continue
            name = f"site-packages/{inner}"
            is_module = name.endswith(".py")
            files[name] = deflate(
                compiler.compile(path, f"{FOLDER}/{name}") if is_module else path.read_bytes()
            )
    out.write_bytes(pickle.dumps(files))


if __name__ == "__main__":
    main()
