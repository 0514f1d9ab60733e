"""Compile the packages of sources.toml for pack_library.py: pack_packages.py WASM SOURCES OUT.

The result is a pickle of the deflated files, by their names in the library.
"""

import pickle
import sys
from pathlib import Path

from fetch_sources import sources_of
from pack_library import Compiler, files_in

# The host checks certificates, so nothing here reads them.
LEFT_OUT = ("certifi/cacert.pem", "certifi/tests/")


def main() -> None:
    module, sources, out = map(Path, sys.argv[1:])
    packages = (name for name, source in sources_of().items() if "wheel" in source)
    files = (file for name in packages for file in files_in(sources / name / "site-packages", "*"))
    kept = (file for file in files if not file[0].startswith(LEFT_OUT))
    out.write_bytes(pickle.dumps(Compiler(module).pack_packages(kept)))


if __name__ == "__main__":
    main()
