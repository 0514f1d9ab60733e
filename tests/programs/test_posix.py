"""The probe's own checks, on Linux and in the sandbox."""

import os
import shutil
import subprocess
import sys

import pytest
from runners import ROOT

CHECKS = [
    "opening",
    "seeking",
    "names",
    "listing",
    "descriptors",
    "pipes",
    "clocks",
    "library",
    "spawning",
    "conversing",
    "signals",
    "locking",
    "mapping",
    "sharing",
    "overlapping",
]
PAUSES = {"unforced": "", "forced": "export AMLA_FORCE_PAUSES=1; "}


@pytest.fixture(scope="module")
def on_linux(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs Linux and a C compiler")
    folder = tmp_path_factory.mktemp("probe")
    sources = set((ROOT / "tests/programs/probe").glob("*.c"))
    sources.remove(ROOT / "tests/programs/probe/sandbox.c")
    command = ["cc", "-D_GNU_SOURCE", "-pthread", *sources, "-lm", "-o", folder / "probe"]
    subprocess.run(command, check=True)
    env = {"PATH": f"{folder}{os.pathsep}{os.defpath}"}

    def run(*words):
        place = tmp_path_factory.mktemp("place")
        return subprocess.check_output(["probe", *words], cwd=place, env=env, text=True)

    return run


@pytest.mark.parametrize("check", CHECKS)
def test_the_check_holds_on_linux(on_linux, check):
    assert on_linux(check) == ""


@pytest.mark.parametrize("setup", PAUSES.values(), ids=PAUSES)
@pytest.mark.parametrize("check", CHECKS)
def test_the_check_holds_in_the_sandbox(sandbox, check, setup):
    result = sandbox.run(f"{setup}probe {check}", "shell")
    assert (result.stdout, result.stderr, result.exit_code) == ("", "", 0)


@pytest.mark.parametrize(("interval", "least"), [(0, 5000), (3, 1000), (17, 200), (10**6, 0)])
def test_pauses_change_no_result(on_linux, sandbox, interval, least):
    result = sandbox.run(f"AMLA_FORCE_PAUSES={interval} probe pauses shapes", "shell")
    assert result.stdout == on_linux("shapes")
    assert int(result.stderr) >= least


def test_pauses_are_not_forced_under_a_barrier(on_linux, sandbox):
    result = sandbox.run("AMLA_FORCE_PAUSES=0 probe pauses pinned shapes", "shell")
    assert (result.stdout, result.stderr) == (on_linux("shapes"), "0")
