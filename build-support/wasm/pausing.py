"""Lets a program pause, by moving the frames on the engine's stack into linear memory.

Every function that may be on the stack when `pause_unwind` is called is rewritten. A barrier is
not: it only counts itself, and the runtime does not pause while that count is above 0. The
functions of programs/runtime/pause.h get their real bodies here.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from . import encoding
from . import instructions as op
from .encoding import Reader
from .flow import Flow
from .frames import SITE_BITS, Frames
from .instructions import I32, VALUE_TYPES, Code, const, global_get, global_set, local_get
from .interpreters import find_interpreter_loop, write_twice
from .module import Function, Module, UnsupportedError
from .rewrite import Rewriter

INTRINSICS = ("pause_unwind", "pause_unwound", "pause_resume", "pause_barrier_count")
STACK_POINTER = 0


def read_barriers(lines: Iterable[str]) -> re.Pattern[str]:
    """Each line is a regular expression for whole names. A `#` starts a comment."""
    patterns = [pattern for line in lines if (pattern := line.partition("#")[0].strip())]
    # The linker adds a number to tell static functions of one name apart.
    return re.compile(rf"(?:{'|'.join(patterns)})(?:\.\d+|\.llvm\.\d+)*")


class CallGraph:
    """Which functions and calls may pause."""

    def __init__(self, module: Module, code: dict[Function, Code], barrier: re.Pattern[str]):
        self.functions: list[Function] = []
        self.barriers: list[Function] = []
        self.calls: set[bytes] = set()
        callers: dict[bytes, list[Function]] = defaultdict(list)
        # An indirect call may reach any function of its type that is in the table.
        indirect: dict[int, set[bytes]] = defaultdict(set)
        for function, (_, instructions) in code.items():
            for instruction in set(instructions):
                if instruction[0] in (op.OP_CALL, op.OP_CALL_INDIRECT):
                    callers[instruction].append(function)
                if instruction[0] == op.OP_CALL_INDIRECT:
                    indirect[op.operand(instruction)].add(instruction)

        table = module.table()
        reached = {module.function("pause_unwind")}
        pending = list(reached)
        while pending:
            callee = pending.pop()
            calls = {op.call(callee), *(indirect[callee.type] if callee in table else ())}
            for call in calls - self.calls:
                self.calls.add(call)
                for caller in set(callers[call]) - reached:
                    reached.add(caller)
                    if barrier.fullmatch(caller.name):
                        self.barriers.append(caller)
                    else:
                        self.functions.append(caller)
                        pending.append(caller)
        self.functions.sort(key=lambda function: function.index)


def _barrier_body(frames: Frames, code: Code, pausing: set[bytes]) -> bytes:
    up, down = (
        global_get(frames.barriers) + const(1) + change + global_set(frames.barriers)
        for change in (op.ADD, op.SUB)
    )
    counted = (up + each + down if each in pausing else each for each in code.instructions)
    return op.body(*counted, locals_=code.locals)


def _resume_body(frames: Frames, start: Function, functions: list[Function]) -> bytes:
    mark = local_get(0) + op.load(I32)
    code = [
        local_get(0) + op.EQZ + op.IF + op.call(start) + const(0) + op.RETURN + op.END,
        local_get(0) + global_set(frames.cursor),
        mark + const((1 << SITE_BITS) - 1) + op.AND + global_set(frames.state),
        op.BLOCK * len(functions),
        mark + const(SITE_BITS) + op.SHR_U + op.br_table(list(range(len(functions)))),
    ]
    for function in functions:
        parameters, results = function.signature
        code += [op.END, op.zeroes(parameters), op.call(function)]
        for kind in results:
            convert = VALUE_TYPES[kind].to_i64
            code.append(op.DROP if convert is None else convert + global_set(frames.result))
        code += [global_get(frames.next), op.RETURN]
    return op.body(*code)


def _reset_globals(module: Module, frames: Frames, step: Function) -> None:
    """An instance may be used again after a step that never returned."""
    # The stack pointer is the first global. Its value follows its type, a flag and `i32.const`.
    reader = Reader(module.sections[encoding.GLOBAL])
    reader.unsigned(), reader.take(3)
    code = op.decode(step)
    step.body = op.body(
        const(reader.unsigned()) + global_set(STACK_POINTER),
        const(0) + global_set(frames.state),
        const(0) + global_set(frames.barriers),
        *code.instructions,
        locals_=code.locals,
    )


def make_pausable(module: Module, barrier: re.Pattern[str]) -> CallGraph:
    code = {f: op.decode(f) for f in module.functions if f.body and f.name not in INTRINSICS}
    graph = CallGraph(module, code, barrier)
    frames = Frames(module, module.function("pause_on_overflow"))
    step = module.functions[module.exports()["step"][1]]
    if step in graph.functions:
        raise UnsupportedError("`step` calls something that may pause")
    _reset_globals(module, frames, step)
    resumers = list(graph.functions)
    for number, function in enumerate(graph.functions):
        flow = Flow(module, function, code[function], graph.calls)
        if (loop := find_interpreter_loop(flow)) is None:
            function.body = Rewriter(frames, number, code[function], flow).body()
        else:
            function.body, resuming = write_twice(frames, number, code[function], flow, loop)
            resumers[number] = module.add_function(function.signature, resuming)
    for function in graph.barriers:
        function.body = _barrier_body(frames, code[function], graph.calls)

    unwind, unwound, resume, barrier_count = map(module.function, INTRINSICS)
    unwind.body = op.body(
        local_get(0) + global_set(frames.cursor),
        local_get(1) + global_set(frames.limit),
        const(1) + global_set(frames.state),
    )
    unwound.body = op.body(
        global_get(frames.cursor) + const(0) + global_get(frames.state) + op.SELECT,
        const(0) + global_set(frames.state),
    )
    resume.body = _resume_body(frames, module.function("pause_on_start"), resumers)
    barrier_count.body = op.body(global_get(frames.barriers))
    return graph
