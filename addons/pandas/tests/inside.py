"""Runs in the sandbox: inside.py PATH FIRST. It writes a line of JSON for each test to fd 3."""

import importlib
import json
import os
import sys
from types import ModuleType

import pytest

path, first = sys.argv[1], int(sys.argv[2])
package = path.split("/")[2]
positions = {}


def report(*fields):
    os.write(3, json.dumps(fields).encode() + b"\n")


class Missing(ModuleType):
    """Tests import ctypes freely. One that uses it is skipped."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        if positions:
            pytest.skip(f"needs {self.__name__}")
        return type(name, (), {})


class Reporter:
    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        positions.update({item.nodeid: at for at, item in enumerate(items)})
        del items[:first]

    def pytest_collectreport(self, report):
        if not first and not report.passed:
            self.tell(report)

    def pytest_runtest_logstart(self, nodeid):
        report("start", positions[nodeid], nodeid)

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            self.tell(report)

    def tell(self, result):
        report(result.outcome, result.nodeid, result.longreprtext[-1500:] if result.failed else "")


# The tests are packages within the library, whose own files the image has.
importlib.import_module(package)
for name, module in list(sys.modules.items()):
    if name.partition(".")[0] == package and hasattr(module, "__path__"):
        module.__path__.append("/tmp/" + name.replace(".", "/"))
sys.modules["ctypes"] = Missing("ctypes")
options = "-p no:cacheprovider -p no:faulthandler --assert=plain --capture=sys --tb=native -qq"
options += " --continue-on-collection-errors --import-mode=importlib --rootdir=/tmp -rN"
if package == "pandas":
    # Its source archive lacks the tests' data files.
    options += " --no-strict-data-files"
status = pytest.main([*options.split(), "-m", "not slow and not network", path], [Reporter()])
if status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
    report("done")
