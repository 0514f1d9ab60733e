"""Runs in the sandbox: inside.py MODULE FIRST runs that module's tests from the FIRST on.

It writes a line to descriptor 3 as each test starts and ends, so that a crash can be blamed on one.
"""

import importlib
import json
import os
import re
import sys
import types
import unittest

# The tests take this for the size of a C ssize_t.
sys.maxsize = 2**31 - 1

from test import support  # noqa: E402
from test.support import script_helper, socket_helper  # noqa: E402

DOES_NOT_APPLY = re.compile(
    # A network
    r"this sandbox has no network|could not bind on any|'SSLContext' object has no|'socketpair'"
    # Fork
    r"|needs fork|no attribute 'fork'|forkserver start method|No module named '_posixshmem'"
    # Native code
    r"|No module named '(_test|_?ctypes|_interp|_xx|xx|_ssl|_hashlib)"
)

report = open(os.dup(3), "w", buffering=1)  # noqa: SIM115
os.close(3)


def tell(*fields):
    report.write(json.dumps(fields) + "\n")


def outcome_of(problems):
    wrong = [text for text in problems if not DOES_NOT_APPLY.search(text)]
    return ("failed", wrong[0][-1500:]) if wrong else ("skipped", "")


class Result(unittest.TestResult):
    def __init__(self, positions):
        super().__init__()
        self.positions = positions

    def startTest(self, test):
        self.finish("setUpClass")
        tell("start", self.positions.get(id(test), -1), test.id())

    def stopTest(self, test):
        if not self.finish(test.id()):
            tell("passed", test.id(), "")

    def finish(self, name):
        problems = [text for _, text in self.errors + self.failures]
        skipped = any(not hasattr(test, "_message") for test, _ in self.skipped)
        self.errors, self.failures, self.skipped = [], [], []
        if problems or skipped:
            outcome, text = outcome_of(problems)
            tell(outcome, name, text)
        return problems or skipped


def flatten(suite):
    for each in suite:
        yield from flatten(each) if isinstance(each, unittest.TestSuite) else [each]


def skip(*arguments, **options):
    raise unittest.SkipTest("needs CPython's native test modules")


def import_tests(name):
    """Some modules import a native test module that only a few of their tests need."""
    while True:
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not error.name.startswith("_test"):
                raise
            sys.modules[error.name] = stand_in = types.ModuleType(error.name)
            stand_in.__file__, stand_in.__getattr__ = "", lambda name: skip


def main():
    name, first = sys.argv[1], int(sys.argv[2])
    # As in a plain run of CPython's suite, tests that need much time, memory or disk are skipped.
    support.use_resources = []
    support.verbose = 0
    socket_helper._bind_nix_socket_error = "no network"
    # Otherwise child processes are isolated from PYTHONPATH, and cannot find the tests.
    vars(script_helper)["__cached_interp_requires_environment"] = True
    try:
        suite = unittest.defaultTestLoader.loadTestsFromModule(import_tests(name))
    except unittest.SkipTest:
        return
    tests = list(flatten(suite))
    result = Result({id(test): position for position, test in enumerate(tests)})
    suite = unittest.TestSuite(tests[first:])
    del tests
    suite.run(result)
    result.finish("tearDownClass")


main()
tell("done")
os._exit(0)
