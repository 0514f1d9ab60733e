"""The tokens of three tasks, done as a tool-call loop and as one script.

No model is called: both conversations are scripted, and every call in them is really made.
docs/discovery.md gives the method. It needs `pip install rs-bpe==0.1.0`.
"""

import json
from collections.abc import Callable, Iterable
from typing import Any

from discovery import catalogue
from rs_bpe import openai
from token_tasks import TASKS, TOOLS, Task

from amla_sandbox import Tool, create_sandbox_tool

ENCODING = openai.o200k_base()


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


class Conversation:
    """`total` is what every request reads and writes; `context` counts each token once."""

    def __init__(self, definitions: object, request: str) -> None:
        self.context: int = ENCODING.count(compact(definitions)) + ENCODING.count(request)
        self.total = self.turns = 0

    def turn(self, written: str, results: Iterable[str] = ()) -> None:
        self.turns += 1
        self.context += ENCODING.count(written)
        self.total += self.context
        self.context += sum(map(ENCODING.count, results))


def as_loop(task: Task, functions: list[Callable[..., Any]]) -> tuple[Conversation, str]:
    definitions = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in map(Tool.from_function, functions)
    ]
    conversation = Conversation(definitions, task.request)

    def turn(*calls: tuple[Callable[..., Any], dict[str, Any]]) -> list[Any]:
        results = [function(**arguments) for function, arguments in calls]
        written = [{"name": function.__name__, "input": input} for function, input in calls]
        conversation.turn(compact(written), map(compact, results))
        return results

    answer = task.loop(turn)
    conversation.turn(answer)
    return conversation, answer


def as_script(task: Task, functions: list[Callable[..., Any]]) -> tuple[Conversation, str]:
    tool = create_sandbox_tool(functions)
    definition = tool.as_anthropic_tool()
    conversation = Conversation([definition], task.request)

    def turn(code: str) -> str:
        printed = tool.run(code)
        conversation.turn(
            compact([{"name": definition["name"], "input": {"code": code}}]), [printed]
        )
        return printed

    used = [function.__name__ for function in TOOLS if function.__name__ in task.script]
    if not all(f"{name}(args" in definition["description"] for name in used):
        found = turn("\n".join(f"tool --search {words}" for words in task.searches))
        if not all(f"{name}(" in found for name in used):
            raise RuntimeError(f"the searches do not find all of {used}")
        turn("\n".join(f"tool {name} --help" for name in used))
    answer = turn(task.script).strip()
    conversation.turn(answer)
    return conversation, answer


def compare(loop: int, script: int) -> str:
    change = 100 * (script / loop - 1)
    return f"{loop:,} | {script:,} | {abs(change):.1f}% {'more' if change > 0 else 'fewer'}"


def main() -> None:
    print("| task | tools | turns | loop, total | script, total | | loop, once | script, once | |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for functions in (TOOLS, [*TOOLS, *catalogue()][:1000]):
        for task in TASKS:
            loop, expected = as_loop(task, functions)
            script, answer = as_script(task, functions)
            if answer != expected:
                raise RuntimeError(f"{task.name}: the script gave {answer!r}, not {expected!r}")
            print(
                f"| {task.name} | {len(functions):,} | {loop.turns}, {script.turns} "
                f"| {compare(loop.total, script.total)} | {compare(loop.context, script.context)} |"
            )


if __name__ == "__main__":
    main()
