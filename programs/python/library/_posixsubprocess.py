"""What subprocess starts a process with. There is no fork, so it is done by posix_spawn."""

import errno
import functools
import os
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import _amla_native


def file_actions(
    streams: Sequence[int], kept: Sequence[int], closes_others: bool, undo: ExitStack
) -> list[tuple[int, ...]]:
    actions: list[tuple[int, ...]] = []
    for target, source in enumerate(streams):
        # An earlier action would overwrite this source.
        if 0 <= source < target and streams[source] != -1:
            source = os.dup(source)
            undo.callback(os.close, source)
        if source != -1:
            actions.append((os.POSIX_SPAWN_DUP2, source, target))
    actions += [(os.POSIX_SPAWN_DUP2, descriptor, descriptor) for descriptor in kept]
    if closes_others:
        first = max([2, *kept]) + 1
        actions += [(os.POSIX_SPAWN_CLOSE, n) for n in range(3, first) if n not in kept]
        actions.append((os.POSIX_SPAWN_CLOSEFROM, first))
    return actions


def open_folder(path: str | bytes, undo: ExitStack) -> int:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    undo.callback(os.close, descriptor)
    return descriptor


def fork_exec(
    args: list[Any],
    executables: Sequence[bytes],
    close_fds: bool,
    pass_fds: Sequence[int],
    cwd: str | bytes | None,
    env: Sequence[bytes] | None,
    stdin: int,
    stdin_writer: int,
    stdout_reader: int,
    stdout: int,
    stderr_reader: int,
    stderr: int,
    error_reader: int,
    error_writer: int,
    restore_signals: bool,
    start_new_session: bool,
    process_group: int,
    gid: int | None,
    groups: Sequence[int] | None,
    uid: int | None,
    umask: int,
    preexec_fn: Callable[[], object] | None,
    allow_vfork: bool,
) -> int:
    if preexec_fn is not None:
        raise ValueError("preexec_fn needs fork, which this sandbox does not have")
    if uid not in (None, os.getuid()) or gid not in (None, os.getgid()) or groups:
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))
    variables: Any = None if env is None else dict(entry.split(b"=", 1) for entry in env)
    kept = [descriptor for descriptor in pass_fds if descriptor != error_writer]
    options: dict[str, Any] = {"setsigdef": [signal.SIGPIPE] if restore_signals else []}
    with ExitStack() as undo:
        options["file_actions"] = file_actions((stdin, stdout, stderr), kept, close_fds, undo)
        folders = None if cwd is None else (open_folder(cwd, undo), open_folder(".", undo))
        if umask >= 0:
            undo.callback(os.umask, os.umask(umask))
        failure = errno.ENOENT
        for path in executables:
            spawn = functools.partial(os.posix_spawn, path, args, variables, **options)
            try:
                return _amla_native.call_in_folder(*folders, spawn) if folders else spawn()
            except OSError as error:
                if error.errno and error.errno not in (errno.ENOENT, errno.ENOTDIR):
                    failure = error.errno
    name = os.fsdecode(executables[0]) if len(executables) == 1 else args[0]
    raise OSError(failure, os.strerror(failure), name)
