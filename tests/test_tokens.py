"""Signed tokens, delegation and ledgers."""

import multiprocessing
import random
import sqlite3
import threading
import time

import pytest
from runners import ROOT

from amla_sandbox import (
    Authority,
    CapabilityError,
    Limits,
    MethodCapability,
    Param,
    Policy,
    Sandbox,
    SQLiteLedger,
    Token,
    revoke,
)

AUTHORITY = Authority.generate()
ALL = [MethodCapability("**")]
FIXTURES = ROOT / "tests/fixtures"


def holding(token, authority=AUTHORITY, **options):
    options.setdefault("tool_handler", lambda method, params: 1)
    return Sandbox(pca=token, trusted_authorities=[authority.public_key], **options)


def calls_made(sandbox, tries):
    return sandbox.run(f"for i in {{1..{tries}}}; do tool f; done").stdout.count("1")


def test_a_token_and_capabilities_must_both_allow_a_call():
    token = AUTHORITY.issue([MethodCapability("stripe/**", [Param("currency") == "USD"])])
    capabilities = [MethodCapability("stripe/charges/*", [Param("amount") <= 10000], max_calls=100)]
    sandbox = holding(token.to_bytes(), capabilities=capabilities)
    sandbox.execute('await stripe.charges.create({amount: 500, currency: "USD"})')
    for call in (
        'charges.create({amount: 50000, currency: "USD"})',
        "charges.create({amount: 1})",
        'refund({currency: "USD"})',
    ):
        with pytest.raises(CapabilityError):
            sandbox.execute(f"await stripe.{call}")


def test_a_token_alone_decides_for_registered_tools():
    token = AUTHORITY.issue([MethodCapability("a")])
    sandbox = holding(token.to_text(), tools={"a": lambda: 1, "b": lambda: 2}, tool_handler=None)
    assert sandbox.run("tool a; tool b; tool --list | wc -l").stdout == "1\n1\n"


def random_policy(rng):
    def capability():
        pattern = "/".join(rng.choices(["a", "b", "*", "**", "**"], k=rng.randint(1, 2)))
        rules = [Param("n") <= rng.randint(0, 9), Param("n").not_in([rng.randint(0, 9)])]
        return MethodCapability(pattern, rng.sample(rules, rng.randint(0, 2)), max_calls=99)

    # As a stored one, which may have capabilities that overlap in any way.
    return Policy.from_data([capability().to_dict() for _ in range(rng.randint(1, 3))])


def test_a_chain_allows_exactly_what_each_of_its_links_does():
    rng = random.Random(1)
    calls = [(name, {"n": n}) for name in ("a", "b", "a/b", "b/b", "a/b/a") for n in (0, 4, 8)]
    allowed_at_the_end = 0
    for _ in range(40):
        token, delegate, expected = (
            AUTHORITY.issue(ALL),
            holding(AUTHORITY.issue(ALL)),
            [True] * len(calls),
        )
        for _ in range(4):
            policy = random_policy(rng)
            token, delegate = token.attenuate(policy), delegate.delegate(policy)
            expected = [
                was and bool(policy.can_call(*c)) for was, c in zip(expected, calls, strict=True)
            ]
            for sandbox in holding(token), delegate:
                assert [bool(sandbox.can_call(*call)) for call in calls] == expected
        allowed_at_the_end += sum(expected)
    assert allowed_at_the_end > 20


def test_any_changed_or_missing_byte_is_refused():
    data = AUTHORITY.issue(ALL).attenuate([MethodCapability("f", max_calls=1)]).to_bytes()
    for at in range(len(data)):
        for damaged in data[:at], data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]:
            with pytest.raises(ValueError, match="token"):
                holding(damaged)
    with pytest.raises(ValueError, match="token"):
        holding(data + b"\0")


def test_links_cannot_be_dropped_reordered_or_borrowed():
    def parts(token):
        data, at, links = token.to_bytes(), 40, []
        while len(data) - at > 32:
            size = 4 + int.from_bytes(data[at : at + 4], "little") + 96
            links.append(data[at : (at := at + size)])
        return data[:40], *links, data[at:]

    parent = AUTHORITY.issue(ALL)
    head, one, two, three, key = parts(parent.attenuate(ALL).attenuate([]))
    holding(head + one + two + three + key)
    other = parts(AUTHORITY.issue(ALL))[1]
    for links in [one, two], [one, three], [two, three], [one, three, two], [other, two, three], []:
        with pytest.raises(ValueError, match="token"):
            holding(head + b"".join(links) + key)


def test_a_token_needs_a_trusted_authority():
    token = AUTHORITY.issue(ALL)
    with pytest.raises(ValueError, match="not issued by a trusted"):
        holding(token, Authority.generate())
    with pytest.raises(ValueError, match="needs trusted_authorities"):
        Sandbox(pca=token.to_bytes())
    with pytest.raises(ValueError, match="no token"):
        holding(None)


def test_expiry_is_checked_on_each_call_and_cannot_be_put_off():
    token = AUTHORITY.issue(ALL, expires_in=1).attenuate(ALL, expires_in=3600)
    sandbox = holding(token)
    assert sandbox.can_call("f")
    time.sleep(max(0, token.expires_at.timestamp() - time.time()) + 0.01)
    assert "expired" in sandbox.run("tool f").stderr
    with pytest.raises(ValueError, match="expired"):
        holding(token)


def test_a_chain_has_a_greatest_length():
    token = AUTHORITY.issue(ALL)
    with pytest.raises(ValueError, match="at most 32 links"):
        for _ in range(32):
            token = token.attenuate(ALL)
    assert holding(token).can_call("f")


@pytest.mark.parametrize("shared", [False, True])
def test_revoking_a_link_denies_all_below_it(tmp_path, shared):
    ledger = SQLiteLedger(tmp_path / "ledger") if shared else None
    root = AUTHORITY.issue(ALL)
    child = root.attenuate(ALL)
    sandboxes = [holding(token, ledger=ledger) for token in (root, child, child.attenuate(ALL))]
    revoke(child.id)
    assert [bool(sandbox.can_call("f")) for sandbox in sandboxes] == [True, False, False]


def test_keys_and_tokens_travel_and_stay_out_of_sight(tmp_path):
    copy = Authority.from_bytes(AUTHORITY.to_bytes())
    token = copy.issue(ALL)
    assert Token.from_bytes(token.to_bytes()) == token == Token.from_text(token.to_text())
    sandbox = holding(token, audit_path=tmp_path / "log")
    sandbox.shell("tool f")
    secrets = [token.to_bytes()[-32:], copy.to_bytes()[8:40]]
    shown = (
        f"{token!r} {copy!r} {sandbox!r} {sandbox.audit}".encode() + (tmp_path / "log").read_bytes()
    )
    assert not any(
        form in shown
        for key in secrets
        for form in (key, key.hex().encode(), repr(key)[2:-1].encode())
    )
    with pytest.raises(ValueError, match="damaged"):
        Authority.from_bytes(copy.to_bytes()[:-1] + b"?!")


def test_a_tokens_text_may_be_wrapped_and_is_never_shown_in_an_error():
    token = AUTHORITY.issue(ALL)
    text = token.to_text()
    assert Token.from_text(f"{text[:76]}\r\n{text[76:]}\r\n") == token
    for attempt, message in [
        (lambda: Token.from_text(text[:-1] + "!"), "not a token's text"),
        (lambda: Token.from_bytes(text), "a token is bytes"),
        (lambda: revoke(text), "takes a Token"),
        (lambda: Sandbox(pca=token, trusted_authorities=[text]), "is a public key"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message) as raised:
            attempt()
        assert text[-40:-4] not in str(raised.value)


def test_holders_of_a_link_share_its_budget():
    root = AUTHORITY.issue([MethodCapability("f", max_calls=5)])
    child = root.attenuate([MethodCapability("f", max_calls=2)])
    assert [calls_made(holding(token.to_bytes()), 9) for token in (child, child, root, root)] == [
        2,
        0,
        3,
        0,
    ]


def test_a_delegate_has_its_own_files_and_at_most_its_parents_authority():
    parent = Sandbox(
        tools={"f": lambda: 1, "g": lambda: 2},
        capabilities=[MethodCapability("f", max_calls=3)],
        env={"SECRET": "x"},
        limits=Limits(timeout=7),
    )
    parent.fs.write("private", "x")
    child = parent.delegate([MethodCapability("**", max_calls=2)])
    assert child.run("ls; echo $SECRET; tool g").stdout == "\n" and child.limits.timeout == 7
    assert [calls_made(sandbox, 9) for sandbox in (child, parent)] == [2, 1]
    first, *_, last = (entry for entry in parent.audit if entry.type == "tool_call")
    assert first.chain[:-1] == last.chain and first.sandbox != last.sandbox


def test_a_delegate_cannot_reach_a_handler_that_its_parent_cannot():
    assert not Sandbox(tool_handler=print).delegate(ALL).can_call("f")


@pytest.mark.parametrize("seed", range(4))
def test_threads_forks_and_delegates_together_never_overspend(tmp_path, seed):
    rng, calls = random.Random(seed), []
    budget = rng.randint(20, 120)
    token = AUTHORITY.issue([MethodCapability("f", max_calls=budget)])
    options = {"tool_handler": lambda *call: calls.append(call)}
    options["ledger"] = SQLiteLedger(tmp_path / "ledger") if seed == 0 else None
    sandboxes = [holding(token, **options)]
    for _ in range(9):
        other, narrower = (
            rng.choice(sandboxes),
            [MethodCapability("f", max_calls=rng.randint(5, 200))],
        )
        makers = [
            other.fork,
            lambda o=other, n=narrower: o.delegate(n),
            lambda n=narrower: holding(token.attenuate(n), **options),
        ]
        sandboxes.append(rng.choice(makers)())
    threads = [threading.Thread(target=calls_made, args=(sandbox, 120)) for sandbox in sandboxes]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(calls) == budget


def spend(token, key, ledger):
    return calls_made(
        Sandbox(pca=token, trusted_authorities=[key], ledger=ledger, tool_handler=lambda *_: 1), 20
    )


def test_processes_share_budgets_and_revocations_through_sqlite(tmp_path):
    ledger = SQLiteLedger(tmp_path / "ledger")
    limited, revoked = AUTHORITY.issue([MethodCapability("f", max_calls=25)]), AUTHORITY.issue(ALL)
    revoke(revoked, ledger)
    with multiprocessing.get_context("spawn").Pool(3) as pool:
        counts = pool.starmap(
            spend, [(t, AUTHORITY.public_key, ledger) for t in [limited] * 3 + [revoked]]
        )
    assert (sum(counts[:3]), counts[3]) == (25, 0)
    assert (tmp_path / "ledger").stat().st_mode & 0o077 == 0


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_failing_ledger_denies(tmp_path):
    ledger = SQLiteLedger(tmp_path / "ledger")
    sandbox = holding(AUTHORITY.issue(ALL), ledger=ledger)
    ledger.close()
    assert "ledger failed" in sandbox.run("tool f").stderr


def test_a_file_that_is_no_ledger_is_left_alone(tmp_path):
    (tmp_path / "text").write_text("some notes, long enough to be read as a header")
    sqlite3.connect(tmp_path / "other").execute("CREATE TABLE t (x)").connection.close()
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(ValueError, match="cannot use"):
            SQLiteLedger(path)
        assert path.read_bytes() == before


def test_version_1_of_a_key_a_token_and_a_ledger(tmp_path):
    authority = Authority.from_bytes((FIXTURES / "sample-authority-v1.key").read_bytes())
    (tmp_path / "ledger").write_bytes((FIXTURES / "ledger-v1.sqlite").read_bytes())
    token = Token.from_text((FIXTURES / "sample-token-v1.txt").read_text())
    # Two of its three calls were made when the ledger was written.
    assert calls_made(holding(token, authority, ledger=SQLiteLedger(tmp_path / "ledger")), 9) == 1


def test_a_newer_token_says_so():
    data = AUTHORITY.issue(ALL).to_bytes()
    with pytest.raises(ValueError, match="format 3"):
        Token.from_bytes(data[:4] + b"\3" + data[5:])


POLICY = Policy(
    [
        MethodCapability(
            "a.*", [(Param("x/y") <= 1.5) | Param('é"').is_in(["\n\x7f😀", 10**20, True])], 3
        ),
        MethodCapability("b", [Param("o") == {"a b": []}, Param("p").not_exists()]),
    ]
)


@pytest.mark.parametrize("policy", [POLICY, Policy()])
def test_policies_as_json_and_toml(policy, tmp_path):
    assert Policy.from_json(policy.to_json()) == policy == Policy.from_toml(policy.to_toml())
    assert Policy.from_json("\ufeff" + policy.to_json()) == policy
    assert Policy.from_toml("\ufeff" + policy.to_toml()) == policy
    (tmp_path / "p.toml").write_bytes(policy.to_toml().replace("\n", "\r\n").encode("utf-8-sig"))
    assert Policy.load(tmp_path / "p.toml") == policy


@pytest.mark.parametrize("name", ["policy-v1.json", "policy-v1.toml"])
def test_version_1_of_a_policy(name):
    assert Policy.load(FIXTURES / name) == POLICY


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"method": "a", "max_call": 1}]', "no field 'max_call'"),
        ('[{"method": "a", "max_calls": 1, "max_calls": 9}]', "twice"),
        ('[{"method": "a", "constraints": [{"param": "x", "op": "near", "value": 1}]}]', "unknown"),
        ('[{"method": "a", "constraints": [{"any": []}]}]', "unknown"),
        ('[{"method": "a", "constraints": [{"param": "x", "op": "lt", "value": NaN}]}]', "range"),
        ('{"version": 3, "capabilities": []}', "format 3"),
        ('{"capabilites": []}', "capabilites"),
        ('["a"]', "pattern"),
    ],
)
def test_a_policy_that_is_not_understood_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        Policy.from_json(text)


def test_reading_a_token_does_not_compare_its_capabilities_in_pairs():
    """Anyone can sign a token, and could otherwise make reading it take minutes."""
    with pytest.raises(ValueError, match="no effect"):
        AUTHORITY.issue([MethodCapability("f", max_calls=1), *ALL])
    # Another program signed the same policy.
    token = Token.from_bytes((FIXTURES / "void-limit-token.bin").read_bytes())
    assert len(token.links) == 1
