"""Tools: the functions that scripts can call."""

from importlib import import_module
from typing import TYPE_CHECKING

from .declared import from_anthropic_tools, from_openai_tools
from .definition import Tool
from .foreign import from_langchain

if TYPE_CHECKING:
    from .http import http_tool
    from .mcp import from_mcp
    from .openapi import from_openapi
else:
    _MODULES = {"from_mcp": ".mcp", "from_openapi": ".openapi", "http_tool": ".http"}

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)


__all__ = [
    "Tool",
    "from_anthropic_tools",
    "from_langchain",
    "from_mcp",
    "from_openai_tools",
    "from_openapi",
    "http_tool",
]
