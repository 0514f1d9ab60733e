"""An fsspec filesystem as a mount's store. amla.h describes the two calls, under AmlaStore."""

import contextlib
import datetime
import errno
import hashlib
import logging
import os
import posixpath
import stat
from typing import Any

from . import _abi
from ._stores import encode_entry

_NOT_EMPTY = 39  # Linux's
# These have the same numbers on every system.
_ERRORS = {
    FileNotFoundError: errno.ENOENT,
    PermissionError: errno.EACCES,
    NotADirectoryError: errno.ENOTDIR,
    IsADirectoryError: errno.EISDIR,
    NotImplementedError: errno.EROFS,
}
_TIMES = ("mtime", "LastModified", "last_modified", "updated", "created")
# In order of preference. A store's listing and its `info` often differ in all else.
_VERSIONS = ("ETag", "etag", "generation", "sha", "CRC")


def _number(error: Exception) -> int:
    for kind, number in _ERRORS.items():
        if isinstance(error, kind):
            return number
    # The script sees only a number, since the text may have a signed URL in it.
    logging.getLogger("amla_sandbox").warning("a mounted filesystem failed", exc_info=error)
    return errno.EIO


def _seconds(info: dict[str, Any]) -> float:
    time = next((info[key] for key in _TIMES if info.get(key)), 0)
    if isinstance(time, str):
        with contextlib.suppress(ValueError):
            time = datetime.datetime.fromisoformat(time)
    if isinstance(time, datetime.datetime):
        time = time.timestamp()
    return max(time, 0) if isinstance(time, int | float) else 0


def _entry(info: dict[str, Any]) -> bytes:
    size, mtime = info.get("size") or 0, round(_seconds(info) * 1e6)
    if info.get("islink") or info["type"] == "link":
        mode, target = stat.S_IFLNK | 0o777, os.fsencode(info.get("destination") or "")
    elif info["type"] == "directory":
        mode, target = stat.S_IFDIR | 0o755, b""
    else:
        version = next((info[key] for key in _VERSIONS if info.get(key)), mtime)
        mode = stat.S_IFREG | 0o644 if info["type"] == "file" else stat.S_IFIFO
        target = hashlib.blake2b(repr((size, version)).encode(), digest_size=8).digest()
    name = os.fsencode(posixpath.basename(info["name"].rstrip("/")))
    return encode_entry(mode, size, mtime, name, target)


class Store:
    def __init__(self, fs: Any, root: str) -> None:
        self._fs = fs
        self._root = root

    def _path(self, inner: bytes) -> str:
        return posixpath.join(self._root, os.fsdecode(inner)) if inner else self._root

    def _list(self, path: str) -> list[dict[str, Any]]:
        """An object store may list a folder's own marker among its entries."""
        own = self._fs._strip_protocol(path).strip("/")
        return [info for info in self._fs.ls(path, detail=True) if info["name"].strip("/") != own]

    def _answer(self, kind: int, path: str, offset: int, room: int) -> bytes:
        if kind == _abi.MOUNT_LIST:
            return b"".join(map(_entry, self._list(path)))
        if kind == _abi.MOUNT_STAT:
            self._fs.invalidate_cache(path)
        info = self._fs.info(path)
        if kind == _abi.MOUNT_STAT:
            return _entry(info)
        if info.get("islink") or info["type"] != "file":
            raise PermissionError
        # Some stores refuse a range that is past the end.
        size = info.get("size")
        end = offset + room if size is None else min(offset + room, size)
        return bytes(self._fs.cat_file(path, start=offset, end=end))[:room] if offset < end else b""

    def ask(self, kind: int, inner: bytes, offset: int, room: int) -> bytes | int:
        try:
            return self._answer(kind, self._path(inner), offset, room)
        except Exception as error:
            return _number(error)

    def change(self, inner: bytes, old_mode: int, mode: int, data: bytes | None) -> int:
        path = self._path(inner)
        try:
            if stat.S_ISLNK(mode) or (mode and stat.S_ISLNK(old_mode)):
                return errno.EPERM
            if data is not None:
                self._fs.pipe_file(path, data)
            elif mode and not old_mode:
                self._fs.makedirs(path, exist_ok=True)
            elif not mode and not stat.S_ISDIR(old_mode):
                self._fs.rm_file(path)
            elif not mode and self._list(path):
                return _NOT_EMPTY
            elif not mode:
                with contextlib.suppress(FileNotFoundError):
                    self._fs.rmdir(path)
        except Exception as error:
            return _number(error)
        return 0


def open_store(source: Any, root: str) -> Store | bytes:
    """A folder of this machine is given by its path, so that no link in it is ever followed."""
    try:
        from fsspec.core import url_to_fs
        from fsspec.implementations.dirfs import DirFileSystem
        from fsspec.implementations.local import LocalFileSystem
    except ImportError as error:
        raise ImportError(f"mounting {source!r} needs fsspec: pip install fsspec") from error
    fs, root = url_to_fs(source) if isinstance(source, str) else (source, root)
    while isinstance(fs, DirFileSystem):
        fs, root = fs.fs, posixpath.join(fs.path, root.lstrip("/"))
    if isinstance(fs, LocalFileSystem):
        if not root:
            raise ValueError("give a folder as the root of a local filesystem")
        return os.fsencode(fs._strip_protocol(root))
    if root.strip("/") and not fs.isdir(root):
        raise FileNotFoundError(errno.ENOENT, "No such folder", root)
    return Store(fs, root or fs.root_marker)
