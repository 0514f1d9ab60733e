"""The packages that Python has, against the same files on the CPython that runs the tests."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from amla_sandbox import Sandbox

ROOT = Path(__file__).parent.parent
SOURCES = tomllib.loads((ROOT / "build-support/sources.toml").read_text("utf-8"))
WHEELS = {
    name: source["wheel"]
    for name, source in SOURCES.items()
    if "wheel" in source and "addon" not in source
}
SCRIPTS = sorted((ROOT / "tests/python_packages").glob("*.py"))


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_as_outside(path, tmp_path):
    script = path.read_text("utf-8")
    folders = [str(ROOT / "build/third_party" / each / "site-packages") for each in WHEELS]
    env = {"PYTHONPATH": os.pathsep.join(folders), "TZ": "UTC"}
    command = [sys.executable, "-BS", "-Xutf8", "-c", script]
    real = subprocess.check_output(command, env=env, cwd=tmp_path, encoding="utf-8")
    with Sandbox() as sandbox:
        result = sandbox.run(script, language="python")
    assert (result.stderr, result.stdout) == ("", real)


def shell(script):
    with Sandbox() as sandbox:
        return sandbox.run(script, language="shell")


def test_pip_lists_what_is_pinned():
    pinned = sorted(WHEELS.values(), key=lambda pin: pin.partition("==")[0])
    frozen = shell("pip freeze").stdout
    assert frozen.lower().replace("_", "-").split() == pinned
    pairs = [line.split("==") for line in frozen.split()]
    assert [line.split() for line in shell("pip3 list").stdout.splitlines()[2:]] == pairs
    listed = json.loads(shell("python3 -m pip list --format json").stdout)
    assert [[each["name"], each["version"]] for each in listed] == pairs
    assert shell("pip check").stdout == "No broken requirements found.\n"


def test_python_and_the_shell_have_the_same_zones():
    assert SOURCES["tzdata"]["requirement"] in WHEELS.values()


@pytest.mark.parametrize(
    ("script", "status", "expected"),
    [
        ("pip install PyYAML 'requests>=2' bs4", 0, "Requirement already satisfied: soupsieve>="),
        ("pip install -U pip; pip -q install jinja2 --user tabulate && echo ok", 0, "ok\n"),
        ("pip freeze > r.txt; pip install --no-cache-dir -r r.txt", 0, "satisfied: pypdf=="),
        (
            r"printf '\xef\xbb\xbfpypdf  # é\r\n\r\npywin32; os_name==\"nt\"\r\n' | tr -d '\\' > r;"
            "echo '-r r' > s; pip install -r s",
            0,
            "satisfied: pypdf in /usr/lib/python3.13/site-packages",
        ),
        ("echo '-r r' > r; pip install -r r", 1, "r includes itself"),
        ("pip install -r gone.txt", 1, "Could not open requirements file"),
        ("pip install -q pandas", 1, "pandas is not here: use `csv`"),
        ("pip install tabulate sympy", 1, "Sandbox(packages=[PATH]) or --package PATH"),
        ("pip install 'requests<2'", 1, "requests<2 is not here, but requests 2."),
        ("pip install 'requests[socks]'", 1, "PySocks is not here"),
        ("pip install -e .", 1, "put it on PYTHONPATH"),
        ("pip install --target lib pypdf", 1, "--target is not supported"),
        ("pip uninstall -y pypdf", 2, "invalid choice: 'uninstall'"),
        ("pip show Jinja2 markupsafe", 0, "Requires: \nRequired-by: Jinja2\n"),
        ("pip show pandas", 1, "WARNING: Package(s) not found: pandas\n"),
    ],
)
def test_pip(script, status, expected):
    result = shell(script)
    assert result.exit_code == status and expected in result.stdout + result.stderr, result


def test_a_saved_sandbox_still_has_its_imports():
    with Sandbox() as sandbox:
        sandbox.run("import yaml\nfrom tabulate import tabulate", language="python")
        saved = sandbox.save()
    with Sandbox.load(saved) as sandbox:
        result = sandbox.run("print(tabulate(yaml.safe_load('[[1]]')))", language="python")
    assert result.stdout == "-\n1\n-\n"
