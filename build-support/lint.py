"""Check files with clang-format, clang-tidy, ruff and mypy: lint.py [--fix] FILE..."""

import json
import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BIN = Path(sys.executable).parent


def run(tool: str, *words: str) -> bool:
    done = subprocess.run([BIN / tool, *words], capture_output=True, text=True)
    if done.returncode:
        print(done.stdout, done.stderr, sep="", end="")
    return done.returncode == 0


def tidy_commands(files: list[str]) -> list[list[str]]:
    builds = {}
    for build in ("build/wasm", "build/native"):
        for entry in json.loads(Path(build, "compile_commands.json").read_text()):
            builds[os.path.relpath(entry["file"])] = build
    # gcc's sanitizers and zig's names for targets mean nothing to clang-tidy.
    extra = ["--quiet", "--extra-arg=-fno-sanitize=all", "--extra-arg=-Wno-error"]
    extra.append(f"--extra-arg=--target={sysconfig.get_config_var('HOST_GNU_TYPE')}")
    return [["clang-tidy", "-p", builds[file], *extra, file] for file in files if file in builds]


def main() -> int:
    fix = sys.argv[1:2] == ["--fix"]
    given = [Path(word) for word in sys.argv[1 + fix :]]
    files = [str(file) for path in given for file in (path.rglob("*") if path.is_dir() else [path])]
    c = [file for file in files if file.endswith((".c", ".h"))]
    python = [file for file in files if file.endswith((".py", ".pyi"))]
    typed = [file for file in python if not file.startswith("tests/")]
    if fix:
        steps = [(["clang-format", "-i"], c), (["ruff", "format"], python)]
        steps += [(["ruff", "check", "--fix"], python)]
        return not all([run(*tool, *targets) for tool, targets in steps if targets])
    steps = [(["clang-format", "--dry-run", "-Werror"], c), (["python", "-m", "mypy"], typed)]
    steps += [(["ruff", "check"], python), (["ruff", "format", "--check"], python)]
    commands = [[*tool, *targets] for tool, targets in steps if targets] + tidy_commands(c)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return not all(list(pool.map(lambda command: run(*command), commands)))


if __name__ == "__main__":
    sys.exit(main())
