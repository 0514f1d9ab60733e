"""amla audit"""

import dataclasses
import json
import sys
from argparse import ArgumentParser, Namespace

from ..audit import AuditEntry, verify_audit_log
from .terminal import one_line

_WIDTH = 200


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the log")
    add("--head", metavar="HASH", help="an earlier head, which must still be in the log")
    add("--denied", action="store_true", help="show only the calls that were denied")
    output = parser.add_mutually_exclusive_group().add_argument
    output("--json", action="store_true", help="print each entry whole, as a line of JSON")
    output("-q", "--quiet", action="store_true", help="only verify")


def _is_denial(entry: AuditEntry) -> bool:
    return entry.type == "tool_call" and not entry.data["allowed"]


def _summary(entry: AuditEntry) -> tuple[str, str]:
    data = entry.data
    params = json.dumps(data["params"], ensure_ascii=False) if "params" in data else ""
    params = data.get("params_start", params)
    call = f"#{data.get('call')} {data.get('method')} {one_line(params, _WIDTH)}".rstrip()
    match entry.type:
        case "run_start":
            return "run", one_line(data.get("script", f"({data['size']} bytes)"), _WIDTH)
        case "run_end":
            return "exit", f"{data['exit_code']}" + (f" ({data['limit']})" * bool(data["limit"]))
        case "tool_call":
            return ("call", call) if data["allowed"] else ("denied", f"{call}: {data['rule']}")
        case "tool_result":
            detail = data.get("error") or f"{data['size']} bytes"
            return data["outcome"], f"{call}: {one_line(detail, _WIDTH)}"
        case "approval_request":
            return "asked", call
        case "approval":
            label = "approved" if data["approved"] else "refused"
            by = f" by {data['by']}" if "by" in data else ""
            reason = f": {one_line(data['reason'], _WIDTH)}" if "reason" in data else ""
            return "too late" if data.get("too_late") else label, call + by + reason
    return entry.type, one_line(json.dumps(data), _WIDTH)


def _show(entry: AuditEntry, as_json: bool) -> str:
    if as_json:
        return json.dumps(dataclasses.asdict(entry) | {"timestamp": entry.timestamp.isoformat()})
    label, text = _summary(entry)
    when = entry.timestamp.isoformat(" ", "milliseconds").replace("+00:00", "Z")
    account = f"[{entry.account}] " if entry.account else ""
    return one_line(f"{when}  {label:<9} {account}{text}")


def main(options: Namespace) -> int:
    try:
        log = verify_audit_log(options.file, options.head)
    except ValueError as error:
        print(f"amla: {error}", file=sys.stderr)
        return 1
    for entry in [] if options.quiet else log.entries:
        if not options.denied or _is_denial(entry):
            print(_show(entry, options.json))
    calls = sum(entry.type == "tool_call" for entry in log.entries)
    denied = sum(map(_is_denial, log.entries))
    report = (
        f"verified: {len(log.entries)} entries, {calls} calls, {denied} denied; head {log.head}"
    )
    if log.torn:
        report += "\nThe last line is unfinished, and was left out: its writer was killed."
    print(report, file=sys.stderr if options.json else sys.stdout)
    return 0
