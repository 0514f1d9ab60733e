"""show(), which is the command of that name."""

import io
import json
import os
import re
import subprocess

INLINE = re.compile(r"(data:|iVBOR|/9j/|R0lGO|UklGR|JVBER).{28}")


def show(what: object, save_as: str | os.PathLike[str] | None = None) -> None:
    """Attach a file to the result: by its path, or bytes, a figure, or a tool's images."""
    path, data = "-", b""
    if isinstance(what, os.PathLike) or (isinstance(what, str) and not INLINE.match(what)):
        path = os.fspath(what)
    elif isinstance(what, bytes | bytearray | memoryview):
        data = bytes(what)
    elif hasattr(what, "savefig"):
        what.savefig(image := io.BytesIO(), format="png")
        data = image.getvalue()
    elif hasattr(what, "_repr_png_"):
        data = what._repr_png_()
    else:
        data = json.dumps(what).encode()
    options = [] if save_as is None else ["-o", os.fspath(save_as)]
    done = subprocess.run(["/usr/bin/show", *options, "--", path], input=data, capture_output=True)
    if done.returncode:
        raise OSError(done.stderr.decode(errors="replace").strip())
