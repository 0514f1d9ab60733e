"""Boot the guest, and write a module that starts from the memory it left: make_image.py IN OUT."""

import sys
from pathlib import Path

import wasmtime
from abi_header import STACK_SIZE
from wasm import image
from wasm.compact import compact
from wasm.module import Module

BOOT_ONLY = ("_initialize", "boot")


def boot(binary: bytes) -> bytes:
    store = image.quick_store()
    module = wasmtime.Module(store.engine, binary)
    linker = wasmtime.Linker(store.engine)
    # Nothing that differs between sandboxes may get into the image.
    linker.define_unknown_imports_as_traps(module)
    exports = linker.instantiate(store, module).exports(store)
    for name in BOOT_ONLY:
        function = exports[name]
        assert isinstance(function, wasmtime.Func)
        function(store)
    memory = exports["memory"]
    assert isinstance(memory, wasmtime.Memory)
    return bytes(memory.read(store))


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    binary = source.read_bytes()
    module = Module(binary)
    image.set_memory(module, boot(binary), STACK_SIZE)
    module.keep_exports(set(module.exports()) - set(BOOT_ONLY))
    if not image.KEEPS_NAMES:  # which go by the functions' numbers
        compact(module)
    target.write_bytes(image.finish(module))


if __name__ == "__main__":
    main()
