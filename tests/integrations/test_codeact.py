import asyncio

from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langgraph_codeact import create_codeact
from scripted import asked, thread

from amla_sandbox import PAUSE, create_amla_codeact, create_amla_sandbox

TASK = {"messages": [("user", "Pay")]}


def texts(state):
    return [message.text for message in state["messages"]]


def test_blocks_run_in_their_languages(bank):
    first = "Look:\n```js\nconst total = await balance({});\n```\n"
    first += "  ```bash\n  cat <<E\n  hi\n  E\n  ```"
    answer = 'It is\n```json\n{"total": 500}\n```'
    model = FakeListChatModel(responses=[first, "```javascript\nreturn total\n```", answer])
    agent = create_amla_codeact(model, bank.tools)
    for state in (agent.invoke(TASK), asyncio.run(agent.ainvoke(TASK))):
        assert texts(state)[2::2] == [
            "[output of block 1]\n[no output]\n[output of block 2]\nhi",
            "[output of block 1]\n500",
        ]
        assert texts(state)[-1] == answer


def test_what_is_not_run(bank):
    pay = "```sh\ntool transfer --amount 1\n```"
    replies = [
        f"```python\nprint(6 * 7)\n1 / 0\n```\n{pay}",
        pay[:-4],
        "```sh\ntool transfer --amount 9\n```",
    ]
    model = FakeListChatModel(responses=[*replies, "done"])
    agent = create_amla_codeact(model, bank.tools, constraints={"transfer": {"amount": "<5"}})
    python, cut_short, denied = texts(agent.invoke(TASK))[2::2]
    assert "42" in python and "later blocks were not run" in python
    assert "no closing fence" in cut_short and "denied" in denied
    assert bank.calls == []


def test_approval_repeats_no_block(bank):
    blocks = "```sh\ntool transfer --amount 1\n```\n```sh\ntool transfer --amount 2\n```"
    model, saver = FakeListChatModel(responses=[blocks, "done"]), InMemorySaver()
    agent = create_amla_codeact(model, bank.tools, checkpointer=saver, approve=lambda _: PAUSE)
    assert asked(agent.invoke(TASK, thread("a"))) == [{"amount": 1}]
    assert asked(agent.invoke(Command(resume=True), thread("a"))) == [{"amount": 2}]
    assert "not approved" in texts(agent.invoke(Command(resume=False), thread("a")))[2]
    assert bank.calls == [1]


def test_langgraph_codeact(bank):
    evaluate = create_amla_sandbox(bank.tools)
    count = "```js\nglobalThis.n = (globalThis.n ?? 0) + await balance({}); return n\n```"
    model = FakeListChatModel(responses=[count, "done"])
    agent = create_codeact(model, [], evaluate, prompt=evaluate.prompt).compile(InMemorySaver())
    totals = [texts(agent.invoke(TASK, thread(name)))[-2] for name in "aba"]
    assert totals == ["500\n", "500\n", "1000\n"]
    assert evaluate("echo alone", {}) == ("alone\n", {})
