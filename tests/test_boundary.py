"""The module's interface, the engine's declarations, the cache and the C API."""

import ctypes
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import wasmtime
from runners import ROOT
from wasmtime import _bindings

from amla_sandbox import _native, _runtime, precompile_module


def module_interface():
    """Reads the names from the binary, since compiling it would take seconds."""
    sys.path.insert(0, str(ROOT / "build-support"))
    from wasm.module import Module

    module = Module((ROOT / _runtime.MODULE_PATH).read_bytes())
    return {f.name for f in module.functions if not f.body}, set(module.exports())


def test_the_guest_imports_only_what_the_abi_declares():
    imports, exports = module_interface()
    headers = "".join((ROOT / "abi" / name).read_text() for name in ("abi.h", "process.h"))
    declared = re.findall(r"^AMLA_IMPORT\((\w+)\)", headers, re.MULTILINE)
    assert imports == {f"amla.{name}" for name in declared}
    assert set(declared) == {
        *("output", "clock", "random", "should_stop", "abort", "mount"),
        *("process_new", "process_step", "process_copy", "process_free"),
    }
    assert exports == {"memory", "reserve", "handle", "syscall"}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads ELF's names")
def test_the_host_copies_with_the_systems_memcpy():
    # Anything that needs zig's runtime brings that one's, which is several times slower.
    assert b"compiler_rt" not in Path(_native.__file__).read_bytes()


def test_the_module_is_under_3_mb():
    assert (ROOT / _runtime.MODULE_PATH).stat().st_size < 3_000_000


SIZES = {"void": 0, "bool": 1, "uint8_t": 1, "size_t": 8, "uint64_t": 8, "int64_t": 8}
DECLARED = re.findall(
    r"X\((.+?), (\w+), \((.*)\)\)", (ROOT / "host/engine/wasmtime_api.h").read_text()
)


@pytest.mark.parametrize(("result", "name", "parameters"), DECLARED, ids=[d[1] for d in DECLARED])
def test_declarations_match_the_installed_wasmtime(result, name, parameters):
    theirs = getattr(_bindings, f"_{name}")
    ours = [8 if "*" in kind else SIZES[kind] for kind in [result, *parameters.split(", ")]]
    sizes = [
        ctypes.sizeof(kind) if kind else 0
        for kind in [theirs.restype, *(theirs.argtypes or [None])]
    ]
    assert ours == sizes


def test_structures_match_the_installed_wasmtime():
    names = ["func", "instance", "memory", "extern", "val_raw"]
    sizes = [ctypes.sizeof(getattr(_bindings, f"wasmtime_{name}_t")) for name in names]
    assert sizes == [16, 16, 24, 32, 16]
    assert wasmtime.TrapCode.STACK_OVERFLOW.value == 0


def test_includes_point_one_way():
    forbidden = {
        "guest/lib": "vfs kernel shell commands js",
        "guest/vfs": "kernel shell commands js",
        "guest/kernel": "shell commands js",
        "guest/utilities": "shell commands js",
        "guest/shell": "commands js",
        "guest/commands": "shell js",
        "guest/js": "shell commands",
        "host": "lib vfs kernel guest",
    }
    for folder, others in forbidden.items():
        for path in (ROOT / folder).rglob("*.[ch]"):
            included = set(re.findall(r'#include "(\w+)/', path.read_text()))
            assert not included & set(others.split()), path


def test_the_c_example():
    command = [ROOT / "build/wasm/weather", _runtime.wasmtime_path(), _runtime.MODULE_PATH]
    done = subprocess.run([*command, precompile_module().parent], capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("7\nrefused\n", 0)
    assert 'city is "Lima"' in done.stderr


TINY_GUEST = """(module (memory (export "memory") 65)
  (func (export "reserve") (param i32) (result i32) i32.const 0)
  (func (export "handle") (param i32) (result i32) i32.const 0))"""


@pytest.fixture
def load(tmp_path):
    """Loads a module in a new process. Gives the stored file's path and inode."""
    (tmp_path / "guest.wasm").write_bytes(wasmtime.wat2wasm(TINY_GUEST))
    code = "import sys; from amla_sandbox import _runtime as r; r.MODULE_PATH = sys.argv[1]\n"
    code += "r.load(); print((r._native.precompile(None) or b'').decode())"

    def load():
        env = {**os.environ, "AMLA_CACHE_DIR": str(tmp_path / "a/cache")}
        command = [sys.executable, "-c", code, tmp_path / "guest.wasm"]
        path = subprocess.check_output(command, env=env, text=True).strip()
        return path and (path, os.stat(path).st_ino)

    return load


def test_the_cache_is_private_and_reused(load):
    path, _ = stored = load()
    assert os.stat(path).st_mode & 0o777 == 0o600
    assert os.stat(os.path.dirname(path)).st_mode & 0o777 == 0o700
    assert load() == stored


def test_the_cache_survives_times_rounded_as_in_an_image_or_on_fat(load):
    path, _ = stored = load()
    rounded = int(os.stat(path).st_mtime) // 2 * 2
    os.utime(path, (rounded, rounded))
    with open(path, "rb"):  # so that a new file could not get its inode
        assert load() == stored


def overwrite(path):
    with open(path, "r+b") as file:
        file.seek(4096)
        file.write(b"\xcc" * 64)


@pytest.mark.parametrize(
    "spoil", [lambda p: os.chmod(p, 0o666), lambda p: os.truncate(p, 99), overwrite]
)
def test_a_cached_file_that_is_damaged_or_open_to_others_is_replaced(load, spoil):
    path, _ = stored = load()
    spoil(path)
    with open(path, "rb"):  # so that the new file cannot get its inode
        assert load() not in (stored, "")


def test_a_folder_that_others_can_write_is_not_used(load):
    os.chmod(os.path.dirname(load()[0]), 0o777)
    assert load() == ""


def test_a_first_result_imports_nothing_slow():
    code = (
        "import sys; before = set(sys.modules); import amla_sandbox as a; a.Sandbox().run('echo')\n"
    )
    code += "print(*(name for name in set(sys.modules) - before if 'amla' not in name))"
    assert set(subprocess.check_output([sys.executable, "-c", code], text=True).split()) <= {
        "_contextvars"
    }


def test_a_cache_that_cannot_be_written_is_done_without(load, tmp_path):
    (tmp_path / "a").write_text("a file, where the folder would be")
    assert load() == ""


def test_a_read_only_cache_is_used(load):
    path, _ = stored = load()
    os.chmod(path, 0o400)
    os.chmod(os.path.dirname(path), 0o500)
    assert load() == stored


def test_processes_that_fill_the_cache_at_once_leave_one_whole_file(load):
    with ThreadPoolExecutor(4) as pool:
        (path,) = {path for path, _ in pool.map(lambda _: load(), range(4))}
    assert os.listdir(os.path.dirname(path)) == [os.path.basename(path)]
    assert load() == load()
