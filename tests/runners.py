"""Three ways to run a case: the sandbox, the guest's native build, and the real tools."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Outcome(NamedTuple):
    stdout: str
    exit_code: int
    stderr: str


def read_cases(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def run_wasm(case, detect=False):
    from amla_sandbox import Limits, Sandbox

    with Sandbox(limits=Limits(timeout=20)) as sandbox:
        for name, text in case.get("files", {}).items():
            sandbox.fs.write(name, text)
        result = sandbox.run(case["script"], None if detect else case.get("language", "shell"))
    return Outcome(result.stdout, result.exit_code, result.stderr)


@contextmanager
def laid_out(case):
    """Gives the case's workspace and its script's path."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, "workspace")
        workspace.mkdir()
        for name, text in case.get("files", {}).items():
            (workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (workspace / name).write_bytes(text.encode())
        script = Path(folder, "main.sh" if case.get("language", "shell") == "shell" else "main.mjs")
        script.write_bytes(case["script"].encode())
        yield workspace, script


def run_process(command, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **streams, **options) as process:
        try:
            stdout, stderr = (
                data.decode(errors="replace") for data in process.communicate(None, 60)
            )
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return Outcome("", -1, "hung")
    return Outcome(stdout, process.returncode, stderr)


def run_native(case, detect=False):
    # A sanitizer's report must not pass for a script's own failure.
    options = {"ASAN_OPTIONS": "abort_on_error=1", "UBSAN_OPTIONS": "abort_on_error=1"}
    with laid_out(case) as (workspace, script):
        language = "-a" if detect else "-s" if script.suffix == ".sh" else "-j"
        command = [ROOT / "build/native/guest", "-d", workspace, language, "-f", script]
        return run_process(command, env=options)


def run_reference(case):
    """Runs outside any sandbox. AMLA_REFERENCE names a folder with jq 1.8, gawk as awk and Node."""
    path = ":".join(filter(None, [os.environ.get("AMLA_REFERENCE"), "/usr/bin:/bin"]))
    with laid_out(case) as (workspace, script):
        env = {"PATH": path, "LC_ALL": "C.UTF-8", "TZ": "UTC", "HOME": str(workspace)}
        program = "bash" if script.suffix == ".sh" else "node"
        return run_process([program, script], cwd=workspace, env=env)
