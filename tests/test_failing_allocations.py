"""Recovery from each of the guest's allocations failing. AMLA_FAILING_STEP=1 leaves none out."""

import os
import subprocess
import sys

from runners import ROOT


def test_recovery_works_at_every_allocation():
    # A process can load only one guest.
    command = [sys.executable, ROOT / "tests/failing_host.py", os.getenv("AMLA_FAILING_STEP", "5")]
    lines = subprocess.check_output(command, text=True).splitlines()
    failures = {name: int(count) for name, count in map(str.split, lines)}
    assert failures and all(failures.values()), failures
