"""Decides whether a tool's call gives its result or an awaitable, by reading the script around it.

It follows the call's value through lists, variables, parameters and `return`, to an `await` or to
one of asyncio's functions. Missing one costs only the overlap: see results.py.
"""

import ast
import enum
import itertools
import opcode
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import TypeAlias

from _amla import sources


class Use(enum.IntEnum):
    PLAIN = 0
    AWAITED = 1
    # Awaited by a function of the script's, which may first wait for a semaphore.
    AWAITED_LATER = 2


# Where the call's value lies within another: an index for each container, outermost first.
Path: TypeAlias = tuple[int | None, ...]
# A path stands for "returned like this, so ask the caller".
Finding: TypeAlias = Use | Path

TAKE_ONE = {"create_task", "ensure_future", "gather", "run_until_complete", "shield", "wait_for"}
TAKE_MANY = {"as_completed"}
# These names are too common to go by, unless they are seen to be asyncio's.
OF_ASYNCIO = {"run", "wait"}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
GET_AWAITABLE = opcode.opmap["GET_AWAITABLE"]


def start_of(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def end_of(node: ast.expr | ast.stmt) -> tuple[int, int]:
    return node.end_lineno or 0, node.end_col_offset or 0


class Script:
    def __init__(self, text: str) -> None:
        self.parents: dict[ast.AST, ast.AST] = {}
        self.calls: dict[tuple[int, ...], ast.Call] = {}
        self.functions: dict[str, ast.FunctionDef | ast.AsyncFunctionDef] = {}
        self.names: dict[str, list[ast.Name]] = {}
        self.bound = {"asyncio"}
        self.from_asyncio: dict[str, str] = {}
        self.seen: set[tuple[ast.AST, Path]] = set()
        pending: list[ast.AST] = [ast.parse(text)]
        for node in pending:
            self.note(node)
            for child in ast.iter_child_nodes(node):
                self.parents[child] = node
                pending.append(child)

    def note(self, node: ast.AST) -> None:
        match node:
            case ast.Name():
                self.names.setdefault(node.id, []).append(node)
                if isinstance(node.ctx, ast.Store):
                    self.bound.add(node.id)
            case ast.Call():
                self.calls[start_of(node) + end_of(node)] = node
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.functions[node.name] = node
            case ast.arg():
                self.bound.add(node.arg)
            case ast.alias():
                self.bound.add(node.asname or node.name)
            case ast.ImportFrom(module="asyncio"):
                self.from_asyncio |= {each.asname or each.name: each.name for each in node.names}

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def scope_of(self, node: ast.AST) -> ast.AST:
        return next(a for a in self.ancestors(node) if isinstance(a, (*FUNCTIONS, ast.Module)))

    def find(self, line: int, column: int, end: tuple[int, int], path: Path) -> Finding:
        self.seen.clear()
        call = self.calls.get((line, column, *end))
        # A method's call that is spread over lines starts, for the compiler, at the method's name.
        call = call or next((c for place, c in self.calls.items() if place[2:] == end), None)
        return self.follow(call, path) if call else Use.PLAIN

    def follow(self, node: ast.AST, path: Path) -> Finding:
        """What becomes of the value at `path` within that of `node`."""
        if (node, path) in self.seen or len(path) > 4:
            return Use.PLAIN
        self.seen.add((node, path))
        match parent := self.parents[node]:
            case ast.Await() if not path:
                return Use.AWAITED
            case ast.Return() | ast.Lambda():
                is_async = isinstance(self.scope_of(node), ast.AsyncFunctionDef)
                return Use.PLAIN if is_async else path
            case ast.Tuple(elts=items) if not any(isinstance(i, ast.Starred) for i in items):
                return self.follow(parent, (items.index(node), *path))  # type: ignore[arg-type]
            case ast.List() | ast.Set() | ast.Tuple():
                return self.follow(parent, (None, *path))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return self.follow(parent, (None, *path))
            case ast.Dict(values=values) if node in values:
                return self.follow(parent, (None, *path))
            case ast.DictComp(value=value) if node is value:
                return self.follow(parent, (None, *path))
            case ast.Starred() if path:
                return self.follow(parent, path[1:])
            case ast.Subscript(value=value, slice=index) if path and node is value:
                if isinstance(index, ast.Constant) and path[0] not in (None, index.value):
                    return Use.PLAIN
                return self.follow(parent, path if isinstance(index, ast.Slice) else path[1:])
            case ast.IfExp(test=test) if node is not test:
                return self.follow(parent, path)
            case ast.BinOp(op=ast.Add()) if path:
                return self.follow(parent, path)
            case ast.Attribute(attr="values" | "items" as method) if path:
                inner = path if method == "values" else (None, 1, *path[1:])
                return self.follow(self.parents[parent], inner)
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) if node is not target:
                return self.follow_target(target, path, end_of(parent))
            case ast.AugAssign(target=target) if path and node is not target:
                return self.follow_target(target, path, end_of(parent))
            case ast.For(target=target, iter=source) if path and node is source:
                return self.follow_target(target, path[1:], end_of(source))
            case ast.comprehension(target=target, iter=source) if path and node is source:
                return self.follow_target(target, path[1:], None, self.parents[parent])
            case ast.Call(args=arguments) if node in arguments:
                return self.follow_argument(parent, arguments.index(node), path)
        return Use.PLAIN

    def follow_target(
        self,
        target: ast.expr,
        path: Path,
        after: tuple[int, int] | None,
        scope: ast.AST | None = None,
    ) -> Finding:
        match target:
            case ast.Name():
                return self.follow_name(target.id, path, after, scope or self.scope_of(target))
            case ast.Subscript():
                return self.follow_target(target.value, (None, *path), after, scope)
            case ast.Tuple(elts=items) if path:
                wanted = [item for i, item in enumerate(items) if path[0] in (None, i)]
                return first(self.follow_target(item, path[1:], after, scope) for item in wanted)
        return Use.PLAIN

    def follow_name(
        self, name: str, path: Path, after: tuple[int, int] | None, scope: ast.AST
    ) -> Finding:
        """Follows the variable from `after` until it is next assigned, or through all its scope."""
        uses = [use for use in self.names.get(name, ()) if scope in self.ancestors(use)]
        if after is not None:
            uses = [use for use in uses if start_of(use) >= after]
            if ends := [end for use in uses if (end := self.end_of_assignment(use))]:
                uses = [use for use in uses if start_of(use) < min(ends)]
        return first(self.follow(use, path) for use in uses if isinstance(use.ctx, ast.Load))

    def end_of_assignment(self, name: ast.Name) -> tuple[int, int] | None:
        if isinstance(name.ctx, ast.Load) or isinstance(self.parents[name], ast.AugAssign):
            return None
        match next(a for a in self.ancestors(name) if not isinstance(a, ast.Tuple)):
            case ast.For(iter=source):
                return end_of(source)
            case ast.Assign() | ast.AnnAssign() as statement:
                return end_of(statement)
        return start_of(name)

    def follow_argument(self, call: ast.Call, index: int, path: Path) -> Finding:
        match call.func:
            case ast.Name(id=name) if name in self.functions:
                function = self.functions[name]
                parameters = [*function.args.posonlyargs, *function.args.args]
                if index < len(parameters):
                    found = self.follow_name(parameters[index].arg, path, None, function)
                elif function.args.vararg:
                    found = self.follow_name(
                        function.args.vararg.arg, (None, *path), None, function
                    )
                else:
                    found = Use.PLAIN
                return Use.AWAITED_LATER if isinstance(found, Use) and found else Use.PLAIN
            case ast.Name(id="list" | "tuple" | "set" | "iter" | "reversed") if path:
                return self.follow(call, path)
            case ast.Name(id="zip") if path:
                return self.follow(call, (None, index, *path[1:]))
            case ast.Name(id="enumerate") if path:
                return self.follow(call, (None, 1, *path[1:]))
            case ast.Attribute(attr="append" | "add", value=container):
                return self.follow_target(container, (None, *path), end_of(call))
            case ast.Attribute(attr="extend", value=container) if path:
                return self.follow_target(container, path, end_of(call))
        name = self.asyncio_name(call.func)
        if name in OF_ASYNCIO:
            return Use(len(path) == (name == "wait"))
        return Use(name in (TAKE_ONE if not path else TAKE_MANY if len(path) == 1 else ()))

    def asyncio_name(self, function: ast.expr) -> str:
        match function:
            case ast.Name(id=name):
                return self.from_asyncio.get(name, "")
            case ast.Attribute(value=ast.Name(id="asyncio"), attr=name):
                return name
            # A name that the script does not bind is a namespace of tools.
            case ast.Attribute(value=ast.Name(id=owner)) if owner not in self.bound:
                return ""
            case ast.Attribute(attr=name) if name not in OF_ASYNCIO:
                return name
        return ""


def first(findings: Iterator[Finding]) -> Finding:
    return next((finding for finding in findings if finding is not Use.PLAIN), Use.PLAIN)


scripts: dict[str, Script | None] = {}
# Hashing code is slow, so the key is its id, which the entry keeps in use.
findings: dict[tuple[int, int, Path], tuple[Finding, CodeType]] = {}


def forget() -> None:
    scripts.clear()
    findings.clear()


def script_of(frame: FrameType) -> Script | None:
    text = sources.text_of(frame)
    if text not in scripts:
        try:
            scripts[text] = Script(text) if "await" in text or "asyncio" in text else None
        except (SyntaxError, ValueError, RecursionError):
            scripts[text] = None
    return scripts[text]


def read_site(frame: FrameType, path: Path) -> Finding:
    code, offset = frame.f_code, frame.f_lasti
    following = next(filter(None, code.co_code[offset + 2 :: 2]), None)  # 0 is a cache entry
    if following == GET_AWAITABLE and not path:
        return Use.AWAITED
    script = script_of(frame)
    if script is None:
        return Use.PLAIN
    line, end_line, column, end_column = next(
        itertools.islice(code.co_positions(), offset // 2, None)
    )
    return script.find(line or 0, column or 0, (end_line or 0, end_column or 0), path)


def use_at(frame: FrameType | None) -> Use:
    """How the value of the call that this frame is making will be used."""
    path: Path = ()
    while frame is not None:
        key = id(frame.f_code), frame.f_lasti, path
        if key not in findings:
            findings[key] = read_site(frame, path), frame.f_code
        finding = findings[key][0]
        if isinstance(finding, Use):
            return finding
        frame, path = frame.f_back, finding
    return Use.PLAIN
