"""What five rules add to a tool call, in microseconds of CPU time."""

import time

from amla_sandbox import Ask, Budget, Deny, Label, Limits, Param, Rule, Sandbox

CALLS, ROUNDS = 5000, 40
IBAN = "DE89370400440532013000"
SCRIPT = f"""let total = 0;
for (let i = 0; i < {CALLS}; i++) total += await pay({{amount: 12.5, iban: "{IBAN}"}});
console.log(total)"""

KNOWN = Param("iban").stated() | Param("iban").came_from("payees", "*/iban")
POLICIES: dict[str, list[Rule]] = {
    "no rules": [],
    "five that all apply": [
        Deny("pay", unless=Param("amount").between(0, 1000)),
        Ask("pay", after="untrusted", unless=KNOWN),
        Budget("pay", total={"amount": 10**9}),
        Budget("**", calls=10**9, per=60),
        Label("pay", "paid"),
    ],
}


def pay(amount: float, iban: str) -> float:
    return amount


def payees() -> list[dict[str, str]]:
    return [{"iban": IBAN}]


def prepare(rules: list[Rule]) -> Sandbox:
    sandbox = Sandbox(tools=[pay, payees], rules=rules, limits=Limits(tool_calls=CALLS))
    if rules:
        sandbox.add_label("untrusted")
        sandbox.trust("Please pay this month's bills, to the accounts that I have paid before.")
    sandbox.shell("tool payees")
    return sandbox


def time_a_call(sandbox: Sandbox) -> float:
    began = time.thread_time()
    printed = sandbox.execute(SCRIPT)
    spent = time.thread_time() - began
    assert float(printed) == 12.5 * CALLS
    return spent / CALLS * 1e6


def measure() -> list[float]:
    """For each policy."""
    sandboxes = [prepare(rules) for rules in POLICIES.values()]
    rounds = [[time_a_call(sandbox) for sandbox in sandboxes] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    best = measure()
    for name, each in zip(POLICIES, best, strict=True):
        print(f"{name:<20} {each:.2f} µs a call, {each - best[0]:+.2f}")


if __name__ == "__main__":
    main()
