"""Matching a schema's patterns.

A script chooses the text, and Python's `re` can take hours over a few dozen characters while it
holds the GIL. So a sandbox of our own does the matching, under a time limit, and in JavaScript's
dialect, which is the one that JSON Schema specifies.
"""

import json
import re

from ..limits import Limits
from ..sandbox import Sandbox

SECONDS = 1.0

_SCRIPT = """
const [source, flags, text] = JSON.parse(require("fs").readFileSync(0, "utf8"));
let pattern;
try {
  pattern = new RegExp(source, flags + "u");
} catch {
  pattern = new RegExp(source, flags);
}
console.log(pattern.test(text));
"""

# Schemas that come from Python often have its spellings.
_SPELLINGS = {"(?P<": "(?<", r"\A": "(?<![^])", r"\Z": "(?![^])", r"\z": "(?![^])"}
_PIECE = re.compile(r"\(\?P<|\\.")
_FLAGS = re.compile(r"\(\?([ims]+)\)")


def matches(pattern: str, text: str) -> bool:
    """Raises ValueError if there is no telling."""
    flags = _FLAGS.match(pattern)
    source = pattern[flags.end() :] if flags else pattern
    source = _PIECE.sub(lambda piece: _SPELLINGS.get(piece[0], piece[0]), source)
    question = json.dumps([source, flags[1] if flags else "", text], ensure_ascii=False)
    with Sandbox(limits=Limits(timeout=SECONDS)) as sandbox:
        result = sandbox.run(_SCRIPT, "javascript", stdin=question)
    if not result.success:
        reason = "it takes too long" if result.limit else "the pattern is not valid in JavaScript"
        raise ValueError(f"cannot be checked against the pattern {pattern}: {reason}")
    return result.stdout == "true\n"
