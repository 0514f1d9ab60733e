"""Let C++ exceptions unwind the stack of a linked program: exceptions.py MODULE.

clang makes each call that has a handler through a function that handlers.py writes, and looks
afterwards whether it threw. A throw only sets a flag and returns. So this makes every function
between the two return at once while that flag is set.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from wasm import encoding
from wasm import instructions as op
from wasm.module import Function, Module

# The C++ that is compiled with handlers, and the C++ library. No exception leaves these.
UNWOUND = re.compile(
    r"(matplotlib|contourpy|kiwisolver)\.[\w.]+:.*|(_Z|__cxa_|__resumeException).*"
)
# Where it is thrown, and where it stops.
THROWER, CATCHER = "exception_set_unwinding", "exception_take_unwinding"


def let_unwind(module: Module) -> None:
    flag = module.append(encoding.GLOBAL, bytes([op.I32, 1]) + op.const(0) + op.END)
    thrower = module.function(THROWER)
    thrower.body = op.body(op.const(1), op.global_set(flag))
    module.function(CATCHER).body = op.body(op.global_get(flag), op.const(0), op.global_set(flag))

    code = {f: op.decode(f) for f in module.functions if f.body and UNWOUND.fullmatch(f.name)}
    callers: dict[bytes, list[Function]] = defaultdict(list)
    for function, (_, instructions) in code.items():
        for instruction in set(instructions):
            if instruction[0] in (op.OP_CALL, op.OP_CALL_INDIRECT):
                callers[instruction].append(function)
    throwing = {op.call(thrower), *(call for call in callers if call[0] == op.OP_CALL_INDIRECT)}
    pending = list(throwing)
    unwound: set[Function] = set()
    while pending:
        for caller in set(callers[pending.pop()]) - unwound:
            unwound.add(caller)
            throwing.add(op.call(caller))
            pending.append(op.call(caller))

    for function in unwound:
        leave = op.zeroes(function.signature.results) + op.RETURN
        check = op.global_get(flag) + op.EQZ + op.with_operand(op.OP_BR_IF, 0)
        check = op.BLOCK + check + leave + op.END
        locals_, instructions = code[function]
        checked = (each + check if each in throwing else each for each in instructions)
        function.body = op.body(*checked, locals_=locals_)


def main() -> None:
    path = Path(sys.argv[1])
    module = Module(path.read_bytes())
    let_unwind(module)
    path.write_bytes(module.encode())


if __name__ == "__main__":
    main()
