"""Tools from a Python file."""

import inspect
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from types import ModuleType

from ..tools import Tool


def _import(path: str) -> ModuleType:
    os.stat(path)
    # Its own name could hide a module of the standard library.
    name = f"amla_tools_{len(sys.modules)}"
    loader = SourceFileLoader(name, path)
    spec = spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    sys.path.append(os.path.dirname(os.path.realpath(path)))
    try:
        loader.exec_module(module)
    except Exception as error:
        import traceback

        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != path:
            frames = frames.tb_next
        lines = traceback.format_exception(type(error), error, frames)
        raise ValueError(f"{path} failed to load:\n{''.join(lines).rstrip()}") from None
    return module


def load_tools(path: str) -> object:
    """Its TOOLS, or what its __all__ names, or else the public functions that it defines."""
    module = _import(path)
    members = vars(module)
    if "TOOLS" in members:
        return members["TOOLS"]
    if "__all__" in members:
        return {name: members[name] for name in members["__all__"]}
    tools = [member for member in members.values() if isinstance(member, Tool)]
    functions = {
        name: member
        for name, member in members.items()
        if not name.startswith("_")
        and inspect.isroutine(member)
        and member.__module__ == module.__name__
        and not any(tool.function is member for tool in tools)
    }
    if not tools and not functions:
        raise ValueError(f"{path} defines no public function, and no list called TOOLS")
    return [functions, tools]
