"""Link a program: link_program.py OUT STACK_SIZE OPTION_OR_OBJECT...

The first definition of a name wins: the program's, the runtime's, musl's, and then zig's.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from link_guest import ZIG, libraries


def zig_libraries() -> list[str]:
    """These have the arithmetic helpers, and what zig took out of its copy of musl."""
    with tempfile.TemporaryDirectory() as scratch:
        return [p for p in libraries(Path(scratch)) if p.endswith(("compiler_rt.a", "zigc.a"))]


def main() -> None:
    out, stack_size, *inputs = sys.argv[1:]
    options = ["--export-memory", "--no-entry", "--allow-multiple-definition"]
    # A function at index 1 would be SIG_IGN as a handler.
    options.append("--table-base=2")
    stack = ["--stack-first", "-z", f"stack-size={stack_size}"]
    compact = ["--strip-debug", "--compress-relocations"]
    inputs += zig_libraries()
    sys.exit(subprocess.call([*ZIG, "wasm-ld", *options, *stack, *compact, *inputs, "-o", out]))


if __name__ == "__main__":
    main()
