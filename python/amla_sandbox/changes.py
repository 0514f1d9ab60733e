"""What scripts have changed in a sandbox's files, and copying that to the host."""

from __future__ import annotations

import os
import stat
import warnings
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from . import _abi
from ._fields import Fields
from .result import ConflictError, LostStateWarning

_Kind = Literal["added", "modified", "deleted"]
_KINDS: dict[int, _Kind] = {
    _abi.CHANGE_ADDED: "added",
    _abi.CHANGE_MODIFIED: "modified",
    _abi.CHANGE_DELETED: "deleted",
}


class Change(NamedTuple):
    """`mode` is as in os.stat, and `target` is a symbolic link's."""

    kind: _Kind
    path: str
    mode: int
    target: str | None = None


def read_changes(fields: Fields) -> list[Change]:
    changes = []
    while fields:
        kind, mode, path, target = fields.u32(), fields.u32(), fields.text(), fields.text()
        changes.append(Change(_KINDS[kind], path, mode, target or None))
    return sorted(changes, key=lambda change: change.path.split("/"))


def read_applied(applied: bytes, skipped: bytes, conflict: bytes | None) -> list[Change]:
    if conflict:
        raise ConflictError(conflict.decode(errors="replace"))
    fields, lines = Fields(skipped), []
    while fields:
        lines.append(f"{fields.text()!r}, as {fields.text()}")
    if lines:
        more = f"; and {len(lines) - 10} more" if len(lines) > 10 else ""
        warnings.warn(f"not applied: {'; '.join(lines[:10])}{more}", LostStateWarning, stacklevel=3)
    return read_changes(Fields(applied))


def describe_applying(apply: Callable[[], list[Change]]) -> str:
    """Applies the changes, and says what was and was not written."""
    with warnings.catch_warnings(record=True, action="always", category=LostStateWarning) as left:
        lines = [f"{change.kind} {change.path!r}" for change in apply()]
    return "\n".join(lines + [str(each.message) for each in left]) or "no changes to apply"


def _is_name(name: str) -> bool:
    """On Windows, a backslash or a drive would make a path of it."""
    return name not in ("", "..") and PurePath(name).name == name


def _stays_inside(link: list[str], target: str) -> bool:
    """Only leading ".." can be judged from the text: a later one may follow another link."""
    names = [name for name in target.split("/") if name not in ("", ".")]
    climbs = len(list(takewhile("..".__eq__, names)))
    return not target.startswith("/") and climbs < len(link) and all(map(_is_name, names[climbs:]))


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
        if not all(map(_is_name, names)):
            raise ValueError(f"{change.path!r} would not be within the folder {top} on this system")
        path = folder.joinpath(*names)
        (path if stat.S_ISDIR(change.mode) else path.parent).mkdir(parents=True, exist_ok=True)
        if stat.S_ISREG(change.mode):
            with open(path, "xb", opener=partial(os.open, mode=change.mode & 0o755)) as file:
                file.write(read(change.path))
        elif change.target and _stays_inside(names, change.target):
            links.append((path, change.target))
        elif change.target:
            message = f"the link {change.path!r} was not exported: it may lead outside the folder"
            warnings.warn(message, LostStateWarning, stacklevel=3)
    for path, target in links:
        path.symlink_to(target)
