"""Files that hold secrets, or what scripts and tools said."""

import os


def private(path: str, flags: int) -> int:
    """An opener for `open`, with which only its owner can read a new file."""
    return os.open(path, flags, 0o600)
