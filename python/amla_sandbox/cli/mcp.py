"""amla mcp"""

import time
from argparse import ArgumentParser, Namespace

from .._abi import CONTEXT_BUDGET
from .._async import schedule
from ..agent_tool import SandboxTool
from .opening import open_sandbox
from .options import add_sandbox_options
from .startup import importing
from .values import count

_STOPPING_SECONDS = 5
# Clients give up on a server after about 30 seconds, so slower ones behind it join later.
_STARTING_SECONDS = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--context-budget",
        type=count,
        default=CONTEXT_BUDGET,
        metavar="COUNT",
        help=f"the most characters to return from a script ({CONTEXT_BUDGET})",
    )
    parser.add_argument(
        "--apply", action="store_true", help="let the client write changes to the mounted folders"
    )
    add_sandbox_options(parser, "--config")


def main(options: Namespace) -> int:
    with importing():
        from ..integrations.mcp_server import serve_stdio

    with open_sandbox(options, _STARTING_SECONDS, has_terminal=False) as sandbox:
        tool = SandboxTool(sandbox, context_budget=options.context_budget)
        try:
            # Not on this thread: the SDK's read of stdin cannot be cancelled, and would hold up
            # the exit after a signal.
            failure = schedule(serve_stdio(tool, apply=options.apply)).result()
        finally:
            deadline = time.monotonic() + _STOPPING_SECONDS
            while sandbox.is_running and time.monotonic() < deadline:
                sandbox.cancel()
                time.sleep(0.01)
        if isinstance(failure, BaseException):
            raise failure
    return 0
