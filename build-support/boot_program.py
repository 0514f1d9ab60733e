"""Boot a program into its ready image: boot_program.py IN OUT [DATA]."""

import sys
from pathlib import Path

from wasm import image
from wasm.instance import Instance, attach_data
from wasm.module import Module


def main() -> None:
    source, target, *data_file = map(Path, sys.argv[1:])
    binary = source.read_bytes()
    data = data_file[0].read_bytes() if data_file else b""
    instance = Instance(binary, data)
    if status := instance.call("boot"):
        sys.exit(f"program_boot failed with {status}")
    module = Module(binary)
    image.set_memory(module, instance.read(), instance.call("stack_size"))
    attach_data(module, data)
    module.keep_exports({"memory", "step"})
    target.write_bytes(image.finish(module))


if __name__ == "__main__":
    main()
