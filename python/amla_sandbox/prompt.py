"""The system prompt."""

import json
import os
import re
from collections import Counter

from ._native import Core
from ._setup import Setup

_LIST, _FULL = 0, 1
_DECLARATIONS_SHOWN = 6000
_LINES_SHOWN = 8000
_INDEX_SHOWN = 1500

_INTRODUCTION = """\
You can run code in a sandbox: bash (with jq, awk, sed, grep and the usual GNU commands; `help` \
lists them) or JavaScript and TypeScript (Node's fs, path and the like, top-level await, and \
`await shell("...")`). It has no network, Python or package manager.

Files in /workspace and /tmp, and your variables, last from one script to the next. Only what a \
script prints comes back to you, so do many steps in one script, keep large results in files, and \
print just what you need. A script may compute for {timeout:g} seconds.
"""

_CALLING = """
Call tools with one object of named arguments. `Promise.all`, or `&` in bash, runs them at once:
  JavaScript: const result = await NAME({key: "value"});
  bash: tool NAME --key value | jq .field    (or --json '{"key": "value"}')
A call outside a tool's limits fails with a CapabilityError. Do not try to get around it.
"""

_SEARCHING = """
There are {count} tools, too many to describe here. Find them, and read one's declaration, which \
has its limits, before you call it:
  JavaScript: console.log(await searchTools("words")); console.log(await describeTool("NAME"));
  bash: tool --search words; tool NAME --help    (or grep /tools/*.d.ts)
{index}
"""


def _index(names: list[str]) -> str:
    """Something to search for: the names, or else how they start."""
    listed = ", ".join(names)
    if len(listed) <= _INDEX_SHOWN:
        return f"Their names: {listed}"
    starts = Counter(re.split(r"(?<=[^_])_|(?<=[a-z])(?=[A-Z])", name)[0] for name in names)
    listed = ", ".join(f"{start} ({count})" for start, count in starts.most_common())
    if len(listed) > _INDEX_SHOWN:
        listed = listed[:_INDEX_SHOWN].rpartition(", ")[0] + ", ..."
    return f"Their names start with: {listed}"


def _searching(lines: str) -> str:
    names = re.findall(r'^(?:callTool\(name: ")?(\w+)', lines, re.MULTILINE)
    # Search finds only registered tools.
    patterns = "".join(re.findall(r"^//.*\n", lines, re.MULTILINE))
    if len(patterns) > _LINES_SHOWN:
        patterns = "`tool --list` shows the patterns of the other methods that can be called.\n"
    return (_SEARCHING.format(count=len(names), index=_index(names)) if names else "") + patterns


def system_prompt(core: Core, setup: Setup) -> str:
    """Whole declarations for a few tools, a line each for dozens, and search for more."""
    introduction = _INTRODUCTION.format(timeout=setup.limits.timeout)
    if mounts := setup.options.get("mounts"):
        paths = ", ".join(json.dumps(os.fspath(path), ensure_ascii=False) for path in mounts)
        introduction += f"The user's files are in {paths}; your changes stay in the sandbox.\n"
    lines = core.describe(_LIST, "")
    if not lines:
        return introduction
    if len(lines) > _LINES_SHOWN:
        return introduction + _CALLING + _searching(lines)
    declarations = core.describe(_FULL, "")
    if len(declarations) <= _DECLARATIONS_SHOWN:
        return f"{introduction}{_CALLING}\nTools:\n{declarations}"
    return f"{introduction}{_CALLING}\nTools (`tool NAME --help` says more):\n{lines}"
