"""Loading wasmtime and the guest once, and readying Python's values for the host."""

import os
import sys

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

    from .limits import Limits


loaded = False
MODULE_PATH = os.path.join(os.path.dirname(__file__), "guest.wasm")
PANDAS = "python-pandas"


def package_folder(name: str) -> str | None:
    """Found without the cost of importing the package."""
    spec = next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)
    return os.path.dirname(spec.origin) if spec and spec.origin else None


def pandas_path() -> str:
    """The Python of amla-sandbox-pandas. It is empty if that is not to be used."""
    folder = os.environ.get("AMLA_PANDAS") != "0" and package_folder("amla_sandbox_pandas")
    return os.path.join(folder, f"{PANDAS}.wasm") if folder else ""


def wasmtime_path() -> str:
    if not (folder := package_folder("wasmtime")):
        raise ImportError("amla-sandbox needs the wasmtime package: pip install wasmtime")
    if sys.platform == "win32":
        machine, name = "x86_64", "_wasmtime.dll"
    else:
        machine = os.uname().machine.replace("arm64", "aarch64")
        name = "_libwasmtime.dylib" if sys.platform == "darwin" else "_libwasmtime.so"
    return os.path.join(folder, f"{sys.platform}-{machine}", name)


def cache_folder() -> str:
    if chosen := os.environ.get("AMLA_CACHE_DIR"):
        return chosen
    caches = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    return os.path.join(caches or os.path.expanduser("~/.cache"), "amla-sandbox")


def load() -> None:
    global loaded
    paths = wasmtime_path(), MODULE_PATH, pandas_path(), cache_folder()
    off = os.environ.get("AMLA_REUSE") == "0", os.environ.get("AMLA_SIGNALS") == "0"
    wasmtime, module, pandas, cache = map(os.fsencode, paths)
    _native.init(wasmtime, module, pandas, cache, *off)
    loaded = True


def bare_core(limits: "Limits", grant: "_native.Grant | None" = None) -> _native.Core:
    """A core with no tools, in which any name may be called that `grant` allows."""
    if not loaded:
        load()
    audit = _native.new_audit(None, None)
    return _native.Core(
        limits.values, None, bool(grant), grant, None, audit, False, False, None, None, plain
    )


def plain(value: object) -> object:
    from ._values import plain

    return plain(value)


def lasting(option: "Any") -> "Any":
    """An option as it is now: a pickle must not find an iterator spent, or a list changed."""
    if type(option) is list or hasattr(option, "__next__"):
        return tuple(option)
    return option.copy() if type(option) is dict else option


def as_bytes(data: object, what: str) -> bytes:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"{what} is bytes, not a {type(data).__name__}")
    return bytes(data)


def precompile_module() -> "Path":
    """Compile the sandbox and its programs for this machine now, so that no first run has to.

    Returns the sandbox's file in the cache.
    """
    from pathlib import Path

    load()
    kernel = Path(MODULE_PATH)
    programs = sorted(path.stem for path in kernel.parent.glob("*.wasm") if path != kernel)
    programs += [PANDAS] * bool(pandas_path())
    stored = _native.precompile(None)
    if stored is None or not all(map(_native.precompile, programs)):
        raise OSError(
            f"cannot store the compiled module in {cache_folder()}: the folder must be yours, and "
            "writable by you alone. AMLA_CACHE_DIR names another."
        )
    return Path(os.fsdecode(stored))


def precompile_main() -> None:
    """The amla-precompile command."""
    import argparse

    argparse.ArgumentParser(description=precompile_module.__doc__).parse_args()
    try:
        print(precompile_module())
    except OSError as error:
        sys.exit(f"amla-precompile: {error}")
