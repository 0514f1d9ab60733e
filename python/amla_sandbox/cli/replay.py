"""amla replay"""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ..recordings import Replay, ReplayError, ReplayEvent
from ..result import ExecutionResult
from .options import add_limits, read_limits
from .run import result_as_data
from .terminal import one_line
from .values import count

_WIDTH = 120
_LINES = 12


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the recording")
    add("--at", type=count, metavar="EVENT", help="stop after this event of the timeline")
    output = parser.add_mutually_exclusive_group().add_argument
    output("--full", action="store_true", help="do not shorten scripts, values and output")
    output("--json", action="store_true", help="print each event as a line of JSON")
    output("--output", action="store_true", help="print only what the scripts printed")
    output("--cat", metavar="PATH", help="print a file of the sandbox, or list a folder")
    add_limits(parser)


def _play(player: Replay, end: int) -> Iterator[tuple[ReplayEvent, ExecutionResult | None]]:
    """Each event once it has been played again, with the result if it ends a run."""
    for event in player.events[:end]:
        player.seek(event.index + 1)
        yield event, player.result if event.kind == "end" else None


class _Timeline:
    def __init__(self, is_full: bool) -> None:
        self._width = None if is_full else _WIDTH
        self._lines = None if is_full else _LINES
        self._calls: dict[int | None, str] = {}
        self._printed = (0, 0)

    def _block(self, mark: str, data: bytes) -> None:
        lines = data.decode(errors="backslashreplace").removesuffix("\n").split("\n")
        for line in lines[: self._lines] if data else ():
            print(f"{'':8}{mark} {one_line(line.expandtabs(4), self._width)}")
        if self._lines and len(lines) > self._lines:
            print(f"{'':8}{mark} ... {len(lines) - self._lines} more lines")

    def _headline(self, event: ReplayEvent) -> str:
        value = one_line(event.data.decode(errors="backslashreplace"), self._width)
        match event.kind:
            case "start":
                return f"run {event.run + 1} {event.detail}".rstrip()
            case "call":
                self._calls[event.call] = event.name
                return f"call {event.name} {value}"
            case "answer":
                label = "answer" if event.detail in ("json", "text", "bytes") else event.detail
                return f"{label} {self._calls.pop(event.call, '(about tools)')}: {value}"
            case "file":
                return f"host {event.detail} {event.name}"
            case "end":
                return f"exit {event.detail}" + (f" ({event.name})" if event.name else "")
        return "load a saved sandbox"

    def _new_output(self, so_far: ExecutionResult) -> None:
        self._block("out|", so_far.stdout_bytes[self._printed[0] :])
        self._block("err|", so_far.stderr_bytes[self._printed[1] :])
        self._printed = (len(so_far.stdout_bytes), len(so_far.stderr_bytes))

    def show(self, event: ReplayEvent, player: Replay) -> None:
        if event.kind in ("start", "load"):
            self._printed = (0, 0)
        elif event.kind in ("call", "end"):
            self._new_output(player.result)
        if event.kind != "step":
            print(f"{event.index:6}  {one_line(self._headline(event))}")
        if event.kind == "start":
            self._block("   |", event.data)


def _print_file(player: Replay, path: str) -> None:
    if player.fs.stat(path).is_dir:
        for name in player.fs.list(path):
            print(one_line(name))
    else:
        sys.stdout.buffer.write(player.fs.read(path))


def _show(player: Replay, end: int, options: Namespace) -> None:
    if options.cat is not None:
        player.seek(end)
        _print_file(player, options.cat)
        return
    timeline, runs = _Timeline(options.full), 0
    for event, result in _play(player, end):
        runs += result is not None
        if options.json:
            data = asdict(event) | {"data": event.data.decode(errors="replace")}
            print(json.dumps(data | {"result": result and result_as_data(result)}))
        elif not options.output:
            timeline.show(event, player)
        elif result:
            for stream, printed in (
                (sys.stdout, result.stdout_bytes),
                (sys.stderr, result.stderr_bytes),
            ):
                stream.buffer.write(printed)
                stream.buffer.flush()
    if not (options.json or options.output):
        print(f"{runs} run{'s' * (runs != 1)} played again, with the same output as recorded")


def main(options: Namespace) -> int:
    with Replay(Path(options.file).read_bytes(), limits=read_limits(options)) as player:
        if options.at is not None and options.at >= len(player.events):
            raise ValueError(f"the recording has only {len(player.events)} events")
        try:
            _show(player, len(player.events) if options.at is None else options.at + 1, options)
        except ReplayError as error:
            sys.stdout.flush()
            print(f"amla: {error}", file=sys.stderr)
            return 1
    return 0
