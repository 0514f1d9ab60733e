"""Put the built image in a wheel, in dist/. Being WebAssembly, it suits every platform."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import ziglang  # type: ignore[import-untyped]
from download_source import Source
from fetch_sources import ROOT, sources_of

NAME = "amla_sandbox_pandas"
PLAIN_PYTHON = "bzip2 python sqlite xz yyjson zlib"
CXX_LICENSE = "Apache-2.0 WITH LLVM-exception"
ZIG = Path(ziglang.__file__).with_name("lib")
PROJECT = """
[build-system]
build-backend = "setuptools.build_meta"
requires = ["setuptools"]

[project]
name = "amla-sandbox-pandas"
version = "{version}"
description = "numpy, pandas and matplotlib for the Python of amla-sandbox"
license = "{license}"
license-files = ["LICENSE", "notices/*"]
requires-python = ">=3.11"
# The image makes system calls into the kernel of the same release.
dependencies = ["amla-sandbox=={version}"]

[tool.setuptools]
packages = ["{name}"]
package-data.{name} = ["*.wasm"]
"""


def held() -> dict[str, Source]:
    """The image also has all of the plain Python."""
    plain = {n: s for n, s in sources_of().items() if "wheel" in s or n in PLAIN_PYTHON.split()}
    return plain | sources_of("pandas")


def license_expression() -> str:
    licenses = [CXX_LICENSE, *(source["license"] for source in held().values())]
    return " AND ".join(sorted({term for one in licenses for term in one.split(" AND ")}))


def main() -> None:
    folder = ROOT / "build/pandas/wheel"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(Path(__file__).parents[1] / NAME, folder / NAME)
    shutil.copy(ROOT / "build/wasm/addons/pandas/python-pandas.wasm", folder / NAME)
    shutil.copy(ROOT / "LICENSE", folder)
    (folder / "notices").mkdir()
    for name, source in held().items():
        sources = "pandas/sources" if "addon" in source else "third_party"
        shutil.copy(ROOT / "build" / sources / name / "NOTICE.txt", folder / f"notices/{name}.txt")
    shutil.copy(ZIG / "libc/musl/COPYRIGHT", folder / "notices/musl.txt")
    shutil.copy(ZIG / "libcxx/LICENSE.TXT", folder / "notices/libcxx.txt")
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    project = PROJECT.format(name=NAME, version=version, license=license_expression())
    (folder / "pyproject.toml").write_text(project)
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps"]
    sys.exit(subprocess.call([*pip, "-w", ROOT / "dist", folder]))


if __name__ == "__main__":
    main()
