"""Modules that the build has imported, and that stay out of sight until a script imports them."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from _amla import environment
from _amla.distributions import FOLDER as SITE
from _amla_native import OPERATORS_FOLDER

# The operator may have these too, as something's dependencies. Those copies could not run, or would
# not be the ones that the libraries have imported.
OURS = {"numpy", "pandas", "matplotlib", "mpl_toolkits", "PIL"}
OURS |= {"contourpy", "cycler", "fontTools", "kiwisolver", "pyparsing"}

# By the name of their package.
hidden: dict[str, dict[str, ModuleType]] = {}
# The packages whose modules a package's code takes for imported.
NEEDS = {
    "pandas": ("numpy", "dateutil"),
    "matplotlib": ("numpy", "dateutil", "PIL", "mpl_toolkits"),
    "mpl_toolkits": ("matplotlib",),
}


def hide(names: set[str]) -> None:
    for name in sorted(names):
        hidden.setdefault(name.partition(".")[0], {})[name] = sys.modules.pop(name)
    sys.meta_path.insert(0, Finder)


def is_ours(package: str) -> bool:
    folders = [f for f in sys.path if f != OPERATORS_FOLDER or package not in OURS]
    spec = PathFinder.find_spec(package, folders)
    return bool(spec and spec.origin and spec.origin.startswith(SITE + os.sep))


def reveal(package: str) -> None:
    modules = hidden.pop(package)
    sys.modules.update(modules)
    environment.PRELOADED.update(modules)
    for needed in NEEDS.get(package, ()):
        if needed in hidden and needed not in sys.modules:
            reveal(needed)


class Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (name not in hidden and name not in OURS) or not is_ours(name):
            return None
        if name not in hidden:
            return PathFinder.find_spec(name, [SITE])
        return ModuleSpec(name, Finder)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """The import system makes a blank one, which exec_module replaces."""

    @staticmethod
    def exec_module(blank: ModuleType) -> None:
        reveal(blank.__name__)
