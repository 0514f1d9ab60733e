"""The Python side of web/test: web_peer.py COMMAND, with JSON in and JSON out."""

import base64
import json
import sys

from runners import ROOT, run_wasm

from amla_sandbox import (
    Authority,
    Budget,
    Limits,
    MethodCapability,
    Param,
    Policy,
    Sandbox,
    SQLiteLedger,
    Token,
    replay,
    verify_audit_log,
)


def outcome(result):
    return [result.stdout, result.stderr, result.exit_code, result.limit, result.rolled_back]


def run_cases(cases):
    return [run_wasm(case) for case in cases]


def record(scripts):
    sandbox = Sandbox(
        tools={"double": lambda n: {"twice": 2 * n}},
        capabilities=[MethodCapability("double", [Param("n") <= 10])],
        limits=Limits(timeout=0.5, memory=64 << 20),
        mounts={"/workspace/mounted": ROOT / "examples"},
        record=True,
    )
    sandbox.fs.write("given.txt", "from the host\n")
    results = [outcome(sandbox.run(script)) for script in scripts]
    return {"recording": base64.b64encode(sandbox.recording()).decode(), "results": results}


def play(recording):
    return [outcome(result) for result in replay(base64.b64decode(recording))]


def verify(path):
    log = verify_audit_log(path)
    return [len(log.entries), log.head]


def go_on(given):
    """Decides one call of a sandbox that Node saved, and hands everything back."""
    policy, token = Policy.from_json(given["policy"]), Token.from_text(given["token"])
    sandbox = Sandbox.load(
        base64.b64decode(given["saved"]),
        tools={"pay": lambda **_: "python"},
        capabilities=policy,
        pca=token,
        trusted_authorities=[Authority.from_bytes(base64.b64decode(given["key"])).public_key],
        audit_path=given["log"],
        repeats_are_harmless=True,
    )
    sandbox.decide(sandbox.pending[0], True)
    return {
        "saved": base64.b64encode(sandbox.save()).decode(),
        "token": token.attenuate([MethodCapability("pay")]).to_text(),
        "policy": policy.to_json(),
        "head": verify(given["log"])[1],
    }


def gate(given):
    policies = map(Policy.from_json, given["policies"])
    sandboxes = (Sandbox(tools={"f": lambda **_: None}, capabilities=p) for p in policies)
    answers = (sandbox.can_call("f", call) for sandbox in sandboxes for call in given["calls"])
    return [[answer.allowed, answer.asks, answer.reason] for answer in answers]


def spend(path):
    rules, ledger = [Budget("pay", calls=3)], SQLiteLedger(path)
    sandbox = Sandbox(tools={"pay": lambda: 1}, rules=rules, ledger=ledger, account="a")
    return sandbox.run("tool pay; tool pay; tool pay").stdout


COMMANDS = {
    "cases": run_cases,
    "record": record,
    "replay": play,
    "verify": verify,
    "continue": go_on,
    "gate": gate,
    "spend": spend,
}

if __name__ == "__main__":
    json.dump(COMMANDS[sys.argv[1]](json.load(sys.stdin)), sys.stdout)
