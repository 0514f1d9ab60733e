"""Let a linked program pause: make_pausable.py IN OUT BARRIERS..."""

import sys
from pathlib import Path

from wasm.module import Module, UnsupportedError
from wasm.pausing import make_pausable, read_barriers


def main() -> None:
    source, target, *lists = map(Path, sys.argv[1:])
    module = Module(source.read_bytes())
    barrier = read_barriers(line for path in lists for line in path.read_text().splitlines())
    try:
        graph = make_pausable(module, barrier)
    except UnsupportedError as error:
        sys.exit(f"{source}: {error}")
    target.write_bytes(module.encode())
    # For whoever tunes the barriers: the largest of the functions that were rewritten come first.
    by_size = sorted(graph.functions, key=lambda function: -len(function.body))
    lines = [f"{len(function.body)} {function.name}\n" for function in by_size]
    target.with_suffix(".txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
