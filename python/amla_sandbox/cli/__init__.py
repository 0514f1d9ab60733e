"""The amla command. Each subcommand is a module with `add_arguments` and `main`."""

import argparse
import os
import signal
import sys
from importlib import import_module

from .. import __version__
from ..result import SandboxError

STATUS_USAGE = 2
_COMMANDS = {
    "run": "run a script in a new sandbox",
    "shell": "use a sandbox interactively",
    "mcp": "offer MCP servers' tools as one code-running tool, over stdio",
    "replay": "play a recording again, and show what happened",
    "audit": "verify and read an audit log",
    "token": "make keys, and issue, narrow, read and revoke tokens",
}


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="amla", description="Run shell or JavaScript in a sandbox that can call your tools."
    )
    parser.add_argument("--version", action="version", version=f"amla {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(
            name, help=summary, description=description, allow_abbrev=False
        )
        # Only the chosen one is imported, to start sooner.
        if words[:1] == [name]:
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    return parser.parse_args(words or ["--help"])


def main(words: list[str] | None = None) -> int:
    # Ending by an exception writes the recording, and stops the servers that were started.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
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
