"""Reads the scripts in workloads/, and makes their jobs and the inputs that those name."""

import hashlib
import inspect
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import data
from host_tools import TOOLS
from jobs import Job, copy_folder, native_environment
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
                found[name] = entry | {"group": group, "file": path.name}
                found[name] |= {"is_core": path.stem == "main", "is_js": name.startswith("js-")}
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


def grows(entry: Entry) -> bool:
    is_large = entry["group"] in ("large", "json", "javascript")
    return is_large and ("scaled" in entry or bool(inputs_named(entry["script"])))


def commands(among: Iterable[Entry]) -> dict[str, bool]:
    """Whether each of the sandbox's commands is a word in one of these shell scripts."""
    table = (HERE.parent / "guest" / "commands.def").read_text(encoding="utf-8")
    scripts = " ".join(entry["script"] for entry in among if not entry["is_js"])
    words = set(re.split(r"""[\s|&;()<>`'"]+""", scripts))
    found = re.findall(r"^COMMAND\((\w+)\)", table, re.MULTILINE)
    found = [name for name in found if name not in ("curl", "wget")]  # See http_overhead.py.
    found = ["[" if name == "bracket" else name for name in found]
    return {name: name in words for name in found}


def make_job(entry: Entry, scale: float, cpu: bool) -> Job:
    creates = entry["group"] in ("start", "small")
    # These make their own files, and loading an input of the same name would be on the clock.
    folder, files = gather(() if creates else tuple(inputs_named(entry["script"])), scale)
    calls_tools = entry["group"] == "tools" or "expect" in entry
    tools = [name for name in TOOLS if calls_tools and names(entry["script"], name)]
    return {
        "script": script_at(entry, scale),
        "language": "javascript" if entry["is_js"] else "shell",
        "python": entry.get("python", ""),
        "folder": str(folder),
        "files": files,
        "tools": tools,
        "is_async": any(inspect.iscoroutinefunction(TOOLS[name]) for name in tools),
        "create": creates,
        "cpu": cpu,
    }


def script_at(entry: Entry, scale: float) -> str:
    if "scaled" not in entry:
        return str(entry["script"])
    return re.sub(rf"\b{entry['scaled']}\b", str(round(entry["scaled"] * scale)), entry["script"])


def make_once(folder: Path, fill: Callable[[Path], None]) -> None:
    if folder.exists():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        unfinished = Path(scratch, "unfinished")
        unfinished.mkdir()
        fill(unfinished)
        if not folder.exists():  # Another run may have been quicker.
            unfinished.rename(folder)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@cache
def gather(inputs: tuple[str, ...], scale: float) -> tuple[Path, list[str]]:
    """A folder with just these inputs, and the names of its files."""
    sources = [make_input(name, scale) for name in inputs]
    folder = HOME / "input-sets" / digest(*(source.parent.name for source in sources))

    def link(to: Path) -> None:
        for source in sources:
            shutil.copytree(source.parent, to, copy_function=os.link, dirs_exist_ok=True)

    make_once(folder, link)
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    return folder, [path.relative_to(folder).as_posix() for path in files]


@cache
def make_input(name: str, scale: float) -> Path:
    """Its path, in a folder of its own whose name changes with all that it is made from."""
    command = recipes().get(name, "")
    sources, _ = gather(tuple(other for other in inputs_named(command) if other != name), scale)
    origin = digest(command, sources.name, Path(data.__file__).read_bytes())
    folder = HOME / "inputs" / f"{name.rstrip('/')}-{scale:g}-{origin}"

    def fill(to: Path) -> None:
        print(f"making {name} at scale {scale:g}", file=sys.stderr)
        if command:
            follow_recipe(name, to / name, sources, scale)
        else:
            data.write(to / name, scale)

    make_once(folder, fill)
    return folder / name


def follow_recipe(name: str, made: Path, sources: Path, scale: float) -> None:
    with copy_folder(sources) as folder:
        if name.endswith("/"):
            made.mkdir()
        env = native_environment() | {"OUT": str(made), "PERCENT": f"{scale * 100:.0f}"}
        output = subprocess.check_output(["bash", "-c", recipes()[name]], cwd=folder, env=env)
        if not name.endswith("/"):
            made.write_bytes(output)
