"""Showing and applying what scripts have changed in the mounted folders."""

import re
import sys

from ..changes import describe_applying
from ..result import ConflictError
from ..sandbox import Sandbox


def print_diff(sandbox: Sandbox) -> None:
    patch = sandbox.fs.diff()
    if sys.stdout.isatty():
        # A script wrote it, and must not be able to hide lines from whoever reviews it.
        patch = re.sub("[\0-\b\v-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], patch)
    sys.stdout.flush()
    sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()


def apply(sandbox: Sandbox) -> bool:
    try:
        report = describe_applying(sandbox.fs.apply_changes)
    except (ConflictError, OSError, ValueError) as error:
        print(f"amla: {error}", file=sys.stderr)
        return False
    print(report, file=sys.stderr)
    return True
