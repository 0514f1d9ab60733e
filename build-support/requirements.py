"""Print the requirements of the build and of the named groups in pyproject.toml, one a line."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
groups = {"build": project["build-system"]["requires"], **project["dependency-groups"]}
print("\n".join(requirement for group in sys.argv[1:] for requirement in groups[group]))
