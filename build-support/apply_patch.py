"""Apply a patch whose lines may have moved, as `git apply` would. A build needs no git."""

import sys
from pathlib import Path

import patch_ng  # type: ignore[import-untyped]


def find_nearest(lines: list[bytes], wanted: list[bytes], expected: int, least: int) -> int | None:
    for distance in range(max(expected, len(lines)) + 1):
        for at in (expected + distance, expected - distance):
            if at >= least and lines[at : at + len(wanted)] == wanted:
                return at
    return None


def apply_patch(patch: Path, folder: Path) -> None:
    changes = patch_ng.fromfile(str(patch))
    if not changes:
        sys.exit(f"{patch} is not a patch")
    for change in changes.items:
        file = folder / change.source.decode().removeprefix("a/")
        if not file.is_file():  # The patch makes it, or patch_ng reports it.
            continue
        lines = [line.rstrip(b"\r") for line in file.read_bytes().split(b"\n")]
        shift = least = 0
        for hunk in change.hunks:
            wanted = [line[1:].rstrip(b"\r\n") for line in hunk.text if line[:1] in b" -"]
            at = find_nearest(lines, wanted, hunk.startsrc - 1 + shift, least)
            if at is None:
                sys.exit(
                    f"{patch}: the hunk for line {hunk.startsrc} of {file.name} does not apply; "
                    f"run build-support/refresh_patches.py {patch.parent.name}"
                )
            shift, least = at + 1 - hunk.startsrc, at + len(wanted)
            hunk.startsrc = at + 1
    if not changes.apply(root=str(folder)):
        sys.exit(f"{patch} does not apply")
