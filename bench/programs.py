"""The engines that are our own programs: `amla run` and `amla mcp`."""

import json
import re
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path
from typing import Any

from jobs import PLENTY, Job, Runner
from peers import HERE, python_of

LIMITS = ["--timeout", "120", "--memory", "2G", "--max-tool-calls", str(PLENTY)]
TOOLS = ["--tools", str(HERE / "host_tools.py")]
MOUNT = "/tmp/.inputs"


def cli(job: Job) -> Runner:
    command = [sys.executable, "-m", "amla_sandbox", "run", "-n", *LIMITS]
    command += ["--language", job["language"], "-c", job["script"]]
    command += ["--mount", f"{job['folder']}:/workspace"] if job["files"] else []
    command += TOOLS if job["tools"] else []

    def run() -> str:
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        return done.stdout.decode(errors="replace")

    return run


class McpServer:
    """The client is plain JSON-RPC, so that the time is the server's and not an SDK's."""

    def __init__(self, *options: str) -> None:
        # The SDK's environment borrows the package and wasmtime from ours, after its own.
        start = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r}); "
        start += "import runpy; runpy.run_module('amla_sandbox', run_name='__main__')"
        command = [python_of("mcp-sdk"), "-c", start, "mcp", *options]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.count = 0
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")
        self.tool = self.ask("tools/list")["tools"][0]["name"]

    def send(self, **message: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method: str, **params: object) -> Any:
        assert self.process.stdout
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def run(self, code: str, language: str) -> str:
        arguments = {"code": code, "language": language}
        result = self.ask("tools/call", name=self.tool, arguments=arguments)
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise RuntimeError(text)
        return re.sub(r"(?m)^\[attached .*", "", text)  # The server's note of what `show` gave it.


@cache
def _server(inputs: Path) -> McpServer:
    return McpServer(*LIMITS, *TOOLS, "--mount", f"{inputs}:{MOUNT}", "--context-budget", "1000000")


def mcp(job: Job) -> Runner:
    """A server has one sandbox for life, so each script gets a scope and new files."""
    folder, script = Path(job["folder"]), job["script"]
    server = _server(folder.parent)
    server.run(f"rm -rf /tmp/* ./* ./.[!.]*; cp -r {MOUNT}/{folder.name}/. .", "shell")
    if job["language"] == "shell":
        script = f"(\n{script}\n) 2> /dev/null"
    elif not re.search(r"^import ", script, re.MULTILINE):
        script = f"{{\n{script}\n}}"
    return lambda: server.run(script, job["language"])
