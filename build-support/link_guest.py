"""Link the guest: link_guest.py OUT OBJECT...

`zig cc` puts the C library before the program, which then cannot replace any of it. So this asks
zig where its libraries are, and runs its linker with the guest first.
"""

import os
import subprocess
import sys
from pathlib import Path

from abi_header import STACK_SIZE

ZIG = [sys.executable, "-m", "ziglang"]


def libraries(folder: Path) -> list[str]:
    (folder / "empty.c").write_text("")
    target = ["-target", "wasm32-wasi", "-mcpu=lime1+simd128", "-mexec-model=reactor", "-Os"]
    asked = subprocess.run(
        [*ZIG, "cc", *target, "empty.c", "-o", "empty.wasm"],
        cwd=folder,
        env={**os.environ, "ZIG_VERBOSE_LINK": "1"},
        stderr=subprocess.PIPE,
        text=True,
        check=True,
    )
    line = next(line for line in asked.stderr.splitlines() if line.startswith("wasm-ld"))
    # Split where a path starts, since one may hold spaces.
    paths = ["/" + part.strip() for part in line.split(" /")[1:]]
    return [path for path in paths if path.endswith((".a", "crt1-reactor.o"))]


def main() -> None:
    out, *objects = sys.argv[1:]
    options = ["--export-memory", "--entry", "_initialize", "--allow-multiple-definition"]
    stack = ["--stack-first", "-z", f"stack-size={STACK_SIZE}"]
    compact = ["--strip-debug", "--compress-relocations", "-O2"]
    inputs = [*objects, *libraries(Path(out).parent)]
    sys.exit(subprocess.call([*ZIG, "wasm-ld", *options, *stack, *compact, *inputs, "-o", out]))


if __name__ == "__main__":
    main()
