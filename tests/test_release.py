"""The system-specific parts of the host, and the checks that a release must pass."""

import json
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import smoke
from packaging.licenses import canonicalize_license_expression
from runners import ROOT

from amla_sandbox import __version__, _native

release = runpy.run_path(str(ROOT / "build-support/release.py"))
# The commands exist only where the package is installed.
LEFT_OUT = ("check_precompiling", "check_the_command")
CHECKS = [name for name in vars(smoke) if name.startswith("check_") and name not in LEFT_OUT]


@pytest.mark.parametrize("name", CHECKS)
def test_the_smoke_test(name, tmp_path):
    getattr(smoke, name)(tmp_path)


def test_stacks_threads_and_the_cache(tmp_path):
    command = [ROOT / "build/wasm/system_check", tmp_path]
    assert subprocess.run(command, capture_output=True, text=True, timeout=60).stdout == "passed\n"


def test_an_extension_suits_one_tag_only():
    binary = Path(_native.__file__).read_bytes()
    assert sum(release["suits_tag"](binary, tag) for tag in release["PLATFORMS"]) == 1
    if sys.platform == "linux":
        newer = binary + b"GLIBC_2.34"
        assert not any(release["suits_tag"](newer, tag) for tag in release["PLATFORMS"])


def test_a_wheel_with_a_local_path_or_without_notices_is_refused():
    problems = release["wheel_problems"]({"x.py": b"%b/host" % bytes(ROOT)}, "win_amd64")
    assert f"x.py names {ROOT}" in problems
    assert {"LICENSE is missing", "the notice of quickjs is missing"} <= set(problems)


def test_the_packages_have_one_version_and_name_every_licence():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    npm = json.loads((ROOT / "web/package.json").read_text())
    assert project["version"] == npm["version"] == __version__
    # All wheels share their metadata.
    assert project["license"] == release["license_expression"](for_windows=True)
    assert npm["license"] == release["license_expression"](for_windows=False)
    assert canonicalize_license_expression(project["license"]) == project["license"]
