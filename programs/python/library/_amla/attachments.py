"""show(), which is the command of that name."""

import json
import os
import re
import subprocess

INLINE = re.compile(r"(data:|iVBOR|/9j/|R0lGO|UklGR|JVBER).{28}")


def show(what: object, save_as: str | os.PathLike[str] | None = None) -> None:
    """Attach a file to the result: by its path, or bytes, or the images in a tool's result."""
    path, data = "-", b""
    if isinstance(what, os.PathLike) or (isinstance(what, str) and not INLINE.match(what)):
        path = os.fspath(what)
    elif isinstance(what, bytes | bytearray | memoryview):
        data = bytes(what)
    else:
        data = json.dumps(what).encode()
    options = [] if save_as is None else ["-o", os.fspath(save_as)]
    done = subprocess.run(["/usr/bin/show", *options, "--", path], input=data, capture_output=True)
    if done.returncode:
        raise OSError(done.stderr.decode(errors="replace").strip())
