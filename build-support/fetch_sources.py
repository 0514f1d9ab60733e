"""Unpack and patch the third-party sources of sources.toml: fetch_sources.py OUT_FOLDER."""

import hashlib
import re
import shutil
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path, PurePosixPath

from apply_patch import apply_patch
from download_source import Source, download

ROOT = Path(__file__).resolve().parent.parent


def licence_comment(code: bytes, words: str) -> bytes:
    """A source file's opening comment, or else the first that holds these words."""
    at = code.index(words.encode())
    return code[max(code.rfind(b"/*", 0, at), 0) : code.index(b"*/", at)]


def unpack(source: Source, folder: Path) -> None:
    notices = []
    wanted = dict(notice.partition("#")[::2] for notice in source["notices"])
    with tarfile.open(download(source)) as archive:
        for member in archive:
            path = PurePosixPath(*PurePosixPath(member.name).parts[1:])
            is_skipped = any(path.is_relative_to(part) for part in source.get("skip", []))
            is_source = path.is_relative_to(source["folder"]) and not is_skipped
            is_notice = str(path) in wanted
            stream = archive.extractfile(member) if is_source or is_notice else None
            if stream is None:
                continue
            data = stream.read()
            if is_notice:
                is_code = path.suffix in (".c", ".h")
                notices.append(licence_comment(data, wanted[str(path)]) if is_code else data)
            if is_source:
                target = folder / path.relative_to(source["folder"])
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)
    if len(notices) != len(source["notices"]):
        sys.exit(f"{folder.name} lacks one of {source['notices']}")
    (folder / "NOTICE.txt").write_bytes(b"\n".join(notices))


def unpack_wheel(source: Source, folder: Path) -> None:
    with zipfile.ZipFile(download(source)) as wheel:
        names = [name for name in wheel.namelist() if not name.endswith((".so", ".c", ".pyi"))]
        wheel.extractall(folder / "site-packages", names)
        notices = [name for name in names if re.search(r"\.dist-info/.*(LICEN[CS]E|NOTICE)", name)]
        if not notices:
            sys.exit(f"{folder.name} has no licence file")
        (folder / "NOTICE.txt").write_bytes(b"\n".join(map(wheel.read, notices)))


def prepare(name: str, source: Source, out: Path) -> None:
    patches = sorted((ROOT / "patches" / name).glob("*.patch"))
    fields = {key: value for key, value in source.items() if key != "license"}
    recipe = repr(fields).encode() + b"".join(patch.read_bytes() for patch in patches)
    fingerprint = hashlib.sha256(recipe).hexdigest()
    folder = out / name
    stamp = folder / ".fingerprint"
    if stamp.exists() and stamp.read_text() == fingerprint:
        return
    shutil.rmtree(folder, ignore_errors=True)
    (unpack_wheel if "wheel" in source else unpack)(source, folder)
    for patch in patches:
        apply_patch(patch, folder)
    stamp.write_text(fingerprint)


def read_sources() -> dict[str, Source]:
    return tomllib.loads((ROOT / "build-support/sources.toml").read_text("utf-8"))


def sources_of(addon: str | None = None) -> dict[str, Source]:
    """Without an add-on's name, those of the main package."""
    return {name: each for name, each in read_sources().items() if each.get("addon") == addon}


def main() -> None:
    for name, source in sources_of().items():
        prepare(name, source, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
