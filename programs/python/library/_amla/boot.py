"""Runs during the build. What it leaves is the image that every process starts from."""

import _locale
import atexit
import importlib
import locale
import selectors
import sys
import weakref

import _amla_importer

from _amla import distributions, environment, session

# A module here costs nothing to import, and makes the image larger.
COMMON = """
    argparse base64 bisect collections concurrent.futures.thread contextlib copy csv dataclasses
    datetime decimal difflib encodings.ascii encodings.latin_1 encodings.utf_8_sig fractions
    functools glob hashlib heapq importlib.resources itertools json math operator pathlib pprint
    queue random re shutil sqlite3 statistics string subprocess tempfile textwrap time traceback
    typing unicodedata urllib.parse uuid zoneinfo _strptime
    _amla.command _amla.resources
"""
LOCALES = ("", "C", "POSIX", "C.UTF-8", "C.utf8")


def set_known_locale(category: int, name: str | None = None, /) -> str:
    """musl takes any name, and then formats as if it were C."""
    if name and name not in LOCALES and "=" not in name and ";" not in name:
        raise locale.Error("unsupported locale setting")
    return _locale.setlocale(category, name)


for name in COMMON.split():
    importlib.import_module(name)

# The image of addons/pandas has more.
if "_amla_pandas/boot.py" in _amla_importer.FILES:
    importlib.import_module("_amla_pandas.boot").main()

# Without a kernel, `selectors` could not find out that poll works.
selectors.DefaultSelector = selectors.PollSelector  # type: ignore[misc,assignment]
locale._setlocale = set_known_locale  # type: ignore[attr-defined]

# Before zipimport's hook, which would look for the library among the files.
sys.path_hooks.remove(_amla_importer.LibraryFinder)
sys.path_hooks.insert(0, _amla_importer.LibraryFinder)
sys.meta_path.append(distributions.PackedDistributions)
# The build has no files, but a sandbox may have the operator's packages.
for folder, finder in list(sys.path_importer_cache.items()):
    if finder is None:
        del sys.path_importer_cache[folder]

# atexit's functions run at the end of each run. The library's own are for the end of the process,
# and command.finalize calls them.
atexit._clear()
weakref.finalize._registered_with_atexit = True  # type: ignore[attr-defined]

environment.PRELOADED.update(sys.modules)
for name in {name.partition(".")[0] for name in sys.modules} - environment.FIXED:
    if name not in sys.builtin_module_names and not name.startswith("_"):
        environment.SHADOWABLE.update((name, f"{name}.py"))

session.rehearse()
