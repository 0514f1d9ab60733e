"""The exceptions by which frameworks suspend their own work.

When a tool raises one, it leaves `Sandbox.run` instead of reaching the script. They are known by
name, so that they pass whether or not an adapter has been loaded.
"""

_NAMES = {
    "langgraph.errors.GraphBubbleUp",
    "pydantic_ai.exceptions.ApprovalRequired",
    "pydantic_ai.exceptions.CallDeferred",
}


def is_suspension(error: BaseException) -> bool:
    return any(f"{base.__module__}.{base.__name__}" in _NAMES for base in type(error).__mro__)
