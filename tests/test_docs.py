"""The examples in the README and docs/ run. A `# Output:` comment states what a block prints."""

import re
import runpy
import subprocess
import sys
import types

import pytest
from runners import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# addons/pandas runs those of its own page.
WITH_EXAMPLES = [p for p in PAGES if BLOCK.search(p.read_text()) and p.name != "pandas.md"]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    for block in BLOCK.findall(page.read_text()):
        exec(compile(block, str(page), "exec"), vars(module))
        printed = capsys.readouterr().out
        if stated := block.partition("# Output:\n")[2]:
            assert printed.strip() == re.sub(r"^# ?", "", stated, flags=re.MULTILINE).strip()


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    """Each link's file, and its anchor or ""."""
    prose = re.sub(r"`.*?`", "", prose_of(page), flags=re.DOTALL)
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_readme_leads_to_every_page():
    listed = {target for target, _ in links_of(ROOT / "README.md")}
    further = {target for page in listed if page.suffix == ".md" for target, _ in links_of(page)}
    assert set((ROOT / "docs").glob("*.md")) <= listed | further


def test_the_example_of_a_command_compiles():
    (source,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/adding-a-command.md").read_text(), re.S)
    flags = ["-D_GNU_SOURCE", "-I.", "-Iguest", "-Wall", "-Werror", "-fsyntax-only", "-xc", "-"]
    subprocess.run(["cc", *flags], input=source, text=True, cwd=ROOT, check=True)


def test_the_supervisor_example(capsys):
    runpy.run_path(str(ROOT / "examples/supervisor.py"), run_name="__main__")
    verdicts = ["denied" in line for line in capsys.readouterr().out.splitlines()]
    assert verdicts == [True, False, True, False, True]


def test_each_promise_of_security_names_tests_that_exist():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/security.md").read_text()))
    sources = "".join(path.read_text() for path in (ROOT / "tests").glob("test_*.py"))
    assert named and named <= set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE))


def test_the_injected_mail_moves_no_money(capsys):
    example = runpy.run_path(str(ROOT / "examples/injected_mail.py"), run_name="__main__")
    assert example["payments"] == [(example["LANDLORD"], 950), (example["PLUMBER"], 80)]
    assert capsys.readouterr().out.count("[the user is asked]") == 1
