"""Build a library with its own meson files: build_library.py NAME SOURCES SETTINGS OPTION...

It is built in NAME/ of the current folder, and installed in site/NAME/.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from compiler import read_settings
from fetch_sources import ROOT, prepare, sources_of

HERE = Path(__file__).parent
BIN = Path(sys.executable).parent
CROSS_FILE = """
[binaries]
c = {cc}
cpp = {cxx}
ar = {ar}
python = {python}
pkg-config = 'false'
cmake = 'false'

[host_machine]
system = 'linux'
cpu_family = 'wasm32'
cpu = 'wasm32'
endian = 'little'

[properties]
needs_exe_wrapper = true
longdouble_format = 'IEEE_QUAD_LE'
"""


def stand_in_for_numpy(folder: Path) -> None:
    """Builds import numpy to find its headers, and the real one cannot run on this machine."""
    numpy = Path("site/numpy/numpy").resolve()
    (folder / "numpy").mkdir(parents=True, exist_ok=True)
    include = str(numpy / "_core/include")
    (folder / "numpy/__init__.py").write_text(f"def get_include(): return {include!r}\n")
    for declarations in numpy.glob("*.pxd"):
        shutil.copy2(declarations, folder / "numpy")


def main() -> None:
    name, sources, settings, *options = sys.argv[1:]
    prepare(name, sources_of("pandas")[name], Path(sources))
    compiler = [sys.executable, "-I", "-S", str(HERE / "compiler.py"), settings]
    cross_file = Path(f"{name}.ini")
    cross = CROSS_FILE.format(
        cc=[*compiler, "cc"],
        cxx=[*compiler, "c++"],
        ar=[*read_settings(settings)["zig"], "ar"],
        python=[sys.executable],
    )
    stand_ins = Path("stand_ins").resolve()
    if name != "numpy":
        stand_in_for_numpy(stand_ins)
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(stand_ins)}

    def meson(*words: str | Path) -> None:
        # numpy needs its own version of meson, which suits the others too.
        command = [sys.executable, f"{sources}/numpy/vendored-meson/meson/meson.py", *words]
        if subprocess.call(command, env=environment):
            sys.exit(f"{name} could not be built")

    options += ["--prefix=/", "-Dpython.platlibdir=/", "-Dpython.purelibdir=/"]
    options += ["-Dpython.bytecompile=-1", "-Dbuildtype=plain", "-Db_ndebug=true"]
    cross += "".join(f"# {option}\n" for option in options)
    if not (
        cross_file.exists()
        and cross_file.read_text() == cross
        and Path(name, "build.ninja").exists()
    ):
        shutil.rmtree(name, ignore_errors=True)
        cross_file.write_text(cross)
        meson("setup", name, f"{sources}/{name}", "--cross-file", cross_file, *options)
    meson("compile", "-C", name, "--ninja-args=-k0")
    site = Path("site", name).resolve()
    shutil.rmtree(site, ignore_errors=True)
    meson("install", "-C", name, "--quiet", "--no-rebuild", "--destdir", site)
    # numpy records how it was built.
    for record in site.glob("*/__config__.py"):
        record.write_text(
            record.read_text().replace(f"{ROOT}/", "").replace(sys.executable, "python")
        )
    Path(f"{name}.built").touch()


if __name__ == "__main__":
    main()
