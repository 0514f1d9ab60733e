"""The sandbox as one tool for an agent."""

from ._abi import CONTEXT_BUDGET, CONTEXT_BUDGET_MIN
from ._native import dumps, render
from ._runtime import plain
from .result import ExecutionResult
from .sandbox import Sandbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from contextlib import AbstractAsyncContextManager, AbstractContextManager
    from typing import Any, Literal

    from .capabilities import MethodCapability
    from .integrations.conversations import Conversations
    from .tools.toolset import Tools

NAME = "sandbox"
NOT_RUN = b"This script was not run: an earlier one waits."


class SandboxTool:
    """Runs a model's scripts, and returns what the model should read.

    context_budget: the most characters to return. The rest goes to a file in the sandbox.
    """

    def __init__(self, sandbox: Sandbox, *, context_budget: int = CONTEXT_BUDGET) -> None:
        if context_budget < CONTEXT_BUDGET_MIN:
            raise ValueError(f"context_budget must be at least {CONTEXT_BUDGET_MIN} characters")
        self.sandbox = sandbox
        self.context_budget = context_budget
        self._threads_by_name: dict[str, Any] = {}

    @property
    def conversations(self) -> "Conversations[SandboxTool]":
        """The copies of this tool that its adapters keep, one for each conversation."""
        if "conversations" not in vars(self):
            from .integrations.conversations import Conversations

            vars(self).setdefault("conversations", Conversations(self))
        kept: Conversations[SandboxTool] = vars(self)["conversations"]
        return kept

    @classmethod
    def from_functions(
        cls,
        tools: "Tools",
        capabilities: "Iterable[MethodCapability] | None" = None,
        **sandbox_options: "Any",
    ) -> "SandboxTool":
        return create_sandbox_tool(tools, capabilities=capabilities, **sandbox_options)

    def run(self, code: str, language: str | None = None) -> str:
        """Stdout, then any stderr and exit status. A failing script never raises.

        A script in a Markdown fence is taken out of it. If one prints nothing, its last
        value is shown, and if it is just one function, that is called.
        """
        try:
            return self.render(self.sandbox.run(code, language, lenient=True))
        except RuntimeError as error:
            return self._explain(error)

    async def arun(self, code: str, language: str | None = None) -> str:
        try:
            return await self.arender(await self.sandbox.arun(code, language, lenient=True))
        except RuntimeError as error:
            return self._explain(error)

    def _explain(self, error: RuntimeError) -> str:
        """An earlier script may have paused while this one waited for its turn."""
        if refusal := self.refusal():
            return self.render(refusal)
        raise error

    def fork(
        self, *, account: str | None = None, context: "Mapping[str, Any] | None" = None
    ) -> "SandboxTool":
        """For another conversation: a copy of the files and variables.

        The budgets stay the same ones, unless it gets another `account`.
        """
        sandbox = self.sandbox.fork(account=account, context=context)
        return SandboxTool(sandbox, context_budget=self.context_budget)

    def refusal(self) -> ExecutionResult | None:
        """What a new script gets instead of being run, if an earlier one waits for approval."""
        if not (pending := self.sandbox.pending):
            return None
        refusal = ExecutionResult(b"", NOT_RUN, 1)
        refusal.pending = pending
        return refusal

    def render(self, result: ExecutionResult) -> str:
        """A result as text for a model. If the script attached files, it is a `Reply` with them."""
        text, budget = _whole_text(result), self.context_budget
        return _reply(text if len(text) <= budget else self.sandbox.shorten(text, budget), result)

    async def arender(self, result: ExecutionResult) -> str:
        """As `render`. Saving a long output waits for any run, so it is done off the loop."""
        text, budget = _whole_text(result), self.context_budget
        if len(text) <= budget:
            return _reply(text, result)
        from asyncio import to_thread

        return await to_thread(self.render, result)

    def get_system_prompt(self) -> str:
        """How to use the sandbox, with the tools that are allowed and their constraints."""
        return self.sandbox.system_prompt()

    def get_description(self) -> str:
        """The same in at most 2,048 characters, which is all of it that some clients show."""
        return self.sandbox.tool_description()

    # For a loop of your own

    def as_openai_tool(
        self, name: str = NAME, description: str | None = None, *, responses: bool = False
    ) -> "dict[str, Any]":
        """The definition for Chat Completions, or with `responses` for the Responses API."""
        from .integrations.arguments import parameters

        function = {"name": name, "description": description or self.get_description()}
        strict = {**function, "parameters": parameters(strict=True), "strict": True}
        return {"type": "function", **(strict if responses else {"function": strict})}

    def as_anthropic_tool(
        self, name: str = NAME, description: str | None = None
    ) -> "dict[str, Any]":
        from .integrations.arguments import parameters

        description = description or self.get_description()
        return {"name": name, "description": description, "input_schema": parameters()}

    def call(self, arguments: "Mapping[str, Any] | str") -> str:
        """Answer a model's tool call, given as a mapping or as JSON. Bad arguments never raise."""
        from .integrations.arguments import BadArguments, read_script, reply

        try:
            code, language = read_script(arguments)
        except BadArguments as error:
            return str(error)
        return reply(self.run(code, language))

    async def acall(self, arguments: "Mapping[str, Any] | str") -> str:
        from .integrations.arguments import BadArguments, read_script, reply

        try:
            code, language = read_script(arguments)
        except BadArguments as error:
            return str(error)
        return reply(await self.arun(code, language))

    def anthropic_message(self, replies: "Mapping[str, str]") -> "dict[str, Any]":
        """The message that answers a turn's calls. `replies` has what `call` gave, by their ids."""
        from .integrations.messages import anthropic_message

        return anthropic_message(replies)

    def openai_messages(
        self, replies: "Mapping[str, str]", *, responses: bool = False
    ) -> "list[dict[str, Any]]":
        """The same for Chat Completions, or with `responses` for the Responses API."""
        from .integrations.messages import chat_messages, responses_items

        return responses_items(replies) if responses else chat_messages(replies)

    # For frameworks. The description is by default `get_description`. Their types are not named,
    # so that a program can be type-checked without them.

    def as_langchain_tool(
        self,
        name: str = NAME,
        description: str | None = None,
        *,
        budgets: "Literal['shared', 'thread']" = "shared",
        shared: bool = False,
        trust_user: bool = False,
    ) -> "Any":
        """Each `thread_id` gets a copy of `sandbox`; see `thread`. With none, each run does.

        budgets: whether `max_calls` counts the calls of all threads together, or of each alone.
        shared: runs that have no `thread_id` use `sandbox` itself.
        trust_user: give the user's own messages to `Sandbox.trust`.
        """
        adapter = load_adapter("langgraph.tool", "langgraph")
        threads = self.threads_for(name, budgets, shared)
        return adapter.langchain_tool(threads, description or self.get_description(), trust_user)

    def as_deepagents_backend(
        self,
        name: str = NAME,
        *,
        budgets: "Literal['shared', 'thread']" = "shared",
        shared: bool = False,
        trust_user: bool = False,
    ) -> "Any":
        """The options are as in `as_langchain_tool`."""
        return load_adapter("deepagents", "deepagents").SandboxBackend(
            self.threads_for(name, budgets, shared), trust_user
        )

    def thread(
        self, thread_id: object, checkpointer: object, name: str | None = None
    ) -> "AbstractContextManager[Sandbox]":
        """A LangGraph thread's sandbox, for a `with` block at whose end its changes are stored.

        checkpointer: the agent or its checkpointer; None if it has none.
        """
        opened: AbstractContextManager[Sandbox] = self.threads_for(name).open(
            thread_id, checkpointer
        )
        return opened

    def athread(
        self, thread_id: object, checkpointer: object, name: str | None = None
    ) -> "AbstractAsyncContextManager[Sandbox]":
        threads = self.threads_for(name)
        opened: AbstractAsyncContextManager[Sandbox] = threads.aopen(thread_id, checkpointer)
        return opened

    def forget_thread(self, thread_id: object) -> None:
        """Free the sandbox of a thread that has no checkpointer to keep it."""
        for name in self._threads_by_name:
            self.conversations.pop((name, str(thread_id)), None)

    def threads_for(
        self, name: str | None = None, budgets: str | None = None, shared: bool | None = None
    ) -> "Any":
        """For adapters: the LangGraph threads of that name; with none, the first that was used."""
        name = name or next(iter(self._threads_by_name), NAME)
        if name not in self._threads_by_name:
            adapter = load_adapter("langgraph.threads", "langgraph")
            self._threads_by_name.setdefault(name, adapter.Threads(self, name))
        if budgets is not None:
            self._threads_by_name[name].set_budgets(budgets)
        if shared is not None:
            self._threads_by_name[name].is_shared = shared
        return self._threads_by_name[name]

    # In these, each conversation gets a copy of `sandbox`, in `conversations`. `conversation` names
    # it in place of the framework, and with `shared` they all use `sandbox` itself.

    def as_crewai_tool(
        self,
        name: str = NAME,
        description: str | None = None,
        *,
        conversation: "Callable[[], str] | None" = None,
        shared: bool = False,
        trust_user: bool = False,
    ) -> "Any":
        adapter = load_adapter("crewai", "crewai")
        return adapter.crewai_tool(
            self, name, description or self.get_description(), conversation, shared, trust_user
        )

    def as_openai_agents_tool(
        self,
        name: str = NAME,
        description: str | None = None,
        *,
        conversation: "Callable[[Any], str] | None" = None,
        shared: bool = False,
        trust_user: bool = False,
    ) -> "Any":
        adapter = load_adapter("openai_agents", "openai-agents")
        return adapter.openai_agents_tool(
            self, name, description or self.get_description(), conversation, shared, trust_user
        )

    def as_pydantic_ai_toolset(
        self,
        name: str = NAME,
        description: str | None = None,
        *,
        conversation: "Callable[[Any], str] | None" = None,
        shared: bool = False,
        trust_user: bool = False,
    ) -> "Any":
        adapter = load_adapter("pydantic_ai", "pydantic-ai")
        return adapter.SandboxToolset(
            self, name, description or self.get_description(), conversation, shared, trust_user
        )


def load_adapter(module: str, extra: str) -> "Any":
    from importlib import import_module

    try:
        return import_module(f"{__package__}.integrations.{module}")
    except ImportError as error:
        raise ImportError(f'{error}; run: pip install "amla-sandbox[{extra}]"') from error


def _reply(text: str, result: ExecutionResult) -> str:
    if not result.attached:
        return text
    from .attachments import Reply

    return Reply.of(text, result.attachments)


def _whole_text(result: ExecutionResult) -> str:
    calls = [(call.method, dumps(call.params, plain)) for call in result.pending]
    return render(
        result.stdout_bytes, result.stderr_bytes, result.exit_code, result.attached, tuple(calls)
    )


def create_sandbox_tool(
    tools: "Tools" = (),
    constraints: "Mapping[str, Mapping[str, object]] | None" = None,
    max_calls: "Mapping[str, int] | int | None" = None,
    *,
    handlers: "Mapping[str, Callable[..., Any]] | None" = None,
    context_budget: int = CONTEXT_BUDGET,
    **sandbox_options: "Any",
) -> SandboxTool:
    """Make a sandbox whose scripts can call these tools. Other options are Sandbox's.

    constraints: for each tool and parameter, a comparison such as "<=1000" or a list of values.
    max_calls: each tool's budget for the sandbox's life, or one number that each of them gets.
    handlers: by name, the functions for tools that are only definitions.
    """
    has_shorthand = constraints or max_calls is not None
    if not has_shorthand and not handlers:
        return SandboxTool(Sandbox(tools=tools, **sandbox_options), context_budget=context_budget)
    from .tools.toolset import Toolset

    toolset = Toolset(tools or (), handlers)
    if has_shorthand:
        from .capabilities import Shorthand

        if sandbox_options.get("capabilities") is not None:
            raise ValueError("give either capabilities, or constraints and max_calls")
        sandbox_options["capabilities"] = Shorthand(toolset.native, constraints or {}, max_calls)
    return SandboxTool(Sandbox(tools=toolset, **sandbox_options), context_budget=context_budget)


create_bash_tool = create_sandbox_tool


def _as_tool(tools: "Tools | SandboxTool", options: "dict[str, Any]") -> SandboxTool:
    if not isinstance(tools, SandboxTool):
        return create_sandbox_tool(tools, **options)
    if options:
        raise TypeError(f"a SandboxTool has its options already, and takes no {min(options)}")
    return tools


def create_amla_codeact(
    model: "Any",
    tools: "Tools | SandboxTool" = (),
    *,
    prompt: str | None = None,
    checkpointer: "Any" = None,
    shared: bool = False,
    trust_user: bool = False,
    **options: "Any",
) -> "Any":
    """A compiled LangGraph agent whose model writes its scripts in fenced code blocks.

    `prompt` goes before the sandbox's own. `shared` and `trust_user` are as in
    `as_langchain_tool`, and other options are `create_sandbox_tool`'s.
    """
    adapter = load_adapter("codeact", "codeact")
    tool = _as_tool(tools, options)
    return adapter.codeact_graph(model, tool, prompt, checkpointer, shared, trust_user)


def create_amla_sandbox(
    tools: "Tools | SandboxTool" = (), *, shared: bool = False, **options: "Any"
) -> "Any":
    """An `eval_fn` for langgraph-codeact. Pass its `prompt` too, which describes the tools."""
    return load_adapter("codeact", "codeact").Evaluator(_as_tool(tools, options), shared)
