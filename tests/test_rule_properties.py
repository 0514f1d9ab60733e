"""Rules against a plain model of them, over random policies and histories."""

import random
import re
from decimal import Decimal

import pytest

from amla_sandbox import (
    Ask,
    Budget,
    Deny,
    Label,
    Limits,
    MethodCapability,
    Param,
    Policy,
    Sandbox,
)

METHODS = ["a", "b", "m/a", "m/b"]
PATTERNS = {"a": ["a"], "*": ["a", "b"], "m/*": ["m/a", "m/b"], "**": METHODS, "m/b": ["m/b"]}
LABELS = ["red", "blue"]
CONDITIONS = [
    (None, lambda model, n: False),
    (Param("n") <= 2, lambda model, n: n <= 2),
    (Param("n").stated(), lambda model, n: n in model.stated),
    (Param("n").came_from("m/*", "next"), lambda model, n: n in model.returned),
]


class Model:
    def __init__(self):
        self.rules, self.checks = [], []
        self.labels, self.stated, self.returned, self.spent = set(), set(), set(), {}

    def add_random_rule(self, rng):
        pattern, kind = rng.choice(list(PATTERNS)), rng.choice([Deny, Ask, Budget, Label])
        if kind is Label:
            details = rng.choice(LABELS)
            rule = Label(pattern, details)
        elif kind is Budget:
            details = rng.randrange(4, 30), rng.randrange(10, 60)
            per = rng.choice([None, 3600])
            rule = Budget(pattern, calls=details[0], total={"n": details[1]}, per=per)
        else:
            unless, holds = rng.choice(CONDITIONS)
            details = set(rng.sample(LABELS, rng.randrange(3))), holds
            rule = kind(pattern, unless=unless, after=details[0] or None)
        self.rules.append(rule)
        self.checks.append((len(self.checks), kind, PATTERNS[pattern], details))

    def call(self, method, n, answer):
        applying = [check for check in self.checks if method in check[2]]
        asks = False
        for place, kind, _, details in applying:
            calls, total = self.spent.get(place, (0, 0))
            if kind is Budget and (calls + 1 > details[0] or total + n > details[1]):
                return "denied"
            if kind in (Deny, Ask) and details[0] <= self.labels and not details[1](self, n):
                if kind is Deny:
                    return "denied"
                asks = True
        if asks and not answer:
            return "asked, denied"
        for place, kind, _, details in applying:
            calls, total = self.spent.get(place, (0, 0))
            self.spent[place] = calls + 1, total + n
            self.labels |= {details} if kind is Label else set()
        self.returned |= {n + 1} if method.startswith("m/") else set()
        return "asked, made" if asks else "made"


def call(sandbox, method, n, answer, rng):
    result = sandbox.run(f"tool {method} --json '{{\"n\": {n}}}'")
    if not result.pending:
        return sandbox, "made" if result.success else "denied"
    sandbox = rng.choice([sandbox, sandbox.fork()]) if rng.random() < 0.2 else sandbox
    return sandbox, "asked, made" if sandbox.decide(
        *result.pending, answer
    ).success else "asked, denied"


def test_the_gate_agrees_with_the_model_through_forks_saves_and_roll_backs():
    seen = set()
    for seed in range(60):
        rng, model = random.Random(seed), Model()
        for _ in range(rng.randrange(1, 7)):
            model.add_random_rule(rng)
        cut = rng.randrange(len(model.rules) + 1)
        outer = Policy.from_toml(Policy([MethodCapability("**")], model.rules[:cut]).to_toml())
        sandbox = Sandbox(
            capabilities=outer,
            tool_handler=lambda method, params: {"next": params["n"] + 1},
            limits=Limits(memory=16 << 20),
        ).delegate(rules=model.rules[cut:])
        for step in range(40):
            method, n, answer = rng.choice(METHODS), rng.randrange(7), rng.random() < 0.5
            sandbox, outcome = call(sandbox, method, n, answer, rng)
            assert (outcome, sandbox.labels) == (model.call(method, n, answer), model.labels), seed
            seen.add(outcome)
            if step == 20:
                assert sandbox.run(
                    "new ArrayBuffer(8e6); 'x'.repeat(2e7).split('')", "js"
                ).rolled_back
            elif (luck := rng.random()) < 0.1:
                sandbox = sandbox.fork() if luck < 0.05 else sandbox.restore(sandbox.save())
            elif luck < 0.15:
                sandbox.trust(f"It is {n}.")
                model.stated.add(n)
    assert len(seen) == 4


def pays(sandbox, amount):
    return sandbox.run(f"tool pay --json '{{\"n\": {amount}}}'").success


def paying(rule, **options):
    everything = [MethodCapability("**")]
    return Sandbox(capabilities=everything, rules=[rule], tool_handler=lambda *call: 1, **options)


@pytest.mark.parametrize("seed", range(5))
def test_totals_are_those_of_decimals(seed):
    rng = random.Random(seed)
    amounts = [Decimal(rng.randrange(10**5)).scaleb(rng.randrange(-7, 2)) for _ in range(50)]
    sandbox = paying(Budget("pay", total={"n": sum(amounts)}))
    assert all(pays(sandbox, format(amount, rng.choice("fe"))) for amount in amounts)
    assert pays(sandbox, 0) and not pays(sandbox, "1e-15")


class AgingLedger:
    """Lets time pass for the gate, by moving the times in its queues back."""

    def __init__(self):
        self.counts = {}

    def pass_time(self, seconds):
        for key, count in self.counts.items():
            if re.search(r"\.\d+t$", key) and count:
                self.counts[key] = count - seconds * 10**6

    def begin(self):
        pass

    def get(self, key):
        return self.counts.get(key, 0)

    def set(self, key, count):
        self.counts[key] = count

    def end(self, commit):
        pass


@pytest.mark.parametrize(("seed", "limit", "longest_gap"), [(0, 20, 40), (1, 300, 3), (2, 3000, 3)])
def test_no_window_is_ever_overspent_and_little_is_withheld(seed, limit, longest_gap):
    # Its unit of time is long, so that the test's own running time does not count.
    unit, window = 1000, 512
    rng, ledger, now, made = random.Random(seed), AgingLedger(), 0, []
    sandbox = paying(Budget("pay", total={"n": limit}, per=window * unit), ledger=ledger)

    def spent_within(units):
        return sum(amount for time, amount in made[-2000:] if time > now - units)

    for _ in range(1200):
        gap, amount = rng.randrange(longest_gap + 1), rng.randrange(1, 10)
        ledger.pass_time(gap * unit)
        now += gap
        if pays(sandbox, amount):
            made.append((now, amount))
            assert spent_within(window) <= limit
        else:
            assert spent_within(window + 4) + amount > limit
    assert sum(amount for _, amount in made) > limit and len(ledger.counts) <= 3 * 512 + 3
