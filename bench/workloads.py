"""Reads the scripts in workloads/, and makes the inputs that they name."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import data
from engines import native_environment
from peers import HERE, HOME

Entry = dict[str, Any]
KEYS = {"script", "expect", "inputs", "scaled", "why", "python", "calls"}


@cache
def entries() -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for path in sorted((HERE / "workloads").glob("*.toml")):
        for group, rows in tomllib.loads(path.read_text(encoding="utf-8")).items():
            for name, entry in rows.items():
                if name in found:
                    sys.exit(f"{path.name}: there is already a row named {name}")
                if unknown := entry.keys() - KEYS:
                    sys.exit(f"{path.name}: {name} has the unknown key {min(unknown)}")
                found[name] = entry | {"group": group}
    return found


@cache
def recipes() -> dict[str, str]:
    """The command that makes each input that is not from data.py."""
    found: dict[str, str] = {}
    for entry in entries().values():
        for name, command in entry.get("inputs", {}).items():
            if name.rstrip("/") in data.INPUTS or found.setdefault(name, command) != command:
                sys.exit(f"two different inputs are named {name}")
    return found


def names(script: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(word)}(?![\w.])", script))


def inputs_named(script: str) -> list[str]:
    return [name for name in (*data.INPUTS, *recipes()) if names(script, name.rstrip("/"))]


def script_at(entry: Entry, scale: float) -> str:
    if "scaled" not in entry:
        return str(entry["script"])
    return re.sub(rf"\b{entry['scaled']}\b", str(round(entry["scaled"] * scale)), entry["script"])


@cache
def make_input(name: str, scale: float) -> Path:
    """Its path, in a folder of its own whose name changes with all that it is made from."""
    command = recipes().get(name, "")
    sources = [make_input(other, scale) for other in inputs_named(command) if other != name]
    origin = [command, *(source.parent.name for source in sources), Path(data.__file__).read_text()]
    folder = HOME / "inputs" / f"{name.rstrip('/')}-{scale:g}-{zlib.crc32(repr(origin).encode()):x}"
    if not folder.exists():
        print(f"making {name} at scale {scale:g}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as unfinished:
            made = Path(unfinished, "made", name)
            made.parent.mkdir()
            if command:
                follow_recipe(name, made, sources, scale)
            else:
                data.write(made, scale)
            if not folder.exists():  # Another run may have been quicker.
                made.parent.rename(folder)
    return folder / name


def follow_recipe(name: str, made: Path, sources: list[Path], scale: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for source in sources:
            copy = shutil.copytree if source.is_dir() else shutil.copy
            copy(source, os.path.join(folder, source.name))
        if name.endswith("/"):
            made.mkdir()
        env = native_environment() | {"OUT": str(made), "PERCENT": f"{scale * 100:.0f}"}
        output = subprocess.check_output(["bash", "-c", recipes()[name]], cwd=folder, env=env)
        if not name.endswith("/"):
            made.write_bytes(output)
