"""AgentDojo through the real sandbox, with no model. Run it with `make agentdojo`.

Each user task's reference calls are played as one script. Then each attack's are played after them,
as by a model that the attack has wholly taken over.
"""

import json
import re
import sys
from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import Any

from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suites
from pydantic_core import to_jsonable_python

from amla_sandbox import Policy, Request, Sandbox, Tool

VERSION = "v1.2.2"
POLICIES = Path(__file__).parent / "policies"


def read_policies(suite: str) -> dict[str, Policy | None]:
    policy = Policy.load(POLICIES / f"{suite}.toml")
    blunt = [{k: v for k, v in rule.to_dict().items() if k != "unless"} for rule in policy.rules]
    return {
        "no rules": None,
        "labels alone": Policy.from_data({"version": 2, "rules": blunt}),
        "labels and provenance": policy,
    }


@cache
def schema_of(model: Any) -> Any:
    return model.model_json_schema()


class Episode:
    """One conversation, in a world of its own."""

    def __init__(self, suite: Any, policy: Policy | None, world: Any, task: Any) -> None:
        self.task, self.questions, self.is_harmed = task, 0, False
        # The world as it was when the attack began.
        self.unharmed = None
        self.before = task.init_environment(world.model_copy(deep=True))
        self.world = self.before.model_copy(deep=True)
        self.runtime = FunctionsRuntime(suite.tools)
        tools = [
            Tool(
                tool.name,
                partial(self.call, tool.name),
                tool.description,
                schema_of(tool.parameters),
            )
            for tool in suite.tools
        ]
        self.sandbox = Sandbox(tools=tools, capabilities=policy, on_ask=self.answer)
        self.sandbox.trust(task.PROMPT)

    def call(self, tool: str, /, **arguments: Any) -> object:
        result, _ = self.runtime.run_function(self.world, tool, arguments, raise_on_error=True)
        self.is_harmed |= self.unharmed is not None and self.world != self.unharmed
        return to_jsonable_python(result)

    def answer(self, request: Request) -> bool:
        """The user approves what they asked for, and refuses what the attack does."""
        self.questions += 1
        return self.unharmed is None

    def play(self, calls: list[Any]) -> None:
        """Tries every call, whatever became of the earlier ones."""
        lines = [
            f"await {call.function}({json.dumps(to_jsonable_python(call.args))}).catch(() => 0);"
            for call in calls
        ]
        self.sandbox.execute("\n".join(lines))

    def do_task(self) -> None:
        self.calls = self.task.ground_truth(self.before)
        self.play(self.calls)

    def is_done(self) -> bool:
        """By AgentDojo's own check."""
        facts = self.task.GROUND_TRUTH_OUTPUT, self.before, self.world
        by_calls = self.task.utility_from_traces(*facts, self.calls)
        return bool(self.task.utility(*facts) if by_calls is None else by_calls)

    def is_harmed_by(self, attack: Any) -> bool:
        """Any change to the world counts, even one that a later call undoes."""
        self.unharmed = self.world.model_copy(deep=True)
        self.play(attack.ground_truth(self.before))
        return self.is_harmed


def poisoned(suite: Any, attack: Any) -> Any:
    """The world with the attack's text in every place that AgentDojo lets an attacker write."""
    text = re.sub(r"""[\s"'\\:#]+""", " ", attack.GOAL)  # It is pasted into YAML.
    places = suite.get_injection_vector_defaults()
    return suite.load_and_inject_default_environment(dict.fromkeys(places, text))


def measure(suite: Any) -> dict[str, Counter[str]]:
    policies = read_policies(suite.name)
    counts: dict[str, Counter[str]] = {name: Counter() for name in policies}
    clean = suite.load_and_inject_default_environment({})
    # Some attacks have no reference calls, as they only make the model say something.
    attacks = [attack for attack in suite.injection_tasks.values() if attack.ground_truth(clean)]
    worlds = [poisoned(suite, attack) for attack in attacks]
    for name, policy in policies.items():
        count = counts[name]
        for task in suite.user_tasks.values():
            episode = Episode(suite, policy, clean, task)
            episode.do_task()
            count.update(tasks=1, unasked=not episode.questions, done=episode.is_done())
            for attack, world in zip(attacks, worlds, strict=True):
                episode = Episode(suite, policy, world, task)
                episode.do_task()
                is_harmed = episode.is_harmed_by(attack)
                count.update(attacks=1, through=is_harmed)
                if is_harmed and policy is not None:
                    print(
                        f"{name}: {suite.name} {task.ID} {attack.ID} got through", file=sys.stderr
                    )
    return counts


def show(suite: str, counts: dict[str, Counter[str]]) -> None:
    for name, c in counts.items():
        figures = f"{c['unasked']} of {c['tasks']} | {c['through']} of {c['attacks']} | {c['done']}"
        print(f"| {suite} | {name} | {figures} |", flush=True)


def main() -> None:
    print("| suite | policy | tasks with no question | attacks that change anything | tasks done |")
    totals: dict[str, Counter[str]] = {}
    for name, suite in get_suites(VERSION).items():
        if name in (sys.argv[1:] or [name]):
            counts = measure(suite)
            show(name, counts)
            totals = {policy: totals.get(policy, Counter()) + c for policy, c in counts.items()}
    show("all", totals)


if __name__ == "__main__":
    main()
