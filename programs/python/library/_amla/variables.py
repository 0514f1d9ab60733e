"""The variables of a sandbox's runs, in a form that any later release can read.

docs/formats.md describes it. Only the sandbox ever unpickles it.
"""

import csv
import decimal
import errno
import importlib
import io
import pickle
import sys
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from _amla import environment, hints

VERSION = 1
PROTOCOL = 5
CALLABLES = (type, FunctionType, BuiltinFunctionType)

# Beside those that pickle has opcodes for.
PLAIN_CLASSES = {
    "array": {"array"},
    "builtins": {"complex", "range", "slice"},
    "collections": {"Counter", "OrderedDict", "defaultdict", "deque"},
    "datetime": {"date", "datetime", "time", "timedelta", "timezone"},
    "decimal": {"Decimal"},
    "fractions": {"Fraction"},
    "ipaddress": {"IPv4Address", "IPv4Network", "IPv6Address", "IPv6Network"},
    "pathlib._local": {"PosixPath", "PurePosixPath"},
    "re": {"Pattern"},
    "types": {"SimpleNamespace"},
    "uuid": {"UUID"},
    "zoneinfo": {"ZoneInfo"},
}
# These keep their own pickles readable from release to release.
PLAIN_PACKAGES = ("numpy", "pandas")
# Importing one of these again gives all that a script had. Others have settings or a position.
STATELESS = """
    _bisect _collections _functools _heapq _io _json _md5 _operator _sha1 _sha2 _struct abc array
    ast asyncio base64 binascii bisect builtins bz2 cmath collections concurrent contextlib copy
    dataclasses datetime difflib enum fnmatch fractions functools genericpath glob graphlib gzip
    hashlib heapq hmac html io ipaddress itertools json lzma math operator os pathlib pickle posix
    posixpath pprint re shlex shutil statistics string struct subprocess sys tarfile textwrap time
    tomllib traceback types typing unicodedata urllib uuid zipfile zlib zoneinfo
"""
CSV_SETTINGS = csv.field_size_limit(), len(csv.list_dialects())
DECIMAL_SETTINGS = repr(decimal.Context())


class Obstacle(Exception):
    """What stops a variable from being saved."""


def is_as_imported(module: str) -> bool:
    if module in ("csv", "_csv"):
        return (csv.field_size_limit(), len(csv.list_dialects())) == CSV_SETTINGS
    if module == "decimal":
        context = decimal.getcontext().copy()
        context.clear_flags()
        return repr(context) == DECIMAL_SETTINGS
    return module in STATELESS.split()


def is_library(module: str) -> bool:
    loaded = sys.modules.get(module)
    file = getattr(loaded, "__file__", None) or "/usr/"
    return loaded is not None and module != "__main__" and file.startswith(("/usr/", "built-in"))


class Pickler(pickle.Pickler):
    def __init__(self, out: io.BytesIO, modules: set[str]) -> None:
        super().__init__(out, PROTOCOL)
        self.modules = modules

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind.__name__ in PLAIN_CLASSES.get(kind.__module__, ()):
            return NotImplemented
        if kind is ModuleType:
            if not is_library(value.__name__):
                raise Obstacle("a module of your own")
            self.modules.add(value.__name__)
            return importlib.import_module, (value.__name__,)
        owner = getattr(value, "__module__", None) if callable(value) else kind.__module__
        if str(owner).partition(".")[0] in PLAIN_PACKAGES and is_library(str(owner)):
            return NotImplemented
        if isinstance(value, CALLABLES):
            module = value.__module__ or getattr(getattr(value, "__self__", 0), "__module__", "")
            if not is_library(module) or module.startswith("_amla"):
                raise Obstacle("a class" if isinstance(value, type) else "a function")
            return NotImplemented
        if kind.__module__ == "typing" or kind.__name__ == "method_descriptor":
            return NotImplemented
        raise Obstacle(f"an object of type {kind.__name__}")


def dump(value: object, modules: set[str]) -> bytes:
    out = io.BytesIO()
    Pickler(out, modules).dump(value)
    return out.getvalue()


def obstacle_in(value: object) -> str | None:
    try:
        dump(value, set())
    except Obstacle as obstacle:
        return f"holds {obstacle}"
    except RecursionError:
        return "is nested too deeply"
    except Exception as error:
        return f"cannot be saved ({type(error).__name__})"
    return None


def own_path() -> list[str | None]:
    """None stands for the library's folders, which another release may have elsewhere."""
    parts = (part for part in sys.path if part not in environment.python_path)
    return list(
        dict.fromkeys(None if str(part).startswith("/usr/") else str(part) for part in parts)
    )


def export(names: dict[str, Any]) -> bytes:
    """The fields of the reply to AMLA_MSG_EXPORT."""
    kept = {n: v for n, v in names.items() if not (n.startswith("__") and n.endswith("__"))}
    modules = {v.__module__ for v in kept.values() if isinstance(v, CALLABLES) and v.__module__}
    packages = tuple(f"{v.__name__}." for v in kept.values() if type(v) is ModuleType)
    state = {
        "variables": kept,
        "imports": sorted(
            n
            for n in sys.modules
            if n.startswith(packages) and is_library(n) and n not in environment.PRELOADED
        ),
        "environ": environment.changes,
        "path": own_path(),
        "recursion_limit": sys.getrecursionlimit(),
    }
    lost = []
    try:
        data = dump(state, modules)
    except Exception:
        for name in list(kept):
            if obstacle := obstacle_in(kept[name]):
                lost.append(f"{name}: {obstacle}\n")
                del kept[name]
        data = dump(state, modules)
    packages_used = {name.partition(".")[0] for name in modules if is_library(name)}
    for name in sorted(name for name in packages_used if not is_as_imported(name)):
        lost.append(f"{name}: the module's own state, such as its settings\n")
    data = VERSION.to_bytes(4, "little") + data
    return len(data).to_bytes(4, "little") + data + "".join(lost).encode(errors="replace")


def restore(names: dict[str, Any], data: bytes) -> int:
    """Returns 0 or an errno."""
    try:
        if int.from_bytes(data[:4], "little") != VERSION:
            return errno.EINVAL
        state = pickle.loads(data[4:])
        for module in state["imports"]:
            importlib.import_module(module)
        library = sys.path[1:]
        sys.path[:] = [
            each for part in state["path"] for each in (library if part is None else [part])
        ]
        sys.setrecursionlimit(state["recursion_limit"])
        environment.changes.update(state["environ"])
        names.update(state["variables"])
    except ModuleNotFoundError as error:
        is_in_addon = str(error.name).lower() in hints.IN_ADDON.split()
        return errno.ENOENT if is_in_addon else errno.EINVAL
    except Exception:
        return errno.EINVAL
    return 0
