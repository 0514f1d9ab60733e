"""Scripts that make their own random inputs, and must print the same here as in the real thing."""

import os
import signal
import subprocess
from pathlib import Path

from amla_sandbox import Limits, Sandbox

HERE = Path(__file__).parent


def lines_in_sandbox(script, language):
    with Sandbox(limits=Limits(timeout=300, output=64 << 20)) as sandbox:
        result = sandbox.run(script, language)
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout.split("\n")[:-1]


def compare(script, language, program):
    """The program is in the folder AMLA_REFERENCE, or else on the PATH."""
    path = os.pathsep.join(filter(None, [os.environ.get("AMLA_REFERENCE"), os.environ["PATH"]]))
    env = {"PATH": path, "TZ": "UTC", "LC_ALL": "C.UTF-8", "NODE_NO_WARNINGS": "1"}
    ours = lines_in_sandbox(script, language)
    real = subprocess.run([program, "-"], input=script.encode(), env=env, stdout=subprocess.PIPE)
    if program == "node" and real.returncode == -signal.SIGSEGV:  # Node crashes now and then.
        return 0
    wanted_lines = real.stdout.decode().split("\n")[:-1]
    for number, (got, wanted) in enumerate(zip(ours, wanted_lines, strict=True)):
        assert got == wanted, f"line {number + 1} is\n{got}\nand not\n{wanted}"
    return len(ours)


def node_sqlite(rng):
    body = (HERE / "node_sqlite.js").read_text()
    orderly, reentering = (
        f"const SEED = {rng.getrandbits(32)}, REENTERS = {reenters};{body}" for reenters in (0, 1)
    )
    return compare(orderly, "javascript", "node") + len(lines_in_sandbox(reentering, "javascript"))


def python_paths(rng):
    script = (HERE / "python_paths.py").read_text() + f"main({rng.getrandbits(32)})"
    return compare(script, "python", "python3.13")
