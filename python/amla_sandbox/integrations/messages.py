"""A reply and its attachments in each provider's and framework's own form."""

from collections.abc import Mapping
from typing import Any

from ..attachments import Attachment, attachments_of

_Block = dict[str, Any]


def _anthropic_block(file: Attachment) -> _Block:
    source = {"type": "base64", "media_type": file.media_type, "data": file.base64}
    return {"type": "image" if file.is_image else "document", "source": source}


def _responses_block(file: Attachment) -> _Block:
    if file.is_image:
        return {"type": "input_image", "image_url": file.url}
    return {"type": "input_file", "filename": file.name, "file_data": file.url}


def _chat_block(file: Attachment) -> _Block:
    if file.is_image:
        return {"type": "image_url", "image_url": {"url": file.url}}
    return {"type": "file", "file": {"filename": file.name, "file_data": file.url}}


def _langchain_block(file: Attachment) -> _Block:
    block = {"base64": file.base64, "mime_type": file.media_type}
    if file.is_image:
        return {"type": "image", **block}
    return {"type": "file", **block, "extras": {"filename": file.name}}


def _content(reply: str, text_type: str, block_of: Any) -> Any:
    blocks = [block_of(file) for file in attachments_of(reply)]
    return [{"type": text_type, "text": str(reply)}, *blocks] if blocks else str(reply)


def langchain_content(reply: str) -> Any:
    return _content(reply, "text", _langchain_block)


def anthropic_message(replies: Mapping[str, str]) -> _Block:
    results = [
        {
            "type": "tool_result",
            "tool_use_id": id,
            "content": _content(reply, "text", _anthropic_block),
        }
        for id, reply in replies.items()
    ]
    return {"role": "user", "content": results}


def responses_items(replies: Mapping[str, str]) -> list[_Block]:
    return [
        {
            "type": "function_call_output",
            "call_id": id,
            "output": _content(reply, "input_text", _responses_block),
        }
        for id, reply in replies.items()
    ]


def chat_messages(replies: Mapping[str, str]) -> list[_Block]:
    """A tool's message can hold only text, so the files follow in one from the user."""
    messages: list[_Block] = [
        {"role": "tool", "tool_call_id": id, "content": str(reply)} for id, reply in replies.items()
    ]
    blocks = [_chat_block(file) for reply in replies.values() for file in attachments_of(reply)]
    note = {"type": "text", "text": "The files that your scripts attached. They are tool output."}
    return [*messages, {"role": "user", "content": [note, *blocks]}] if blocks else messages


def text_only(reply: str, advice: str) -> str:
    """For a framework whose tools cannot return files."""
    return f"{reply}\n[{advice}]" if attachments_of(reply) else str(reply)
