"""Host folders beneath a sandbox's files, and what has changed above them."""

from __future__ import annotations

import os
import posixpath
import stat
import struct
import warnings
from collections.abc import Callable, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from . import _native
from .result import LostStateWarning

Mounts = Mapping[str, str | os.PathLike[str]]
_KINDS: tuple[Literal["added", "modified", "deleted"], ...] = ("added", "modified", "deleted")


class Change(NamedTuple):
    """`mode` is as in os.stat, and `target` is a symbolic link's."""

    kind: Literal["added", "modified", "deleted"]
    path: str
    mode: int
    target: str | None = None


def absolute(path: str | os.PathLike[str]) -> str:
    return posixpath.normpath(posixpath.join("/workspace", path))


def open_mounts(mounts: Mounts) -> _native.Mounts:
    if not isinstance(mounts, Mapping):
        raise TypeError(f"mounts must map paths in the sandbox to host folders, not be {mounts!r}")
    pairs = sorted((os.fsencode(absolute(at)), os.fsencode(host)) for at, host in mounts.items())
    if any(b"\0" in point + host for point, host in pairs):
        raise ValueError("a mount's path cannot hold a NUL")
    return _native.open_mounts(b"".join(b"%b\0%b\0" % pair for pair in pairs))


def read_changes(fields: bytes) -> list[Change]:
    at = 0

    def number() -> int:
        nonlocal at
        at += 4
        return int(struct.unpack_from("<I", fields, at - 4)[0])

    def text() -> str:
        nonlocal at
        size = number()
        at += size
        return fields[at - size : at].decode(errors="surrogateescape")

    changes = []
    while at < len(fields):
        changes.append(Change(_KINDS[number()], mode=number(), path=text(), target=text() or None))
    return sorted(changes, key=lambda change: change.path.split("/"))


def _stays_inside(link: list[str], target: str) -> bool:
    """Only leading ".." can be judged from the text: a later one may follow another link."""
    names = target.split("/")
    climbs = len(list(takewhile("..".__eq__, names)))
    return bool(names[0]) and climbs < len(link) and ".." not in names[climbs:]


def write_changes(
    changes: list[Change], top: str, folder: Path, read: Callable[[str], bytes]
) -> None:
    """Links come last, so that nothing is written through one."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty, and an export overwrites nothing")
    links = []
    for change in changes:
        if change.kind == "deleted" or (change.path == top and stat.S_ISDIR(change.mode)):
            continue
        names = change.path.removeprefix(top.rstrip("/") + "/").split("/")
        if {"", ".", ".."} & set(names):
            raise ValueError(f"{change.path!r} is not within the folder {top}")
        path = folder.joinpath(*names)
        (path if stat.S_ISDIR(change.mode) else path.parent).mkdir(parents=True, exist_ok=True)
        if stat.S_ISREG(change.mode):
            with path.open("xb") as file:
                file.write(read(change.path))
            path.chmod(change.mode & 0o755)
        elif change.target and _stays_inside(names, change.target):
            links.append((path, change.target))
        elif change.target:
            message = f"the link {change.path!r} was not exported: it may lead outside the folder"
            warnings.warn(message, LostStateWarning, stacklevel=3)
    for path, target in links:
        path.symlink_to(target)
