"""The text of the scripts that are not in files."""

import linecache
from types import FrameType

# By the name that the code has for its file.
unlisted: dict[str, str] = {}


def register(file: str, text: str) -> None:
    """Let tracebacks, warnings and inspect show its lines."""
    lines = [line + "\n" for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n")]
    linecache.cache[file] = (len(text), None, lines, file)
    unlisted[file] = text


def text_of(frame: FrameType) -> str:
    file = frame.f_code.co_filename
    return unlisted.get(file) or "".join(linecache.getlines(file, frame.f_globals))
