"""A pool of sandboxes as Ray actors, with one set of budgets."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from operator import methodcaller
from queue import SimpleQueue
from typing import Any, Self

from .._native import language_number
from ..result import ExecutionResult, Request, SandboxError
from ..sandbox import Sandbox

try:
    import ray
    from ray.exceptions import RayActorError, RayTaskError
except ImportError as error:
    raise ImportError("a pool of actors needs Ray: pip install 'amla-sandbox[ray]'") from error

from .ray_ledger import RayLedger

__all__ = ["RayLedger", "SandboxPool", "WorkerLostError"]

_Action = Callable[[Sandbox], ExecutionResult]


class WorkerLostError(SandboxError):
    """A worker died during a run. It is not run again, as some of its calls may have been made."""


class _Worker:
    def __init__(self, start: bytes, options: dict[str, Any]) -> None:
        self._options = options
        self._start = Sandbox.load(start, **options)

    def ready(self) -> None:
        pass

    def act(
        self, action: _Action, saved: bytes | None, keep: bool
    ) -> tuple[ExecutionResult, bytes | None]:
        with Sandbox.load(saved, **self._options) if saved else self._start.fork() as sandbox:
            result = action(sandbox)
            return result, sandbox.save() if keep else None


@dataclass
class _Session:
    saved: bytes | None = None
    latest: Future[ExecutionResult] | None = None


class SandboxPool:
    """Runs scripts on `size` actors. Other options are Sandbox's, and must pickle.

    Each run starts from a new sandbox, or from `start`, which is what `Sandbox.save` gave. Runs
    with the same `session` instead follow one another in one sandbox, on any of the actors.
    actor_options: Ray's, such as num_cpus or runtime_env.
    """

    def __init__(
        self,
        size: int,
        *,
        start: bytes | None = None,
        actor_options: Mapping[str, Any] | None = None,
        **sandbox_options: Any,
    ) -> None:
        if size < 1:
            raise ValueError("a pool needs at least one actor")
        self._actor_options = dict(actor_options or {})
        if self._actor_options.keys() & {"max_restarts", "max_task_retries"}:
            raise ValueError("the pool replaces lost actors itself, and never runs a script twice")
        if sandbox_options.get("ledger") is None:
            sandbox_options["ledger"] = RayLedger()
        self.ledger = sandbox_options["ledger"]
        self._options = sandbox_options
        # Copies of one saved sandbox share its budgets.
        first = Sandbox(**self._options) if start is None else Sandbox.load(start, **self._options)
        with first:
            self._start = first.save()
        self._lock = threading.Lock()
        self._closed = False
        self._sessions: dict[str, _Session] = {}
        self._actors = [self._new_actor() for _ in range(size)]
        self._idle: SimpleQueue[int] = SimpleQueue()
        for slot in range(size):
            self._idle.put(slot)
        self._threads = ThreadPoolExecutor(size, "amla-ray")

    def submit(
        self,
        code: str,
        language: str | None = None,
        *,
        stdin: str | bytes | None = None,
        session: str | None = None,
    ) -> Future[ExecutionResult]:
        """Queue a run. In async code, await `asyncio.wrap_future` of this."""
        language_number(language)
        return self._submit(methodcaller("run", code, language, stdin=stdin), session)

    def run(
        self,
        code: str,
        language: str | None = None,
        *,
        stdin: str | bytes | None = None,
        session: str | None = None,
    ) -> ExecutionResult:
        return self.submit(code, language, stdin=stdin, session=session).result()

    def map(
        self, code: str, inputs: Iterable[str | bytes], language: str | None = None
    ) -> list[Future[ExecutionResult]]:
        """Queue one run for each input, which is its stdin. Each fails or succeeds alone."""
        if isinstance(inputs, str | bytes):
            raise TypeError("inputs is a list, with the stdin of each run")
        return [self.submit(code, language, stdin=stdin) for stdin in inputs]

    def decide(
        self,
        request: Request,
        allow: bool,
        *,
        session: str,
        by: str | None = None,
        reason: str | None = None,
    ) -> ExecutionResult:
        """As `Sandbox.decide`, for a session's run that waits for approval."""
        action = methodcaller("decide", request, allow, by=by, reason=reason)
        return self._submit(action, session).result()

    def save(self, session: str) -> bytes:
        """A session's sandbox as its latest finished run left it, for `Sandbox.load`."""
        return self._sessions[session].saved or self._start

    def forget(self, session: str) -> None:
        """Drop a session's state."""
        with self._lock:
            del self._sessions[session]

    def close(self) -> None:
        """Stop the actors. Runs that have not finished fail."""
        with self._lock:
            self._closed = True
        self._threads.shutdown(wait=False)
        for actor in self._actors:
            ray.kill(actor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def _new_actor(self) -> Any:
        worker: Any = ray.remote(_Worker)
        options = {**self._actor_options, "max_restarts": 0, "max_task_retries": 0}
        return worker.options(**options).remote(self._start, self._options)

    def _submit(self, action: _Action, name: str | None) -> Future[ExecutionResult]:
        future: Future[ExecutionResult] = Future()
        with self._lock:
            self._check_open()
            session = None if name is None else self._sessions.setdefault(name, _Session())
            previous = session.latest if session else None
            if session:
                session.latest = future
                # Cancelling it would let the next run overtake the one before.
                future.set_running_or_notify_cancel()

        def enqueue(_: object = None) -> None:
            try:
                self._threads.submit(self._fulfil, future, action, session)
            except RuntimeError:
                future.set_exception(RuntimeError("the pool is closed"))

        if previous:
            previous.add_done_callback(enqueue)
        else:
            enqueue()
        return future

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("the pool is closed")

    def _fulfil(
        self, future: Future[ExecutionResult], action: _Action, session: _Session | None
    ) -> None:
        if not session and not future.set_running_or_notify_cancel():
            return
        slot = self._idle.get()
        try:
            future.set_result(self._act(self._live_actor(slot), action, session))
        except Exception as error:
            future.set_exception(error.cause if isinstance(error, RayTaskError) else error)
        finally:
            self._idle.put(slot)

    def _live_actor(self, slot: int) -> Any:
        """Asks first, so that one that died while idle costs no run."""
        self._check_open()
        try:
            ray.get(self._actors[slot].ready.remote())
        except RayActorError:
            with self._lock:
                self._check_open()
                ray.kill(self._actors[slot])
                self._actors[slot] = self._new_actor()
            ray.get(self._actors[slot].ready.remote())
        return self._actors[slot]

    def _act(self, actor: Any, action: _Action, session: _Session | None) -> ExecutionResult:
        try:
            reply = actor.act.remote(action, session and session.saved, bool(session))
            outcome: tuple[ExecutionResult, bytes | None] = ray.get(reply)
        except RayActorError as error:
            raise WorkerLostError(
                "the worker died during this run. Its changes to files and variables are lost, "
                "but tool calls may have been made, and stay charged"
            ) from error
        if session:
            session.saved = outcome[1]
        return outcome[0]
