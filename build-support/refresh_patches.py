"""Rewrite patches/NAME/ so that it fits the source that sources.toml pins. Needs git.

The patches are applied in turn in build/patching/NAME. Where a hunk is rejected, or after the patch
that --edit names, this stops. Change the files there, delete any .rej, and run it with --continue.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

from fetch_sources import ROOT, read_sources, unpack

SETTINGS = ["-c", "user.name=refresh", "-c", "user.email=", "-c", "core.autocrlf=false"]


def git(folder: Path, *arguments: str) -> bytes:
    return subprocess.check_output(["git", *SETTINGS, *arguments], cwd=folder)


def commit(folder: Path, message: str) -> None:
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--quiet", "--allow-empty", "--no-verify", "--no-gpg-sign", "-m", message)


def rewrite(patch: Path, folder: Path) -> None:
    """Keeps the patch's description, and gives it the changes since the last commit."""
    if rejected := sorted(folder.rglob("*.rej")):
        sys.exit(f"{patch.name}: apply {rejected[0]} by hand, delete it, and use --continue")
    commit(folder, patch.name)
    diff = git(folder, "diff-tree", "--patch", "HEAD^", "HEAD")
    diff = re.sub(rb"(?m)^(diff --git|index|new file mode|deleted file mode) .*\n", b"", diff)
    diff = re.sub(rb"(?m)^(@@ .*? @@).*", rb"\1", diff)
    description = re.split(rb"(?m)^(?:diff |--- )", patch.read_bytes(), maxsplit=1)[0]
    patch.write_bytes(description + diff)
    if not diff:
        print(f"{patch.name} now changes nothing: delete it")


def refresh(patches: list[Path], folder: Path, resumes: bool, edit: str | None = None) -> None:
    """`folder` holds the source, as it was unpacked or as the last call left it."""
    if not resumes:
        git(folder, "init", "--quiet")
        commit(folder, "upstream")
    done = int(git(folder, "rev-list", "--count", "HEAD")) - 1
    for number, patch in enumerate(patches[done:]):
        if number > 0 or not resumes:
            options = ["-C1", "--unidiff-zero", "--reject", "--whitespace=nowarn"]
            options.append("-p1" if b"\n+++ b/" in patch.read_bytes() else "-p0")
            command = ["git", "apply", *options, str(patch)]
            applied = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            if applied.returncode and not any(folder.rglob("*.rej")):
                sys.exit(f"{patch.name}: {applied.stderr.decode()}Apply it by hand, and --continue")
            if patch.stem == edit:
                print(f"{patch.name} is applied: edit the files in {folder}, and use --continue")
                return
        rewrite(patch, folder)


def main() -> None:
    sources = read_sources()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=sources)
    parser.add_argument("--edit", metavar="PATCH", help="a patch's name, without .patch")
    parser.add_argument("--continue", dest="resumes", action="store_true")
    options = parser.parse_args()
    folder = ROOT / "build" / "patching" / options.name
    patches = sorted((ROOT / "patches" / options.name).glob("*.patch"))
    if options.edit and options.edit not in [patch.stem for patch in patches]:
        parser.error(f"there is no patches/{options.name}/{options.edit}.patch")
    if not options.resumes:
        shutil.rmtree(folder, ignore_errors=True)
        unpack(sources[options.name], folder)
    elif not (folder / ".git").exists():
        parser.error("there is nothing to continue")
    refresh(patches, folder, options.resumes, options.edit)


if __name__ == "__main__":
    main()
