"""What a graph's messages say of who spoke, and of earlier scripts."""

from collections.abc import Iterator, Sequence

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

# CodeAct gives a script's output to the model as a user's message, which begins so.
OUTPUT_HEADING = "[output of block"
# deepagents' tools that run a script, or a subagent that could.
_DEEPAGENTS_TOOLS = ("execute", "task")


def user_texts(messages: Sequence[object]) -> Iterator[str]:
    """Middleware and tools write such messages too, with a source or after a tool's result."""
    follows_tool = False
    for message in messages:
        if not isinstance(message, HumanMessage):
            follows_tool = isinstance(message, ToolMessage) or bool(_tool_names(message))
        elif not (
            follows_tool
            or message.additional_kwargs.get("lc_source")
            or message.text.startswith(OUTPUT_HEADING)
        ):
            yield message.text


def _tool_names(message: object) -> set[str]:
    calls = message.tool_calls if isinstance(message, AIMessage) else ()
    return {call["name"] for call in calls}


def may_have_run_scripts(messages: Sequence[object], tool: str, counts_blocks: bool) -> bool:
    """In an earlier turn. counts_blocks: whether a code block could have been one."""
    has_script = False
    for message in messages:
        if isinstance(message, HumanMessage):
            if has_script or message.additional_kwargs.get("lc_source") == "summarization":
                return True
        elif isinstance(message, AIMessage):
            has_script |= not _tool_names(message).isdisjoint((tool, *_DEEPAGENTS_TOOLS))
            has_script |= counts_blocks and "```" in message.text
    return False
