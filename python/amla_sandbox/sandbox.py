"""The sandbox."""

from _contextvars import ContextVar

from ._native import START_INTERACTIVE, dumps, has_ask, language_number, read_audit
from ._run import UNANSWERED, UNDECIDED, UNSENT, Run
from ._runtime import as_bytes, plain
from ._setup import Setup, encode_identity
from ._turns import Turns
from .limits import Limits
from .result import CapabilityError, Decision, ExecutionError, ExecutionResult, Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Iterable, Mapping
    from os import PathLike
    from typing import Any, Self

    from ._native import Core
    from ._options import Options
    from ._run import Holder
    from .audit import AuditEntry
    from .capabilities import Capabilities, Rule
    from .files import FileSystem
    from .ledger import Ledger
    from .mounts import Mounts
    from .tokens import Token
    from .tools.definition import ChangingTools
    from .tools.toolset import Tools, Toolset

    OnOutput = Callable[[str, str], object]
    OnBytes = Callable[[int, bytes], object]

_DEFAULT_LIMITS = Limits()

# The runs that the current code was called from, to notice a tool that would wait for itself.
_enclosing: "ContextVar[tuple[Run, ...]]" = ContextVar("amla_runs", default=())


# An import statement would cost a microsecond in every run, and `run` must not wait for asyncio's.
_async_driver: "Callable[..., Awaitable[None]] | None" = None


def _load_async_driver() -> "Callable[..., Awaitable[None]]":
    from ._arun import drive

    global _async_driver
    _async_driver = drive
    return drive


def _decoding(on_output: "OnOutput") -> "OnBytes":
    from codecs import getincrementaldecoder

    decoders = {stream: getincrementaldecoder("utf-8")("replace") for stream in (1, 2)}

    def decode(stream: int, data: bytes) -> None:
        if text := decoders[stream].decode(data):
            on_output("stdout" if stream == 1 else "stderr", text)

    return decode


def _on_this_loop(on_output: "OnOutput") -> "OnOutput":
    from asyncio import get_running_loop

    soon = get_running_loop().call_soon_threadsafe
    return lambda stream, text: soon(on_output, stream, text)


class Sandbox:
    """Files, a shell, JavaScript and Python. The only way out is a call that the gate allows.

    tools: a list of functions or objects, or a mapping from names to them.
    capabilities: what may be called. None allows just the registered tools, and [] nothing.
    rules: what restricts those calls: `Deny`, `Ask`, `Budget` and `Label`.
    tool_handler: `handler(method, params)`, for calls that no registered function takes.
    env: environment variables, over the defaults.
    approve: `approve(request)` is asked about each allowed call, and returns True, False or PAUSE.
    on_ask: the same, for the calls that an `Ask` rule stops. Without it, they pause.
    tool_threads: run plain functions on this many threads. They must be thread-safe.
    pca, trusted_authorities: a token that calls must pass too, and the keys that may issue one.
    ledger: where budgets are counted; by default in this process's memory.
    account: whose budgets these are. On one ledger, sandboxes with the same one share them.
    context: JSON data, such as a thread's id, that each audit entry carries with the account.
    repeats_are_harmless: let a loaded call be decided even if its ledger is out of reach.
    audit_path, on_audit: a log and a callback for the audit trail. If either fails, no tool runs.
    redact: the parameters whose values the audit trail leaves out.
    mounts: folders or `Mount`s, by where they appear. Changes stay in the sandbox until applied.
    packages: wheels, npm tarballs, and folders that pip or npm filled, for scripts to import.
    record: keep every input, for `recording`.
    """

    lost: tuple[str, ...] = ()
    """What `load` could not carry over."""

    holder: "Holder | None" = None
    """For adapters: it may hold the calls of runs that start from now on. See `proceed`."""

    def __init__(
        self,
        *,
        tools: "Tools | Toolset" = (),
        capabilities: "Capabilities | None" = None,
        rules: "Iterable[Rule]" = (),
        tool_handler: "Callable[[str, dict[str, Any]], Any] | None" = None,
        limits: Limits = _DEFAULT_LIMITS,
        env: "Mapping[str, str] | None" = None,
        approve: "Callable[[Request], object] | None" = None,
        on_ask: "Callable[[Request], object] | None" = None,
        tool_threads: int = 0,
        pca: "Token | bytes | str | None" = None,
        trusted_authorities: "Iterable[bytes | str]" = (),
        ledger: "Ledger | None" = None,
        account: str | None = None,
        context: "Mapping[str, Any] | None" = None,
        repeats_are_harmless: bool = False,
        audit_path: "str | PathLike[str] | None" = None,
        on_audit: "Callable[[AuditEntry], object] | None" = None,
        redact: "Iterable[str]" = (),
        mounts: "Mounts | None" = None,
        packages: "Iterable[str | PathLike[str]]" = (),
        record: bool = False,
    ) -> None:
        options: Options = {
            "tools": tools,
            "capabilities": capabilities,
            "rules": rules,
            "tool_handler": tool_handler,
            "limits": limits,
            "env": env,
            "approve": approve,
            "on_ask": on_ask,
            "tool_threads": tool_threads,
            "pca": pca,
            "trusted_authorities": trusted_authorities,
            "ledger": ledger,
            "account": account,
            "context": context,
            "repeats_are_harmless": repeats_are_harmless,
            "audit_path": audit_path,
            "on_audit": on_audit,
            "redact": redact,
            "mounts": mounts,
            "packages": packages,
            "record": record,
        }
        self._open(Setup(options))

    def _open(self, setup: Setup, core: "Core | None" = None) -> "Self":
        self._setup = setup
        self._core = core or setup.new_core()
        self._turns = Turns()
        self._run: Run | None = None
        self._result: ExecutionResult | None = None
        self._closing = False
        if setup.pool:
            setup.pool.join(self)
        return self

    # Running

    def run(
        self,
        code: str,
        language: str | None = None,
        *,
        stdin: str | bytes | None = None,
        on_output: "OnOutput | None" = None,
        on_bytes: "OnBytes | None" = None,
        lenient: bool = False,
        interactive: bool = False,
    ) -> ExecutionResult:
        """Run a script. With no language, its text decides. Runs sent at once take turns.

        `on_output(stream, text)` gets "stdout" or "stderr" and each piece as it is written.
        `on_bytes(descriptor, data)` is instead of that, and gets 1 or 2 and the bytes themselves.
        `lenient` takes a script as models send them: see `SandboxTool.run`.
        `interactive` gives the shell the `$?` and `set` options of the last such run.
        """
        number = language_number(language) | (START_INTERACTIVE if interactive else 0)
        if on_output and on_bytes:
            raise ValueError("give either on_output or on_bytes")
        watch = _decoding(on_output) if on_output else on_bytes
        self._take_turn()
        run = self._new_run(by_hand=False)
        return self._drive(run, lambda: self._begin(number, code, stdin, watch, lenient))

    async def arun(
        self,
        code: str,
        language: str | None = None,
        *,
        stdin: str | bytes | None = None,
        on_output: "OnOutput | None" = None,
        lenient: bool = False,
    ) -> ExecutionResult:
        """As `run`. Async tools and `on_output` run on this loop, the rest on another thread."""
        number = language_number(language)
        watch = _decoding(_on_this_loop(on_output)) if on_output else None
        await self._atake_turn()
        run = self._new_run(by_hand=False)
        return await self._adrive(run, lambda: self._begin(number, code, stdin, watch, lenient))

    def execute(self, code: str) -> str:
        """Run JavaScript and return its stdout, or raise CapabilityError or ExecutionError."""
        return _stdout_of(self.run(code, "javascript"))

    def shell(self, script: str) -> str:
        """Run a shell script and return its stdout, or raise CapabilityError or ExecutionError."""
        return _stdout_of(self.run(script, "shell"))

    def decide(
        self, request: Request, allow: bool, *, by: str | None = None, reason: str | None = None
    ) -> ExecutionResult:
        """Allow or refuse a call that waits, and go on to the next result.

        `by` and `reason` go to the audit trail, and a script that is refused sees the reason.
        """
        self._take_turn()
        run = self._paused_at(request, allow, by, reason)
        return self._drive(run, lambda: run.decide(request, allow, by, reason, True))

    async def adecide(
        self, request: Request, allow: bool, *, by: str | None = None, reason: str | None = None
    ) -> ExecutionResult:
        await self._atake_turn()
        run = self._paused_at(request, allow, by, reason)
        return await self._adrive(run, lambda: run.decide(request, allow, by, reason, True))

    def cancel(self) -> None:
        """End the run in progress, if there is one. Any thread may call this."""
        run = self._run
        if run is None:
            return
        run.cancel()
        if not self._turns.try_take():
            run.waiter().wake()
        elif self._run is run:
            self._finish(run, aborted=True)
        else:
            self._turns.release()

    def _refuse_reentry(self) -> None:
        if self._run in _enclosing.get():
            raise RuntimeError("a tool cannot start a run in the sandbox that is waiting for it")

    def _take_turn(self) -> None:
        if not self._turns.try_take():
            self._refuse_reentry()
            self._turns.take()

    async def _atake_turn(self) -> None:
        if not self._turns.try_take():
            self._refuse_reentry()
            await self._turns.atake()

    def _new_run(self, by_hand: bool) -> Run:
        if self._run or self._closing:
            self._turns.release()
            raise RuntimeError(
                "the sandbox is closed"
                if self._closing
                else "a run is in progress: finish it with decide or resume, or cancel it"
            )
        if self._setup.follows_tools:
            self._take_newest_tools()
        self._run = Run(self._core, self._setup, by_hand, self.holder)
        return self._run

    def _take_newest_tools(self) -> None:
        """The caller has the turn, and no run is in progress."""
        if (setup := self._setup.with_newest_tools()) is not self._setup:
            self._core.set_tools(setup.native_tools)
            self._setup = setup

    def _follow_tools(self) -> None:
        if self._setup.follows_tools and not self._run and self._turns.try_take():
            try:
                if not self._run:
                    self._take_newest_tools()
            finally:
                self._turns.release()

    def _paused_at(self, request: Request, allow: bool, *texts: str | None) -> Run:
        run = self._run
        if not all(text is None or isinstance(text, str) for text in texts):
            self._turns.release()
            raise TypeError("`by` and `reason` are strings")
        if not isinstance(allow, bool) or not run or not run.is_undecided(request):
            self._turns.release()
            raise ValueError(
                f"decide takes a request that waits for approval and a bool: {request}"
            )
        return run

    def _begin(
        self,
        language: int,
        code: str,
        stdin: str | bytes | None,
        watch: "OnBytes | None" = None,
        lenient: bool = False,
    ) -> None:
        if not isinstance(code, str):
            raise TypeError(f"a script is a str, not a {type(code).__name__}")
        if watch:
            self._core.watch(watch)
        self._core.start(language, code.encode(errors="surrogatepass"), stdin, lenient)
        # Starting forgets a cancellation that came just before it.
        if self._run and (self._run.cancelled or self._closing):
            self._core.cancel()

    def _drive(self, run: Run, begin: "Callable[[], object]") -> ExecutionResult:
        outer = _enclosing.set((*_enclosing.get(), run))
        try:
            begin()
            run.drive()
        except BaseException:
            self._finish(run, aborted=True)
            raise
        finally:
            _enclosing.reset(outer)
        return self._finish(run, aborted=False)

    async def _adrive(self, run: Run, begin: "Callable[[], object]") -> ExecutionResult:
        drive = _async_driver or _load_async_driver()
        results: list[ExecutionResult] = []
        outer = _enclosing.set((*_enclosing.get(), run))
        try:
            await drive(run, begin, lambda aborted: results.append(self._finish(run, aborted)))
        finally:
            _enclosing.reset(outer)
        return results[0]

    def _finish(self, run: Run, aborted: bool) -> ExecutionResult:
        """Ends the caller's turn."""
        try:
            if aborted or self._closing or (run.ended and run.background):
                run.abort()
            result = run.result()
            if run.span:
                run.end_span(result)
            if run.ended or run.count_at[UNDECIDED]:
                self._result = result
            if run.ended:
                self._run = None
                self._core.watch(None)
            obstacle, run.obstacle = run.obstacle, None
            if obstacle and not aborted:
                raise obstacle
            return result
        finally:
            self._turns.release()
            if self._closing:
                self.close()

    # Stepping by hand

    def start(
        self, code: str, language: str | None = None, *, stdin: str | bytes | None = None
    ) -> None:
        """Begin a run whose tool calls the caller takes with `step` and answers with `resume`."""
        number = language_number(language)
        self._take_turn()
        run = self._new_run(by_hand=True)
        self._result = None
        try:
            self._begin(number, code, stdin)
        except BaseException:
            self._finish(run, aborted=True)
            raise
        self._turns.release()

    def has_work(self) -> bool:
        """Run on to the next request, or to the end, after which this is False."""
        run = self._run
        if run is None or not run.by_hand:
            return False
        if not run.count_at[UNSENT]:
            self._take_turn()
            self._drive(run, lambda: None)
        return not run.ended and run.count_at[UNSENT] + run.count_at[UNANSWERED] > 0

    def step(self) -> Request | None:
        """The next call that the gate has allowed, or None if all have been handed out."""
        run = self._run
        return run.hand_out() if run and self.has_work() else None

    def resume(self, result: object, request: Request | None = None) -> None:
        """Answer a request, by default the latest. An exception as the result fails the call."""
        run = self._run
        request = run.claim(request) if run else None
        if not run or not request:
            raise RuntimeError("no such request is waiting for an answer")
        run.answer(request.id, request.method, result)

    @property
    def result(self) -> ExecutionResult | None:
        """The latest result, or None while a run that `start` began still has work."""
        if self._run and not self._run.count_at[UNANSWERED]:
            self.has_work()
        return self._result

    # Copies and recordings

    def fork(
        self, *, account: str | None = None, context: "Mapping[str, Any] | None" = None
    ) -> "Sandbox":
        """An exact and independent copy, also of a run in progress.

        Budgets stay shared, unless it gets another `account`. A `context` replaces this one's.
        """
        from ._state import fork_run

        core, setup = self._core.fork(encode_identity(account, context)), self._setup
        if account is not None or context is not None:
            setup = setup.for_identity(account, context)
        copy = object.__new__(type(self))._open(setup, core)
        copy.lost, run = self.lost, self._run
        copy._take_over(fork_run(core, setup, run), bool(run or self._result))
        return copy

    def save(self) -> bytes:
        """Files, variables, the latest result and any waiting run, for `load`. No options."""
        from ._state import note_for

        return self._core.save(note_for(self._run))

    @classmethod
    def load(cls, data: bytes, **options: "Any") -> "Self":
        """Open what `save` gave. Tools, authority, mounts and limits come from the options."""
        return cls(**options)._fill(data)

    def restore(
        self,
        data: bytes,
        *,
        new_budgets: bool = False,
        holder: "Holder | None" = None,
        context: "Mapping[str, Any] | None" = None,
    ) -> "Sandbox":
        """As `load`, with this sandbox's options and audit trail. This one is left as it is.

        new_budgets: start with unspent budgets, rather than share those of the one that was saved.
        context: in place of this sandbox's.
        holder: for adapters, if a holder kept the saved run waiting.
        """
        setup = self._setup.for_identity(None, context).with_new_budgets()
        sandbox = object.__new__(Sandbox)._open(setup)
        return sandbox._fill(data, new_budgets, holder)

    def _fill(
        self, data: object, new_budgets: bool = False, holder: "Holder | None" = None
    ) -> "Self":
        from ._state import continue_run, report_lost

        grant = None if new_budgets else self._setup.grant
        note, lost, has_result = self._core.load(as_bytes(data, "a saved sandbox"), grant)
        self._take_over(continue_run(self._core, self._setup, note, holder), has_result)
        self.lost = report_lost(lost)
        return self

    def _take_over(self, run: Run | None, has_result: bool) -> None:
        self._run = run
        if run and (run.count_at[UNDECIDED] or run.holder):
            self._result = run.result()
        elif has_result and not run:
            self._result = ExecutionResult(*self._core.result())

    def recording(self, path: "str | PathLike[str] | None" = None) -> bytes:
        """Every input so far, for `replay`. A file at `path` is written for its owner alone."""
        data = self._core.recording()
        if path is not None:
            from .recordings import write_privately

            write_privately(path, data)
        return data

    def __copy__(self) -> "Sandbox":
        return self.fork()

    def __deepcopy__(self, memo: object) -> "Sandbox":
        return self.fork()

    def __reduce__(self) -> "tuple[Any, ...]":
        from ._state import unpickle

        return unpickle, (type(self), self.save(), self._setup.options, self._setup.delegations)

    def __setstate__(self, state: "tuple[Any, ...]") -> None:
        data, options, delegations = state
        Sandbox.__init__(self, **options)
        for capabilities in delegations:
            self._open(self._setup.for_delegate(capabilities, None))
        self._fill(data)

    # For adapters

    @property
    def is_running(self) -> bool:
        """Whether a run has begun and not ended. One that waits for approval has not."""
        return self._run is not None

    @property
    def memory_used(self) -> int:
        """About how many bytes it holds, with what it needs to roll back."""
        return self._core.size()

    @property
    def pending(self) -> list[Request]:
        """The calls that wait for `decide`."""
        return list(self._result.pending) if self._result else []

    @property
    def options(self) -> "dict[str, Any]":
        """The arguments that the sandbox was made with."""
        return dict(self._setup.options)

    @property
    def tool_names(self) -> tuple[str, ...]:
        self._follow_tools()
        return self._setup.names

    @property
    def may_pause(self) -> bool:
        """Whether `approve` or an `Ask` rule could leave a call waiting for `decide`."""
        return self._setup.approve is not None or self.may_ask

    @property
    def may_ask(self) -> bool:
        """Whether it has an `Ask` rule."""
        return has_ask(self._setup.grant)

    @property
    def tool_sources(self) -> "list[ChangingTools]":
        """The lists among its tools that may change, such as those of `from_mcp`."""
        return [source for source, _ in self._setup.toolset.sources] if self._setup.toolset else []

    @property
    def is_delegate(self) -> bool:
        return bool(self._setup.delegations)

    def proceed(self) -> ExecutionResult:
        """Go on with a run that was restored with a holder, whose held calls are made again."""
        self._take_turn()
        run = self._held_run()
        return self._drive(run, run.ask_again)

    async def aproceed(self) -> ExecutionResult:
        await self._atake_turn()
        run = self._held_run()
        return await self._adrive(run, run.ask_again)

    def _held_run(self) -> Run:
        if not self._run or not self._run.holder:
            self._turns.release()
            raise RuntimeError("no run is being held")
        return self._run

    def system_prompt(self) -> str:
        """How to use the sandbox, with the tools that are allowed and their constraints."""
        self._follow_tools()
        return self._core.system_prompt()

    def tool_description(self) -> str:
        """The same in at most 2,048 characters, for a tool's definition."""
        self._follow_tools()
        return self._core.tool_description()

    def shorten(self, text: str, budget: int) -> str:
        """At most `budget` characters: the head and the tail, and the name of a file with all."""
        return self._core.shorten(text, budget)

    # The rest

    @property
    def fs(self) -> "FileSystem":
        from .files import FileSystem

        return FileSystem(self._core)

    @property
    def limits(self) -> Limits:
        return self._setup.limits

    @property
    def account(self) -> str | None:
        return self._setup.options["account"]

    @property
    def context(self) -> "dict[str, Any]":
        return dict(self._setup.options["context"] or {})

    @property
    def audit(self) -> "list[AuditEntry]":
        """The latest entries of the audit trail, oldest first."""
        from .audit import AuditEntry

        return [AuditEntry.from_json(line) for line in read_audit(self._setup.audit).splitlines()]

    def can_call(self, method: str, params: "Mapping[str, Any] | None" = None) -> Decision:
        """What the gate would say to this call now. It spends no budget."""
        self._follow_tools()
        return Decision.of(self._core.check(method, dumps(params or {}, plain)))

    def delegate(
        self, capabilities: "Capabilities | None" = None, *, rules: "Iterable[Rule]" = ()
    ) -> "Sandbox":
        """A sub-agent's sandbox, with its own files and at most this one's authority.

        With no capabilities, it keeps this one's. The two share their labels.
        """
        from .policy import Policy

        policy = Policy(capabilities, rules) if rules or capabilities is None else capabilities
        setup = self._setup.for_delegate(policy, self._core.share_labels())
        return object.__new__(Sandbox)._open(setup)

    def trust(self, text: str) -> None:
        """Vouch for a text, such as the user's own message: `stated()` holds for what is in it."""
        if not isinstance(text, str):
            raise TypeError(f"trust takes a str, not a {type(text).__name__}")
        self._core.trust(text.encode(errors="replace"))

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(self._core.labels())

    def add_label(self, label: str) -> None:
        """Nothing takes it away again."""
        self._core.add_label(label)

    def assume_labels(self) -> None:
        """Add each label that a rule could give: for a conversation whose sandbox was lost."""
        self._core.assume_labels()

    def close(self) -> None:
        """Free the sandbox. A run in progress ends as cancelled."""
        self._closing = True
        if self._run:
            self.cancel()
        else:
            self._core.close()
            if self._setup.pool:
                self._setup.pool.leave(self)

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()


def _stdout_of(result: ExecutionResult) -> str:
    if not result.success:
        raise (CapabilityError if result.denied else ExecutionError)(result)
    return result.stdout
