"""The command `pip`. Nothing can be installed, so `install` succeeds if there is nothing to do."""

import argparse
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from _amla import hints

# These change nothing where nothing is fetched or written.
HARMLESS = """
    -v --verbose --no-input --no-color --no-cache-dir --disable-pip-version-check --isolated
    --no-python-version-warning
"""
HARMLESS_TO_INSTALL = """
    -U --upgrade --user --break-system-packages --pre --no-index --prefer-binary --dry-run
    --no-warn-script-location --no-warn-conflicts --no-compile --no-build-isolation
"""
HARMLESS_WITH_VALUE = """
    -i --index-url --extra-index-url -f --find-links --trusted-host --only-binary --no-binary
    --progress-bar --root-user-action --timeout --default-timeout --retries --upgrade-strategy
"""


class Failure(Exception):
    pass


def installed() -> dict[str, metadata.Distribution]:
    """Of two with one name, the first is the one that is imported."""
    found: dict[str, metadata.Distribution] = {}
    for package in metadata.distributions():
        found.setdefault(canonicalize_name(package.name), package)
    return dict(sorted(found.items()))


def needs(package: metadata.Distribution, extras: Iterable[str] = ()) -> list[Requirement]:
    return [
        need
        for need in map(Requirement, package.requires or ())
        if not need.marker or any(need.marker.evaluate({"extra": each}) for each in ("", *extras))
    ]


def suits(package: metadata.Distribution, need: Requirement) -> bool:
    return not need.url and need.specifier.contains(package.version, prereleases=True)


def read_requirements(path: str, within: tuple[str, ...] = ()) -> Iterator[str]:
    if os.path.realpath(path) in within:
        raise Failure(f"{path} includes itself")
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except (OSError, UnicodeError) as error:
        raise Failure(f"Could not open requirements file: {error}") from None
    for line in text.replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)#.*|\s--hash[= ]\S+", "", line).strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[= ]*(.+)", line):
            nested = os.path.join(os.path.dirname(path), included[1])
            yield from read_requirements(nested, (*within, os.path.realpath(path)))
        elif line and re.split("[= ]", line)[0] not in f"{HARMLESS_WITH_VALUE} --pre".split():
            yield line


def parse_requirement(text: str) -> Requirement:
    if text.startswith(("-e", "--editable", ".", "/")) or text.endswith((".whl", ".gz", ".zip")):
        raise Failure(
            f"{text} cannot be installed here: to import from a folder or a pure-Python wheel, "
            "put it on PYTHONPATH or sys.path"
        )
    try:
        return Requirement(text)
    except InvalidRequirement as error:
        problem = hints.ADDING if "://" in text else f"{error}"
        raise Failure(f"Invalid requirement: {text!r}: {problem}") from None


def install(options: argparse.Namespace) -> int:
    texts = [*options.names, *(f"-e {each}" for each in options.editable)]
    texts += (line for path in options.requirement for line in read_requirements(path))
    if not texts and not options.requirement:
        raise Failure("You must give at least one requirement to install")
    wanted = [
        each for each in map(parse_requirement, texts) if not each.marker or each.marker.evaluate()
    ]
    packages, seen, problems = installed(), set(), []
    # The list grows by what each depends on.
    for need in wanted:
        name = canonicalize_name(need.name)
        # `pip install -U pip` opens many scripts, and bs4 only stands for beautifulsoup4.
        if name == "pip" or (key := (name, str(need.specifier), *need.extras)) in seen:
            continue
        seen.add(key)
        package = packages.get("beautifulsoup4" if name == "bs4" else name)
        shown = f"{need.name}{need.specifier}"
        if package is None:
            advice = hints.instead_of(name)
            problems.append(f"{need.name} is not here" + (f": {advice}" if advice else ""))
        elif not suits(package, need):
            problems.append(f"{need} is not here, but {package.name} {package.version} is")
        else:
            if not options.quiet:
                place = package.locate_file("")
                print(f"Requirement already satisfied: {shown} in {place} ({package.version})")
            wanted += () if options.no_deps else needs(package, need.extras)
    if problems:
        raise Failure("\nERROR: ".join([*problems, hints.ADDING]))
    return 0


def list_packages(options: argparse.Namespace) -> int:
    rows = [(package.name, package.version) for package in installed().values()]
    if options.format == "json":
        print(json.dumps([{"name": name, "version": version} for name, version in rows]))
    elif options.format == "freeze":
        print(*("==".join(row) for row in rows), sep="\n")
    else:
        rows.insert(0, ("Package", "Version"))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ("-" * widths[0], "-" * widths[1]))
        print(*(f"{name:{widths[0]}} {version}" for name, version in rows), sep="\n")
    return 0


def describe(name: str, packages: dict[str, metadata.Distribution], shows_files: bool) -> str:
    package = packages[name]
    fields = package.metadata
    licence = "License-Expression" if "License-Expression" in fields else "License"
    keys = ("Name", "Version", "Summary", "Home-page", "Author", "Author-email", licence)
    lines = [f"{key}: {fields.get(key, '')}" for key in keys]
    users = [
        other.name
        for other in packages.values()
        if any(canonicalize_name(need.name) == name for need in needs(other))
    ]
    lines += [
        f"Location: {package.locate_file('')}",
        f"Requires: {', '.join(sorted({need.name for need in needs(package)}, key=str.lower))}",
        f"Required-by: {', '.join(users)}",
    ]
    if shows_files:
        lines += ["Files:", *sorted(f"  {file}" for file in package.files or ())]
    return "\n".join(lines)


def show(options: argparse.Namespace) -> int:
    packages = installed()
    names = [canonicalize_name(name) for name in options.names]
    if missing := sorted(name for name in names if name not in packages):
        print(f"WARNING: Package(s) not found: {', '.join(missing)}", file=sys.stderr)
    found = [describe(name, packages, options.files) for name in names if name in packages]
    if found and not options.quiet:
        print(*found, sep="\n---\n")
    return 0 if found else 1


def check(options: argparse.Namespace) -> int:
    packages, problems = installed(), []
    for package in packages.values():
        shown = f"{package.name} {package.version}"
        for need in needs(package):
            if (other := packages.get(canonicalize_name(need.name))) is None:
                problems.append(f"{shown} requires {need.name}, which is not installed.")
            elif not suits(other, need):
                problems.append(
                    f"{shown} has requirement {need}, but you have {other.name} {other.version}."
                )
    print(*problems or ["No broken requirements found."], sep="\n")
    return int(bool(problems))


def add_harmless(parser: argparse.ArgumentParser, names: str, action: str) -> None:
    for name in names.split():
        parser.add_argument(name, action=action, help=argparse.SUPPRESS)


def make_parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("-q", "--quiet", action="count", default=argparse.SUPPRESS)
    add_harmless(common, HARMLESS, "count")
    parser = argparse.ArgumentParser("pip", description=hints.ADDING, parents=[common])
    version = "pip, a stand-in that installs nothing (python 3.13)"
    parser.add_argument("-V", "--version", action="version", version=version)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, summary: str, **defaults: object) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, parents=[common])
        command.set_defaults(**defaults)
        return command

    command = add("install", "succeed if the packages are here already", run=install)
    command.add_argument("names", nargs="*", metavar="REQUIREMENT")
    command.add_argument("-r", "--requirement", action="append", default=[], metavar="FILE")
    command.add_argument("-e", "--editable", action="append", default=[], help=argparse.SUPPRESS)
    command.add_argument("--no-deps", action="store_true")
    add_harmless(command, HARMLESS_TO_INSTALL, "count")
    add_harmless(command, HARMLESS_WITH_VALUE, "append")
    command = add("list", "list the packages", run=list_packages)
    command.add_argument("--format", choices=("columns", "freeze", "json"))
    command = add("freeze", "list them as requirements", run=list_packages, format="freeze")
    add_harmless(command, "--all --exclude-editable", "count")
    command = add("show", "describe packages", run=show)
    command.add_argument("names", nargs="+", metavar="NAME")
    command.add_argument("-f", "--files", action="store_true")
    add("check", "check that each package has what it needs", run=check)
    return parser


def main(arguments: list[str]) -> int:
    options, rest = make_parser().parse_known_args(arguments, argparse.Namespace(quiet=0))
    try:
        for word in rest:
            # Names may follow options that follow names.
            if word.startswith("-") or "names" not in options:
                raise Failure(f"{word} is not supported by this sandbox's pip")
            options.names.append(word)
        return int(options.run(options))
    except Failure as failure:
        print(f"ERROR: {failure}", file=sys.stderr)
        return 1
