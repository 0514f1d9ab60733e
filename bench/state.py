"""Forks, saves, loads, replays and mounts, beside bashkit's snapshots if that is installed."""

import sys
import tempfile
import timeit
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from probes import memory

from amla_sandbox import Sandbox, replay

SMALL = "mkdir d; for n in $(seq 10); do seq 100 > d/$n; done; name=value; f() { echo $name; }"
LARGE = "seq 1400000 > numbers"


def show(what: str, action: Callable[[], object], number: int = 200) -> None:
    seconds = min(timeit.repeat(action, number=number, repeat=7)) / number
    print(f"{what:44} {seconds * 1e3:9.3f} ms")


def measure(name: str, script: str, language: str, number: int) -> None:
    sandbox = Sandbox(record=True)
    assert sandbox.run(script, language).success
    saved, recording = sandbox.save(), sandbox.recording()
    print(f"{name}: saved in {len(saved):,} bytes, recorded in {len(recording):,}")
    show("  fork", sandbox.fork, number)
    show("  save", sandbox.save, number)
    show("  load", lambda: Sandbox.load(saved), number)
    show("  replay", lambda: replay(recording), number)
    if language != "shell" or not find_spec("bashkit"):
        return
    bash = import_module("bashkit").Bash()
    if bash.execute_sync(script).exit_code:
        print("  bashkit could not run the script")
        return
    snapshot = bash.snapshot()
    print(f"  bashkit's snapshot has {len(snapshot):,} bytes")
    show("  bashkit snapshot", bash.snapshot, number)
    show("  bashkit from_snapshot", lambda: type(bash).from_snapshot(snapshot), number)


def measure_mounts(folder: Path) -> None:
    megabyte = (b"x" * 63 + b"\n") * (1 << 14)
    with (folder / "large").open("wb") as file:
        file.writelines([megabyte] * 1024)

    def run(script: str, source: Path | None = folder) -> str:
        return Sandbox(mounts={"data": source} if source else None).shell(script)

    print("a new sandbox, with a mounted folder of 1 GiB:")
    show("  echo, with no mount", lambda: run("echo", None))
    show("  echo", lambda: run("echo"))
    show("  head -1", lambda: run("head -1 data/large"))
    show("  tail -1", lambda: run("tail -1 data/large"))
    show("  wc -l", lambda: run("wc -l data/large"), 1)


def measure_diff(folder: Path) -> None:
    for number in range(10_000):
        path = folder / f"d{number // 100}" / f"f{number % 100}"
        path.parent.mkdir(exist_ok=True)
        path.write_text("line\n" * 200)
    print("fs.diff of 10,000 files in 100 folders, with one changed:")
    for name, reading in ("that one was opened", ":"), ("all were read", "grep -r x data"):
        sandbox = Sandbox(mounts={"data": folder})
        sandbox.shell(f"{reading}; echo new >> data/d50/f50")
        assert sandbox.fs.diff().endswith(" line\n+new\n") and sandbox.fs.diff().count("@@ -") == 1
        show(f"  {name}", sandbox.fs.diff, 10)


def measure_forks() -> None:
    def used() -> int:
        return int(Path("/proc/self/smaps_rollup").read_text().split("Pss:")[1].split()[0]) >> 10

    before, sandbox = used(), Sandbox()
    for number in range(50):
        sandbox.fs.write(f"f{number}", b"line\n" * 200_000)
    family = [sandbox] + [sandbox.fork() for _ in range(20)]
    # A shared page is counted only once it has been read.
    assert {each.shell("cat f* | wc -l") for each in family} == {"10000000\n"}
    print(f"a sandbox with 50 MB of files and 20 forks of it take {used() - before} MiB")


def measure_journal() -> None:
    sandbox = Sandbox()
    before = memory("VmHWM:")
    for _ in range(100_000):
        sandbox.shell("((++n)); echo $n > f")
    grown = (memory("VmHWM:") - before) >> 10
    print(f"100,000 runs in one sandbox raised the peak of memory by {grown:,} KiB")


def main() -> None:
    if sys.platform == "linux":
        measure_journal()
        measure_forks()
    measure("10 small files and a shell function", SMALL, "shell", 200)
    measure("JavaScript data", "const rows = [...Array(100).keys()].map(n => ({n}))", "js", 100)
    measure("a JavaScript function", "const twice = n => 2 * n", "js", 100)
    measure("a file of 10 MB", LARGE, "shell", 2)
    with tempfile.TemporaryDirectory() as folder:
        measure_mounts(Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        measure_diff(Path(folder))


if __name__ == "__main__":
    main()
