"""How each engine is driven. This file is imported in each engine's own environment.

An engine takes a job, makes a sandbox with the job's files and tools, and returns the function that
runs the script there and gives its output.
"""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

Job = dict[str, Any]
Runner = Callable[[], str]
PLENTY = 1 << 30
NODE_PRELUDE = """
globalThis.require = process.getBuiltinModule;
globalThis.fs = {...require('fs'), ...require('fs/promises')};
"""

# The peers are not installed where this file is checked, and one has our package's name.
load = cache(import_module)
loop = asyncio.new_event_loop()


@cache
def _records() -> list[dict[str, Any]]:
    note = "words that make this 100 bytes up"
    return [{"id": n, "name": f"user-{n}", "score": n / 8, "note": note} for n in range(100_000)]


def look(n: int) -> dict[str, int]:
    return {"n": n}


async def later(n: int) -> dict[str, int]:
    await asyncio.sleep(0.001)
    return {"n": n}


def records() -> list[dict[str, Any]]:
    return _records()


def document() -> str:
    return "A line of text that ends in a line feed\n" * 250_000


TOOLS: dict[str, Callable[..., Any]] = {f.__name__: f for f in (look, later, records, document)}


def tools_of(job: Job) -> dict[str, Callable[..., Any]]:
    return {name: TOOLS[name] for name in job["tools"]}


def files_of(job: Job) -> dict[str, Path]:
    """Each file of the job's inputs, by its name in the sandbox."""
    return {
        str(path.relative_to(top.parent)): path
        for top in map(Path, job["files"])
        for path in (sorted(top.rglob("*")) if top.is_dir() else [top])
        if path.is_file()
    }


def copy_inputs(job: Job) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None)
    for path in map(Path, job["files"]):
        copy = shutil.copytree if path.is_dir() else shutil.copy
        copy(path, Path(folder.name, path.name))
    return folder


def native_environment() -> dict[str, str]:
    search = ":".join(filter(None, [os.environ.get("AMLA_REFERENCE"), os.environ["PATH"]]))
    return {"PATH": search, "LC_ALL": "C.UTF-8", "TZ": "UTC"}


def checked(result: Any) -> str:
    if result.exit_code:
        raise RuntimeError(result.stderr)
    return str(result.stdout)


def amla(job: Job) -> Runner:
    package = load("amla_sandbox")
    if job["files"] or job["tools"]:
        limits = package.Limits(timeout=120, memory=2 * PLENTY, tool_calls=PLENTY)
        sandbox = package.Sandbox(tools=tools_of(job), limits=limits)
    else:
        sandbox = package.Sandbox()
    for name, path in files_of(job).items():
        sandbox.fs.write(name, path.read_bytes())
    if job["async"]:
        return lambda: checked(wait(sandbox.arun(job["script"], job["language"])))
    return lambda: checked(sandbox.run(job["script"], job["language"]))


def wait(awaitable: Any) -> Any:
    return loop.run_until_complete(awaitable)


def original(job: Job) -> Runner:
    tools = tools_of(job)
    budgets = dict.fromkeys(tools, PLENTY)
    tool = load("amla_sandbox").create_sandbox_tool(tools=list(tools.values()), max_calls=budgets)
    return lambda: str(tool.run(job["script"], language=job["language"]))


def bashkit(job: Job) -> Runner:
    def tool(context: Any) -> str:
        name, *words = context.argv
        return json.dumps(TOOLS[name](*map(int, words[1::2]))) + "\n"

    options: dict[str, Any] = {"max_commands": PLENTY, "max_loop_iterations": PLENTY}
    if job["files"] or job["tools"]:
        options |= {"max_memory": 2 * PLENTY, "timeout_seconds": 120, "cwd": "/tmp"}
        options |= {"custom_builtins": {"tool": tool}}
        options |= {"profile": load("bashkit").ExecutionProfile.Interactive}
    # Its own file system refuses a file of over 10 MB, and no option raises that.
    files = files_of(job)
    folder = (
        copy_inputs(job) if any(f.stat().st_size > 10_000_000 for f in files.values()) else None
    )
    if folder:
        options["mounts"] = [{"host_path": folder.name, "vfs_path": "/tmp", "writable": True}]
        options["allowed_mount_paths"] = [folder.name]
    shell = load("bashkit").Bash(**options)
    for name, path in {} if folder else files.items():
        shell.fs().mkdir(os.path.dirname(f"/tmp/{name}"), recursive=True)
        shell.fs().write_file(f"/tmp/{name}", path.read_bytes())
    return lambda _kept=folder: checked(shell.execute_sync(job["script"]))


def quickjs_rs(job: Job) -> Runner:
    context = load("quickjs_rs").Runtime(memory_limit=2 * PLENTY - 1).new_context(timeout=120)
    for name, tool in tools_of(job).items():
        is_async = asyncio.iscoroutinefunction(tool)
        context.register(name, lambda arguments, tool=tool: tool(**arguments), is_async=is_async)
    if job["files"]:
        # It has no files, so it starts with their text already in its strings.
        context.register("fetchText", lambda path: Path(path).read_text("utf-8", "replace"))
        texts = ",".join(
            f"{name!r}: fetchText({str(path)!r})" for name, path in files_of(job).items()
        )
        context.eval(f"const texts = {{{texts}}}, fs = {{readFile: name => texts[name]}}")
    script = "const console = {log: (...words) => words.join(' ')};\n" + job["script"]
    if "await" in script:
        return lambda: str(wait(context.eval_async(script)))
    return lambda: str(context.eval(script))


@cache
def _monty_pool(is_async: bool) -> Any:
    if is_async:
        return wait(_call(lambda: load("pydantic_monty").AsyncMonty().__aenter__()))
    return load("pydantic_monty").Monty().__enter__()


async def _call(function: Callable[[], Any]) -> Any:
    return await function()


def monty(job: Job) -> Runner:
    pool, limits = _monty_pool(job["async"]), {"max_suspensions": PLENTY}

    def run() -> str:
        with pool.checkout(limits=limits) as session:
            return str(session.feed_run(job["python"], external_lookup=tools_of(job)))

    async def arun() -> str:
        async with pool.checkout(limits=limits) as session:
            return str(await session.feed_run(job["python"], external_lookup=tools_of(job)))

    return (lambda: wait(arun())) if job["async"] else run


def native(job: Job) -> Runner:
    folder, env = copy_inputs(job), native_environment()
    command = ["bash", "-c", job["script"]]
    if job["language"] == "javascript":
        script = NODE_PRELUDE + job["script"]
        command = ["node", "--input-type=module", "-e", script]
    return lambda: subprocess.check_output(command, cwd=folder.name, env=env, encoding="utf-8")


ENGINES = {
    "amla": amla,
    "original": original,
    "bashkit": bashkit,
    "quickjs-rs": quickjs_rs,
    "monty": monty,
    "native": native,
}
