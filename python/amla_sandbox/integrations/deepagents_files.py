"""deepagents' file operations, on a sandbox's files."""

import base64
import contextlib
import errno
import posixpath
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime

from deepagents.backends import protocol, utils

from ..sandbox import Sandbox

# deepagents keeps what does not fit the context in these folders, but the root is read-only.
_OVERFLOW = ("large_tool_results", "conversation_history")
_CODES = {
    errno.ENOENT: protocol.FILE_NOT_FOUND,
    errno.EISDIR: protocol.IS_DIRECTORY,
    errno.EACCES: protocol.PERMISSION_DENIED,
    errno.EROFS: protocol.PERMISSION_DENIED,
    errno.ENOTDIR: protocol.INVALID_PATH,
}


def _locate(path: str) -> str:
    is_overflow = path.startswith("/") and path.split("/")[1] in _OVERFLOW
    return f"/tmp{path}" if is_overflow else posixpath.join("/workspace", path)


def _problem(path: str | None, error: OSError | ValueError) -> str:
    if not isinstance(error, OSError):
        return f"Error: {path}: {error}"
    is_refused = error.errno in (errno.EACCES, errno.EROFS)
    return f"Error: {path}: {error.strerror}{'; write under /workspace or /tmp' * is_refused}"


def _info(sandbox: Sandbox, path: str) -> protocol.FileInfo:
    try:
        stat = sandbox.fs.stat(_locate(path))
    except OSError:  # a link that leads nowhere
        return {"path": path, "is_dir": False}
    when = datetime.fromtimestamp(stat.mtime, UTC).isoformat()
    shown = path + "/" * stat.is_dir
    return {"path": shown, "is_dir": stat.is_dir, "size": stat.size, "modified_at": when}


def ls(sandbox: Sandbox, path: str) -> protocol.LsResult:
    try:
        names = sandbox.fs.list(_locate(path))
    except (OSError, ValueError) as error:
        return protocol.LsResult(error=_problem(path, error))
    return protocol.LsResult(entries=[_info(sandbox, posixpath.join(path, name)) for name in names])


def read(sandbox: Sandbox, path: str, offset: int, limit: int) -> protocol.ReadResult:
    try:
        data = sandbox.fs.read(_locate(path))
    except (OSError, ValueError) as error:
        return protocol.ReadResult(error=_problem(path, error))
    if utils._get_backend_read_file_type(path) == "text":
        with contextlib.suppress(UnicodeDecodeError):
            return utils.slice_read_response(utils.create_file_data(data.decode()), offset, limit)
    encoded = base64.b64encode(data).decode()
    return protocol.ReadResult(file_data=utils.create_file_data(encoded, encoding="base64"))


def write(sandbox: Sandbox, path: str, content: str) -> protocol.WriteResult:
    try:
        sandbox.fs.write(_locate(path), content)
    except (OSError, ValueError) as error:
        return protocol.WriteResult(error=_problem(path, error))
    return protocol.WriteResult(path=path)


def edit(sandbox: Sandbox, path: str, old: str, new: str, everywhere: bool) -> protocol.EditResult:
    try:
        text = sandbox.fs.read_text(_locate(path))
        # `read` shows every line ending as LF.
        if text.count("\r\n") == text.count("\n") > 0 and "\r" not in old + new:
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        edited = utils.perform_string_replacement(text, old, new, everywhere)
        if isinstance(edited, str):
            return protocol.EditResult(error=edited)
        sandbox.fs.write(_locate(path), edited[0])
    except (OSError, ValueError) as error:
        return protocol.EditResult(error=_problem(path, error))
    return protocol.EditResult(path=path, occurrences=edited[1])


def delete(sandbox: Sandbox, path: str) -> protocol.DeleteResult:
    try:
        sandbox.fs.remove(_locate(path), recursive=True)
    except (OSError, ValueError) as error:
        return protocol.DeleteResult(error=_problem(path, error))
    return protocol.DeleteResult(path=path)


def _find(sandbox: Sandbox, root: str, pattern: str | None) -> Iterator[str]:
    matches = utils.compile_grep_include_glob(pattern) if pattern else bool
    sandbox.fs.stat(_locate(root))
    # In a fork, which works while a script waits, and leaves no trace.
    with sandbox.fork() as fork:
        fork.cancel()
        found = fork.run(
            f"command find -H {shlex.quote(_locate(root))} -type f -printf '%P\\0'", "sh"
        )
    if not found.success:
        raise ValueError(found.stderr.strip())
    for name in sorted(found.stdout_bytes.decode(errors="surrogateescape").split("\0")[:-1]):
        if matches(name or posixpath.basename(root)):
            yield posixpath.join(root, name) if name else root


def glob(sandbox: Sandbox, pattern: str, path: str | None) -> protocol.GlobResult:
    try:
        paths = list(_find(sandbox, path or _default_root(pattern), pattern))
    except (OSError, ValueError) as error:
        return protocol.GlobResult(error=_problem(path or pattern, error))
    return protocol.GlobResult(matches=[_info(sandbox, found) for found in paths])


def _default_root(pattern: str | None) -> str:
    return "/" if pattern and pattern.startswith("/") else "/workspace"


def grep(
    sandbox: Sandbox,
    text: str,
    path: str | None,
    pattern: str | None,
    most: int | None,
    ignore_case: bool,
) -> protocol.GrepResult:
    matches: list[protocol.GrepMatch] = []
    fold = str.casefold if ignore_case else str
    wanted = fold(text)
    try:
        for found in _find(sandbox, path or _default_root(pattern), pattern):
            content = sandbox.fs.read(_locate(found)).decode(errors="replace")
            if "\0" in content or wanted not in fold(content):
                continue
            for number, line in enumerate(content.split("\n"), 1):
                if wanted not in fold(line):
                    continue
                if len(matches) == most:
                    return protocol.GrepResult(matches=matches, truncated=True)
                matches.append({"path": found, "line": number, "text": line.rstrip("\r")})
    except (OSError, ValueError) as error:
        return protocol.GrepResult(error=_problem(path or pattern, error))
    return protocol.GrepResult(matches=matches)


def _code(error: OSError | ValueError) -> str:
    if isinstance(error, OSError):
        return _CODES.get(error.errno or 0, str(error))
    return protocol.INVALID_PATH


def upload_files(
    sandbox: Sandbox, files: list[tuple[str, bytes]]
) -> list[protocol.FileUploadResponse]:
    responses = [protocol.FileUploadResponse(path) for path, _ in files]
    for response, (path, data) in zip(responses, files, strict=True):
        try:
            sandbox.fs.write(_locate(path), data)
        except (OSError, ValueError) as error:
            response.error = _code(error)
    return responses


def download_files(sandbox: Sandbox, paths: list[str]) -> list[protocol.FileDownloadResponse]:
    responses = [protocol.FileDownloadResponse(path) for path in paths]
    for response in responses:
        try:
            response.content = sandbox.fs.read(_locate(response.path))
        except (OSError, ValueError) as error:
            response.error = _code(error)
    return responses


CHANGING = (write, edit, delete, upload_files)
