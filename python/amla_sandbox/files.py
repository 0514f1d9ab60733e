"""The host's access to a sandbox's files."""

import os
import posixpath
import stat
from types import SimpleNamespace

from . import _abi
from ._fields import Fields
from ._native import Core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .changes import Change

    _Changes = list[Change]

_Path = str | os.PathLike[str]
_Names = list[str]


def absolute(path: _Path) -> str:
    return posixpath.normpath(posixpath.join("/workspace", path))


def _whole(path: _Path | None) -> bytes:
    return b"" if path is None else absolute(path).encode(errors="surrogateescape")


class FileStat(SimpleNamespace):
    """`mode` is as in os.stat, and `mtime` is in seconds since 1970."""

    mode: int
    size: int
    mtime: float

    @property
    def is_dir(self) -> bool:
        return stat.S_ISDIR(self.mode)


class FileSystem:
    """Relative paths start at /workspace. Failures are the usual kinds of OSError."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def _send(self, message: int, path: _Path, data: str | bytes | None = None) -> bytes:
        return self._core.file(message, os.fspath(path).encode(errors="surrogateescape"), data)

    def write(
        self,
        path: _Path,
        data: str | bytes | bytearray | memoryview,
        *,
        label: "str | Iterable[str] | None" = None,
    ) -> None:
        """Create or replace a file, and make its parent folders. Text is written as UTF-8.

        label: one or several, which the whole sandbox gets first.
        """
        for name in [label] if isinstance(label, str) else label or ():
            self._core.add_label(name)
        self._send(
            _abi.MSG_FS_WRITE,
            path,
            data if isinstance(data, str | bytes) else bytes(memoryview(data)),
        )

    def read(self, path: _Path) -> bytes:
        return self._send(_abi.MSG_FS_READ, path)

    def read_text(self, path: _Path) -> str:
        return self.read(path).decode()

    def list(self, path: _Path = ".") -> _Names:
        """The names in a folder, sorted."""
        fields, names = Fields(self._send(_abi.MSG_FS_LIST, path)), []
        while fields:
            names.append(fields.text())
        return names

    def stat(self, path: _Path) -> FileStat:
        fields = Fields(self._send(_abi.MSG_FS_STAT, path))
        return FileStat(mode=fields.u32(), size=fields.i64(), mtime=fields.i64() / 1e6)

    def exists(self, path: _Path) -> bool:
        try:
            self.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def mkdir(self, path: _Path) -> None:
        """Make a folder and its parents, if they are missing."""
        self._send(_abi.MSG_FS_MKDIR, path)

    def remove(self, path: _Path, *, recursive: bool = False) -> None:
        """Remove a file, a link or an empty folder; with `recursive`, any folder."""
        self._send(_abi.MSG_FS_REMOVE, path, int(recursive).to_bytes(4, "little"))

    def changes(self, path: _Path = "/workspace") -> "_Changes":
        """What differs under `path` from the mounts, by path. Outside them, all is "added"."""
        from .changes import read_changes

        return read_changes(Fields(self._send(_abi.MSG_FS_CHANGES, absolute(path))))

    def export_changes(self, folder: _Path, path: _Path = "/workspace") -> "_Changes":
        """Copy what was added or modified under `path` into a new or empty folder of the host.

        Returns all the changes, since deletions leave nothing to copy.
        """
        from pathlib import Path

        from .changes import write_changes

        changes = self.changes(path)
        write_changes(changes, absolute(path), Path(folder), self.read)
        return changes

    def diff(self, path: _Path | None = None) -> str:
        """The changes under `path`, or else in all the mounts, as a patch for `git apply` there.

        Bytes that are not UTF-8 are kept as lone surrogates, as in `os.fsdecode`.
        """
        return self._core.diff(_whole(path)).decode(errors="surrogateescape")

    def apply_changes(self, path: _Path | None = None) -> "_Changes":
        """Write the changes under `path`, or else all, back to the mounts. Returns those written.

        Raises ConflictError, and writes nothing, if one of those files has changed on the host.
        """
        from .changes import read_applied

        return read_applied(*self._core.apply_changes(_whole(path)))
