"""The sandbox as a backend for deepagents: its `execute` tool, and its file tools."""

from collections.abc import Callable
from typing import TypeVar

from deepagents.backends import protocol

from ..attachments import Reply, attachments_of
from . import deepagents_files as operations
from .langgraph.place import Place
from .langgraph.scripts import Script, run_script
from .langgraph.threads import Threads, Visit
from .langgraph.waiting import BLOCKING, ON_LOOP, Blocking, finish
from .messages import text_only

T = TypeVar("T")


class SandboxBackend(protocol.SandboxBackendProtocol):
    """Works in the present thread's sandbox, and outside any thread in the tool's own."""

    def __init__(self, threads: Threads, trust_user: bool) -> None:
        self._threads = threads
        self._trusts_user = trust_user

    @property
    def id(self) -> str:
        return f"amla-{self._threads.id}"

    async def _execute(self, command: str, io: Blocking) -> protocol.ExecuteResponse:
        script = Script(command, "shell", trusts_user=self._trusts_user)
        text, exit_code = await run_script(self._threads, script, io)
        # deepagents states the exit code itself, and takes only text from here.
        text = Reply.of(text.removesuffix(f"[exit status {exit_code}]"), attachments_of(text))
        return protocol.ExecuteResponse(text_only(text, "To see a file, use read_file."), exit_code)

    def execute(self, command: str) -> protocol.ExecuteResponse:  # type: ignore[override]
        """It takes no `timeout`, which is how a backend says that only its own limit applies."""
        return finish(self._execute(command, BLOCKING))

    async def aexecute(self, command: str) -> protocol.ExecuteResponse:  # type: ignore[override]
        return await self._execute(command, ON_LOOP)

    async def _visit(self, io: Blocking, operation: Callable[..., T], *arguments: object) -> T:
        async with Visit(self._threads, Place.current(), io) as visit:
            result = await io.compute(lambda: operation(visit.sandbox, *arguments))
            if operation in operations.CHANGING:
                await visit.store()
            return result

    def _do(self, operation: Callable[..., T], *arguments: object) -> T:
        return finish(self._visit(BLOCKING, operation, *arguments))

    def ls(self, path: str) -> protocol.LsResult:
        return self._do(operations.ls, path)

    async def als(self, path: str) -> protocol.LsResult:
        return await self._visit(ON_LOOP, operations.ls, path)

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> protocol.ReadResult:
        return self._do(operations.read, file_path, offset, limit)

    async def aread(
        self, file_path: str, offset: int = 0, limit: int = 2000
    ) -> protocol.ReadResult:
        return await self._visit(ON_LOOP, operations.read, file_path, offset, limit)

    def write(self, file_path: str, content: str) -> protocol.WriteResult:
        return self._do(operations.write, file_path, content)

    async def awrite(self, file_path: str, content: str) -> protocol.WriteResult:
        return await self._visit(ON_LOOP, operations.write, file_path, content)

    def edit(
        self, file_path: str, old_string: str, new_string: str, replace_all: bool = False
    ) -> protocol.EditResult:
        return self._do(operations.edit, file_path, old_string, new_string, replace_all)

    async def aedit(
        self, file_path: str, old_string: str, new_string: str, replace_all: bool = False
    ) -> protocol.EditResult:
        return await self._visit(
            ON_LOOP, operations.edit, file_path, old_string, new_string, replace_all
        )

    def delete(self, file_path: str) -> protocol.DeleteResult:
        return self._do(operations.delete, file_path)

    async def adelete(self, file_path: str) -> protocol.DeleteResult:
        return await self._visit(ON_LOOP, operations.delete, file_path)

    def glob(self, pattern: str, path: str | None = None) -> protocol.GlobResult:
        return self._do(operations.glob, pattern, path)

    async def aglob(self, pattern: str, path: str | None = None) -> protocol.GlobResult:
        return await self._visit(ON_LOOP, operations.glob, pattern, path)

    def grep(
        self,
        pattern: str,
        path: str | None = None,
        glob: str | None = None,
        *,
        max_count: int | None = None,
        ignore_case: bool = False,
    ) -> protocol.GrepResult:
        return self._do(operations.grep, pattern, path, glob, max_count, ignore_case)

    async def agrep(
        self,
        pattern: str,
        path: str | None = None,
        glob: str | None = None,
        *,
        max_count: int | None = None,
        ignore_case: bool = False,
    ) -> protocol.GrepResult:
        return await self._visit(
            ON_LOOP, operations.grep, pattern, path, glob, max_count, ignore_case
        )

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[protocol.FileUploadResponse]:
        return self._do(operations.upload_files, files)

    async def aupload_files(
        self, files: list[tuple[str, bytes]]
    ) -> list[protocol.FileUploadResponse]:
        return await self._visit(ON_LOOP, operations.upload_files, files)

    def download_files(self, paths: list[str]) -> list[protocol.FileDownloadResponse]:
        return self._do(operations.download_files, paths)

    async def adownload_files(self, paths: list[str]) -> list[protocol.FileDownloadResponse]:
        return await self._visit(ON_LOOP, operations.download_files, paths)
