"""A pool on a local Ray cluster, with workers killed."""

import os
import signal
import time
from pathlib import Path

import pytest

import amla_sandbox
from amla_sandbox import PAUSE, Authority, Limits, MethodCapability, Sandbox, Tool, revoke

# Ray reads these as it is imported. Without clusters it listens on loopback only.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

import ray

from amla_sandbox.integrations.ray import RayLedger, SandboxPool, WorkerLostError


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(amla_sandbox.__file__).parents[1]))
        patch.setenv("RAY_memory_monitor_refresh_ms", "0")
        ray.init(
            "local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=100 << 20,
            _node_ip_address="127.0.0.1",
        )
    yield
    ray.shutdown()


@pytest.fixture
def payments(tmp_path):
    (tmp_path / "payments").touch()
    return tmp_path / "payments"


@pytest.fixture
def tools(payments):
    def pay(amount: int) -> int:
        with payments.open("a") as log:
            log.write(f"{amount}\n")
        return os.getpid()

    def pid() -> int:
        return os.getpid()

    def die() -> None:
        os.kill(os.getpid(), signal.SIGKILL)

    return [pay, pid, die]


def budget(calls):
    return [MethodCapability("pay", max_calls=calls), *map(MethodCapability, ("pid", "die"))]


def test_actors_share_one_budget(tools, payments):
    start = Sandbox()
    start.fs.write("amounts", "1 2 3 4 5")
    with SandboxPool(2, start=start.save(), tools=tools, capabilities=budget(25)) as pool:
        script = "cat; for n in $(cat amounts); do tool pay --amount $n >&2; done; rm amounts"
        results = [run.result() for run in pool.map(script, list("abcdefgh"))]
        assert len({run.result().stdout for run in pool.map("tool pid", ["a", "b"])}) == 2
        with pytest.raises(TypeError, match="is a list"):
            pool.map("cat", "one input")
    with pytest.raises(ValueError, match="not a saved sandbox"):
        SandboxPool(1, start=b"")
    assert "".join(result.stdout for result in results) == "abcdefgh"
    assert len(payments.read_text().split()) == 25
    assert sum(result.stderr.count("used up its budget") for result in results) == 15
    with pytest.raises(RuntimeError, match="closed"):
        pool.run("true")


def test_a_killed_worker_repeats_nothing_and_loses_only_its_run(tools, payments):
    with SandboxPool(1, tools=tools, capabilities=budget(3)) as pool:
        first = pool.submit("echo one > f; n=1; tool pay --amount 1", session="a")
        lost = pool.submit("echo two > f; tool pay --amount 2; tool die", session="a")
        after = pool.submit("cat f; echo $n", session="a")
        assert isinstance(lost.exception(), WorkerLostError)
        assert first.result().success and after.result().stdout == "one\n1\n"

        idle = int(pool.run("tool pid").stdout)
        os.kill(idle, signal.SIGKILL)
        assert pool.run("tool pay --amount 3; tool pay --amount 4", session="b").denied
        assert payments.read_text() == "1\n2\n3\n"
        assert Sandbox.load(pool.save("a")).shell("cat f") == "one\n"
        pool.forget("a")
        assert not pool.run("cat f", session="a").success


def test_limits_approval_and_tokens(tools, payments):
    authority = Authority.generate()
    token = authority.issue(budget(5))
    options = {"pca": token, "trusted_authorities": [authority.public_key]}
    options |= {"limits": Limits(timeout=0.5), "approve": lambda request: PAUSE}
    with SandboxPool(1, tools=tools, **options) as pool:
        assert pool.run("while (true);", "js").limit == "timeout"
        (request,) = pool.run("tool pay --amount 9 > /dev/null; echo paid", session="a").pending
        assert pool.decide(request, True, session="a").stdout == "paid\n"
        with pytest.raises(ValueError, match="waits for approval"):
            pool.decide(request, True, session="a")
        revoke(token, pool.ledger)
        assert "revoked" in pool.run("tool pay --amount 1").stderr
    assert payments.read_text() == "9\n"


def test_a_pickled_sandbox_goes_to_a_task_and_back():
    tools = [Tool("pay", lambda: "paid")]
    sandbox = Sandbox(tools=tools, capabilities=budget(2)[:1], ledger=RayLedger())
    sandbox.shell("tool pay > log")

    @ray.remote(max_retries=0)
    def go_on(sandbox):
        return sandbox.shell("tool pay >> log; cat log")

    assert ray.get(go_on.remote(sandbox)) == '"paid"\n"paid"\n'
    assert sandbox.run("tool pay").denied


def test_a_holder_that_stalls_loses_its_lease_and_cannot_commit():
    stalled = RayLedger(lease=0.2)
    other = ray.cloudpickle.loads(ray.cloudpickle.dumps(stalled))
    stalled.begin()
    stalled.set("key", 7)
    other.begin()
    other.set("key", other.get("key") + 1)
    other.end(True)
    with pytest.raises(TimeoutError):
        stalled.end(True)
    stalled.begin()
    assert stalled.get("key") == 1
    stalled.end(False)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_lost_ledger_denies(tools, payments):
    ledger = RayLedger()
    sandbox = Sandbox(tools=tools, capabilities=budget(10**6), ledger=ledger)
    assert sandbox.run("tool pay --amount 1").success
    ray.kill(ledger._actor)
    for _ in range(600):
        if sandbox.run("tool pay --amount 1").denied:
            return
        time.sleep(0.1)
    pytest.fail("calls are still allowed")
