"""Rewrites one function so that it can pause at its sites, and resume after them.

Pausing costs a test of one global after each site. If it is set, a branch leads to code at the end
of the function, which saves the locals that are live there and returns.

Resuming calls the function again. A branch cannot enter a loop or a block from outside, so each
block is opened at the start of its loop instead, and one more block ends just after each site. At
the start of the function, and of each loop with a site in it, a table then leads to the site, or to
the inner loop that holds it. The last such step restores the locals.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from . import instructions as op
from .flow import BRANCHES, OUTSIDE, Flow, set_bits
from .frames import SITE_BITS, Frames
from .instructions import I32, VALUE_TYPES, Code, const, global_get, local_get, local_set
from .module import UnsupportedError

Locals = tuple[int, ...]


class Stop(NamedTuple):
    """A site, with locals for what was on the operand stack."""

    number: int  # from 1, in the order of the code
    held: Locals
    results: Locals
    saved: Locals


class _Writer:
    """Writes code whose branches name their labels."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self._depths: dict[Hashable, int] = {}

    def put(self, *code: bytes) -> None:
        self.parts += code

    def open(self, label: Hashable, instruction: bytes = op.BLOCK) -> None:
        self._depths[label] = len(self._depths)
        self.parts.append(instruction)

    def close(self) -> None:
        self._depths.popitem()
        self.parts.append(op.END)

    def branch(self, opcode: int, *labels: Hashable) -> None:
        depths = [len(self._depths) - 1 - self._depths[label] for label in labels]
        is_table = opcode == op.OP_BR_TABLE
        self.parts.append(op.br_table(depths) if is_table else op.with_operand(opcode, depths[0]))


class Rewriter:
    def __init__(self, frames: Frames, number: int, code: Code, flow: Flow) -> None:
        if len(flow.sites) >= 1 << SITE_BITS:
            raise UnsupportedError(f"{flow.function.name} has too many calls that may pause")
        self._frames = frames
        self._mark = number << SITE_BITS
        self._flow = flow
        self._signature = flow.function.signature
        self._types = bytearray(self._signature.parameters + code.locals)
        self._temporaries: dict[tuple[Hashable, int], int] = {}
        self._out = _Writer()
        self._stops = {at: self._plan_stop(at, n) for n, at in enumerate(flow.sites, 1)}
        self._routes = self._find_routes()
        # For each loop: the blocks that open at its start, as where they end and their labels.
        self._blocks: dict[int, list[tuple[int, Hashable]]] = defaultdict(list)
        for at, loop in flow.loop_around.items():
            if flow.instructions[at][0] == op.OP_BLOCK:
                self._blocks[loop].append((flow.ends[at], flow.ends[at]))
            elif at in flow.sites or at in self._routes:
                self._blocks[loop].append((at, ("reach", at)))

    def _find_routes(self) -> dict[int, dict[int, int]]:
        return self._routes_to(self._flow.sites)

    def _routes_to(self, goals: Iterable[int]) -> dict[int, dict[int, int]]:
        """For each loop: the next place on the way to each goal within it, in their order."""
        routes: dict[int, dict[int, int]] = defaultdict(dict)
        for goal in goals:
            place = goal
            while place != OUTSIDE:
                routes[self._flow.loop_around[place]][goal] = place
                place = self._flow.loop_around[place]
        return routes

    def _temporary(self, use: Hashable, kind: int) -> int:
        if (use, kind) not in self._temporaries:
            self._temporaries[use, kind] = len(self._types)
            self._types.append(kind)
        return self._temporaries[use, kind]

    def _plan_stop(self, at: int, number: int) -> Stop:
        site = self._flow.sites[at]
        held = tuple(self._temporary(depth, kind) for depth, kind in enumerate(site.held))
        results = tuple(self._temporary("result", kind) for kind in site.results)
        # In the order of their types, so that few savers serve all frames.
        saved = sorted([*set_bits(site.live), *held], key=self._types.__getitem__)
        return Stop(number, held, results, tuple(saved))

    def _types_of(self, locals_: Locals) -> bytes:
        return bytes(self._types[local] for local in locals_)

    def body(self) -> bytes:
        out, instructions = self._out, self._flow.instructions
        saves = self._shared_saves()
        for saved in reversed(saves):
            out.open(("save", saved), op.BLOCK_OF_I32)
        self._begin_loop(OUTSIDE)
        for at, instruction in enumerate(instructions):
            if instruction[0] > op.OP_CALL_INDIRECT:
                out.parts.append(instruction)
            else:
                self._write_control(at, instruction)
        # LLVM gives a block a type only if it is last, and its end is never reached.
        never_reached = self._signature.results and instructions[-1] == op.END
        out.put(op.UNREACHABLE if never_reached else op.RETURN)
        for saved in saves:
            out.close()
            out.put(*map(local_get, saved), op.call(self._frames.saver(self._types_of(saved))))
            out.put(op.zeroes(self._signature.results), op.RETURN)
        return op.body(*out.parts, locals_=self._types[len(self._signature.parameters) :])

    def _shared_saves(self) -> list[Locals]:
        return list(dict.fromkeys(stop.saved for stop in self._stops.values()))

    def _save_if_pausing(self, stop: Stop) -> None:
        self._out.put(const(self._mark | stop.number), global_get(self._frames.state))
        self._out.branch(op.OP_BR_IF, ("save", stop.saved))
        self._out.put(op.DROP)

    def _write_control(self, at: int, instruction: bytes) -> None:
        out, opcode = self._out, instruction[0]
        if opcode == op.OP_LOOP:
            if at in self._routes:
                out.close()
            out.open(at, op.LOOP)
            self._begin_loop(at)
        elif opcode == op.OP_END:
            out.close()
        elif opcode in BRANCHES:
            out.branch(opcode, *self._flow.targets[at])
        elif stop := self._stops.get(at):
            moved = stop.held + stop.results
            out.put(instruction, *map(local_set, reversed(moved)))
            self._save_if_pausing(stop)
            out.close()
            out.put(*map(local_get, moved))
        elif opcode != op.OP_BLOCK:
            out.put(instruction)

    def _begin_loop(self, loop: int) -> None:
        for _, label in sorted(self._blocks[loop], key=lambda block: -block[0]):
            self._out.open(label)
        if loop in self._routes:
            self._write_table(self._routes[loop])

    def _write_table(self, routes: dict[int, int]) -> None:
        out, state = self._out, global_get(self._frames.state)
        # Sites that restore the same locals share the code that does it.
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for place in dict.fromkeys(routes.values()):
            stop = self._stops.get(place)
            groups[(stop.saved, stop.results) if stop else place].append(place)
        leaders = {place: group[0] for group in groups.values() for place in group}

        out.put(state)
        out.open("resuming", op.IF)
        for group in reversed(groups.values()):
            out.open(("restore", group[0]))
        out.put(state, const(self._stops[next(iter(routes))].number), op.SUB)
        out.branch(op.OP_BR_TABLE, *(("restore", leaders[place]) for place in routes.values()))
        for group in groups.values():
            out.close()
            if group[0] in self._stops:
                self._restore(group)
            else:
                self._zero_live_locals(group[0])
            out.branch(op.OP_BR, ("reach", group[-1]))
        out.close()

    def _zero_live_locals(self, loop: int) -> None:
        """Their values are not used, and this keeps the engine from holding on to them."""
        for local in set_bits(self._flow.live_at[loop]):
            self._out.put(VALUE_TYPES[self._types[local]].zero, local_set(local))

    def _restore(self, sites: list[int]) -> None:
        """Loads the frame, and branches to its site unless that is the last."""
        out, frames, stop = self._out, self._frames, self._stops[sites[0]]
        offsets, size = frames.layout(self._types_of(stop.saved))
        for local, offset in zip(stop.saved, offsets, strict=True):
            out.put(
                global_get(frames.cursor), op.load(self._types[local], offset), local_set(local)
            )
        for local in stop.results:
            convert = VALUE_TYPES[self._types[local]].from_i64
            if convert is None or len(stop.results) > 1:
                raise UnsupportedError(f"{self._flow.function.name} may pause for a wide result")
            out.put(global_get(frames.result), convert, local_set(local))
        site = self._temporary("site", I32)
        out.put(const(size), op.call(frames.arrive), local_set(site))
        for at in sites[:-1]:
            out.put(local_get(site), const(self._stops[at].number), op.EQ)
            out.branch(op.OP_BR_IF, ("reach", at))
