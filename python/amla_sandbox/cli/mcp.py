"""amla mcp"""

import asyncio
from argparse import ArgumentParser, Namespace

from ..agent_tool import CONTEXT_BUDGET, SandboxTool
from .options import add_sandbox_options, open_sandbox
from .values import count


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--context-budget",
        type=count,
        default=CONTEXT_BUDGET,
        metavar="COUNT",
        help=f"the most characters to return from a script ({CONTEXT_BUDGET})",
    )
    add_sandbox_options(parser, "--config")


def main(options: Namespace) -> int:
    from ..integrations.mcp_server import serve_stdio

    with open_sandbox(options) as sandbox:
        asyncio.run(serve_stdio(SandboxTool(sandbox, context_budget=options.context_budget)))
    return 0
