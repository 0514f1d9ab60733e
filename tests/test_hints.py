"""Hints and the prompt name only what is there, and hints are only for what is not."""

import ast
import re
import shlex

import pytest
from runners import ROOT

from amla_sandbox import Sandbox, create_sandbox_tool


@pytest.fixture(scope="module")
def shared():
    with Sandbox() as sandbox:
        yield sandbox


def missing_commands(sandbox, names):
    script = f'for name in {shlex.join(names)}; do type "$name" &>/dev/null || echo "$name"; done'
    return sandbox.shell(script).split()


def missing_modules(sandbox, names):
    script = f"""
import pkgutil
for name in {list(names)}:
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        print(name)
"""
    result = sandbox.run(script, language="python")
    assert result.success, result.stderr
    return result.stdout.split()


def test_the_shells_hints(shared):
    table = (ROOT / "guest/shell/run/hints.c").read_text().partition("};")[0]
    names = " ".join(re.findall(r'\{"([^"]*)",', table)).split()
    assert len(names) > 50 and missing_commands(shared, names) == names
    hints = shared.run("; ".join(names), language="shell").stderr
    assert hints.count("hint: ") == len(names)
    advised = set(re.findall(r"`([a-z][\w-]*)[^`]*`", hints))
    assert "python3" in advised and missing_commands(shared, advised) == []


def test_pythons_hints(shared):
    table = ast.literal_eval(
        shared.run("from _amla import hints; print(hints.INSTEAD)", language="python").stdout
    )
    names = [name for name in " ".join(table).split() if name.isidentifier()]
    assert missing_modules(shared, names) == names
    advised = re.findall(r"`([\w.]+)`", " ".join(table.values()))
    assert "sqlite3" in advised and missing_modules(shared, advised) == []


@pytest.mark.parametrize(
    ("script", "hint"),
    [
        ("import pandas as pd", "pandas is not here: use `csv` or `openpyxl`"),
        ("from numpy.linalg import inv", "numpy is not here: use lists with `math`"),
        ("from PyPDF2 import PdfReader", "use `pypdf`"),
        ("import bs4; bs4.BeautifulSoup('', 'lxml')", '"html.parser"'),
        ("import unheard_of", "Sandbox(packages=[PATH])"),
    ],
)
def test_a_missing_package_ends_with_advice(shared, script, hint):
    assert hint in shared.run(script, language="python").stderr.splitlines()[-1]


def test_nodes_hints(shared):
    table = (ROOT / "guest/js/library/internal/absent.js").read_text()
    advised = re.findall(r"IN_PYTHON\} ([\w.]+)`", table)
    assert "yaml" in advised and missing_modules(shared, advised) == []
    assert "which has yaml" in shared.run("require('js-yaml')", language="javascript").stderr
    script = "console.log(typeof crypto.randomUUID, typeof fs.globSync, "
    script += "require.resolve('node:sqlite'))"
    assert shared.run(script, language="javascript").stdout == "function function node:sqlite\n"


def test_the_prompt(shared):
    for text in (shared.system_prompt(), create_sandbox_tool().get_description()):
        commands = re.search(r"GNU commands, ([^;)]*)", text)[1]
        modules = re.search(r"Python[ \d.]*\(with (.*?)(;|, but) no pandas", text)[1]
        assert missing_commands(shared, re.split(", | and ", commands)) == []
        assert missing_modules(shared, re.split(", | and ", modules)) == []
