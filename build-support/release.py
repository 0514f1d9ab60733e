"""Build the sdist and the wheels into dist/, and check them: release.py [PLATFORM...]

Every wheel holds the one guest that `make` built. With no platform named, all are built.
"""

import os
import re
import struct
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path
from typing import NamedTuple

from scikit_build_core.build import build_sdist, build_wheel

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
GUEST = ROOT / "build/wasm/guest.wasm"
PACKAGE = "amla_sandbox/"


class Platform(NamedTuple):
    zig_target: str
    machine: int  # as its format for binaries numbers it


# By wheel tag.
PLATFORMS = {
    "manylinux_2_28_x86_64": Platform("x86_64-linux-gnu.2.28", 62),
    "manylinux_2_28_aarch64": Platform("aarch64-linux-gnu.2.28", 183),
    "macosx_11_0_arm64": Platform("aarch64-macos.11.0", 0x0100000C),
    "macosx_11_0_x86_64": Platform("x86_64-macos.11.0", 0x01000007),
    "win_amd64": Platform("x86_64-windows-gnu", 0x8664),
}


def number_at(binary: bytes, offset: int, kind: str = "I") -> int:
    return int(struct.unpack_from("<" + kind, binary, offset)[0])


def oldest_macos(binary: bytes) -> tuple[int, int]:
    build_version, at = 0x32, 32
    while number_at(binary, at) != build_version:
        at += number_at(binary, at + 4)
    version = number_at(binary, at + 12)
    return version >> 16, version >> 8 & 0xFF


def suits_tag(binary: bytes, tag: str) -> bool:
    """Whether an extension is for this system and processor, and needs no later version."""
    machine = PLATFORMS[tag].machine
    if tag.startswith("win"):
        return binary[:2] == b"MZ" and number_at(binary, number_at(binary, 60) + 4, "H") == machine
    promised = tuple(map(int, tag.split("_")[1:3]))
    if tag.startswith("macosx"):
        header = struct.pack("<II", 0xFEEDFACF, machine)
        return binary.startswith(header) and oldest_macos(binary) <= promised
    needed = [(2, int(minor)) for minor in re.findall(rb"GLIBC_2\.(\d+)", binary)]
    is_right = binary[:4] == b"\x7fELF" and number_at(binary, 18, "H") == machine
    return is_right and bool(needed) and max(needed) <= promised


def local_paths(files: dict[str, bytes]) -> list[str]:
    folders = [ROOT, Path(sys.prefix), Path(sys.base_prefix, "include"), Path.home() / ".cache"]
    return [
        f"{name} names {folder}"
        for name, data in files.items()
        for folder in folders
        if os.fsencode(folder) + b"/" in data
    ]


def licenses(for_windows: bool) -> dict[str, str]:
    """For each library in a package, the name of its notice and its SPDX expression."""
    sources = tomllib.loads((ROOT / "build-support/sources.toml").read_text("utf-8"))
    sources = {name: source for name, source in sources.items() if "addon" not in source}
    others = {"wasi-libc": "MIT", "musl": "MIT", "zig": "MIT", "unicode": "Unicode-3.0"}
    windows = {"mingw-w64": "ZPL-2.1"} if for_windows else {}
    return {name: source["license"] for name, source in sources.items()} | others | windows


def license_expression(for_windows: bool) -> str:
    """What a package's metadata must say. Our own licence comes first."""
    terms = {term for one in licenses(for_windows).values() for term in one.split(" AND ")}
    return " AND ".join(["MIT", *sorted(terms - {"MIT"})])


def wheel_problems(files: dict[str, bytes], tag: str) -> list[str]:
    problems = local_paths(files)
    for name in licenses(for_windows=tag.startswith("win")):
        if not files.get(f"{PACKAGE}notices/{name}.txt"):
            problems.append(f"the notice of {name} is missing")
    if not any(name.endswith(".dist-info/licenses/LICENSE") for name in files):
        problems.append("LICENSE is missing")
    binaries = [name for name in files if name.endswith((".so", ".pyd"))]
    if len(binaries) != 1 or not suits_tag(files[binaries[0]], tag):
        problems.append(f"{binaries} is not one extension for {tag}")
    return problems


def sdist_problems(files: dict[str, bytes]) -> list[str]:
    built = [f"{name} is a built file" for name in files if name.endswith((".so", ".wasm"))]
    return local_paths(files) + built + ["LICENSE is missing"] * ("LICENSE" not in files)


def make_wheel(tag: str) -> tuple[str, list[str]]:
    settings: dict[str, list[str] | str] = {
        "wheel.tags": f"cp311-abi3-{tag}",
        "build-dir": f"build/release/{tag}",
        "build.targets": "extension",
        "build.tool-args": "--quiet",
        "cmake.define.AMLA_TARGET": PLATFORMS[tag].zig_target,
        "cmake.define.AMLA_GUEST": str(GUEST),
    }
    name = build_wheel(str(DIST), settings)
    with zipfile.ZipFile(DIST / name) as wheel:
        files = {member: wheel.read(member) for member in wheel.namelist()}
    problems = wheel_problems(files, tag)
    if files.get(PACKAGE + "guest.wasm") != GUEST.read_bytes():
        problems.append("guest.wasm is not the one that was built")
    return name, problems


def make_sdist() -> tuple[str, list[str]]:
    name = build_sdist(str(DIST))
    with tarfile.open(DIST / name) as archive:
        streams = ((member.name, archive.extractfile(member)) for member in archive)
        files = {path.partition("/")[2]: stream.read() for path, stream in streams if stream}
    tracked = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")
    strays = sorted(set(files) - {*tracked, "PKG-INFO"})
    return name, sdist_problems(files) + [f"{stray} is not in git" for stray in strays]


def main() -> int:
    tags = sys.argv[1:] or list(PLATFORMS)
    if not set(tags) <= set(PLATFORMS):
        sys.exit(f"the platforms are {', '.join(PLATFORMS)}")
    os.chdir(ROOT)
    DIST.mkdir(exist_ok=True)
    built = [make_sdist(), *map(make_wheel, tags)]
    for name, problems in built:
        if problems:
            (DIST / name).unlink()
        print(f"dist/{name}", *(f"  removed: {problem}" for problem in problems), sep="\n")
    return any(problems for _, problems in built)


if __name__ == "__main__":
    sys.exit(main())
