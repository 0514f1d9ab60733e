"""Descriptions from docstrings in the Google, NumPy and Sphinx styles."""

import re

_SECTION = re.compile(
    r"^(?:Args|Arguments|Parameters)(?::\n((?:(?:[ \t].*)?(?:\n|\Z))*)"
    r"|\n-+\n((?:(?!.*\n-+\n).*(?:\n|\Z))*))",
    re.MULTILINE,
)
_GOOGLE = re.compile(r"^([ \t]+)(\w+)(?: *\(.*?\))?:(.*(?:\n\1[ \t].*)*)", re.MULTILINE)
_NUMPY = re.compile(r"^(\w+)(?: *:.*)?((?:\n[ \t].*)+)", re.MULTILINE)
_SPHINX = re.compile(r"^:param (?:.*? )?(\w+):(.*(?:\n[ \t].*)*)\n?", re.MULTILINE)


def parse_docstring(text: str) -> tuple[str, dict[str, str]]:
    """The text without its list of parameters, and what that list says of each."""
    notes = dict(_SPHINX.findall(text))
    if section := _SECTION.search(text):
        notes.update((name, note) for _, name, note in _GOOGLE.findall(section[1] or ""))
        notes.update(_NUMPY.findall(section[2] or ""))
    rest = _SPHINX.sub("", _SECTION.sub("", text)).strip()
    return rest, {name: " ".join(note.split()) for name, note in notes.items()}
