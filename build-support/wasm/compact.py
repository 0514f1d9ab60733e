"""Making a module smaller, with no change to what any of its functions does."""

from collections import Counter

from . import encoding as section
from .encoding import unsigned, vector
from .instructions import END, OP_CALL, call, decode, operand
from .module import FUNCTION_KIND, Function, Module

ONE_BYTE = 128


class _Body:
    """A function's body, cut at each call."""

    def __init__(self, function: Function, functions: list[Function]) -> None:
        code = decode(function).instructions
        self.pieces = [function.body[: -len(END) - sum(map(len, code))]]
        self.callees: list[Function] = []
        start = 0
        for at in [at for at, each in enumerate(code) if each[0] == OP_CALL]:
            self.pieces.append(b"".join(code[start:at]))
            self.callees.append(functions[operand(code[at])])
            start = at + 1
        self.last = b"".join(code[start:]) + END

    def encode(self, standing_for: dict[Function, Function]) -> bytes:
        pairs = zip(self.pieces[1:], self.callees, strict=True)
        middle = (piece + call(standing_for[callee]) for piece, callee in pairs)
        return b"".join([self.pieces[0], *middle, self.last])


def _find_twins(
    functions: list[Function], bodies: dict[Function, _Body]
) -> dict[Function, Function]:
    """For each function, the first that is the same. Each file has its own of a header's."""
    standing_for = {function: function for function in functions}
    while True:
        first: dict[tuple[int, bytes], Function] = {}
        found = standing_for | {
            function: first.setdefault((function.type, body.encode(standing_for)), function)
            for function, body in bodies.items()
        }
        if found == standing_for:
            return found
        standing_for = found


def compact(module: Module) -> None:
    """Keeps one of equal functions, and gives those most called the numbers that fit in a byte.

    The others keep their order, and so stay near those that they work with. Pointers to functions
    do not change, since each place in the table stays.
    """
    before = module.functions
    bodies = {function: _Body(function, before) for function in before if function.body}
    standing_for = _find_twins(before, bodies)
    kept = [function for function in before if standing_for[function] is function]
    calls = Counter(
        standing_for[callee] for each in kept if each.body for callee in bodies[each].callees
    )
    imported = [function for function in kept if not function.body]
    first = list(dict.fromkeys([*imported, *(each for each, _ in calls.most_common())]))
    module.functions = list(dict.fromkeys([*first[:ONE_BYTE], *kept]))
    for index, function in enumerate(module.functions):
        function.index = index
    for function in module.functions[len(imported) :]:
        function.body = bodies[function].encode(standing_for)

    numbers = [standing_for[function].index for function in before]
    exports = module.exports().items()
    module.set_exports(
        {name: (kind, numbers[at] if kind == FUNCTION_KIND else at) for name, (kind, at) in exports}
    )
    module.sections[section.ELEMENT] = vector(
        [
            place + vector([unsigned(numbers[index]) for index in indexes])
            for place, indexes in module.elements()
        ]
    )
