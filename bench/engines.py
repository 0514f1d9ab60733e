"""How each engine is driven from Python. This file is imported in each engine's own environment.

An engine takes a job, makes a sandbox with the job's files and tools, and returns the function that
runs the script there and gives its output.
"""

import asyncio
import json
import os
import subprocess
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from host_tools import TOOLS
from jobs import PLENTY, Job, Runner, copy_folder, native_environment

from programs import cli, mcp

NODE_PRELUDE = """
globalThis.require = process.getBuiltinModule;
globalThis.fs = {...require('fs'), ...require('fs/promises')};
"""
QUICKJS_PRELUDE = """
const printed = [], console = {log: (...words) => void printed.push(words.join(' '))};
const fs = {readFile: name => inputTexts[name], readFileSync: name => inputTexts[name]};
"""

# The peers are not installed where this file is checked, and one has our package's name.
load = cache(import_module)
wait = asyncio.new_event_loop().run_until_complete


def tools_of(job: Job) -> dict[str, Callable[..., Any]]:
    return {name: TOOLS[name] for name in job["tools"]}


def checked(result: Any) -> str:
    if result.exit_code:
        raise RuntimeError(result.stderr)
    return str(result.stdout)


def amla(job: Job) -> Runner:
    package = load("amla_sandbox")
    if job["create"] and not job["tools"]:
        sandbox = package.Sandbox()
    else:
        limits = package.Limits(timeout=120, memory=2 * PLENTY, tool_calls=PLENTY)
        sandbox = package.Sandbox(tools=tools_of(job), limits=limits)
    for name in job["files"]:
        sandbox.fs.write(name, Path(job["folder"], name).read_bytes())
    if job["is_async"]:
        return lambda: checked(wait(sandbox.arun(job["script"], job["language"])))
    return lambda: checked(sandbox.run(job["script"], job["language"]))


def original(job: Job) -> Runner:
    tools = tools_of(job)
    budgets = dict.fromkeys(tools, PLENTY)
    tool = load("amla_sandbox").create_sandbox_tool(tools=list(tools.values()), max_calls=budgets)
    return lambda: str(tool.run(job["script"], language=job["language"]))


def bashkit(job: Job) -> Runner:
    def tool(context: Any) -> str:
        name, *words = context.argv
        return json.dumps(TOOLS[name](*map(int, words[1::2]))) + "\n"

    options: dict[str, Any] = {"max_commands": PLENTY, "max_loop_iterations": PLENTY, "cwd": "/tmp"}
    if not job["create"]:
        options |= {"max_memory": 2 * PLENTY, "timeout_seconds": 120}
        options |= {"profile": load("bashkit").ExecutionProfile.Interactive}
    if job["tools"]:
        options |= {"custom_builtins": {"tool": tool}}
    files = {name: Path(job["folder"], name) for name in job["files"]}
    # Its own file system refuses a file of over 10 MB, and no option raises that.
    is_too_large = any(path.stat().st_size > 10_000_000 for path in files.values())
    folder = copy_folder(job["folder"]) if is_too_large else None
    if folder:
        options["mounts"] = [{"host_path": folder.name, "vfs_path": "/tmp", "writable": True}]
        options["allowed_mount_paths"] = [folder.name]
    shell = load("bashkit").Bash(**options)
    for name in [] if folder else files:
        shell.fs().mkdir(os.path.dirname(f"/tmp/{name}"), recursive=True)
        shell.fs().write_file(f"/tmp/{name}", files[name].read_bytes())

    def run(_kept: object = folder) -> str:
        return checked(shell.execute_sync(job["script"]))

    async def arun() -> str:
        return checked(await shell.execute(job["script"]))

    return (lambda: wait(arun())) if job["is_async"] else run


def quickjs_rs(job: Job) -> Runner:
    context = load("quickjs_rs").Runtime(memory_limit=2 * PLENTY - 1).new_context(timeout=120)
    for name, tool in tools_of(job).items():
        is_async = asyncio.iscoroutinefunction(tool)
        context.register(name, lambda arguments, tool=tool: tool(**arguments), is_async=is_async)
    if job["files"]:
        # It has no files, so it starts with their text already in its strings.
        folder = Path(job["folder"])
        context.register("fetchText", lambda name: (folder / name).read_text("utf-8", "replace"))
        texts = ",".join(f"{name!r}: fetchText({name!r})" for name in job["files"])
        context.eval(f"const inputTexts = {{{texts}}}")
    script = f"{QUICKJS_PRELUDE}{{{job['script']}\n}}printed.join('\\n')"
    if job["is_async"] or "await" in script:
        return lambda: str(wait(context.eval_async(script)))
    return lambda: str(context.eval(script))


@cache
def _monty_pool(is_async: bool) -> Any:
    async def start() -> Any:
        return await load("pydantic_monty").AsyncMonty().__aenter__()

    return wait(start()) if is_async else load("pydantic_monty").Monty().__enter__()


def monty(job: Job) -> Runner:
    pool, limits = _monty_pool(job["is_async"]), {"max_suspensions": PLENTY}

    def run() -> str:
        with pool.checkout(limits=limits) as session:
            return str(session.feed_run(job["python"], external_lookup=tools_of(job)))

    async def arun() -> str:
        async with pool.checkout(limits=limits) as session:
            return str(await session.feed_run(job["python"], external_lookup=tools_of(job)))

    return (lambda: wait(arun())) if job["is_async"] else run


def native(job: Job) -> Runner:
    folder, env = copy_folder(job["folder"]), native_environment()
    command = ["bash", "-c", job["script"]]
    if job["language"] == "javascript":
        command = ["node", "--input-type=module", "-e", NODE_PRELUDE + job["script"]]

    def run() -> str:
        done = subprocess.run(
            command, cwd=folder.name, env=env, input=b"", capture_output=True, check=False
        )
        if done.returncode:
            raise RuntimeError(f"exit code {done.returncode}: {done.stderr.decode()}")
        return done.stdout.decode(errors="replace")

    return run


ENGINES: dict[str, Callable[[Job], Runner]] = {
    "amla": amla,
    "async": amla,
    "tenth": amla,
    "cli": cli,
    "mcp": mcp,
    "original": original,
    "bashkit": bashkit,
    "quickjs-rs": quickjs_rs,
    "monty": monty,
    "bashkit-async": bashkit,
    "quickjs-rs-async": quickjs_rs,
    "monty-async": monty,
    "native": native,
}
