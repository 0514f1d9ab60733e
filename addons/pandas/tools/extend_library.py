"""Add the packages and the glue to Python's library: extend_library.py WASM PLAIN PACKAGES OUT."""

import pickle
import sys
from pathlib import Path

from pack_library import Compiler, deflate, glue_files, read_library, write_library

GLUE = Path(__file__).parents[1] / "library"


def main() -> None:
    module, plain, packages, out = map(Path, sys.argv[1:])
    first, files = read_library(plain)
    files |= {name: deflate(code) for name, code in glue_files(Compiler(module), GLUE).items()}
    write_library(out, first, files | pickle.loads(packages.read_bytes()))


if __name__ == "__main__":
    main()
