"""Host folders beneath a sandbox's files."""

import os
from collections.abc import Mapping

from . import _native
from .files import absolute

Mounts = Mapping[str, str | os.PathLike[str]]


def open_mounts(mounts: Mounts) -> "_native.Mounts":
    if not isinstance(mounts, Mapping):
        raise TypeError(f"mounts must map paths in the sandbox to host folders, not be {mounts!r}")
    pairs = sorted((os.fsencode(absolute(at)), os.fsencode(host)) for at, host in mounts.items())
    if any(b"\0" in point + host for point, host in pairs):
        raise ValueError("a mount's path cannot hold a NUL")
    return _native.open_mounts(b"".join(b"%b\0%b\0" % pair for pair in pairs))
