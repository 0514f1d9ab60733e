"""Installs each peer in an environment of its own, and times jobs in a process for each engine."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from engines import Job

HERE = Path(__file__).resolve().parent
HOME = HERE.parent / ".venv" / "peers"
FROM_PYPI = {
    "bashkit": "bashkit",
    "quickjs-rs": "quickjs-rs",
    "monty": "pydantic-monty",
    "original": "amla-sandbox",
    "mcp": "mcp",  # Not a peer, but what our own server needs.
}
FROM_NPM = {"just-bash": "just-bash", "bashkit-node": "@everruns/bashkit"}
PEERS = ("bashkit", "bashkit-node", "quickjs-rs", "monty", "just-bash", "original")
SETUP_SECONDS = 120


@dataclass
class Timing:
    """`note` says why there is no output: "stopped" after `seconds`, "fails" or "differs"."""

    seconds: float
    output: str = ""
    note: str = ""
    error: str = ""


def python_of(engine: str) -> str:
    return (
        str(HOME / FROM_PYPI[engine] / "bin" / "python") if engine in FROM_PYPI else sys.executable
    )


def find_tool(name: str) -> str:
    return shutil.which(name, path=os.environ.get("AMLA_REFERENCE")) or shutil.which(name) or name


def install(peer: str) -> str:
    """Returns the peer's version. Delete .venv/peers to get the newest."""
    folder = HOME / FROM_PYPI.get(peer, peer)
    version = folder / "version"
    if version.exists():
        return version.read_text()
    print(f"installing {peer}", file=sys.stderr)
    if peer in FROM_PYPI:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python_of(peer), "-m", "pip", "install", "-q", folder.name], check=True)
        ask = f"import importlib.metadata as m; print(m.version({folder.name!r}), end='')"
        version.write_text(subprocess.check_output([python_of(peer), "-c", ask], text=True))
    else:
        package = FROM_NPM[peer]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "package.json").write_text("{}")
        (folder / "index.mjs").write_text(f'export * from "{package}";')
        subprocess.run(
            ["npm", "install", "--silent", "--ignore-scripts", package], cwd=folder, check=True
        )
        described = json.loads((folder / "node_modules" / package / "package.json").read_text())
        version.write_text(described["version"])
    return version.read_text()


class Worker:
    def __init__(self, engine: str) -> None:
        command = [python_of(engine), str(HERE / "worker.py"), engine]
        if engine in FROM_NPM:
            script = str(HERE / "node_worker.mjs")
            command = [find_tool("node"), "--max-old-space-size=4096", script, engine]
            command.append(str(HOME / engine))
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.messages: SimpleQueue[dict[str, Any]] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in self.process.stdout or ():
            self.messages.put(json.loads(line))
        self.messages.put({"error": "its process ended"})

    def _next(self, seconds: float) -> dict[str, Any]:
        message = self.messages.get(timeout=seconds)
        if "error" in message:
            raise ChildProcessError(message["error"])
        return message

    def time(self, job: Job, patience: float) -> Timing:
        """Gives up on a first run that takes longer than `patience`."""
        assert self.process.stdin
        self.process.stdin.write(json.dumps(job).encode() + b"\n")
        self.process.stdin.flush()
        try:
            self._next(SETUP_SECONDS)
            output = self._next(patience)["output"]
            return Timing(self._next(SETUP_SECONDS)["seconds"], output.strip())
        except Empty:
            self.stop()
            return Timing(patience, note="stopped")
        except ChildProcessError as error:
            return Timing(0, note="fails", error=str(error))

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


class Workers(dict[str, Worker]):
    def time(self, engine: str, job: Job, patience: float = SETUP_SECONDS) -> Timing:
        if engine not in self or self[engine].process.poll() is not None:
            self[engine] = Worker(engine)
        return self[engine].time(job, patience)

    def stop(self) -> None:
        for worker in self.values():
            worker.stop()
