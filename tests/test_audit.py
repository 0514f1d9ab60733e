"""The audit trail, its log, and approval."""

import asyncio
import shutil
import subprocess
import sys
import threading
import time

import pytest
from runners import ROOT

from amla_sandbox import (
    PAUSE,
    Authority,
    ExecutionError,
    Limits,
    MethodCapability,
    Param,
    Sandbox,
    ToolError,
    create_sandbox_tool,
    verify_audit_log,
)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "audit.jsonl"


def test_the_log_is_private_and_has_each_call_before_its_tool_runs(log):
    def last_entry():
        return verify_audit_log(log).entries[-1].type

    sandbox = Sandbox(tools=[last_entry], audit_path=log, limits=Limits(output=30))
    assert sandbox.run("tool last_entry; yes").stdout.startswith('"tool_call"\n')
    assert verify_audit_log(log).entries == sandbox.audit
    assert sandbox.audit[-1].data["limit"] == "output" and log.stat().st_mode & 0o077 == 0


def test_a_call_that_cannot_be_logged_is_not_made_or_charged(tmp_path):
    calls, folder = [], tmp_path / "logs"
    folder.mkdir()
    tool = create_sandbox_tool(
        {"f": lambda: calls.append(1)}, max_calls=1, audit_path=folder / "log"
    )
    shutil.rmtree(folder)
    assert "could not be written to the audit log" in tool.run("tool f") and not calls
    assert [e.data["allowed"] for e in tool.sandbox.audit if e.type == "tool_call"] == [False]
    folder.mkdir()
    assert tool.run("tool f") == "null\n" and calls == [1]


def test_another_sink():
    entries = []
    sandbox = Sandbox(tools={"f": lambda: 1}, on_audit=entries.append)
    sandbox.shell("tool f")
    assert entries == sandbox.audit
    sandbox = Sandbox(tools={"f": lambda: 1}, on_audit=lambda entry: sandbox.audit)
    assert sandbox.run("tool f").denied
    with pytest.raises(TypeError, match="plain function"):
        Sandbox(on_audit=asyncio.Queue().put)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda lines: [lines[0], lines[1].replace(b'"n":1', b'"n":2'), *lines[2:]],
            "line 2 has been changed",
        ),
        (lambda lines: lines[1:], "line 1 does not follow"),
        (lambda lines: [lines[0], lines[2], lines[1], lines[3]], "line 2 does not follow"),
        (lambda lines: [*lines, lines[-1]], "line 5 does not follow"),
        (lambda lines: [*lines[:-1], lines[-1][:-1] + b" "], "line 4 has been changed"),
        (lambda lines: lines[:-1], "it was cut"),
        (lambda lines: [line.replace(b"\n", b"\r\n") for line in lines], "line 1 .* CRLF"),
        (lambda lines: [b"\xef\xbb\xbf", *lines], "line 1 .* BOM"),
    ],
)
def test_tampering_shows(log, change, message):
    Sandbox(tools={"f": lambda n: n}, audit_path=log).shell("tool f --n 1")
    head = verify_audit_log(log).head
    log.write_bytes(b"".join(change(log.read_bytes().splitlines(keepends=True))))
    with pytest.raises(ValueError, match=message):
        verify_audit_log(log, head)


def test_a_killed_process_leaves_a_log_with_every_call_that_reached_a_tool(log):
    code = """import os, sys, amla_sandbox
def f(n):
    os.write(1, b"%d " % n)
    if n == 30: os.kill(os.getpid(), 9)
amla_sandbox.Sandbox(tools=[f], audit_path=sys.argv[1]).run("for (let n = 0;; n++) await f({n})")"""
    reached = subprocess.run([sys.executable, "-c", code, log], capture_output=True).stdout.split()
    logged = [e.data["params"]["n"] for e in verify_audit_log(log).entries if e.type == "tool_call"]
    assert logged == list(map(int, reached)) == list(range(31))


def test_a_torn_last_line_is_reported_and_then_replaced(log):
    Sandbox(audit_path=log).run("echo")
    log.write_bytes(log.read_bytes()[:-50])
    assert verify_audit_log(log).torn
    Sandbox(audit_path=log).run("echo")
    assert not verify_audit_log(log).torn and len(verify_audit_log(log).entries) == 3


@pytest.mark.parametrize("text", ["notes", "notes\n"])
def test_another_file_is_not_appended_to(log, text):
    log.write_text(text)
    with pytest.raises(ValueError, match="not an audit log"):
        Sandbox(audit_path=log)
    assert log.read_text() == text


def test_sandboxes_share_a_log(log):
    def work():
        Sandbox(tools={"f": lambda: 1}, audit_path=log).shell("for i in {1..20}; do tool f; done")

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(verify_audit_log(log).entries) == 4 * 42


def test_a_scripts_text_stays_text(log):
    text = '"}\n{"version":1,\u2028\x1b'
    sandbox = Sandbox(tool_handler=print, audit_path=log)
    sandbox.run(f"await callTool({text!r}); // \udcff", "js")
    sandbox.run(f"tool f --json '{{\"n\": {'9' * 5000}}}'")
    assert len(verify_audit_log(log).entries) == len(sandbox.audit) == 6


def test_redaction(log):
    def login(user: dict, pin: int):
        raise ToolError(f"bad pin {pin}")

    rule = MethodCapability("login", [Param("pin") < 5000])
    sandbox = Sandbox(
        tools=[login], capabilities=[rule], audit_path=log, redact=["pin", "user/password"]
    )
    for pin in 4321.5, "9876", 4321:
        sandbox.run(f"await login({{user: {{name: 'ada', password: 'hunter2'}}, pin: {pin}}})")
    recorded = repr([entry.data for entry in verify_audit_log(log).entries + sandbox.audit])
    assert "ada" in recorded and not any(
        secret in recorded for secret in ("hunter2", "4321", "9876")
    )


@pytest.mark.parametrize(
    ("path", "arguments"),
    [
        ("authorization", "{headers: {Authorization: 'SECRET', accept: 'kept'}}"),
        ("HEADERS/authorization", "{headers: [['Authorization', 'SECRET'], ['accept', 'kept']]}"),
        ("authorization", "{h: [{Name: 'AUTHORIZATION', Value: 'SECRET'}, {name: 'kept'}]}"),
        ("api_key", "{apiKey: 'SECRET', h: {'API-Key': 'SECRET'}, api: 'kept'}"),
        ("/cards/*/number", "{cards: [{number: 'SECRET'}], number: 'kept'}"),
        ("cards/1", "{cards: ['kept', 'SECRET']}"),
        ("pin", "{to: ['pin', 'kept'], a: [[{pin: ['SECRET']}]]}"),
        ("pin", "{pin: 'SECRET', kept: 'x'.repeat(1e6)}"),
    ],
)
def test_redaction_finds_each_spelling(path, arguments):
    sandbox = Sandbox(tool_handler=print, redact=[path])
    sandbox.run(f"await callTool('f', {arguments})")
    assert "kept" in repr(sandbox.audit) and "SECRET" not in repr(sandbox.audit)


@pytest.mark.parametrize("options", [{"capabilities": []}, {"approve": lambda request: False}])
def test_calls_that_are_not_made_cannot_fill_the_disk(log, options):
    sandbox = Sandbox(tools={"f": lambda text: 1}, audit_path=log, **options)
    sandbox.execute(
        "for (let i = 0; i < 50; i++) try { await f({text: 'x'.repeat(1e6)}) } catch {}"
    )
    denial = [e.data for e in verify_audit_log(log).entries if e.type == "tool_call"][49]
    assert (denial["params"], denial["omitted_bytes"]) == (None, 1000011)
    assert denial["params_start"].startswith('{"text":"xxx') and log.stat().st_size < 200_000


def test_calls_that_are_made_are_logged_whole_up_to_a_limit(log):
    sandbox = Sandbox(tools={"f": lambda text: 1}, audit_path=log, limits=Limits(recording=3 << 20))
    for _ in range(2):
        result = sandbox.run("for (;;) await f({text: 'x'.repeat(1e6)})")
        assert result.denied and "recording limit" in result.stderr
    made = [e.data["params"] for e in verify_audit_log(log).entries if e.data.get("allowed")]
    assert made == [{"text": "x" * 10**6}] * 6


def test_auditing_large_arguments_counts_toward_the_timeout():
    calls = []
    sandbox = Sandbox(
        tools={"f": lambda text: calls.append(1)},
        on_audit=lambda entry: entry.type == "tool_call" and time.sleep(0.2),
        limits=Limits(timeout=0.3),
    )
    assert sandbox.run("for (;;) await f({text: 'x'.repeat(1e5)})").limit == "timeout"
    assert len(calls) <= 2


def test_the_trail_in_memory_is_bounded():
    sandbox = Sandbox(tools={"f": lambda text: 1})
    sandbox.execute(
        "for (let i = 0; i < 300; i++) await f({text: 'x'.repeat(1e5)});"
        "await f({text: 'x'.repeat(1e6)})"
    )
    *_, huge, _, _ = trail = sandbox.audit
    assert len(trail) < 200 and trail[0].sequence > 0
    assert (huge.data["method"], huge.data["allowed"], huge.data["params"]) == ("f", True, None)


def test_version_1_of_a_log(log):
    shutil.copy(ROOT / "tests/fixtures/audit-v1.jsonl", log)
    entries = verify_audit_log(log).entries
    assert [e.data["method"] for e in entries if e.type == "tool_call"] == ["f", "f"]
    Sandbox(audit_path=log).run("echo")
    assert verify_audit_log(log).entries[:-2] == entries


class Bank:
    def __init__(self, approve, **options):
        self.paid = []
        options.setdefault(
            "capabilities", [MethodCapability("pay", [Param("n") <= 9], max_calls=2)]
        )
        self.sandbox = Sandbox(tools=[self.pay], approve=approve, **options)

    def pay(self, n: int, memo: str = "none"):
        self.paid.append(n)


@pytest.mark.parametrize(
    "approve", [lambda r: False, lambda r: 1, lambda r: "yes", lambda r: None, lambda r: 1 / 0]
)
def test_anything_but_true_refuses_and_costs_nothing(approve):
    bank = Bank(approve)
    assert bank.sandbox.run("tool pay --n 1; tool pay --n 1; tool pay --n 1").denied
    assert not bank.paid and bank.sandbox.can_call("pay", {"n": 1})


def test_the_approver_sees_only_allowed_calls_and_exactly_what_is_sent():
    asked = []

    async def approve(request):
        await asyncio.sleep(0)
        asked.append(dict(request.params))
        request.params["n"] = 1000
        return True

    bank = Bank(approve)
    bank.sandbox.run("tool pay --n 10; tool pay --n 1")
    assert asked == [{"n": 1}] and bank.paid == [1]


def test_a_pause_cannot_be_caught_and_repeats_no_call():
    bank = Bank(lambda request: request.params["n"] == 1 or PAUSE)
    script = """await pay({n: 1}); console.log('one');
        await Promise.allSettled([2, 3, 4].map(n => pay({n}))); console.log('end')"""
    result = bank.sandbox.run(script)
    two, three, four = result.pending
    assert (result.stdout, result.success, bank.paid) == ("one\n", False, [1])
    assert bank.sandbox.decide(two, False).pending == [three, four]
    assert bank.sandbox.decide(four, True).pending == [three]
    with pytest.raises(ValueError, match="waits for approval"):
        bank.sandbox.decide(four, True)
    # The gate is asked again, and the budget has gone.
    assert asyncio.run(bank.sandbox.adecide(three, True)).stdout == "one\nend\n"
    assert bank.paid == [1, 4]
    assert [e.data["approved"] for e in bank.sandbox.audit if e.type == "approval"] == [
        True,
        False,
        True,
        True,
    ]


def test_a_token_revoked_during_a_pause_denies_the_call():
    authority = Authority.generate()
    token = authority.issue([MethodCapability("pay")])
    bank = Bank(lambda request: PAUSE, pca=token, trusted_authorities=[authority.public_key])
    (request,) = bank.sandbox.run("tool pay --n 1").pending
    authority.revoke(token)
    assert bank.sandbox.decide(request, True).denied and not bank.paid


def test_what_execute_and_the_tool_say_of_a_pause():
    with pytest.raises(ExecutionError, match="waiting for approval of pay"):
        Bank(lambda request: PAUSE).sandbox.execute("await pay({n: 1})")
    tool = create_sandbox_tool({"pay": lambda n: n}, approve=lambda request: PAUSE)
    assert tool.run("tool pay --n 1") == '[waiting for approval: pay {"n": 1}]'
    assert "was not run" in tool.run("echo again")
    tool.sandbox.cancel()
    assert tool.run("echo again") == "again\n"
