"""Times one row in the engines of one interface. They take turns, so noise hits them alike."""

import sys
import time
from argparse import Namespace
from dataclasses import dataclass

from jobs import Job
from peers import find_tool
from results import ALL_PEERS, RIVALS, Row, Timing
from workers import Workers
from workloads import entries, grows, make_job

INTERFACES = ("python", "cli", "mcp", "node", "browser")
LONGEST_WAIT = 120
LONGEST_PEER_RUN = 2.0
# Stopping just-bash and starting it again takes half a second, and it seldom beats such a time.
TOO_QUICK_FOR_JUST_BASH = 0.06
COLD_START = 0.12  # What a first run may take beyond later ones.
WARMING_UP = ("amla", "node", "browser", "just-bash", "just-bash-page", "bashkit-wasm")
ROUNDS = 7
ROUND_SECONDS = 0.008
# An engine's time for a row, after its first run: if no target is judged by it, if one is, and if
# the row misses its target or nearly does.
BRIEF, USUAL, CLOSE_CALL = 0.03, 0.08, 0.6


def can_run(peer: str, job: Job) -> bool:
    is_shell, has_node = job["language"] == "shell", bool(find_tool("node"))
    return {
        "bashkit": is_shell,
        "bashkit-node": is_shell and has_node and not job["create"] and not job["tools"],
        "bashkit-wasm": is_shell,
        "just-bash": is_shell and has_node,
        "just-bash-page": is_shell,
        "quickjs-rs": not is_shell,
        "monty": bool(job["python"]),
        "original": not job["files"] and not job["is_async"],
    }[peer.removesuffix("-async")]


@dataclass
class Contest:
    row: Row
    workers: Workers
    options: Namespace

    def __post_init__(self) -> None:
        self.entry = entries()[self.row.name]
        self.scale = 0.1 if self.options.quick else 1
        self.job = make_job(self.entry, self.scale, self.options.cpu)
        self.spent: dict[str, float] = {}

    def hold(self, interface: str) -> None:
        if interface == "node" and not self.entry["is_core"]:
            return
        ours = "amla" if interface == "python" else interface
        if "expect" in self.entry:
            self.row.output = self.entry["expect"].strip()
        elif interface == "python" or self.row.output is None:
            self.row.output = None
            self.enter("native", self.job)
        self.enter(ours, self.job | {"is_async": False})
        if interface == "python" or self.entry["is_core"]:
            self.enter_peers(ours, self.job)
        if interface == "python":
            self.enter("async", self.job | {"is_async": True})
            if self.row.group in ("start", "tools"):
                self.enter_peers("async", self.job | {"is_async": True})
            if grows(self.entry) and not self.options.quick:
                self.enter("tenth", make_job(self.entry, self.scale / 10, self.options.cpu))
        # The first rows also warm up the engines that compile as they go.
        seconds = ROUND_SECONDS * (5 if self.row.group == "start" else 1)
        for number in range(3 if self.options.quick else ROUNDS):
            for engine in [name for name in self.spent if self.goes_on(name, ours, number)]:
                began = time.monotonic()
                self.sample(engine, seconds, LONGEST_WAIT)
                self.spent[engine] += time.monotonic() - began

    def enter_peers(self, ours: str, job: Job) -> None:
        timings = self.row.timings
        peers = [p for p in RIVALS.get(ours, ()) if can_run(p, job) and not self.options.alone]
        is_core = self.entry["is_core"]
        patient = 50 if is_core else 20
        for peer in peers:
            timings.pop(peer, None)
        for peer in peers:
            if peer == "bashkit-node" and timings["bashkit"].note != "fails":
                continue
            patience = min(0.3 + patient * timings[ours].seconds, LONGEST_PEER_RUN)
            if best := self.row.best_peer(ours):
                is_quick = timings[best].seconds < TOO_QUICK_FOR_JUST_BASH
                if peer == "just-bash" and is_quick and grows(self.entry) and not is_core:
                    continue
                patience = min(patience, 1.1 * timings[best].seconds + COLD_START)
            # Waiting is by the wall clock, which says little about CPU time on a busy machine.
            self.enter(peer, job, patience * (8 if self.options.cpu else 1))

    def enter(self, engine: str, job: Job, patience: float = LONGEST_WAIT) -> None:
        self.row.timings.pop(engine, None)
        self.spent[engine] = 0
        self.sample(engine, 0, patience, job)

    def goes_on(self, engine: str, ours: str, number: int) -> bool:
        timing = self.row.timings[engine]
        best = self.row.best_peer(ours)
        is_judged = ours == "amla" and engine in ("amla", "tenth", "native", best)
        budget = USUAL if is_judged else BRIEF
        is_close = is_judged and engine in self.row.close_calls()
        if (is_close or self.row.group == "start") and not self.options.quick:
            budget = CLOSE_CALL
        was_cold = number == 0 and (engine in WARMING_UP or not grows(self.entry))
        needs_second = was_cold and timing.seconds < (1 if engine == ours else 2 * COLD_START)
        return not timing.note and (needs_second or self.spent[engine] + timing.seconds < budget)

    def sample(self, engine: str, seconds: float, patience: float, job: Job | None = None) -> None:
        try:
            if job:
                self.workers.ask(engine, {"job": job}, LONGEST_WAIT)
            reply = self.workers.ask(engine, {"seconds": seconds}, patience)
        except TimeoutError:
            return self.fault(engine, Timing(patience, "stopped"), "")
        except ChildProcessError as error:
            return self.fault(engine, Timing(0, "fails"), str(error))
        output = reply["output"].strip()
        if engine == "native" and self.row.output is None:
            self.row.output = output
        if engine != "tenth" and output != self.row.output:
            why = f"{output!r:.200}, not {self.row.output!r:.200}"
            return self.fault(engine, Timing(0, "differs"), why)
        timing = self.row.timings.setdefault(engine, Timing(reply["seconds"]))
        timing.seconds = min(timing.seconds, reply["seconds"])

    def fault(self, engine: str, timing: Timing, why: str) -> None:
        self.row.timings[engine] = timing
        if why and (self.options.verbose or engine not in ALL_PEERS):
            print(f"{self.row.name} in {engine}: {why}", file=sys.stderr)
