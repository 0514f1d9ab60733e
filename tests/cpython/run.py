"""Run CPython's own tests in the sandbox. They come from its source archive, through a mount."""

import argparse
import shutil
import sys
import tarfile
from pathlib import Path

from outcomes import add_options, run_all

from amla_sandbox import ExecutionResult, Limits, Sandbox, precompile_module

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
sys.path.insert(0, str(ROOT / "build-support"))

from download_source import download  # noqa: E402
from fetch_sources import read_sources  # noqa: E402

QUICK = """
    asyncgen bisect codecencodings_jp contextlib csv dataclasses exceptions fractions generators
    glob grammar heapq json sqlite3 stat textwrap threading_local zoneinfo
"""
# Whole modules for what the sandbox does not have.
LEFT_OUT = {
    "a network": """asyncio.test_sendfile asyncio.test_server asyncio.test_sock_lowlevel
        asyncio.test_ssl asyncio.test_sslproto asyncio.test_streams docxmlrpc ftplib httpservers
        imaplib poplib smtplib smtpnet socket socketserver ssl urllib2_localnet urllib2net urllibnet
        xmlrpc""",
    "fork": """concurrent_futures.test_deadlock concurrent_futures.test_process_pool fork1
        multiprocessing_fork multiprocessing_forkserver multiprocessing_main_handling
        multiprocessing_spawn wait3 wait4""",
    "native code": """_interpchannels _interpreters capi cext cppext ctypes embed
        external_inspection faulthandler gdb interpreters perf_profiler perfmaps
        stable_abi_ctypes""",
    "a terminal or a screen": """curses idle ioctl openpty pty pyrepl readline repl tcl termios
        tkinter ttk ttk_textonly tty turtle""",
    "CPython's source tree or installation": """asdl_parser clinic ensurepip frozen generated_cases
        getpath peg_generator regrtest sysconfig tools venv""",
}
# Their modules are run one by one, so that the slow ones do not share a time limit.
PACKAGES = ("asyncio", "concurrent_futures")


def unpack_tests() -> Path:
    source = read_sources()["python"]
    folder = ROOT / "build/cpython-tests" / source["sha256"][:8]
    if not folder.exists():
        scratch = folder.with_suffix(".part")
        shutil.rmtree(scratch, ignore_errors=True)
        with tarfile.open(download(source)) as archive:
            for member in archive:
                _, found, inside = member.name.partition("/Lib/test/")
                if found and member.isfile():
                    target = scratch / "test" / inside
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(archive.extractfile(member).read())
        scratch.rename(folder)
    return folder


def all_modules(folder: Path) -> list[str]:
    names = {p.stem[5:] for p in folder.glob("test/test_*") if p.suffix in ("", ".py")}
    for package in PACKAGES:
        names.remove(package)
        names.update(f"{package}.{p.stem}" for p in folder.glob(f"test/test_{package}/test_*.py"))
    return sorted(names.difference(" ".join(LEFT_OUT.values()).split()))


def run_module(name: str, first: int, folder: Path, options: argparse.Namespace) -> ExecutionResult:
    env = {"PYTHONPATH": "/tmp/cpython"}
    if options.pauses:
        env["AMLA_FORCE_PAUSES"] = str(options.pauses)
    limits = Limits(timeout=options.timeout, memory=1 << 30, output=64 << 20)
    mounts = {"/tmp/cpython": folder, "/tmp/runner": HERE}
    with Sandbox(mounts=mounts, env=env, limits=limits) as sandbox:
        script = f"python3 -P /tmp/runner/inside.py test.test_{name} {first} 3>&1 >/dev/null"
        return sandbox.run(script, "shell")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", help="without test_; by default all that apply")
    parser.add_argument("--pauses", type=int, help="force a pause after this many units of work")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each module")
    add_options(parser)
    options = parser.parse_args()

    precompile_module()
    folder = unpack_tests()
    names = options.modules or (QUICK.split() if options.quick else all_modules(folder))
    return run_all(names, lambda name, first: run_module(name, first, folder, options), options)


if __name__ == "__main__":
    sys.exit(main())
