"""Writes the C headers' constants for Python or TypeScript: write_constants.py OUTPUT.py|ts"""

import json
import os
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADERS = ["abi/abi.h", "host/include/amla.h"]
# The npm package is also an engine.
WEB_HEADERS = [*HEADERS, "host/engine/engine.h"]

Values = dict[str, int | str]


def read(headers: list[str]) -> tuple[Values, dict[str, Values]]:
    """The lone constants, and the members of each enum that has a name. "AMLA_" is dropped."""
    text = "\n".join((ROOT / header).read_text("utf-8") for header in headers)
    text = re.sub(r"//.*|\bAMLA_", "", text)
    known: Values = {}

    def evaluate(expression: str) -> int | str:
        value: int | str = eval(re.sub(r"(?<=\d)u\b", "", expression.strip()), {}, known)
        return value

    lone = {name: evaluate(value) for name, value in re.findall(r'#define (\w+) ([(\d"].*)', text)}
    known |= lone
    enums: dict[str, Values] = {}
    for body, kind in re.findall(r"\benum \{(.*?)\} ?(\w*);", text, re.DOTALL):
        members = enums.setdefault(kind.removeprefix("Amla"), {}) if kind else lone
        number = -1
        for member in filter(str.strip, body.split(",")):
            name, _, expression = member.partition("=")
            number = int(evaluate(expression)) if expression else number + 1
            members[name.strip()] = known[name.strip()] = number
    return lone, enums


def short_names(members: Values) -> Values:
    """In lower case, and without the words that they all start with."""
    start = os.path.commonprefix(list(members)).rfind("_") + 1
    return {name[start:].lower(): value for name, value in members.items()}


def read_languages(numbers: Values) -> tuple[Values, Values]:
    """The number for each name of a language, and the language for each extension."""
    text = (ROOT / "abi/languages.h").read_text("utf-8")
    by_name: Values = {}
    by_extension: Values = {}
    for row in re.findall(r"\bROW\(AMLA_(.*?)\)", text, re.DOTALL):
        constant, name, aliases, extensions = re.sub(r'["\\]', "", row).split(",")
        by_name |= dict.fromkeys([name.strip(), *aliases.split()], numbers[constant])
        by_extension |= {f".{extension}": name.strip() for extension in extensions.split()}
    return by_name, by_extension


def for_python() -> list[str]:
    lone, enums = read(HEADERS)
    by_name, by_extension = read_languages(enums["Language"])
    lines = ['"""Written by build-support/write_constants.py from the C headers."""']
    for constants in (lone, *enums.values()):
        lines += [f"{name} = {value!r}" for name, value in constants.items()]
    del enums["Language"]["LANGUAGE_DETECT"]
    for kind in ("Language", "Outcome", "MomentKind"):
        names = {value: name for name, value in short_names(enums[kind]).items()}
        lines.append(f"{re.sub(r'(?<=.)(?=[A-Z])', '_', kind).upper()}_NAMES = {names!r}")
    return [*lines, f"LANGUAGES = {by_name!r}", f"EXTENSIONS = {by_extension!r}"]


def for_typescript() -> list[str]:
    lone, enums = read(WEB_HEADERS)
    constants: dict[str, object] = {**lone, "LANGUAGES": read_languages(enums["Language"])[0]}
    for kind, members in enums.items():
        named = short_names(members)
        constants[kind] = {re.sub("_(.)", lambda m: m[1].upper(), n): v for n, v in named.items()}
        if list(named.values()) == list(range(len(named))):
            constants[f"{kind}Names"] = list(named)
    lines = ["// Written by build-support/write_constants.py from the C headers."]
    return lines + [f"export const {n} = {json.dumps(v)} as const;" for n, v in constants.items()]


if __name__ == "__main__":
    output = Path(sys.argv[1])
    written = for_python() if output.suffix == ".py" else for_typescript()
    output.write_text("\n".join(written) + "\n", "utf-8")
