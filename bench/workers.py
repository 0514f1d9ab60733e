"""A process for each engine. worker.py describes what is said to it."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from engines import ENGINES
from peers import HERE, HOME, find_tool, python_of


def node_command(script: str, *words: str) -> list[str]:
    node = find_tool("node") or "node"
    return [node, "--max-old-space-size=4096", str(HERE / "js" / script), str(HOME), *words]


class Worker:
    def __init__(self, engine: str) -> None:
        command = [python_of(engine), str(HERE / "worker.py"), engine]
        # In memory where that is possible, as a sandbox's files are.
        self.scratch = tempfile.TemporaryDirectory(
            dir="/dev/shm" if os.path.isdir("/dev/shm") else None, ignore_cleanup_errors=True
        )
        # A peer that is stopped must start again, and this makes that quick.
        cache = str(HOME / "node-cache")
        self.process = subprocess.Popen(
            command if engine in ENGINES else node_command("worker.mjs", engine),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # It warns of each folder that it is given to write in.
            stderr=subprocess.DEVNULL if engine.startswith("bashkit") else None,
            env=os.environ | {"TMPDIR": self.scratch.name, "NODE_COMPILE_CACHE": cache},
            process_group=0,
        )
        self.replies: SimpleQueue[dict[str, Any]] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in self.process.stdout or ():
            self.replies.put(json.loads(line))
        self.replies.put({"error": "its process ended", "has_ended": True})

    def ask(self, request: dict[str, Any], patience: float) -> dict[str, Any]:
        assert self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
        return self.replies.get(timeout=patience)

    def stop(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.scratch.cleanup()


class Workers(dict[str, Worker]):
    def ask(self, engine: str, request: dict[str, Any], patience: float) -> dict[str, Any]:
        """Raises TimeoutError, or ChildProcessError with the worker's error."""
        if engine not in self:
            self[engine] = Worker(engine)
        try:
            reply = self[engine].ask(request, patience)
        except Empty:
            self.pop(engine).stop()
            raise TimeoutError from None
        if "has_ended" in reply:
            self.pop(engine).stop()
        if "error" in reply:
            raise ChildProcessError(reply["error"])
        return reply

    def close(self) -> None:
        while self:
            self.popitem()[1].stop()
