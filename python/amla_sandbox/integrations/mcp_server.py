"""A sandbox as an MCP server, with one tool that runs code."""

from __future__ import annotations

import contextlib
import secrets
import weakref
from collections.abc import AsyncIterator, Callable
from typing import Any, TypeAlias

from .. import __version__
from ..agent_tool import NAME, SandboxTool
from .arguments import BadArguments, parameters, read_script, reply
from .conversations import Conversation, Unnamed, check_sharing

try:
    from mcp import types
    from mcp.server.context import ServerRequestContext
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server
    from mcp.shared.exceptions import MCPError
    from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
except ImportError as error:
    raise ImportError("an MCP server needs SDK 2: pip install 'amla-sandbox[mcp]'") from error

_Context: TypeAlias = ServerRequestContext[Any, Any]
_SESSION = {
    "type": "string",
    "description": "Leave it out at first, for a new sandbox. To keep that one's files and "
    "variables, pass the session that its result names.",
}
_NO_SESSION = "The script was not run: that session has ended. Leave it out, for a new sandbox."


async def _run(tool: SandboxTool, arguments: dict[str, Any]) -> tuple[str, bool]:
    """The text for the model, and whether the script succeeded."""
    try:
        code, language = read_script(arguments)
    except BadArguments as error:
        return str(error), False
    result = tool.refusal() or await tool.sandbox.arun(code, language, lenient=True)
    return reply(await tool.arender(result)), result.success


def _result(*texts: str, success: bool) -> types.CallToolResult:
    content: list[Any] = [types.TextContent(type="text", text=text) for text in texts]
    return types.CallToolResult(content=content, is_error=not success)


class _Handlers:
    def __init__(
        self, tool: SandboxTool, name_of: Callable[[_Context], str] | None, shared: bool
    ) -> None:
        check_sharing(shared, name_of)
        self._tool = tool
        self._name_of = name_of
        self._is_shared = shared
        self._sessions: dict[int, Unnamed] = {}

    @contextlib.asynccontextmanager
    async def lifespan(self, server: object) -> AsyncIterator[Unnamed]:
        """Lasts for one connection, but under streamable HTTP for all of them."""
        connection = Unnamed(secrets.token_hex())
        try:
            yield connection
        finally:
            self._tool.conversations.pop(connection, None)

    def _is_anonymous(self, context: _Context) -> bool:
        """Whether this is an HTTP request that belongs to no session of the protocol's."""
        if self._is_shared or self._name_of or context.request is None:
            return False
        has_handshake = context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS
        return not (has_handshake and context.session.client_params)

    def _enter(self, context: _Context) -> Conversation[SandboxTool]:
        conversations = self._tool.conversations
        if self._is_shared:
            return conversations.shared
        if self._name_of:
            return conversations.enter_named(self._name_of(context))
        if context.request is None:
            return conversations.enter(context.lifespan_context)
        # The SDK keeps a session's first message for as long as the session, and hides its id.
        hello = context.session.client_params
        if id(hello) not in self._sessions:
            self._sessions[id(hello)] = Unnamed(secrets.token_hex())
            weakref.finalize(hello, self._end_session, id(hello))
        return conversations.enter(self._sessions[id(hello)])

    def _end_session(self, address: int) -> None:
        self._tool.conversations.pop(self._sessions.pop(address), None)

    async def list_tools(self, context: _Context, params: object) -> types.ListToolsResult:
        schema = parameters()
        if self._is_anonymous(context):
            schema["properties"]["session"] = _SESSION
        description = self._tool.get_system_prompt()
        listed = types.Tool(name=NAME, description=description, input_schema=schema)
        return types.ListToolsResult(tools=[listed])

    async def call_tool(
        self, context: _Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name != NAME:
            message = f"there is no tool {params.name!r}; call it from a script given to {NAME!r}"
            raise MCPError(types.INVALID_PARAMS, message)
        arguments, notes = dict(params.arguments or {}), []
        if not self._is_anonymous(context):
            conversation = self._enter(context)
        elif session := arguments.pop("session", None):
            if Unnamed(str(session)) not in self._tool.conversations:
                return _result(_NO_SESSION, success=False)
            conversation = self._tool.conversations.enter(Unnamed(str(session)))
        else:
            session = secrets.token_hex(16)
            conversation = self._tool.conversations.enter(Unnamed(session))
            notes.append(f'[To go on in this sandbox, pass "session": "{session}".]')
        text, success = await _run(conversation.tool, arguments)
        return _result(conversation.conclude(text), *notes, success=success)


def create_mcp_server(
    tool: SandboxTool,
    name: str = "amla",
    *,
    conversation: Callable[[_Context], str] | None = None,
    shared: bool = False,
) -> Server[Any]:
    """A server for any of the SDK's transports. Each client gets a copy of the tool's sandbox.

    conversation: names a request's sandbox, as by its authenticated user.
    shared: all clients use the tool's own sandbox instead.
    """
    handlers = _Handlers(tool, conversation, shared)
    return Server(
        name,
        version=__version__,
        lifespan=handlers.lifespan,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )


async def serve_stdio(tool: SandboxTool) -> None:
    """Serve one client on this process's standard input and output, until it disconnects."""
    server = create_mcp_server(tool, shared=True)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
