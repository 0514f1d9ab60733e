"""Times Python in one engine: python_worker.py ENGINE. js/pyodide.mjs speaks the same protocol.

A request is a line of JSON, {how, setup, script, seconds}, and the reply is {output, seconds} or
{error}. The script runs for that long, and at least three times. With `again` the fastest counts,
and otherwise the mean, since a pool may finish its work on one run during the next. `how` is:

    again   in one sandbox, after the setup
    tools   the same, with the tool `echo`
    new     in a new sandbox each time, which is on the clock
    async   the same, through the async API
"""

import asyncio
import io
import json
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from functools import cache
from importlib import import_module
from statistics import fmean
from typing import Any

PLENTY = 1 << 30

Run = Callable[[str], str]

# Each engine is installed in an environment of its own.
load = cache(import_module)
wait = asyncio.new_event_loop().run_until_complete


class UnsupportedError(Exception):
    pass


def echo(x: int) -> int:
    return x


def amla(how: str, stack: ExitStack) -> Run:
    package = load("amla_sandbox")

    def output(result: Any) -> str:
        if result.exit_code:
            raise RuntimeError(result.stderr)
        return str(result.stdout)

    def run_in_new(script: str) -> str:
        with package.Sandbox() as sandbox:
            return output(sandbox.run(script, "python"))

    async def arun_in_new(script: str) -> str:
        with package.Sandbox() as sandbox:
            return output(await sandbox.arun(script, "python"))

    package.precompile_module()
    if how == "new":
        return run_in_new
    if how == "async":
        return lambda script: wait(arun_in_new(script))
    limits = package.Limits(memory=PLENTY, tool_calls=PLENTY)
    sandbox = stack.enter_context(package.Sandbox(tools=[echo], limits=limits))
    return lambda script: output(sandbox.run(script, "python"))


def monty(how: str, stack: ExitStack) -> Run:
    package = load("pydantic_monty")

    def feed(session: Any, script: str) -> str:
        printed = package.CollectString()
        session.feed_run(script, external_lookup={"echo": echo}, print_callback=printed)
        return str(printed.output)

    def run_in_new(script: str) -> str:
        with pool.checkout() as session:
            return feed(session, script)

    async def start() -> Any:
        return await package.AsyncMonty().__aenter__()

    async def arun_in_new(script: str) -> str:
        printed = package.CollectString()
        async with pool.checkout() as session:
            await session.feed_run(script, print_callback=printed)
        return str(printed.output)

    if how == "async":
        pool = wait(start())
        return lambda script: wait(arun_in_new(script))
    pool = stack.enter_context(package.Monty())
    if how == "new":
        return run_in_new
    session = stack.enter_context(pool.checkout(limits={"max_suspensions": PLENTY}))
    return lambda script: feed(session, script)


def eryx(how: str, _: ExitStack) -> Run:
    package = load("eryx")
    if how == "async":
        raise UnsupportedError("it has no async API")
    if how == "new":
        return lambda script: str(package.Sandbox().execute(script).stdout_text)
    tools = [{"name": "echo", "fn": echo}] if how == "tools" else None
    session = package.Session(callbacks=tools)
    # Its tools must be awaited.
    prepare = (lambda script: script.replace("echo(", "await echo(")) if tools else str
    return lambda script: str(session.execute(prepare(script)).stdout_text)


def native(how: str, _: ExitStack) -> Run:
    if how != "again":
        raise UnsupportedError("it is no sandbox")
    variables: dict[str, Any] = {}

    def run(script: str) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            exec(script, variables)
        return printed.getvalue()

    return run


ENGINES = {engine.__name__: engine for engine in (amla, monty, eryx, native)}


def sample(engine: str, how: str, setup: str, script: str, seconds: float) -> dict[str, object]:
    with ExitStack() as stack:
        run = ENGINES[engine](how, stack)
        run(setup)
        outputs: set[str] = set()
        times: list[float] = []
        end = time.perf_counter() + seconds
        while len(times) < 3 or time.perf_counter() < end:
            start = time.perf_counter()
            outputs.add(run(script))
            times.append(time.perf_counter() - start)
    if len(outputs) > 1:
        raise RuntimeError("the output changed from one run to the next")
    return {"output": outputs.pop(), "seconds": (min if how == "again" else fmean)(times)}


def main() -> None:
    for line in sys.stdin:
        try:
            reply = sample(sys.argv[1], **json.loads(line))
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"[-300:]}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
