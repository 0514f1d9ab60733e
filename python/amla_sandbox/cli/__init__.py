"""The amla command. Each subcommand is a module with `add_arguments` and `main`."""

import argparse
import os
import signal
import sys
from functools import partial
from importlib import import_module

from .. import __version__
from ..result import SandboxError
from .startup import importing

STATUS_USAGE = 2
_COMMANDS = {
    "run": "run a script in a new sandbox",
    "shell": "use a sandbox interactively",
    "mcp": "offer MCP servers' tools as one code-running tool, over stdio",
    "replay": "play a recording again, and show what happened",
    "audit": "verify and read an audit log",
    "policy": "explain a policy, or try it on the calls of an audit log",
    "token": "make keys, and issue, narrow, read and revoke tokens",
}
# With no width, argparse would import shutil and three compressors to ask for the terminal's.
_FORMATTER = partial(argparse.HelpFormatter, width=80)


def _choose(words: list[str]) -> str:
    """The subcommand. Without one this prints the help, the version or an error, and exits."""
    if words and words[0] in _COMMANDS:
        return words[0]
    parser = argparse.ArgumentParser(
        prog="amla",
        description="Run shell, JavaScript or Python in a sandbox that can call your tools.",
    )
    parser.add_argument("--version", action="version", version=f"amla {__version__}")
    commands = parser.add_subparsers(dest="name", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    return str(parser.parse_args(words[:1] or ["--help"]).name)


def _parse(words: list[str]) -> argparse.Namespace:
    name = _choose(words)
    summary = _COMMANDS[name]
    parser = argparse.ArgumentParser(
        prog=f"amla {name}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        formatter_class=_FORMATTER,
        allow_abbrev=False,
    )
    module = import_module(f"{__name__}.{name}")
    module.add_arguments(parser)
    parser.set_defaults(main=module.main)
    return parser.parse_args(words[1:])


def main(words: list[str] | None = None) -> int:
    # Ending by an exception writes the recording, and stops the servers that were started.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with importing():
            options = _parse(sys.argv[1:] if words is None else words)
        status: int = options.main(options)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python flushes again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13  # SIGPIPE, which Windows has no name for
    except (OSError, ValueError, ImportError, SandboxError) as error:
        reason = str(error)
        if isinstance(error, OSError) and error.filename is not None:
            reason = f"{error.filename}: {error.strerror}"
        print(f"amla: {reason}", file=sys.stderr)
        return STATUS_USAGE
