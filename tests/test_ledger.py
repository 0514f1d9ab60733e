"""Accounts, and ledgers and logs that others hold locked."""

import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from amla_sandbox import (
    Authority,
    Budget,
    MethodCapability,
    Sandbox,
    SQLiteLedger,
    create_sandbox_tool,
    verify_audit_log,
)
from amla_sandbox._locked_file import locked_file

TWICE = [MethodCapability("f", max_calls=2)]
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork()")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def f():
    return 1


def spend(sandbox):
    return sandbox.run("for i in 1 2 3; do tool f; done").stdout.count("1")


@pytest.fixture
def ledger(tmp_path):
    return SQLiteLedger(tmp_path / "ledger")


def test_processes_with_one_account_share_its_budget(ledger):
    code = """import sys, amla_sandbox as amla
amla.create_sandbox_tool({"f": lambda: print("called")}, max_calls=2, account=sys.argv[2],
    ledger=amla.SQLiteLedger(sys.argv[1])).run("tool f; tool f; tool f")"""
    commands = [[sys.executable, "-c", code, ledger.path, account] for account in "aaab"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    calls = [process.communicate()[0].count(b"called") for process in processes]
    assert (sum(calls[:3]), calls[3]) == (2, 2)


def test_whose_budget_a_copy_spends(ledger):
    tool = create_sandbox_tool([f], max_calls=2, ledger=ledger)
    ada = tool.fork(account="ada").sandbox
    assert [spend(ada), spend(tool.fork(account="bea").sandbox), spend(tool.sandbox)] == [2, 2, 2]
    copies = [
        ada.fork(),
        ada.fork(context={"thread": 1}),
        ada.delegate([MethodCapability("f")]),
        ada.restore(ada.save()),
        pickle.loads(pickle.dumps(ada)),
        Sandbox(tools=[f], capabilities=TWICE, ledger=ledger, account="ada"),
    ]
    assert [(copy.account, spend(copy)) for copy in copies] == [("ada", 0)] * 6


def test_a_save_carries_its_accounts_spending(ledger, tmp_path):
    options = {"tools": [f], "capabilities": TWICE, "account": "ada"}
    sandbox = Sandbox(**options, ledger=ledger)
    sandbox.shell("tool f")
    assert spend(Sandbox.load(sandbox.save(), **options, ledger=SQLiteLedger(tmp_path / "b"))) == 1


def test_a_delegates_budget_is_not_its_parents(ledger):
    parent = Sandbox(
        tools=[f], capabilities=[MethodCapability("f", max_calls=9)], ledger=ledger, account="ada"
    )
    assert [spend(parent), spend(parent.delegate(TWICE)), spend(parent)] == [3, 2, 3]


def test_a_tokens_budget_is_shared_across_accounts():
    authority = Authority.generate()
    options = {"pca": authority.issue(TWICE), "trusted_authorities": [authority.public_key]}
    assert [spend(Sandbox(tools=[f], account=name, **options)) for name in "ab"] == [2, 0]


def test_every_entry_says_who(tmp_path):
    account, log = 'a"\n', tmp_path / "log"
    sandbox = Sandbox(tools=[f], account=account, context={"thread": "t-9"}, audit_path=log)
    sandbox.shell("tool f")
    sandbox.fork(context={"thread": "t-10"}).shell("tool f")
    entries = verify_audit_log(log).entries
    assert {entry.account for entry in entries} == {account} and entries == sandbox.audit
    assert [entry.context["thread"] for entry in entries] == ["t-9"] * 4 + ["t-10"] * 5


@pytest.mark.parametrize(
    "identity", [{"account": ""}, {"account": 7}, {"context": [1]}, {"context": {"a": "b" * 20000}}]
)
def test_an_identity_that_makes_no_sense(identity):
    for make in Sandbox, Sandbox().fork:
        with pytest.raises((TypeError, ValueError), match=r"an account is|a context is"):
            make(**identity)


def exit_code_of_child(action):
    if (child := os.fork()) == 0:
        try:
            os._exit(action())
        finally:
            os._exit(99)
    return lambda: os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@needs_fork
def test_a_fork_while_another_thread_holds_the_ledger(ledger):
    sandbox = Sandbox(tools=[f], capabilities=TWICE, ledger=ledger)
    held, forked = threading.Event(), threading.Event()

    def hold():
        ledger.begin()
        ledger.set("other", 7)
        held.set()
        forked.wait()
        ledger.end(True)

    threading.Thread(target=hold).start()
    held.wait()
    wait = exit_code_of_child(lambda: spend(sandbox))
    forked.set()
    assert (wait(), spend(sandbox)) == (2, 0)
    ledger.begin()
    assert ledger.get("other") == 7


@needs_fork
def test_a_fork_while_another_thread_writes_the_audit_trail():
    held, forked, parent = threading.Event(), threading.Event(), os.getpid()

    def on_audit(entry):
        if entry.type == "run_start" and os.getpid() == parent:
            held.set()
            forked.wait()

    sandbox = Sandbox(tools=[f], on_audit=on_audit)
    threading.Thread(target=sandbox.fork().run, args=["true"]).start()
    held.wait()
    wait = exit_code_of_child(lambda: spend(sandbox))
    forked.set()
    assert wait() == 3


def cancel_soon(sandbox, script):
    """The lock is never let go, so without the cancellation this would take half a minute."""
    threading.Timer(0.2, sandbox.cancel).start()
    began = time.monotonic()
    assert sandbox.run(script).limit == "cancelled" and time.monotonic() - began < 10


def test_cancelling_while_the_ledger_is_locked(ledger):
    calls = []
    sandbox = Sandbox(tools={"f": lambda: calls.append(1) or 1}, capabilities=TWICE, ledger=ledger)
    other = sqlite3.connect(ledger.path)
    other.execute("BEGIN IMMEDIATE")
    cancel_soon(sandbox, "tool f")
    other.close()
    assert not calls and spend(sandbox) == 2


def test_cancelling_while_the_log_is_locked(tmp_path):
    calls, log = [], tmp_path / "log"
    sandbox = Sandbox(tools={"f": lambda: calls.append(1) or 1}, capabilities=TWICE, audit_path=log)
    waits_too = threading.Thread(target=sandbox.fork().run, args=["true"])
    with locked_file(log):
        cancel_soon(sandbox, "tool f")
        waits_too.start()
        cancel_soon(sandbox, "tool f")
    waits_too.join()
    assert not calls and spend(sandbox) == 2 and verify_audit_log(log).entries


def test_a_call_that_is_cancelled_as_it_is_logged_is_not_made_or_charged():
    def on_audit(entry):
        if entry.type == "tool_call" and entry.data["call"] == 1:
            sandbox.cancel()

    calls = []
    tools = {"f": lambda: calls.append(1) or 1}
    sandbox = Sandbox(tools=tools, capabilities=TWICE, on_audit=on_audit)
    assert sandbox.run("tool f").limit == "cancelled" and not calls
    assert sandbox.audit[-2].data["outcome"] == "cancelled" and spend(sandbox) == 2


def test_a_stored_ledger_and_log_with_accounts_totals_and_windows(tmp_path):
    """Ada had paid 1.25 twice when they were written, and a third payment had been refused."""
    fixtures = Path(__file__).parent / "fixtures"
    ledger = SQLiteLedger(shutil.copy(fixtures / "ledger-v1-rules.sqlite", tmp_path))
    log = shutil.copy(fixtures / "audit-v1-rules.jsonl", tmp_path)
    for per in None, 10**9:
        rules = [Budget("pay", total={"amount": 3}, per=per)]
        options = {"rules": rules, "ledger": ledger, "account": "ada", "audit_path": log}
        sandbox = Sandbox(tools={"pay": lambda amount: "paid"}, **options)
        assert "of which 0.5 is left" in sandbox.run("tool pay --amount 1").stderr
    calls = [entry for entry in verify_audit_log(log).entries if entry.type == "tool_call"]
    assert [entry.data["allowed"] for entry in calls] == [True, True, False, False, False]
    assert (calls[1].account, calls[1].data["labels"]) == ("ada", ["paid"])
