"""Run tests on the extension that has ASan and UBSan: run_sanitized.py [PYTEST ARGUMENT...]"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "build/native/sanitized"
TESTS = [ROOT / f"tests/test_{name}.py" for name in ("sandbox", "state", "stress", "lying_guest")]


def main():
    skipped = shutil.ignore_patterns("*.so")
    package = "amla_sandbox"
    shutil.copytree(ROOT / "python" / package, FOLDER / package, ignore=skipped, dirs_exist_ok=True)
    for old in FOLDER.glob("report.*"):
        old.unlink()
    # In files, so that ASan's report is seen even from a process whose failure a test expects.
    reports = f"log_path={FOLDER}/report"
    # ASan need not be told of the guest's stack: a trap skips only the engine's frames, so each of
    # ours that marks the stack also clears it. The engine takes its own signals.
    engine = "detect_stack_use_after_return=0:handle_segv=0:handle_sigfpe=0:use_sigaltstack=0"
    # Some tests bound the process's memory, and Python does not free all of its own.
    memory = "quarantine_size_mb=16:malloc_context_size=0:detect_leaks=0"
    library = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    env = os.environ | {
        "LD_PRELOAD": library,
        "PYTHONPATH": str(FOLDER),
        "PYTHONMALLOC": "malloc",
        "ASAN_OPTIONS": f"{reports}:{engine}:{memory}",
        "UBSAN_OPTIONS": "print_stacktrace=1:abort_on_error=1",
    }
    # The project's own setting would put the usual extension first.
    command = [sys.executable, "-m", "pytest", "-q", "--capture=sys", "-o", "pythonpath=tests"]
    # Its bound is below what ASan itself holds back.
    command += ["--deselect", "tests/test_state.py::test_the_journal_stays_bounded"]
    status = subprocess.call([*command, *(sys.argv[1:] or TESTS)], env=env)
    written = [path.read_text() for path in FOLDER.glob("report.*")]
    return "\n".join(written) or status


if __name__ == "__main__":
    sys.exit(main())
