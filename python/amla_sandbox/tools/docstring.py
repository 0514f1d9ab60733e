"""Descriptions from docstrings in the Google, NumPy and Sphinx styles."""

import re

# Compiled only when a docstring could need them, which saves a millisecond of a first run.
_SECTION = (
    r"(?m)^(?:Args|Arguments|Parameters)(?::\n((?:(?:[ \t].*)?(?:\n|\Z))*)"
    r"|\n-+\n((?:(?!.*\n-+\n).*(?:\n|\Z))*))"
)
_GOOGLE = r"(?m)^([ \t]+)(\w+)(?: *\(.*?\))?:(.*(?:\n\1[ \t].*)*)"
_NUMPY = r"(?m)^(\w+)(?: *:.*)?((?:\n[ \t].*)+)"
_SPHINX = r"(?m)^:param (?:.*? )?(\w+):(.*(?:\n[ \t].*)*)\n?"


def parse_docstring(text: str) -> tuple[str, dict[str, str]]:
    """The text without its list of parameters, and what that list says of each."""
    notes: dict[str, str] = {}
    if ":param " in text:
        notes.update(re.findall(_SPHINX, text))
        text = re.sub(_SPHINX, "", text)
    if "\n" in text and (section := re.search(_SECTION, text)):
        if section[1]:
            notes.update((name, note) for _, name, note in re.findall(_GOOGLE, section[1]))
        elif section[2]:
            notes.update(re.findall(_NUMPY, section[2]))
        text = re.sub(_SECTION, "", text)
    return text.strip(), {name: " ".join(note.split()) for name, note in notes.items()}
