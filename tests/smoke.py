"""Try an installed package on what differs between systems: python tests/smoke.py

It needs only the package and main_job.json, and makes its files in a temporary folder.
"""

import asyncio
import errno
import faulthandler
import importlib.metadata
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from amla_sandbox import (
    Authority,
    Limits,
    MethodCapability,
    Sandbox,
    create_sandbox_tool,
    precompile_module,
    verify_audit_log,
)


def get_weather(city: str) -> dict:
    return {"city": city, "temp": 7}


def raised(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except Exception as error:
        return error
    raise AssertionError(f"{function} did not fail")


def check_precompiling(folder):
    command = Path(sysconfig.get_path("scripts"), "amla-precompile")
    printed = subprocess.check_output([command], env={**os.environ, "PYTHONUTF8": "1"})
    path = Path(printed.decode().strip())
    stored = path.stat()
    assert precompile_module() == path
    assert os.path.samestat(path.stat(), stored), "the module was compiled again"


def check_the_command(folder):
    command = [Path(sysconfig.get_path("scripts"), "amla"), "run", "-c", "tr a b; exit 3"]
    done = subprocess.run(command, input=b"a\r\n\xff", capture_output=True)
    assert (done.stdout, done.returncode) == (b"b\r\n\xff", 3), done


def check_tools_and_denials(folder):
    tool = create_sandbox_tool([get_weather], constraints={"get_weather": {"city": ["Oslo"]}})
    assert tool.run("tool get_weather --city Oslo | jq .temp").strip() == "7"
    assert tool.run("console.log((await get_weather({city: 'Oslo'})).temp * 6)").strip() == "42"
    assert tool.sandbox.run("tool get_weather --city Lima").exit_code == 77


def check_the_main_job(folder):
    """In each language: fetch many rows, keep them in a file, and act on one under a constraint."""

    def orders() -> list[dict]:
        return [{"id": n, "amount": n % 97} for n in range(20_000)]

    refunds = []
    tool = create_sandbox_tool(
        {"orders": orders, "refund": lambda amount: refunds.append(amount)},
        constraints={"refund": {"amount": ">0, <=100"}},
    )
    scripts = json.loads(Path(__file__).with_name("main_job.json").read_text("utf-8"))
    assert [tool.run(script) for script in scripts.values()] == ["959289\ndenied\n"] * 3
    assert refunds == [96] * 3


def check_every_program(folder):
    script = """git init -q && sqlite3 :memory: 'select 1' | xz | unxz | yq . | sponge n
        xmllint --xpath 'string(/a)' - <<< "<a>$(curl -s file://$PWD/n)</a>" """
    assert Sandbox().shell(script) == "1\n"


def check_tokens(folder):
    authority = Authority.generate()
    token = authority.issue([MethodCapability("get_weather", max_calls=1)], expires_in=600)
    trusted = [authority.public_key]
    sandbox = Sandbox(tools=[get_weather], pca=token.to_bytes(), trusted_authorities=trusted)
    assert [sandbox.run("tool get_weather --city Oslo").exit_code for _ in range(2)] == [0, 77]


def check_forks_and_saves(folder):
    sandbox = Sandbox()
    sandbox.shell("x=1; echo 2 > f")
    for copy in (sandbox.fork(), Sandbox.load(sandbox.save())):
        assert copy.shell("echo $x $(cat f)") == "1 2\n"


def check_mounts(folder):
    (folder / "note").write_bytes(b"hello")
    mounts = {"/workspace/data": folder}
    if sys.platform == "win32":
        assert "not supported on Windows" in str(raised(Sandbox, mounts=mounts))
    else:
        assert Sandbox(mounts=mounts).shell("ls data; cat data/note") == "note\nhello"


def check_async_tools_overlap(folder):
    async def main():
        barrier = asyncio.Barrier(3)

        async def meet(n: int) -> int:
            await asyncio.wait_for(barrier.wait(), 20)
            return n * 2

        script = "console.log((await Promise.all([1, 2, 3].map(n => meet({n})))).join())"
        return await Sandbox(tools=[meet]).arun(script, "js")

    assert asyncio.run(main()).stdout == "2,4,6\n"


def check_limits(folder):
    sandbox = Sandbox(limits=Limits(timeout=0.5))
    sandbox.fs.write("kept", "yes")
    assert sandbox.run("while (true) {}", "js").limit == "timeout"
    assert sandbox.shell("cat kept") == "yes"
    sandbox = Sandbox(limits=Limits(memory=32 << 20))
    assert sandbox.run("const a = []; for (;;) a.push(Array(1e5).fill(1))", "js").limit == "memory"
    assert sandbox.shell("echo alive") == "alive\n"


def check_recursion_on_small_threads(folder):
    def recurse(_):
        return Sandbox().run("const f = () => f() + 1; f()", "js").stderr

    threading.stack_size(256 << 10)
    with ThreadPoolExecutor(3) as pool:
        assert all("RangeError" in text for text in pool.map(recurse, range(6)))
    threading.stack_size(0)


def check_callbacks_may_run_another_sandbox(folder):
    other, seen = Sandbox(), []
    Sandbox().run("echo a", on_output=lambda *_: seen.append(other.shell("echo b")))
    assert seen == ["b\n"]


def check_clock_and_randomness(folder):
    assert abs(int(Sandbox().shell("sleep 0.05; date +%s")) - time.time()) < 60
    assert len({Sandbox().execute("console.log(Math.random())") for _ in range(3)}) == 3


def check_file_errors(folder):
    sandbox = Sandbox()
    sandbox.shell("mkdir -p full/part; ln -s loop loop")
    assert isinstance(raised(sandbox.fs.read, "absent"), FileNotFoundError)
    assert raised(sandbox.fs.remove, "full").errno == errno.ENOTEMPTY
    assert raised(sandbox.fs.read, "loop").errno == errno.ELOOP
    assert raised(sandbox.fs.write, "x" * 5000, "").errno == errno.ENAMETOOLONG


def check_a_shared_audit_log(folder):
    def call(_):
        sandbox = Sandbox(tools=[get_weather], audit_path=folder / "audit.jsonl")
        sandbox.shell("for i in 1 2 3 4 5; do tool get_weather --city Tromsø; done")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(call, range(4)))
    entries = verify_audit_log(folder / "audit.jsonl").entries
    assert sum(entry.type == "tool_call" for entry in entries) == 20


if __name__ == "__main__":
    faulthandler.dump_traceback_later(600, exit=True)
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            with tempfile.TemporaryDirectory() as scratch:
                check(Path(scratch))
            print("ok", name.removeprefix("check_"), flush=True)
    python, wasmtime = sys.version.split()[0], importlib.metadata.version("wasmtime")
    print(f"passed on {sysconfig.get_platform()}, with Python {python} and wasmtime {wasmtime}")
