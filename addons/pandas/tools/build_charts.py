"""Build matplotlib and what it needs, and the C++ library: build_charts.py SOURCES SETTINGS ZLIB...

Their own builds download sources or ask the system for libraries, and each is only a list of
files. This writes one ninja file in charts/, and installs the packages in site/charts/.
"""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import cppy  # type: ignore[import-untyped,import-not-found,unused-ignore]
from compiler import read_settings
from fetch_sources import prepare, sources_of

HERE = Path(__file__).parent
SITE = Path("site/charts").resolve()
# What each package installs, from its source.
PACKAGES = {
    "matplotlib": "lib",
    "contourpy": "lib",
    "kiwisolver": "py",
    "pillow": "src",
}
PYBIND = "pybind11/site-packages/pybind11/include"
INSTALLED = "matplotlib mpl_toolkits pylab.py contourpy kiwisolver PIL"
# Handlers work through native/exceptions.cpp and exceptions.py.
HANDLERS = "-mllvm -enable-emscripten-cxx-exceptions"
CXX_LIBRARY = """
    algorithm call_once chrono condition_variable condition_variable_destructor error_category
    exception functional future hash ios ios.instantiations iostream locale memory mutex
    mutex_destructor new new_handler new_helpers optional ostream stdexcept string system_error
    thread typeinfo variant vector verbose_abort
"""
CXX_ABI = """
    abort_message cxa_aux_runtime cxa_demangle cxa_guard cxa_virtual private_typeinfo
    stdlib_exception stdlib_stdexcept stdlib_typeinfo
"""
FREETYPE = """
    autofit/autofit base/ftbase base/ftbbox base/ftbitmap base/ftdebug base/ftglyph base/ftinit
    base/ftmm base/ftsystem base/fttype1 bdf/bdf cff/cff cid/type1cid gzip/ftgzip lzw/ftlzw pcf/pcf
    pfr/pfr psaux/psaux pshinter/pshinter psnames/psnames raster/raster sdf/sdf sfnt/sfnt
    smooth/smooth svg/svg truetype/truetype type1/type1 type42/type42 winfonts/winfnt
"""
AGG = """
    bezier_arc curves image_filters trans_affine vcgen_contour vcgen_dash vcgen_stroke
    vpgen_segmentator
"""


def escaped(path: Path | str) -> str:
    return str(path).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")


class Ninja:
    def __init__(self, settings: str) -> None:
        compiler = shlex.join([sys.executable, "-I", "-S", str(HERE / "compiler.py"), settings])
        self.lines = [
            f"rule compile\n  command = {compiler} $flags -MD -MF $out.d -c $in -o $out",
            "  description = Compiling $out\n  depfile = $out.d\n  deps = gcc",
            f"rule link\n  command = {compiler} cc -shared $in -o $out",
            f"rule archive\n  command = rm -f $out && {shlex.quote(zig(settings))} ar qcs $out $in",
        ]

    def compile(self, name: str, files: list[Path], flags: str, *folders: Path | str) -> list[str]:
        flags += "".join(f" -I{shlex.quote(str(folder))}" for folder in folders)
        objects = [f"{name}/{file.stem}.o" for file in files]
        for file, out in zip(files, objects, strict=True):
            language = "cc" if file.suffix == ".c" else f"c++ -std=c++17 {HANDLERS}"
            self.lines.append(f"build {out}: compile {escaped(file)}\n  flags = {language} {flags}")
        return objects

    def archive(self, name: str, objects: list[str]) -> str:
        self.lines.append(f"build {name}.a: archive {' '.join(objects)}")
        return f"{name}.a"

    def module(self, name: str, *inputs: str) -> None:
        self.lines.append(f"build modules/{name.replace('.', '/')}.so: link {' '.join(inputs)}")


def zig(settings: str) -> str:
    return read_settings(settings)["zig"][0]


def named(folder: Path, pattern: str, names: str) -> list[Path]:
    return [folder / pattern.format(name) for name in names.split()]


def version_of(package: str) -> str:
    return sources_of("pandas")[package]["requirement"].partition("==")[2]


def add_cxx_library(ninja: Ninja, libraries: Path) -> None:
    library, abi = libraries / "libcxx/src", libraries / "libcxxabi/src"
    flags = "-std=c++23 -Os -DNDEBUG -D_LIBCPP_BUILDING_LIBRARY -DLIBCXX_BUILDING_LIBCXXABI"
    objects = ninja.compile("cxx", named(library, "{}.cpp", CXX_LIBRARY), flags, library)
    flags += " -D_LIBCXXABI_BUILDING_LIBRARY"
    objects += ninja.compile("cxxabi", named(abi, "{}.cpp", CXX_ABI), flags, library)
    # It defines the names that the compiler would add.
    flags += f" {HANDLERS}=false"
    objects += ninja.compile("cxxabi", [HERE.parent / "native/exceptions.cpp"], flags, library, abi)
    ninja.archive("cxx", objects)


def add_matplotlib(ninja: Ninja, sources: Path) -> None:
    freetype, qhull = sources / "freetype", sources / "qhull"
    own, agg = sources / "matplotlib/src", sources / "matplotlib/extern/agg24-svn"
    files = named(freetype / "src", "{}.c", FREETYPE)
    fonts = ninja.compile("freetype", files, "-Os -DFT2_BUILD_LIBRARY", freetype / "include")
    hulls = ninja.compile("qhull", sorted(qhull.glob("libqhull_r/*.c")), "-Os")
    drawing = ninja.compile("agg", named(agg, "src/agg_{}.cpp", AGG), "", agg / "include")
    libraries = ninja.archive("extern", fonts + hulls + drawing)
    folders = agg / "include", freetype / "include", qhull, sources / PYBIND
    flags = "-Os -DNDEBUG -DMPL_DEVNULL=/dev/null -DFREETYPE_BUILD_TYPE='\"system\"'"
    for name, parts in {
        "backends._backend_agg": "_backend_agg _backend_agg_wrapper",
        "_c_internal_utils": "_c_internal_utils",
        "ft2font": "ft2font ft2font_wrapper",
        "_image": "_image_wrapper py_converters",
        "_path": "_path_wrapper",
        "_qhull": "_qhull_wrapper",
        "_tri": "tri/_tri tri/_tri_wrapper",
    }.items():
        objects = ninja.compile(name, named(own, "{}.cpp", parts), flags, *folders)
        ninja.module(f"matplotlib.{name}", *objects, libraries)


def add_its_dependencies(ninja: Ninja, sources: Path, zlib: list[str]) -> None:
    files = sorted(sources.glob("contourpy/src/*.cpp"))
    flags = f"-Os -DNDEBUG -DCONTOURPY_VERSION={version_of('contourpy')}"
    objects = ninja.compile("contourpy", files, flags, sources / PYBIND)
    ninja.module("contourpy._contourpy", *objects)

    files = sorted(sources.glob("kiwisolver/py/src/*.cpp"))
    objects = ninja.compile(
        "kiwi", files, "-Os -DNDEBUG", sources / "kiwisolver", cppy.get_include()
    )
    ninja.module("kiwisolver._cext", *objects)

    pillow = sources / "pillow/src"
    files = named(pillow, "{}.c", "_imaging decode encode map display outline path")
    flags = f"-Os -DNDEBUG -DHAVE_LIBZ -DPILLOW_VERSION='\"{version_of('pillow')}\"'"
    objects = ninja.compile("pillow", files + sorted(pillow.glob("libImaging/*.c")), flags, *zlib)
    ninja.module("PIL._imaging", *objects)
    ninja.module("PIL._imagingmath", *ninja.compile("pillow", [pillow / "_imagingmath.c"], flags))


def install(sources: Path) -> None:
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.copytree("charts/modules", SITE)
    for package, folder in PACKAGES.items():
        for path in named(sources / package / folder, "{}", INSTALLED):
            if path.is_dir():
                shutil.copytree(path, SITE / path.name, dirs_exist_ok=True)
            elif path.exists():
                shutil.copy(path, SITE)
    (SITE / "mpl_toolkits/__init__.py").touch()
    (SITE / "matplotlib/_version.py").write_text(f"version = {version_of('matplotlib')!r}\n")


def main() -> None:
    sources, settings, zlib = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
    for name, source in sources_of("pandas").items():
        prepare(name, source, sources)
    ninja = Ninja(settings)
    add_cxx_library(ninja, Path(zig(settings)).with_name("lib"))
    add_matplotlib(ninja, sources)
    add_its_dependencies(ninja, sources, zlib)
    Path("charts").mkdir(exist_ok=True)
    Path("charts/build.ninja").write_text("\n".join(ninja.lines) + "\n")
    if subprocess.call([Path(sys.executable).with_name("ninja"), "-C", "charts", "-k0"]):
        sys.exit("matplotlib could not be built")
    install(sources)
    Path("charts.built").touch()


if __name__ == "__main__":
    main()
