"""Install what is in dist/ into new environments outside the checkout, and run tests/smoke.py.

Each interpreter gets this system's wheel, and then the sdist. On the oldest Python that the project
supports they get the oldest wasmtime too. This needs only the standard library.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
REQUIREMENT = f"{PROJECT['name']}=={PROJECT['version']}"
SDIST = DIST / f"{PROJECT['name'].replace('-', '_')}-{PROJECT['version']}.tar.gz"
PINS = ROOT / "build-support/pins/tools.txt"
ASK_VERSION = "import sys; print(*sys.version_info[:2], sep='.')"


def dependencies_for(python: str) -> list[str]:
    version = subprocess.check_output([python, "-c", ASK_VERSION], text=True).strip()
    if PROJECT["requires-python"] != f">={version}":
        return ["-c", str(PINS), *PROJECT["dependencies"]]
    return [re.sub(r">=([\d.]+).*", r"==\1", line) for line in PROJECT["dependencies"]]


def install_and_try(python: str, kind: str, folder: Path) -> None:
    # Nothing may come from the checkout, or from a module compiled earlier.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env |= {"AMLA_CACHE_DIR": str(folder / "cache"), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}

    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=folder, env=env, check=True)

    run(python, "-m", "venv", "env")
    inside = folder / "env" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    install: list[str | Path] = [inside, "-m", "pip", "install", "-q"]
    run(*install, *dependencies_for(python))
    if kind == "wheel":
        # With no index, so that it is never a published package of the same name.
        run(*install, "--no-index", "--only-binary", ":all:", "--find-links", DIST, REQUIREMENT)
    else:
        env["PIP_BUILD_CONSTRAINT"] = PINS.as_uri()
        run(inside, "-m", "pip", "install", "-q", "-c", PINS, "pip")
        # pip would otherwise reuse the wheel that it built from an earlier file at this path.
        run(*install, "--no-cache-dir", SDIST)
    run(inside, shutil.copy(ROOT / "tests/smoke.py", folder))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", metavar="PYTHON", help="by default, this one")
    parser.add_argument("--only", choices=["wheel", "sdist"])
    options = parser.parse_args()
    if not SDIST.exists():
        parser.error(f"{SDIST} is missing: run `make release` first")
    verdicts = {}
    for kind in [options.only] if options.only else ["wheel", "sdist"]:
        for python in options.pythons or [sys.executable]:
            label = f"the {kind} on {python}"
            print(f"Trying {label}", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                try:
                    found = os.path.abspath(shutil.which(python) or python)
                    install_and_try(found, kind, Path(folder))
                    verdicts[label] = "passed"
                except (OSError, subprocess.CalledProcessError) as error:
                    verdicts[label] = f"FAILED: {error}"
    print(*(f"{label}: {verdict}" for label, verdict in verdicts.items()), sep="\n")
    return set(verdicts.values()) != {"passed"}


if __name__ == "__main__":
    sys.exit(main())
