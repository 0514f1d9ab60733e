"""A sandbox as an MCP server, with one tool that runs code."""

from __future__ import annotations

import asyncio
import contextlib
import secrets
import weakref
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from .. import __version__
from ..agent_tool import NAME, SandboxTool
from ..attachments import Attachment
from ..result import ExecutionResult
from ..tools.mcp_caller import OnProgress, progress_listener
from .arguments import BadArguments, parameters, read_script, reply
from .asking import GONE
from .conversations import Conversation, Unnamed, check_sharing

try:
    from mcp import types
    from mcp.server.context import ServerRequestContext
    from mcp.server.lowlevel import NotificationOptions, Server
    from mcp.server.stdio import stdio_server
    from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
    from mcp.shared.exceptions import MCPError
    from mcp.shared.subscriptions import ToolsListChanged
    from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

    from . import mcp_files
    from .mcp_questions import Questions
except ImportError as error:
    raise ImportError("an MCP server needs SDK 2: pip install 'amla-sandbox[mcp]'") from error

_Context: TypeAlias = ServerRequestContext[Any, Any]
_SESSION = {
    "type": "string",
    "description": "Leave it out at first, for a new sandbox. To keep that one's files and "
    "variables, pass the session that its result names.",
}
_NO_SESSION = "The script was not run: that session has ended. Leave it out, for a new sandbox."


async def _run(
    questions: Questions, arguments: dict[str, Any], params: types.CallToolRequestParams
) -> ExecutionResult | str:
    """Or why there is no result."""
    if params.request_state:
        return await questions.resume(params.request_state, params.input_responses or {}) or GONE
    try:
        code, language = read_script(arguments)
    except BadArguments as error:
        return str(error)
    return await questions.run(code, language)


def _result(*texts: str, success: bool, files: Iterable[Attachment] = ()) -> types.CallToolResult:
    content: list[Any] = [types.TextContent(type="text", text=str(text)) for text in texts]
    content += map(mcp_files.content_of, files)
    return types.CallToolResult(content=content, is_error=not success)


class _Progress:
    """Passes on the progress of a script's calls as its own, which may only grow."""

    def __init__(self, context: _Context) -> None:
        self._session = context.session
        self._loop = asyncio.get_running_loop()
        self._latest: float | None = None

    def for_call(self, name: str) -> OnProgress:
        offset = self._latest or 0

        async def report(progress: float, total: float | None, message: str | None) -> None:
            nonlocal offset
            if self._latest is not None and offset + progress <= self._latest:
                offset = self._latest + 1 - progress
            self._latest = offset + progress
            whole = None if total is None else offset + total
            await self._session.report_progress(self._latest, whole, message or name)

        async def report_from_any_loop(*update: Any) -> None:
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(report(*update), self._loop))

        return report_from_any_loop


@dataclass(eq=False)
class _Connection:
    """One client's, but under streamable HTTP all of theirs."""

    name: Unnamed
    # A client from before 2026-07-28 that has listed the tools. Later ones subscribe to changes.
    session: Any = None


class _Handlers:
    def __init__(
        self,
        tool: SandboxTool,
        name_of: Callable[[_Context], str] | None,
        shared: bool,
        apply: bool,
    ) -> None:
        check_sharing(shared, name_of)
        self._tool = tool
        self._name_of = name_of
        self._is_shared = shared
        self._change_tools = mcp_files.change_tools(tool, apply)
        self._sessions: dict[int, Unnamed] = {}
        self.changes = InMemorySubscriptionBus()

    @contextlib.asynccontextmanager
    async def lifespan(self, server: object) -> AsyncIterator[_Connection]:
        connection = _Connection(Unnamed(secrets.token_hex()))
        announcing = asyncio.create_task(self._announce_changes(connection))
        try:
            yield connection
        finally:
            announcing.cancel()
            self._tool.conversations.pop(connection.name, None)

    async def _announce_changes(self, connection: _Connection) -> None:
        """The description names the tools, so it changes when they do."""
        sandbox, changed = self._tool.sandbox, asyncio.Event()
        watcher = partial(asyncio.get_running_loop().call_soon_threadsafe, changed.set)
        for source in sandbox.tool_sources:
            source.watchers.add(watcher)
        try:
            while await changed.wait():
                # A sandbox takes its new tools only between runs.
                while sandbox.is_running:
                    await asyncio.sleep(0.05)
                changed.clear()
                await self.changes.publish(ToolsListChanged())
                if connection.session:
                    await connection.session.send_tool_list_changed()
        finally:
            for source in sandbox.tool_sources:
                source.watchers.discard(watcher)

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
            return conversations.enter(context.lifespan_context.name)
        # The SDK keeps a session's first message for as long as the session, and hides its id.
        hello = context.session.client_params
        if id(hello) not in self._sessions:
            self._sessions[id(hello)] = Unnamed(secrets.token_hex())
            weakref.finalize(hello, self._end_session, id(hello))
        return conversations.enter(self._sessions[id(hello)])

    def _end_session(self, address: int) -> None:
        self._tool.conversations.pop(self._sessions.pop(address), None)

    async def list_tools(self, context: _Context, params: object) -> types.ListToolsResult:
        if context.request is None and context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
            context.lifespan_context.session = context.session
        schema = parameters()
        session = {"session": _SESSION} if self._is_anonymous(context) else {}
        schema["properties"] |= session
        description = await asyncio.to_thread(self._tool.get_description)
        listed = types.Tool(name=NAME, description=description, input_schema=schema)
        others = [mcp_files.define(name, session) for name in self._change_tools]
        return types.ListToolsResult(tools=[listed, *others])

    async def call_tool(
        self, context: _Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.name not in (NAME, *self._change_tools):
            message = f"there is no tool {params.name!r}; call it from a script given to {NAME!r}"
            raise MCPError(types.INVALID_PARAMS, message)
        arguments, notes, session = dict(params.arguments or {}), [], ""
        if not self._is_anonymous(context):
            conversation = self._enter(context)
        else:
            given = arguments.pop("session", None)
            known = str(given or (params.request_state or "").partition(":")[0])
            if known and Unnamed(known) not in self._tool.conversations:
                return _result(GONE if params.request_state else _NO_SESSION, success=False)
            session = known or secrets.token_hex(16)
            conversation = self._tool.conversations.enter(Unnamed(session))
            if not known:
                # A model that has been taken over could leave out its session to be rid of labels.
                conversation.tool.sandbox.assume_labels()
            if not given:
                notes.append(f'[To go on in this sandbox, pass "session": "{session}".]')
        if params.name != NAME:
            text, success = f"{params.name} takes no arguments", False
            if not arguments:
                text, success = await asyncio.to_thread(
                    mcp_files.answer, params.name, conversation.tool
                )
            return _result(text, *notes, success=success)
        questions = Questions(context, conversation)
        wants_progress = (context.meta or {}).get("progress_token") is not None
        outer = progress_listener.set(_Progress(context).for_call if wants_progress else None)
        try:
            result = await _run(questions, arguments, params)
        finally:
            progress_listener.reset(outer)
        if isinstance(result, str):
            return _result(result, *notes, success=False)
        if asking := questions.ask(result, session):
            return asking
        text = reply(await conversation.tool.arender(result))
        return _result(
            conversation.conclude(text), *notes, success=result.success, files=result.attachments
        )


def create_mcp_server(
    tool: SandboxTool,
    name: str = "amla",
    *,
    conversation: Callable[[_Context], str] | None = None,
    shared: bool = False,
    apply: bool = False,
) -> Server[Any]:
    """A server for any of the SDK's transports. Each client gets a copy of the tool's sandbox.

    conversation: names a request's sandbox, as by its authenticated user.
    shared: all clients use the tool's own sandbox instead.
    apply: beside `diff`, offer the tool `apply_changes`, which writes to the mounted folders.
    """
    handlers = _Handlers(tool, conversation, shared, apply)
    sources = tool.sandbox.tool_sources
    return Server(
        name,
        version=__version__,
        instructions="\n\n".join(filter(None, (s.instructions for s in sources))) or None,
        on_subscriptions_listen=ListenHandler(handlers.changes),
        lifespan=handlers.lifespan,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )


async def serve_stdio(tool: SandboxTool, *, apply: bool = False) -> None:
    """Serve one client on this process's standard input and output, until it disconnects."""
    server = create_mcp_server(tool, shared=True, apply=apply)
    async with stdio_server() as (reader, writer):
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        await server.run(reader, writer, options)
