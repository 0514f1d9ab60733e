"""Host folders and object stores beneath a sandbox's files."""

import os
from collections.abc import Iterable, Mapping

from . import _native
from .files import absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _names(given: str | Iterable[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


class Mount:
    """Files that scripts see at a path. What they change stays in the sandbox until it is applied.

    source: a folder, an fsspec filesystem, or a URL that fsspec opens, such as "s3://bucket/data".
    read_only: scripts cannot change them even in the sandbox.
    exclude: what scripts cannot see, as in .gitignore: ".env", "*.pem", "config/secrets".
    label: one or several, which the sandbox has from its start.
    root: the folder of a filesystem to mount, by default its top.
    """

    __slots__ = ("exclude", "labels", "read_only", "root", "source")

    def __init__(
        self,
        source: "str | os.PathLike[str] | Any",
        read_only: bool = False,
        exclude: str | Iterable[str] = (),
        *,
        label: str | Iterable[str] | None = None,
        root: str = "",
    ) -> None:
        if not isinstance(source, str | os.PathLike) and not hasattr(source, "cat_file"):
            raise TypeError(f"a mount is of a folder or an fsspec filesystem, not {source!r}")
        if not isinstance(read_only, bool):
            raise TypeError(f"read_only is a bool, not {read_only!r}")
        if root and isinstance(source, str | os.PathLike):
            raise ValueError("root is for a filesystem; add it to the folder or the URL instead")
        self.source = source
        self.read_only = read_only
        self.exclude = _names(exclude)
        self.labels = _names(label)
        self.root = root

    def __repr__(self) -> str:
        return f"Mount({self.source!r}, read_only={self.read_only}, exclude={list(self.exclude)})"


Mounts = Mapping[str, "Mount | str | os.PathLike[str] | Any"]


def encode_path(text: "str | os.PathLike[str]") -> bytes:
    if b"\0" in (data := os.fsencode(text)):
        raise ValueError("a mount's paths cannot hold a NUL")
    return data


def _open_source(mount: Mount) -> object:
    source = mount.source
    if isinstance(source, os.PathLike) or (isinstance(source, str) and "://" not in source):
        return encode_path(source)
    from ._fsspec import open_store

    return open_store(source, mount.root)


def open_mounts(mounts: Mounts) -> "tuple[_native.Mounts, tuple[str, ...]]":
    """They come with their labels."""
    if not isinstance(mounts, Mapping):
        raise TypeError(f"mounts must map paths in the sandbox to host folders, not be {mounts!r}")
    rows = []
    labels: list[str] = []
    for at, given in mounts.items():
        mount = given if isinstance(given, Mount) else Mount(given)
        exclude = b"".join(encode_path(pattern) + b"\0" for pattern in mount.exclude)
        rows.append((encode_path(absolute(at)), _open_source(mount), exclude, mount.read_only))
        labels += mount.labels
    return _native.open_mounts(rows), tuple(labels)
