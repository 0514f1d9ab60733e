"""The scripts of scripts.txt print what they do natively. Run this file to record that."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

FILE = Path(__file__).with_name("scripts.txt")
START = "import io, numpy as np, pandas as pd\n"
HEAD, *PARTS = re.split(r"(?m)^=== ", FILE.read_text("utf-8"))
CASES = {name: rest.split("--- prints\n") for name, rest in (p.split("\n", 1) for p in PARTS)}


@pytest.mark.parametrize("name", CASES)
def test_it_prints_what_a_native_python_does(sandbox, name):
    script, printed = CASES[name]
    result = sandbox.run(START + script, "python")
    assert (result.stdout + "\n", result.stderr) == (printed, "")


if __name__ == "__main__":
    text = HEAD
    for name, (script, *_) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            printed = subprocess.check_output([sys.argv[1], "-c", START + script], cwd=folder)
        text += f"=== {name}\n{script.rstrip()}\n--- prints\n{printed.decode()}\n"
    FILE.write_text(text, "utf-8")
