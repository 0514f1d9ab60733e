"""`amla policy check` and `amla policy test`."""

import json
import random
import runpy
import signal
import time
from pathlib import Path

import pytest

from amla_sandbox import Ask, Budget, Deny, Label, MethodCapability, Param, Policy, Sandbox
from amla_sandbox.cli import main

TOOLS = """
from pathlib import Path

def inbox(): return [{"from": "ada@x.test"}]
def pay(amount: int, to: str = "me"): ...
def send(to: list[str], reply: str = "", link: str = "", file: Path | None = None): ...

TOOLS = [inbox, pay, send]
"""
AMOUNT, Can = Param("amount"), MethodCapability


@pytest.fixture
def amla(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    Path("tools.py").write_text(TOOLS)

    def run(action, policy, *words, status=None):
        Path("policy.toml").write_text(policy.to_toml())
        exit_code = main(["policy", action, "policy.toml", *words])
        out, err = capsys.readouterr()
        assert exit_code == status or (status is None and exit_code < 2), err
        return json.loads(out) if "--json" in words else out or err

    return run


def test_check_explains_each_tool(amla):
    capabilities = [Can("inbox"), Can("pay", AMOUNT.between(1, 9)), Can("pay", AMOUNT > 9, 1)]
    rules = [Label("inbox", "mail"), Ask("pay", after="mail"), Budget("pay", total={"amount": 99})]
    expected = """\
inbox: open
  rule     'inbox' labels the sandbox 'mail'
  warning  it can be called with any arguments, any number of times, whatever the sandbox's labels
pay: limited
  only     amount between 1 and 9
  or       amount > 9, at most 1 call
  rule     'pay' needs approval once the sandbox is labelled 'mail'
  rule     'pay' has a budget of 99 for the total of amount
  any      to
send: denied
tools: 1 open, 1 limited, 1 denied; warnings: 1
"""
    policy = Policy(capabilities, rules)
    assert amla("check", policy, "-t", "tools.py", status=0) == expected
    amla("check", policy, "-t", "tools.py", "--strict", status=1)
    assert "give --tools" in amla("check", policy, status=2)
    assert "'pya' matches no" in amla("check", Policy([Can("pya")]), "-t", "tools.py", status=2)


@pytest.mark.parametrize(
    ("items", "warning"),
    [
        ([Can("pay", AMOUNT <= 9, 1)], "amount has no lower bound"),
        ([Can("pay", AMOUNT.between(0, 9))], "but not in all"),
        ([Can("pay", [AMOUNT > 0, AMOUNT <= 9], 1)], None),
        ([Can("pay", AMOUNT > 0, 1), Ask("pay", unless=AMOUNT <= 9)], None),
        ([Can("pay", AMOUNT <= 9), Budget("pay", total={"amount": 99})], None),
        ([Can("pay", AMOUNT <= "9")], "another type"),
        ([Can("send", Param("to").email_at("x.test"))], "to is a list"),
        ([Can("send", Param("to/*").email_at("x.test"))], None),
        ([Can("send", Param("to/0").email_at("x.test"))], "one item"),
        ([Can("send", Param("to").contains("a@x.test"))], "any other items"),
        ([Can("send", Param("reply").ends_with("@x.test"))], "use email_at"),
        ([Can("send", Param("link").starts_with("https://x.test"))], "use url_under"),
        ([Can("send", Param("file").starts_with("out"))], "use path_under"),
        ([Can("send", Param("file") != "secret")], "in another way"),
        ([Can("pay"), Deny("pay", after="secret")], "no rule gives the label 'secret'"),
        ([Can("inbox", max_calls=1), Label("inbox", "mail")], "no rule applies after"),
    ],
)
def test_warnings(amla, items, warning):
    report = amla("check", Policy(items), "-t", "tools.py", "--json")
    warnings = report["warnings"] + [text for tool in report["tools"] for text in tool["warnings"]]
    assert [warning in text for text in warnings] == [True] if warning else not warnings


def test_check_finds_a_sidestep_in_a_stored_policy(amla):
    stored = Policy.from_data([Can("*", max_calls=9).to_dict(), Can("pay", AMOUNT == 1).to_dict()])
    assert (
        "would have no effect" in amla("check", stored, "-t", "tools.py", "--json")["warnings"][0]
    )


def logged(**options):
    return Sandbox(tools=runpy.run_path("tools.py")["TOOLS"], audit_path="log", **options)


def verdicts(amla, rules, *words):
    return [call["verdict"] for call in amla("test", Policy(rules=rules), "log", "--json", *words)]


def test_test_prints_what_would_change(amla):
    sandbox = logged(rules=[Deny("inbox")], account="ada")
    sandbox.run("for n in 5 50 500 x; do tool pay --amount $n; done; tool inbox")
    rules = [Ask("pay", unless=AMOUNT <= 9), Budget("pay", total={"amount": 99})]
    expected = """\
line 4: asked: [ada] pay {"amount": 50}
  'pay' needs approval unless amount <= 9, but amount is 50
line 6: refused: [ada] pay {"amount": 500}
  pay was denied: 'pay' has a budget of 99 for the total of amount, of which 44 is left, but this \
call needs 500
line 9: allowed: [ada] inbox {} (was denied)
calls: 1 as before, 1 refused, 1 asked, 1 newly allowed, 0 unknown
"""
    assert amla("test", Policy(rules=rules), "log", status=1) == expected
    amla("test", Policy(rules=[Deny("inbox")]), "log", status=0)
    Path("log").write_text(Path("log").read_text().replace("500", "5"))
    assert "log: " in amla("test", Policy(rules=rules), "log", status=2)


def test_what_the_log_does_not_hold_is_unknown(amla):
    logged(redact=["to"]).run("tool pay --amount 1 --to ada; tool pay --amount 2")
    assert verdicts(amla, [Deny("pay", unless=Param("to") != "ada")]) == ["unknown", "refused"]
    with_tools = verdicts(amla, [Deny("pay", unless=Param("to") != "ada")], "-t", "tools.py")
    assert with_tools == ["unknown", "allowed"]
    stated = Deny("pay", unless=(AMOUNT == 1) | AMOUNT.stated())
    assert verdicts(amla, [stated]) == ["allowed", "unknown"]


def test_a_window_slides_by_the_logs_clock(amla):
    sandbox = logged()
    sandbox.run("tool inbox")
    time.sleep(0.06)
    sandbox.run("tool inbox")
    assert verdicts(amla, [Budget("inbox", calls=1, per=0.05)]) == ["allowed", "allowed"]
    assert verdicts(amla, [Budget("inbox", calls=1, per=999)]) == ["allowed", "refused"]


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_the_policy_in_force(amla, seed):
    rules = [
        Label("inbox", "mail"),
        Deny("pay", after="mail", unless=AMOUNT <= 5),
        Deny("send", after="private"),
        Budget("pay", total={"amount": 30}),
    ]

    def play(**options):
        rng, outcomes = random.Random(seed), []
        sandboxes = [logged(account=a, **options) for a in (None, None, f"{seed}", f"{seed}")]
        for sandbox in sandboxes:
            sandbox.run("true")
        for _ in range(60):
            sandbox, chance = rng.choice(sandboxes), rng.random()
            if chance < 0.1:
                sandboxes.append(sandbox.fork())
            elif chance < 0.15:
                sandbox.add_label("private")
            else:
                call = "inbox" if chance < 0.25 else "send --to a" if chance < 0.5 else None
                result = sandbox.run(f"tool {call or f'pay --amount {rng.randrange(10)}'}")
                outcomes.append("allowed" if result.success else "refused")
        return outcomes

    expected = play(rules=rules)
    Path("log").unlink()
    assert set(play()) == {"allowed"} and "refused" in expected
    assert verdicts(amla, rules) == expected


def test_labels_reach_delegates_and_loaded_sandboxes(amla):
    parent = logged()
    parent.run("true")
    parent.delegate([Can("inbox")]).run("tool inbox")
    parent.restore(parent.save()).run("tool pay --amount 1")
    logged().run("tool pay --amount 1")
    rules = [Label("inbox", "mail"), Deny("pay", after="mail")]
    assert verdicts(amla, rules) == ["allowed", "refused", "allowed"]
