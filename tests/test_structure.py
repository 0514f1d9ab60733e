"""The shape of the Python package, read from its source."""

import ast
import graphlib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "python/amla_sandbox"


def read_package():
    modules = {}
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        modules[name] = ast.parse(path.read_text("utf-8"))
    return modules


def imports_of(name, tree, modules):
    """Those within functions and those only for types count too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = ".".join([*name.split(".")[: -node.level], *filter(None, [node.module])])
            for alias in node.names:
                choices = (f"{base}.{alias.name}", f"{base}.{alias.name}.__init__", base)
                if f"{base}.{alias.name}" != "amla_sandbox._native":
                    yield next((c for c in choices if c in modules), f"{base}.__init__")


def find_cycle(modules):
    graph = {name: set(imports_of(name, tree, modules)) for name, tree in modules.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def members_of(kind):
    for node in ast.walk(kind):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in ("self", "cls"):
            yield node.attr
    for node in kind.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node.name
        elif isinstance(node, ast.AnnAssign | ast.Assign):
            yield from map(ast.unparse, getattr(node, "targets", None) or [node.target])


def find_intrusions(modules):
    """Uses of our classes' private members from outside the class, subclasses included."""
    classes = [n for t in modules.values() for n in ast.walk(t) if isinstance(n, ast.ClassDef)]
    members = {kind: set(filter(is_private, members_of(kind))) for kind in classes}
    ours = set().union(*members.values())
    for name, tree in modules.items():
        owners = {
            node: kind for kind in ast.walk(tree) if kind in members for node in ast.walk(kind)
        }
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and node.attr in ours:
                is_inherited = ast.unparse(node.value) == "super()"
                if is_inherited or node.attr not in members.get(owners.get(node), ()):
                    yield f"{name}:{node.lineno} {ast.unparse(node)}"


def test_no_module_imports_itself_through_others():
    assert find_cycle(read_package()) is None


def test_no_class_has_its_private_members_used_from_outside():
    modules = read_package()
    # It reads the `_run` and `_arun` of LangChain's tools, whose names some of our classes share.
    del modules["amla_sandbox.tools.langchain"]
    assert list(find_intrusions(modules)) == []


@pytest.mark.parametrize("word", ["langgraph", "langchain", "pydantic", "crewai", "openai"])
def test_a_run_names_no_framework(word):
    assert word not in (PACKAGE / "_run.py").read_text("utf-8").lower()


def test_the_checks_find_what_they_look_for():
    modules = {
        "p.a": ast.parse("class A:\n def _hide(self, other):\n  from .b import f\n  other._hide()"),
        "p.b": ast.parse("from . import a\ndef f(): a.A()._hide()"),
    }
    assert set(find_cycle(modules)) == {"p.a", "p.b"}
    assert list(find_intrusions(modules)) == ["p.b:2 a.A()._hide"]
