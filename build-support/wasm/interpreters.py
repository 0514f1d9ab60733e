"""Keeps the code for resuming out of an interpreter's loop.

Each site that can be resumed is a place where two paths meet, and hundreds of those in one loop
make the engine's code for it slow. So such a function is written twice. The first can pause at any
site, but can be resumed only at the start of the loop. The second is what resumes: it finishes that
turn of the loop, and hands its locals over to the first through globals.
"""

from collections import Counter

from . import instructions as op
from .flow import OUTSIDE, Flow, set_bits
from .frames import Frames
from .instructions import Code, const, global_get, global_set, local_get, local_set
from .rewrite import Locals, Rewriter, Stop

SITES_MIN = 150
# A loop around a `switch` this wide needs fewer sites. SQLite's has about 130.
CASES_MIN, SITES_MIN_WITH_CASES = 128, 64


def _is_interpreter(flow: Flow, loop: int, sites: int) -> bool:
    if sites < SITES_MIN_WITH_CASES:
        return False
    widths = (len(labels) for at, labels in flow.targets.items() if loop < at < flow.ends[loop])
    return sites >= SITES_MIN or max(widths, default=0) >= CASES_MIN


def find_interpreter_loop(flow: Flow) -> int | None:
    counts = Counter(flow.loop_around[site] for site in flow.sites)
    del counts[OUTSIDE]
    return next((at for at, sites in counts.items() if _is_interpreter(flow, at, sites)), None)


class _Half(Rewriter):
    """`passed` has the global for each local that is live at the start of the loop."""

    def __init__(
        self, frames: Frames, number: int, code: Code, flow: Flow, loop: int, passed: dict[int, int]
    ) -> None:
        self._loop, self._passed = loop, passed
        super().__init__(frames, number, code, flow)


class _Runner(_Half):
    def _find_routes(self) -> dict[int, dict[int, int]]:
        return {self._loop: {}} | self._routes_to([self._loop])

    def _shared_saves(self) -> list[Locals]:
        return []

    def _save_if_pausing(self, stop: Stop) -> None:
        # With calls of savers, wasmtime gives the function over 1 KiB of stack. AMD's processors
        # mistake slots that far apart for each other, which can make the loop three times slower.
        kinds, mark = self._types_of(stop.saved), const(self._mark | stop.number)
        self._out.put(global_get(self._frames.state), op.IF)
        self._out.put(self._frames.append(kinds, mark, map(local_get, stop.saved)))
        self._out.put(op.zeroes(self._signature.results), op.RETURN, op.END)

    def _write_table(self, routes: dict[int, int]) -> None:
        out = self._out
        for place in routes.values():
            out.put(global_get(self._frames.state))
            out.open("resuming", op.IF)
            if place == self._loop:
                out.put(*(global_get(at) + local_set(local) for local, at in self._passed.items()))
                out.put(const(0), global_set(self._frames.state))
            else:
                self._zero_live_locals(place)
            out.branch(op.OP_BR, ("reach", place))
            out.close()


class _Resumer(_Half):
    def _begin_loop(self, loop: int) -> None:
        super()._begin_loop(loop)
        if loop == self._loop:
            out = self._out
            out.put(*(local_get(local) + global_set(at) for local, at in self._passed.items()))
            out.put(const(1), global_set(self._frames.state))
            out.put(op.zeroes(self._signature.parameters), op.call(self._flow.function), op.RETURN)


def write_twice(
    frames: Frames, number: int, code: Code, flow: Flow, loop: int
) -> tuple[bytes, bytes]:
    """The bodies of the function, and of the one that resumes it."""
    types = flow.function.signature.parameters + code.locals
    passed = {local: frames.add_global(types[local]) for local in set_bits(flow.live_at[loop])}
    arguments = frames, number, code, flow, loop, passed
    return _Runner(*arguments).body(), _Resumer(*arguments).body()
