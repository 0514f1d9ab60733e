"""The ledgers on PostgreSQL and Redis, against the real servers."""

import os
import pickle
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import Postgres, Redis
from test_ledger import cancel_soon, exit_code_of_child

from amla_sandbox import Ask, Budget, Sandbox

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork()"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
]
BUDGET = Budget("pay", total={"amount": 50}, per=3600)
SPEND = "for i in $(seq 12); do tool pay --amount 1.5; done"


@pytest.fixture(scope="module", params=[Postgres, Redis])
def server(request):
    with request.param().running() as running:
        yield running


@pytest.fixture
def ledger(server):
    ledger = server.ledger(f"ledger_{secrets.token_hex(4)}")
    yield ledger
    ledger.close()


def pay(amount: float):
    return "paid"


def under(rule, ledger):
    return Sandbox(tools=[pay], rules=[rule], ledger=ledger, account="ada")


def payments(result):
    return result.stdout.count("paid")


def in_eight_processes(work):
    """They start together, each with a copy of the parent's open connection."""
    gate, opener = os.pipe()
    children = [exit_code_of_child(lambda: os.read(gate, 1) and work()) for _ in range(8)]
    os.write(opener, b"x" * 8)
    results = [wait() for wait in children]
    os.close(gate), os.close(opener)
    return results


def test_eight_processes_never_overspend(ledger):
    sandbox = under(BUDGET, ledger)
    sandbox.shell("tool pay --amount 0.5")
    assert sum(in_eight_processes(lambda: payments(under(BUDGET, ledger).run(SPEND)))) == 33
    assert "of which 0 is left" in sandbox.can_call("pay", {"amount": 1}).reason


def test_eight_processes_pay_one_approval_once(ledger):
    sandbox = under(Ask("pay"), ledger)
    [request] = sandbox.run("tool pay --amount 5").pending
    saved = pickle.dumps(sandbox)
    made = in_eight_processes(lambda: payments(pickle.loads(saved).decide(request, True)))
    assert sorted(made) == [0] * 7 + [1]
    assert "already made" in sandbox.decide(request, True).stderr


def test_threads_share_one_ledger(ledger):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: under(BUDGET, ledger).run(SPEND), range(4))
        assert sum(map(payments, results)) == 33


class Interrupted:
    """Does something just before one of the ledger's methods, once."""

    def __init__(self, ledger, method, action):
        self.ledger, self.actions = ledger, {method: action}

    def __getattr__(self, method):
        def call(*arguments):
            self.actions.pop(method, lambda: None)()
            return getattr(self.ledger, method)(*arguments)

        return call


@pytest.mark.parametrize("method", ["begin", "get", "end"])
def test_a_server_killed_in_mid_call_denies_and_forgets_nothing(server, ledger, method):
    under(BUDGET, ledger).shell("tool pay --amount 48")
    sandbox = under(BUDGET, Interrupted(ledger, method, server.kill))
    try:
        result = sandbox.run("tool pay --amount 1; tool pay --amount 1")
    finally:
        server.start()
    assert result.denied and "ledger" in result.stderr and not payments(result)
    if isinstance(server, Redis):  # The lock would take ten seconds to expire.
        server.client.delete(f"{{{ledger.name}}}:lock")
    assert payments(sandbox.run("for i in 1 2 3; do tool pay --amount 1; done")) == 2


def test_a_restart_between_two_calls_costs_neither(server, ledger):
    sandbox = under(BUDGET, ledger)
    sandbox.shell("tool pay --amount 48")
    server.kill(), server.start()
    assert payments(sandbox.run(SPEND)) == 1


def test_a_client_that_lost_its_lock_writes_nothing(server, ledger):
    def overtake():
        if isinstance(server, Redis):
            server.client.delete(f"{{{ledger.name}}}:lock")
        else:
            idle = "pg_stat_activity WHERE state = 'idle in transaction'"
            server.execute(f"SELECT pg_terminate_backend(pid) FROM {idle}")
        under(BUDGET, server.ledger(ledger.name)).shell("tool pay --amount 50")

    assert under(BUDGET, Interrupted(ledger, "end", overtake)).run("tool pay --amount 1").denied
    assert not under(BUDGET, ledger).can_call("pay", {"amount": 1})


def test_cancelling_while_another_holds_the_ledger(server, ledger):
    other, sandbox = server.ledger(ledger.name), under(BUDGET, ledger)
    other.begin()
    cancel_soon(sandbox, "tool pay --amount 50")
    other.end(False)
    assert sandbox.run("tool pay --amount 50").success


def test_counts_are_exact_and_only_a_commit_keeps_them(ledger):
    for count, commit, kept in (2**64 - 1, True, 2**64 - 1), (5, False, 2**64 - 1), (0, True, 0):
        ledger.begin(), ledger.set("key", count)
        assert ledger.get("key") == count
        ledger.end(commit), ledger.begin()
        assert ledger.get("key") == kept
        ledger.end(False)


def test_an_erased_ledger_denies(server, ledger):
    sandbox = under(BUDGET, ledger)
    server.erase(ledger.name)
    assert sandbox.run("tool pay --amount 1").denied


def test_version_1_opens_and_a_later_one_does_not(server):
    if isinstance(server, Redis):
        server.client.hset("{old}:counts", mapping={"format": 1, "key": 7})
    else:
        server.execute(
            "CREATE TABLE old (key text PRIMARY KEY, count numeric(20) NOT NULL);"
            "INSERT INTO old VALUES ('format', 1), ('key', 7)"
        )
    ledger = server.ledger("old")
    ledger.begin()
    assert ledger.get("key") == 7
    ledger.end(False)
    server.store_format("old", 2)
    with pytest.raises(ValueError, match="has format 2"):
        server.ledger("old")


def test_a_place_that_is_unfit_is_refused(server):
    if isinstance(server, Postgres):
        server.execute("CREATE TABLE orders (id int)")
        with pytest.raises(ValueError, match="not a ledger"):
            server.ledger("orders")
        return
    for settings, advice in [
        (["maxmemory", "1gb", "maxmemory-policy", "allkeys-lru"], "noeviction"),
        (["appendonly", "no"], "appendonly yes"),
    ]:
        server.client.config_set(*settings)
        with pytest.raises(ValueError, match=advice):
            server.ledger("unfit")
    server.kill(), server.start()


def test_the_command_line_takes_a_url(server, tmp_path):
    (tmp_path / "tools.py").write_text("def pay(): return 'paid'")
    (tmp_path / "policy.toml").write_text('version = 2\n[[rules]]\nbudget = "pay"\ncalls = 1')
    options = ["-t", "tools.py", "-p", "policy.toml", "--account", "ada", "--ledger", server.url]
    command = [sys.executable, "-m", "amla_sandbox", "run", "-nc", "tool pay", *options]
    assert [subprocess.run(command, cwd=tmp_path).returncode for _ in range(2)] == [0, 77]
