"""Only a change to this repository can change what CI installs."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent


def test_every_requirement_is_pinned_to_a_version_that_it_admits():
    pinned = set()
    for path in (ROOT / "build-support/pins").glob("*.txt"):
        for line in path.read_text().splitlines():
            pin = re.fullmatch(r"([a-z0-9-]+)==([\w.!+]+)( ; [^/]+)?", line)
            assert pin, f"{path.name} has a line that is not a pin: {line}"
            pinned.add((pin[1], pin[2]))
    data = tomllib.loads((ROOT / "pyproject.toml").read_text())
    lists = [data["build-system"]["requires"], data["project"]["dependencies"]]
    lists += data["project"]["optional-dependencies"].values()
    lists += data["dependency-groups"].values()
    for wanted in (Requirement(line) for lines in lists for line in lines):
        versions = [version for name, version in pinned if name == canonicalize_name(wanted.name)]
        assert any(v in wanted.specifier for v in versions), f"run `make pins` for {wanted}"
