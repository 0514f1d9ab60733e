"""Install each kind of release outside the checkout, and run its smoke test.

Each interpreter gets this system's wheel, the sdist, and the git URL of this checkout's latest
commit. On the oldest Python that the project supports they get the oldest wasmtime too. Node gets
the npm package. This needs only the standard library.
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
TARBALL = DIST / f"{PROJECT['name']}-{PROJECT['version']}.tgz"
KINDS = ["wheel", "npm", "sdist", "git"]
PINS = ROOT / "build-support/pins/tools.txt"
ASK_VERSION = "import sys; print(*sys.version_info[:2], sep='.')"


def dependencies_for(python: str) -> list[str]:
    version = subprocess.check_output([python, "-c", ASK_VERSION], text=True).strip()
    if PROJECT["requires-python"] != f">={version}":
        return ["-c", str(PINS), *PROJECT["dependencies"]]
    return [re.sub(r">=([\d.]+).*", r"==\1", line) for line in PROJECT["dependencies"]]


def try_python(python: str, kind: str, folder: Path) -> None:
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
        run(*install, "--no-cache-dir", SDIST if kind == "sdist" else git_url())
    run(inside, shutil.copy(ROOT / "tests/smoke.py", folder))


def git_url() -> str:
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    return f"git+{ROOT.as_uri()}@{commit}"


def try_npm(node: str, folder: Path) -> None:
    (folder / "package.json").write_text("{}")
    install = [shutil.which("npm") or "npm", "install", "--offline", "--no-audit", str(TARBALL)]
    for command in install, [node, shutil.copy(ROOT / "tests/smoke.mjs", folder)]:
        subprocess.run(command, cwd=folder, check=True)


def verdict_on(kind: str, runner: str) -> str:
    found = os.path.abspath(shutil.which(runner) or runner)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "tests/main_job.json", folder)
        try:
            if kind == "npm":
                try_npm(found, Path(folder))
            else:
                try_python(found, kind, Path(folder))
        except (OSError, subprocess.CalledProcessError) as error:
            return f"FAILED: {error}"
    return "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", metavar="PYTHON", help="by default, this one")
    parser.add_argument("--only", choices=KINDS, action="append", help="may be repeated")
    options = parser.parse_args()
    kinds = options.only or KINDS
    if {"wheel", "sdist"} & set(kinds) and not SDIST.exists():
        parser.error(f"{SDIST} is missing: run `make release` first")
    if "npm" in kinds and not TARBALL.exists():
        parser.error(f"{TARBALL} is missing: run `make pack-web` first")
    verdicts = {}
    for kind in kinds:
        for runner in ["node"] if kind == "npm" else options.pythons or [sys.executable]:
            label = f"the {kind} install on {runner}"
            print(f"Trying {label}", flush=True)
            verdicts[label] = verdict_on(kind, runner)
    print(*(f"{label}: {verdict}" for label, verdict in verdicts.items()), sep="\n")
    return set(verdicts.values()) != {"passed"}


if __name__ == "__main__":
    sys.exit(main())
