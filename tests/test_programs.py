import subprocess
import sys

from runners import ROOT


def test_the_runtime_and_the_system_calls():
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "tests/programs"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
