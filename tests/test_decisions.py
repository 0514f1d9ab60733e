"""A decision about a waiting call is taken once, whatever copies of the sandbox there are."""

import os
import shutil
import subprocess
import sys

import pytest
from stored import rewritten

from amla_sandbox import PAUSE, Sandbox, SQLiteLedger, verify_audit_log

RESUME = """import sys, amla_sandbox
def pay(amount: int): print("paid")
sandbox = amla_sandbox.Sandbox.load(open(sys.argv[1], "rb").read(), tools=[pay])
[request] = sandbox.result.pending
print(request.key, sandbox.decide(request, sys.argv[2] == "yes").exit_code)"""


class Till:
    def __init__(self, **options):
        self.paid = []
        self.sandbox = Sandbox(tools=[self.pay], approve=lambda request: PAUSE, **options)
        [self.request] = self.sandbox.run("tool pay --amount 5").pending

    def pay(self, amount: int):
        self.paid.append(amount)

    def load(self, data, **options):
        return Sandbox.load(data, tools=[self.pay], **options)


def resume(path, *answers):
    commands = ([sys.executable, "-c", RESUME, path, answer] for answer in answers)
    processes = [subprocess.Popen(c, stdout=subprocess.PIPE, text=True) for c in commands]
    return sorted(process.communicate()[0] for process in processes)


# Saves from before they named their ledger have no such section.
@pytest.mark.parametrize("sections", [{}, {"LDGR": None}])
def test_processes_that_resume_one_save_pay_once(tmp_path, state_home, sections):
    till, path = Till(), tmp_path / "saved"
    path.write_bytes(rewritten(till.sandbox.save(), **sections))
    key = till.request.key
    assert resume(path, "yes", "yes", "yes") == sorted([f"paid\n{key} 0\n", *[f"{key} 77\n"] * 2])
    assert "already made" in till.sandbox.decide(till.request, True).stderr and not till.paid
    assert (state_home / "amla-sandbox").stat().st_mode & 0o077 == 0


def test_a_refusal_binds_every_copy(tmp_path):
    till, path = Till(), tmp_path / "saved"
    fork = till.sandbox.fork()
    path.write_bytes(till.sandbox.save())
    assert resume(path, "no") == [f"{till.request.key} 77\n"]
    for copy in fork, till.sandbox:
        assert "another copy of the sandbox has refused" in copy.decide(till.request, True).stderr
    assert not till.paid
    assert [e.data.get("too_late") for e in fork.audit if e.type == "approval"] == [True, True]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork()")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_both_sides_of_a_process_fork_share_the_decision_and_no_later_key():
    till = Till()

    def decide_twice():
        till.sandbox.decide(till.request, True)
        [later] = till.sandbox.run("tool pay --amount 6").pending
        till.sandbox.fork().decide(later, True)
        return sum(till.paid)

    if (child := os.fork()) == 0:
        try:
            os._exit(decide_twice())
        finally:
            os._exit(99)
    assert (os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), decide_twice()) == (11, 6)


def test_a_call_with_no_copy_needs_no_file(state_home):
    till = Till()
    assert till.sandbox.decide(till.request, True).success and not state_home.exists()


@pytest.mark.parametrize("saved_with", ["this machine", "a ledger"])
@pytest.mark.parametrize("allow", [True, False])
def test_a_ledger_out_of_reach_is_named(tmp_path, state_home, saved_with, allow):
    till = Till(ledger=SQLiteLedger(tmp_path / "a") if saved_with == "a ledger" else None)
    saved = till.sandbox.save()
    shutil.rmtree(state_home, ignore_errors=True)
    for ledger in None, SQLiteLedger(tmp_path / "another"):
        # Saving it again does not move the decision to where the first copy would not look.
        loaded = till.load(till.load(saved, ledger=ledger).save(), ledger=ledger)
        with pytest.raises(RuntimeError, match=r"same `ledger`.*repeats_are_harmless"):
            loaded.decide(till.request, allow)
        assert loaded.result.pending == [till.request] and not till.paid
    for _ in range(2):
        till.load(saved, repeats_are_harmless=True).decide(till.request, allow)
    assert till.paid == [5] * allow


def test_a_shared_ledger_takes_the_machines_place(tmp_path, state_home):
    till = Till(ledger=SQLiteLedger(tmp_path / "ledger"))
    saved = till.sandbox.save()
    for _ in range(2):
        till.load(saved, ledger=SQLiteLedger(tmp_path / "ledger")).decide(till.request, True)
    assert till.paid == [5] and not state_home.exists()


def test_a_ledger_given_only_at_loading_does_not_hide_the_machines(tmp_path):
    till = Till()
    saved = till.sandbox.save()
    for name in "ab":
        till.load(saved, ledger=SQLiteLedger(tmp_path / name)).decide(till.request, True)
    assert till.paid == [5]


def test_with_no_state_folder_a_save_can_be_decided_only_in_its_process(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    till, path = Till(), tmp_path / "saved"
    path.write_bytes(till.sandbox.save())
    assert resume(path, "yes") == [""]
    for _ in range(2):
        till.load(path.read_bytes()).decide(till.request, True)
    assert till.paid == [5]


def test_one_key_joins_a_calls_entries_across_a_restart(tmp_path):
    log = tmp_path / "log"
    till = Till(audit_path=log)
    till.load(till.sandbox.save(), audit_path=log).decide(till.request, True, by="reviewer-7")
    joined = [e for e in verify_audit_log(log).entries if e.data.get("key") == till.request.key]
    assert [e.type for e in joined] == ["approval_request", "approval", "tool_call", "tool_result"]
    assert joined[1].data["by"] == "reviewer-7"
    assert Till().request.key != till.request.key


def test_the_script_sees_the_reason_but_not_the_reviewer():
    till = Till()
    with pytest.raises(TypeError, match="strings"):
        till.sandbox.decide(till.request, False, by=7)
    result = till.sandbox.decide(till.request, False, by="reviewer-7", reason="Offer a voucher")
    assert "it was not approved: Offer a voucher" in result.stderr
    assert "reviewer-7" not in result.stderr
    [decision] = [e.data for e in till.sandbox.audit if e.type == "approval"]
    assert (decision["by"], decision["reason"]) == ("reviewer-7", "Offer a voucher")
