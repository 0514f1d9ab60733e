"""Check files with clang-format, clang-tidy, ruff and mypy: lint.py [--fix] FILE..."""

import json
import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BIN = Path(sys.executable).parent
# Compiled as a part of QuickJS.
ENGINE = "guest/js/engine/"
# It runs on the sandbox's Python, and stands in for modules that the host's code imports.
GLUE = ("programs/python/library/", "addons/pandas/library/")
TESTS = ("tests/", "addons/pandas/tests/")
MYPY_FOR_GLUE = "python -m mypy --python-version 3.13 --cache-dir .mypy_cache/glue"
PROGRAMS = ("programs/", "addons/", "tests/programs/probe/")


def run(command: list[str]) -> bool:
    done = subprocess.run([BIN / command[0], *command[1:]], capture_output=True, text=True)
    if done.returncode:
        print(done.stdout, done.stderr, sep="", end="")
    return done.returncode == 0


def tidy_commands(files: list[str]) -> list[list[str]]:
    builds = {}
    for build in ("build/wasm", "build/native"):
        for entry in json.loads(Path(build, "compile_commands.json").read_text()):
            builds[os.path.relpath(entry["file"])] = build
    # gcc's sanitizers and zig's names for targets mean nothing to clang-tidy.
    tidy = ["clang-tidy", "--quiet", "--extra-arg=-fno-sanitize=all", "--extra-arg=-Wno-error"]
    # Unless the file is named, its HeaderFilterRegex is ignored and no header is checked.
    tidy.append("--config-file=.clang-tidy")
    native = [f"--extra-arg=--target={sysconfig.get_config_var('HOST_GNU_TYPE')}"]
    # A program's files have a C library of their own, and build for nothing else.
    wasm = ["--extra-arg=--target=wasm32", "--extra-arg=-mcpu=lime1", "--extra-arg=-msimd128"]
    commands = [
        [*tidy, *(wasm if file.startswith(PROGRAMS) else native), "-p", builds[file], file]
        for file in files
        if file in builds
    ]
    if engine := [{"name": file} for file in files if file.startswith(ENGINE)]:
        quickjs = next(file for file in builds if file.endswith("/quickjs.c"))
        only_ours = ["--line-filter", json.dumps(engine)]
        commands.append([*tidy, *native, "-p", builds[quickjs], quickjs, *only_ours])
    return commands


def on_files(*steps: tuple[str, list[str]]) -> list[list[str]]:
    return [[*command.split(), *files] for command, files in steps if files]


def main() -> int:
    fix = sys.argv[1:2] == ["--fix"]
    given = [Path(word) for word in sys.argv[1 + fix :]]
    files = [str(file) for path in given for file in (path.rglob("*") if path.is_dir() else [path])]
    c = [file for file in files if file.endswith((".c", ".cpp", ".h", ".inc"))]
    python = [file for file in files if file.endswith((".py", ".pyi"))]
    if fix:
        fixes = (
            ("clang-format -i", c),
            ("ruff check --fix --exit-zero", python),
            ("ruff format", python),
        )
        return not all([run(command) for command in on_files(*fixes)])
    commands = on_files(
        ("clang-format --dry-run -Werror", c),
        ("python -m mypy", [file for file in python if not file.startswith(TESTS + GLUE)]),
        (MYPY_FOR_GLUE, [file for file in python if file.startswith(GLUE)]),
        ("ruff check", python),
        ("ruff format --check", python),
    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return not all(list(pool.map(run, tidy_commands(c) + commands)))


if __name__ == "__main__":
    sys.exit(main())
