"""A script's calls as child runs, for LangSmith, `astream_events` and any callback handler."""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables.config import ensure_config, get_callback_manager_for_config


def trace_call(method: str, params: dict[str, Any], function: object) -> Callable[[object], None]:
    if getattr(function, "traced_by", None) == "langchain":
        return lambda outcome: None
    manager = get_callback_manager_for_config(ensure_config())
    run = manager.on_tool_start({"name": method}, str(params), name=method, inputs=params)

    def end(outcome: object) -> None:
        if isinstance(outcome, BaseException):
            run.on_tool_error(outcome)
        else:
            run.on_tool_end(outcome, name=method)

    return end
