"""amla policy"""

import contextlib
import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path
from typing import Any

from .. import _native
from ..audit import AuditEntry, verify_audit_log
from ..policy import Policy
from ..tools.toolset import Toolset
from .terminal import one_line
from .tools_file import load_tools

_WIDTH = 200


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    for function, summary in (
        (_check, "explain what a policy does to each tool, and warn of what it leaves open"),
        (_test, "say which calls of an audit log a policy would have refused"),
    ):
        inner = actions.add_parser(function.__name__[1:], help=summary, description=summary)
        inner.set_defaults(action=function)
        add = inner.add_argument
        add("policy", metavar="POLICY", help="a .toml or .json file")
        if function is _test:
            add("log", metavar="LOG", help="an audit log")
        else:
            add("--strict", action="store_true", help="exit with 1 if there is a warning")
        meaning = "a Python file's TOOLS, or its functions"
        add("-t", "--tools", metavar="FILE", action="append", default=[], help=meaning)
        add("--mcp", metavar="FILE", help="the servers in mcpServers JSON")
        add("--json", action="store_true", help="print the report as JSON")


def _read(options: Namespace) -> tuple[str, "_native.Tools | None"]:
    policy = json.dumps(Policy.load(options.policy).to_data())
    with contextlib.ExitStack() as stack, contextlib.redirect_stdout(sys.stderr):
        tools = [load_tools(path) for path in options.tools]
        if options.mcp is not None:
            from ..tools.mcp_config import read_servers
            from ..tools.mcp_servers import ServerTools

            tools.append(stack.enter_context(ServerTools(read_servers(options.mcp))))
        try:
            return policy, Toolset(tools).native
        except TypeError as error:
            raise ValueError(str(error)) from error


def _print_tool(tool: dict[str, Any]) -> None:
    print(f"{tool['name']}: {tool['access']}")
    lines = [f"{'or' if i else 'only':<8} {text}" for i, text in enumerate(tool["capabilities"])]
    lines += [f"rule     {text}" for text in tool["rules"]]
    if tool["free"] and tool["access"] == "limited":
        lines.append(f"any      {', '.join(tool['free'])}")
    for line in lines + [f"warning  {text}" for text in tool["warnings"]]:
        print(f"  {one_line(line)}")


def _check(options: Namespace) -> int:
    if not options.tools and options.mcp is None:
        raise ValueError("a policy is checked against tools: give --tools or --mcp")
    report = json.loads(_native.check_policy(*_read(options)))
    tools = report["tools"]
    warnings = len(report["warnings"]) + sum(len(tool["warnings"]) for tool in tools)
    if options.json:
        print(json.dumps(report))
    else:
        for tool in tools:
            _print_tool(tool)
        for text in report["warnings"]:
            print(f"warning: {one_line(text)}")
        counts = Counter(tool["access"] for tool in tools)
        shares = ", ".join(f"{counts[kind]} {kind}" for kind in ("open", "limited", "denied"))
        print(f"tools: {shares}; warnings: {warnings}")
    return int(options.strict and warnings > 0)


def _change(call: dict[str, Any]) -> str | None:
    """None if it would have ended as it did."""
    verdict: str = call["verdict"]
    return None if verdict == ("allowed" if call["was_allowed"] else "refused") else verdict


def _print_call(call: dict[str, Any], entry: AuditEntry) -> None:
    params = entry.data.get("params_start") or json.dumps(call["params"], ensure_ascii=False)
    account = f"[{entry.account}] " if entry.account else ""
    was = "" if call["was_allowed"] else " (was denied)"
    text = f"{account}{call['method']} {one_line(params, _WIDTH)}{was}"
    print(one_line(f"line {call['line']}: {call['verdict']}: {text}"))
    for reason in call["reasons"]:
        print(f"  {one_line(reason)}")


def _test(options: Namespace) -> int:
    entries = verify_audit_log(options.log).entries
    # Its writers may have gone on since it was verified.
    lines = Path(options.log).read_bytes().split(b"\n")[: len(entries)]
    calls = json.loads(_native.test_policy(*_read(options), b"\n".join(lines)))
    for call in calls:
        entry = entries[call["line"] - 1]
        call |= {"method": entry.data["method"], "params": entry.data["params"]}
        if not options.json and _change(call):
            _print_call(call, entry)
    counts = Counter(map(_change, calls))
    summary = (
        f"calls: {counts[None]} as before, {counts['refused']} refused, {counts['asked']} asked, "
        f"{counts['allowed']} newly allowed, {counts['unknown']} unknown"
    )
    print(json.dumps(calls) if options.json else summary)
    return int(counts["refused"] > 0)


def main(options: Namespace) -> int:
    status: int = options.action(options)
    return status
