"""A sandbox for each conversation, with a bound on how many are kept."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableMapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, Self, TypeVar

from ..attachments import Reply
from ..sandbox import Sandbox

NEW_SANDBOX = (
    "[This is a new sandbox: any files and variables from this conversation's earlier scripts "
    "are gone.]\n"
)
# A finalizer may forget a conversation on a thread that already holds this.
_lock = threading.RLock()


@functools.cache
def _image_size() -> int:
    """The memory of a new sandbox, which they all share."""
    with Sandbox() as sandbox:
        return sandbox.memory_used


class _Forkable(Protocol):
    sandbox: Sandbox

    def fork(self, *, context: dict[str, Any] | None = None) -> Self: ...


T = TypeVar("T", bound=_Forkable)


@dataclass(eq=False)
class Conversation(Generic[T]):
    tool: T
    # Whether the model may remember files that this sandbox lacks, and has yet to be told.
    lacks_files: bool = False
    # The same where that is only possible, so that the model is told if its first script complains.
    may_lack_files: bool = False
    # What an adapter must remember for as long as the sandbox is kept.
    notes: dict[Hashable, Any] = field(default_factory=dict)
    # For a run that has no name: its own calls, and the call of an earlier run that it follows.
    calls: set[Hashable] = field(default_factory=set)
    follows: Hashable = None
    # For one that has a name: the calls in its messages that this sandbox is known to have seen.
    # None if the owner has just put the sandbox in, and so vouches for all so far.
    seen: set[Hashable] | None = field(default_factory=set)
    # As its latest script left it. Asking a sandbox that computes would wait for it.
    memory: int = 0

    def note_loss(self) -> None:
        """The model remembers an earlier sandbox, and with it whatever gave that one a label."""
        self.lacks_files = True
        self.tool.sandbox.assume_labels()

    def suspect_loss(self) -> None:
        """It only may. Labels fail closed, so for them that is the same."""
        self.may_lack_files = True
        self.tool.sandbox.assume_labels()

    def note_call(self, call: Hashable, earlier: Iterable[Hashable]) -> None:
        """An earlier call that it has not seen was answered elsewhere, as by another process."""
        shown = set(filter(None, earlier))
        if self.seen is not None and not shown <= self.seen:
            self.suspect_loss()
        self.seen = (self.seen or set()) | shown | {call}

    def conclude(self, text: str) -> str:
        """Takes a script's output, and gives what the model should read."""
        self.memory = max(self.tool.sandbox.memory_used - _image_size(), 0)
        must_tell = self.lacks_files or (self.may_lack_files and "[stderr]" in text)
        self.lacks_files = self.may_lack_files = False
        if must_tell and isinstance(text, Reply):
            return Reply.of(NEW_SANDBOX + text, text.attachments)
        return NEW_SANDBOX + text if must_tell else text


@dataclass(frozen=True)
class Unnamed:
    """In place of a conversation's name, something that is the same throughout one run."""

    run: Hashable


class _BloomFilter:
    """Remembers any number of names in 2 MiB. It errs only by claiming one that it never got."""

    def __init__(self) -> None:
        self._bits = bytearray(1 << 21)

    @staticmethod
    def _places(name: Hashable) -> list[tuple[int, int]]:
        digest = hashlib.blake2b(ascii(name).encode(), digest_size=12).digest()
        return [divmod(int.from_bytes(digest[at : at + 3]), 8) for at in range(0, 12, 3)]

    def add(self, name: Hashable) -> None:
        for byte, bit in self._places(name):
            self._bits[byte] |= 1 << bit

    def __contains__(self, name: Hashable) -> bool:
        return all(self._bits[byte] >> bit & 1 for byte, bit in self._places(name))


class Conversations(MutableMapping[Hashable, T]):
    """Each conversation's tool, by name, from the least to the most recently used.

    Past `max_count` conversations, or `max_memory` bytes in all, the least recently used go.
    """

    max_count = 1000
    max_memory = 1 << 30

    def __init__(self, template: T) -> None:
        # The original, for adapters that were asked to share it.
        self.shared = Conversation(template)
        self._kept: OrderedDict[Hashable, Conversation[T]] = OrderedDict()
        self._dropped: _BloomFilter | None = None

    def open(self, name: Hashable) -> T:
        """The conversation's tool. A new one begins as a copy of the original."""
        return self.enter(name).tool

    def __getitem__(self, name: Hashable) -> T:
        return self._kept[name].tool

    def __setitem__(self, name: Hashable, tool: T) -> None:
        with _lock:
            self._kept.pop(name, None)
            self._make_room()
            self._kept[name] = Conversation(tool, seen=None)

    def __delitem__(self, name: Hashable) -> None:
        with _lock:
            del self._kept[name]
            if isinstance(name, str):
                self._note_dropped(name)

    def __iter__(self) -> Iterator[Hashable]:
        with _lock:
            return iter(list(self._kept))

    def __len__(self) -> int:
        return len(self._kept)

    # For adapters

    def enter(
        self, name: Hashable, has_history: bool = False, begin: Callable[[], T] | None = None
    ) -> Conversation[T]:
        """has_history: whether the model's messages show earlier scripts."""
        with _lock:
            conversation = self._kept.pop(name, None)
            if conversation is None:
                was_dropped = self._dropped is not None and name in self._dropped
                conversation = Conversation(begin() if begin else self.copy_original(name))
                if has_history or was_dropped:
                    conversation.note_loss()
            self._make_room()
            self._kept[name] = conversation
            return conversation

    def enter_run(
        self,
        run: Unnamed,
        call: Hashable,
        follows: Hashable,
        begin: Callable[[], T] | None = None,
    ) -> Conversation[T]:
        """A run's own sandbox, or the one of the run whose messages it goes on from.

        `call` identifies this call, and `follows` the last one in the run's input, if there is one.
        A sandbox moves to the run that follows it, so two that share a history never share it.
        """
        with _lock:
            if follows is not None and run not in self._kept:
                earlier = [name for name, c in list(self._kept.items()) if follows in c.calls]
                if len(earlier) == 1:
                    self._kept[run] = moved = self._kept.pop(earlier[0])
                    moved.calls, moved.follows = set(), follows
            conversation = self.enter(run, begin=begin)
            if follows not in (None, conversation.follows, *conversation.calls):
                conversation.note_loss()
                conversation.follows = follows
            if call is not None:
                conversation.calls.add(call)
            return conversation

    def enter_named(self, name: object, has_history: bool = False) -> Conversation[T]:
        """As `enter`, for what the owner's `conversation` function returned."""
        # A missing name must not put all the users who lack one in the same sandbox.
        if not isinstance(name, str) or not name:
            raise TypeError(f"conversation must return a name as text, not {name!r}")
        return self.enter(name, has_history)

    def find_waiting(self, keys: set[str]) -> Hashable | None:
        """The name of the conversation in which a call with one of these keys waits."""
        with _lock:
            kept = list(self._kept.items())
        waiting = ((name, c.tool.sandbox.pending) for name, c in reversed(kept))
        return next((name for name, calls in waiting if any(c.key in keys for c in calls)), None)

    def copy_original(self, name: Hashable = None) -> T:
        original = self.shared.tool
        tool = original.fork(context=with_thread(original.sandbox, name))
        tool.sandbox.cancel()  # A script that waits in the original is not this conversation's.
        return tool

    def _make_room(self) -> None:
        others = list(self._kept.items())
        count, memory = len(others) + 1, sum(c.memory for _, c in others)
        if count <= self.max_count and memory <= self.max_memory:
            return
        # A script that runs, or waits for approval, is the last to go.
        for name, conversation in sorted(others, key=lambda item: item[1].tool.sandbox.is_running):
            if count <= self.max_count and memory <= self.max_memory:
                break
            count, memory = count - 1, memory - conversation.memory
            # It is not closed, since a caller may still be using it.
            self._kept.pop(name, None)
            self._note_dropped(name)

    def _note_dropped(self, name: Hashable) -> None:
        self._dropped = self._dropped or _BloomFilter()
        self._dropped.add(name)


def with_thread(sandbox: Sandbox, name: object) -> dict[str, Any] | None:
    """The context for a conversation's copy, or None to keep it if the conversation has no name."""
    return sandbox.context | {"thread": name} if isinstance(name, str) else None


def trust_all(sandbox: Sandbox, texts: Iterable[str]) -> None:
    for text in texts:
        with contextlib.suppress(ValueError):  # A text that is too long states nothing.
            sandbox.trust(text)


def check_sharing(shared: bool, conversation: object) -> None:
    if shared and conversation is not None:
        raise ValueError("give either shared=True or conversation, not both")
