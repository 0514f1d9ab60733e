"""Compile the add-on's packages: compile_packages.py WASM SOURCES OUT."""

import pickle
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from fetch_sources import sources_of
from pack_library import Compiler, files_in

# Tests, what only builds need, and what needs a screen.
LEFT_OUT = re.compile(
    r"""(^|/)(tests|include|_pyinstaller|_examples|web_backend|qt_editor|sample_data)/
    | /mpl-data/images/ | ^pybind11 | ^numpy/(_core|random)/lib/
    | \.(so|pyi|pxd|pyx|build|egg-info/.*)$""",
    re.VERBOSE,
)


def installed(sources: Path) -> Iterator[tuple[str, Path]]:
    for site in sorted([*Path("site").iterdir(), *sources.glob("*/site-packages")]):
        yield from files_in(site, "*")
    for name, source in sources_of("pandas").items():
        if requirement := source.get("requirement"):
            yield (
                f"{requirement.replace('==', '-')}.dist-info/METADATA",
                sources / name / "PKG-INFO",
            )


def main() -> None:
    module, sources, out = map(Path, sys.argv[1:])
    compiler = Compiler(module)
    kept = ((name, path) for name, path in installed(sources) if not LEFT_OUT.search(name))
    out.write_bytes(pickle.dumps(compiler.pack_packages(kept)))


if __name__ == "__main__":
    main()
