"""The operator's packages. This opens archives, and host/mount/packages.c does the rest."""

import errno
import functools
import os
import re
import stat
from collections.abc import Iterable, Iterator

from . import _abi, _native
from ._stores import encode_entry
from .mounts import encode_path

Packages = Iterable[str | os.PathLike[str]]


def _read_wheel(path: str) -> Iterator[tuple[str, bytes]]:
    import zipfile

    with zipfile.ZipFile(path) as wheel:
        for member in wheel.infolist():
            if not member.is_dir():
                yield re.sub(r"^[^/]+\.data/purelib/", "", member.filename), wheel.read(member)


def _read_tarball(path: str) -> Iterator[tuple[str, bytes]]:
    import tarfile

    with tarfile.open(path) as tarball:
        for member in tarball:
            if member.isfile() and (stream := tarball.extractfile(member)):
                yield member.name.partition("/")[2], stream.read()


class _Archive:
    """A wheel or an npm tarball, in memory, as the store that amla.h describes under AmlaStore."""

    def __init__(self, path: str, mtime: int) -> None:
        self._files: dict[bytes, bytes] = {}
        self._folders: dict[bytes, dict[bytes, bytes]] = {b"": {}}
        for text, data in (_read_wheel if path.endswith(".whl") else _read_tarball)(path):
            names = [name for name in os.fsencode(text).split(b"/") if name not in (b"", b".")]
            self._files[b"/".join(names)] = data
            for depth, name in enumerate(names):
                is_file = depth == len(names) - 1
                mode, size = (
                    (stat.S_IFREG | 0o644, len(data)) if is_file else (stat.S_IFDIR | 0o755, 0)
                )
                folder = self._folders.setdefault(b"/".join(names[:depth]), {})
                folder[name] = encode_entry(mode, size, mtime, name, b"%d" % mtime * is_file)

    def ask(self, kind: int, inner: bytes, offset: int, room: int) -> bytes | int:
        folder, _, name = inner.rpartition(b"/")
        try:
            if kind == _abi.MOUNT_LIST:
                return b"".join(self._folders[inner].values())
            if kind == _abi.MOUNT_STAT:
                return self._folders[folder][name]
            return self._files[inner][offset : offset + room]
        except KeyError:
            return errno.ENOENT


@functools.lru_cache(64)
def _open_archive(path: str, mtime: int, size: int) -> _Archive:
    """Sandboxes share it. The time and size make a file that has changed count as another."""
    if not path.endswith((".whl", ".tgz")):
        raise ValueError(f"cannot add {path}: a package is a .whl, an npm .tgz or a folder")
    try:
        return _Archive(path, mtime)
    except PermissionError:
        raise
    except Exception as error:
        raise ValueError(f"cannot add {path}, which is damaged: {error}") from error


def add_packages(mounts: "_native.Mounts | None", packages: Packages) -> "_native.Mounts":
    if isinstance(packages, str | bytes | os.PathLike):
        raise TypeError(f"packages must be a list of paths, not {packages!r}")
    mounts = mounts or _native.open_mounts([])
    for path in map(os.path.abspath, packages):
        try:
            facts = os.stat(path)
        except FileNotFoundError:
            advice = "packages are given as files or folders, not by name: download them first"
            raise FileNotFoundError(errno.ENOENT, advice, path) from None
        is_folder = stat.S_ISDIR(facts.st_mode)
        archive = (
            None if is_folder else _open_archive(path, facts.st_mtime_ns // 1000, facts.st_size)
        )
        _native.add_packages(mounts, encode_path(path), archive)
    return mounts
