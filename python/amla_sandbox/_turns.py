"""A lock that threads and coroutines wait for in one queue."""

from _thread import allocate_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Turns:
    __slots__ = ("_busy", "_guard", "_waiting")

    def __init__(self) -> None:
        self._guard = allocate_lock()
        self._busy = False
        self._waiting: list[Callable[[], object]] = []

    def _take_or_queue(self, wake: "Callable[[], object] | None") -> bool:
        with self._guard:
            was_busy, self._busy = self._busy, True
            if was_busy and wake:
                self._waiting.append(wake)
        return not was_busy

    def _give_up(self, wake: "Callable[[], object]") -> None:
        with self._guard:
            if wake in self._waiting:
                self._waiting.remove(wake)
                return
        self.release()

    def try_take(self) -> bool:
        return self._take_or_queue(None)

    def take(self) -> None:
        if self._take_or_queue(None):
            return
        gate = allocate_lock()
        gate.acquire()
        if not self._take_or_queue(gate.release):
            try:
                gate.acquire()
            except BaseException:
                self._give_up(gate.release)
                raise

    async def atake(self) -> None:
        import asyncio

        loop, ready = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            loop.call_soon_threadsafe(ready.set)

        if not self._take_or_queue(wake):
            try:
                await ready.wait()
            except BaseException:
                self._give_up(wake)
                raise

    def release(self) -> None:
        with self._guard:
            wake = self._waiting.pop(0) if self._waiting else None
            self._busy = wake is not None
        if wake:
            wake()
