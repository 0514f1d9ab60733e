"""Where a function's branches go, and what is in use at each call that may pause.

Everything is named by the position of an instruction. A block's label is the position of its `end`,
and a loop's is that of its `loop`.
"""

from dataclasses import dataclass

from . import instructions as op
from .instructions import Code, branch_depths, operand, stack_effect
from .module import Function, Module, UnsupportedError

OUTSIDE = -1  # stands for the loop around what is in no loop
BRANCHES = (op.OP_BR, op.OP_BR_IF, op.OP_BR_TABLE)


def set_bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


@dataclass
class Site:
    """A call that may pause."""

    held: bytes  # the types of the values that lie under it on the operand stack
    results: bytes
    live: int = 0  # bit N is set if local N is read after the call


class Flow:
    def __init__(self, module: Module, function: Function, code: Code, pausing: set[bytes]) -> None:
        self.function = function
        self.instructions = code.instructions
        self.sites: dict[int, Site] = {}
        self.targets: dict[int, list[int]] = {}  # each branch's labels
        self.ends: dict[int, int] = {}  # for each block and loop
        self.loop_around: dict[int, int] = {}  # for each block, loop and site
        self.live_at: dict[int, int] = {}  # for each label
        self._match_ends()
        self._follow_values(module, function.signature.parameters + code.locals, pausing)
        self._find_live_locals()

    def _match_ends(self) -> None:
        nesting = []
        for at, instruction in enumerate(self.instructions):
            if instruction[0] in (op.OP_BLOCK, op.OP_LOOP):
                nesting.append(at)
            elif instruction == op.END:
                self.ends[nesting.pop()] = at

    def _follow_values(self, module: Module, local_types: bytes, pausing: set[bytes]) -> None:
        values = bytearray()
        labels: list[int] = []
        loops = [OUTSIDE]
        for at, instruction in enumerate(self.instructions):
            opcode = instruction[0]
            if opcode == op.OP_LOCAL_GET:
                values.append(local_types[operand(instruction)])
            elif opcode > op.OP_CALL_INDIRECT or opcode == op.OP_NOP:
                pops, pushed = stack_effect(instruction)
                del values[len(values) - pops :]
                if pushed:
                    values.append(pushed)
            elif opcode >= op.OP_CALL:
                index, indirect = operand(instruction), opcode == op.OP_CALL_INDIRECT
                callee = module.types[index] if indirect else module.functions[index].signature
                del values[len(values) - len(callee.parameters) - indirect :]
                if instruction in pausing:
                    self.sites[at] = Site(bytes(values), callee.results)
                    self.loop_around[at] = loops[-1]
                values += callee.results
            else:
                if opcode == op.OP_BR_IF:
                    values.pop()
                elif opcode in (op.OP_UNREACHABLE, op.OP_BR, op.OP_BR_TABLE, op.OP_RETURN):
                    values.clear()
                # Blocks are moved later, which is sound only because LLVM passes none a value.
                if values:
                    raise UnsupportedError(f"{self.function.name} keeps a value across a branch")
                self._follow_control(at, labels, loops)

    def _follow_control(self, at: int, labels: list[int], loops: list[int]) -> None:
        instruction = self.instructions[at]
        opcode = instruction[0]
        if opcode in BRANCHES:
            self.targets[at] = [labels[-1 - depth] for depth in branch_depths(instruction)]
        elif opcode == op.OP_END:
            if labels.pop() == loops[-1]:
                loops.pop()
        elif opcode in (op.OP_BLOCK, op.OP_LOOP):
            self.loop_around[at] = loops[-1]
            labels.append(self.ends[at] if opcode == op.OP_BLOCK else at)
            if opcode == op.OP_LOOP:
                loops.append(at)

    def _find_live_locals(self) -> None:
        """Walks backward, again and again until nothing changes at the start of any loop."""
        steps = []
        for at, instruction in enumerate(self.instructions):
            opcode = instruction[0]
            if op.OP_LOCAL_GET <= opcode <= op.OP_LOCAL_TEE:
                steps.append((at, opcode, 1 << operand(instruction)))
            elif opcode < op.OP_CALL or at in self.sites:
                steps.append((at, opcode, 0))
        steps.reverse()
        changed = True
        while changed:
            changed, live = False, 0
            for at, opcode, bit in steps:
                if bit:
                    live = live | bit if opcode == op.OP_LOCAL_GET else live & ~bit
                elif opcode >= op.OP_CALL:
                    self.sites[at].live = live
                elif opcode in BRANCHES:
                    live = live if opcode == op.OP_BR_IF else 0
                    for label in self.targets[at]:
                        live |= self.live_at.get(label, 0)
                elif opcode in (op.OP_END, op.OP_LOOP):
                    changed |= opcode == op.OP_LOOP and live != self.live_at.get(at, 0)
                    self.live_at[at] = live
                elif opcode in (op.OP_UNREACHABLE, op.OP_RETURN):
                    live = 0
