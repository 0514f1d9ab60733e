"""Gather the C library, with zig's part of it, in an archive: archive_libc.py OUT OBJECT..."""

import subprocess
import sys
from pathlib import Path

from link_guest import ZIG
from link_program import zig_libraries

if __name__ == "__main__":
    out, *objects = sys.argv[1:]
    Path(out).unlink(missing_ok=True)
    # With L, an archive's members are added in place of the archive.
    sys.exit(subprocess.call([*ZIG, "ar", "qcsL", out, *objects, *zig_libraries()]))
