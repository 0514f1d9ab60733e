"""What an MCP client gets of a sandbox's files: attachments, and the mounts' changes."""

from typing import Any
from urllib.parse import quote

from mcp import types

from ..agent_tool import SandboxTool
from ..attachments import Attachment
from ..changes import describe_applying
from ..mounts import Mount
from ..result import ConflictError

DIFF, APPLY = "diff", "apply_changes"
_DESCRIPTIONS = {
    DIFF: "Show as a patch what scripts have changed in the user's folders and not yet applied.",
    APPLY: "Write what scripts have changed to the user's real folders, deletions included. "
    "Nothing is written if one of those files has changed there since a script read it.",
}


def content_of(file: Attachment) -> Any:
    """What a model cannot take is marked as being for the user."""
    if file.is_image and not file.obstacle:
        return types.ImageContent(type="image", data=file.base64, mime_type=file.media_type)
    uri = f"attachment:///{quote(file.name, safe='')}"
    resource = types.BlobResourceContents(uri=uri, mime_type=file.media_type, blob=file.base64)
    marks = types.Annotations(audience=["user"]) if file.obstacle else None
    return types.EmbeddedResource(type="resource", resource=resource, annotations=marks)


def change_tools(tool: SandboxTool, may_apply: bool) -> list[str]:
    mounts = (tool.sandbox.options["mounts"] or {}).values()
    if not all(isinstance(mount, Mount) and mount.read_only for mount in mounts):
        return [DIFF, APPLY] if may_apply else [DIFF]
    if may_apply:
        raise ValueError("there is no mount to apply changes to")
    return []


def define(name: str, properties: dict[str, Any]) -> types.Tool:
    return types.Tool(
        name=name,
        description=_DESCRIPTIONS[name],
        input_schema={"type": "object", "properties": properties, "additionalProperties": False},
        annotations=types.ToolAnnotations(
            read_only_hint=name == DIFF, destructive_hint=name == APPLY
        ),
    )


def answer(name: str, tool: SandboxTool) -> tuple[str, bool]:
    """The text for the model, and whether it succeeded."""
    sandbox = tool.sandbox
    try:
        text = (
            sandbox.fs.diff() or "[no changes]"
            if name == DIFF
            else describe_applying(sandbox.fs.apply_changes)
        )
    except (ConflictError, OSError, RuntimeError, ValueError) as error:
        return str(error), False
    text = text.encode(errors="surrogateescape").decode(errors="replace")
    return sandbox.shorten(text, tool.context_budget), True
