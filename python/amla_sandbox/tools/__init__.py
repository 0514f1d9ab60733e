"""Tools: the functions that scripts can call."""

from .definition import Tool

__all__ = ["Tool"]
