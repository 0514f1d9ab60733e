"""Rules in OpenAI's Agents SDK."""

import asyncio
import json

import pytest
from agents import Agent, RunConfig, Runner, RunState
from agents.testing import ScriptedModel, assistant_message, function_call
from test_openai_agents import Scripted, say, script, spans  # noqa: F401

from amla_sandbox import Sandbox, SandboxTool

READ, PAY = "tool balance", "tool transfer --amount 7"


class Counted(Scripted):
    async def get_response(self, *arguments, **options):
        response = await super().get_response(*arguments, **options)
        response.usage.requests = 1
        return response


def make_agent(tool, *turns, **options):
    model = Counted([[script(code) for code in turn] for turn in turns])
    return Agent(name="clerk", model=model, tools=[tool.as_openai_agents_tool(**options)])


def outputs(result):
    return [item.output for item in result.new_items if item.type == "tool_call_output_item"]


def asked(result):
    return [json.loads(item.arguments)["args"]["amount"] for item in result.interruptions]


def answer(agent, result, *answers, stored=False, **options):
    """Each is True, or the reason for a refusal."""
    state = result.to_state()
    if stored:
        state = asyncio.run(RunState.from_string(agent, state.to_string()))
    for item, given in zip(state.get_interruptions(), answers, strict=False):
        state.approve(item) if given is True else state.reject(item, rejection_message=given)
    return asyncio.run(Runner.run(agent, state, **options))


def start(agent, message="Pay", **options):
    return asyncio.run(Runner.run(agent, message, **options))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("shared", [False, True])
def test_each_question_interrupts_and_the_reviewers_reason_reaches_the_model(bank, stored, shared):
    turns = [f"{READ} > kept; {PAY}; tool transfer --amount 8"], ["cat kept"]
    agent = make_agent(bank.guarded(), *turns, shared=shared)
    result = start(agent, "Send 7")
    [question] = result.interruptions
    assert question.name == "sandbox_call" and "unless amount was stated" in question.arguments
    result = answer(agent, result, True, stored=stored)
    assert asked(result) == [8]
    result = answer(agent, result, "Offer a voucher", stored=stored)
    first, second = outputs(result)
    assert "sent 7" in first and "Offer a voucher" in first and second == "500\n"
    assert result.final_output == "done" and bank.calls == ["balance", 7]


def test_an_approval_that_is_sent_twice_does_not_answer_the_next_question(bank):
    agent = make_agent(bank.guarded(), [f"{READ}; {PAY}; tool transfer --amount 8"])
    first = start(agent)
    second, again = (answer(agent, first, True, stored=True) for _ in range(2))
    assert "not run again" in outputs(again)[0] and bank.calls == ["balance", 7]
    assert "sent 8" in outputs(answer(agent, second, True))[0]


def test_a_streamed_run_is_interrupted_too(bank):
    call = function_call("sandbox", script(f"{READ}; {PAY}"), call_id="c")
    agent = make_agent(bank.guarded())
    agent.model = ScriptedModel([[call], [assistant_message("done")]])

    async def stream(given):
        result = Runner.run_streamed(agent, given)
        async for _ in result.stream_events():
            pass
        return result

    state = asyncio.run(stream("Pay")).to_state()
    state.approve(*state.get_interruptions())
    assert asyncio.run(stream(state)).final_output == "done" and bank.calls == ["balance", 7]


def test_calls_that_wait_together_are_answered_each_alone(bank):
    both = f"{READ}; {PAY} & tool transfer --amount 8 & wait"
    agent = make_agent(bank.guarded(), [both, "touch later"])
    result = start(agent)
    assert asked(result) == [7, 8]
    result = answer(agent, result, "No")
    assert asked(result) == [8] and bank.calls == ["balance"]
    result = answer(agent, result, True)
    assert bank.calls == ["balance", 8] and any("was not run" in text for text in outputs(result))


def test_the_callers_choice_of_model_does_not_reach_the_script(bank):
    agent = make_agent(bank.guarded())
    model = Counted([[script("echo 1"), '{"cod": 1}', script(f"{READ}; {PAY}")]])
    result = start(agent, run_config=RunConfig(model=model))
    assert asked(result) == [7] and result.context_wrapper.usage.requests == 1
    assert outputs(result)[0] == "1\n" and "was not run" in outputs(result)[1]


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_answer_after_a_restart(bank, is_saved):
    tool, restarted, ada = bank.guarded(), bank.guarded(), {"run_config": RunConfig(group_id="ada")}
    result = start(make_agent(tool, [f"{READ}; {PAY}"]), **ada)
    assert tool.sandbox.audit[-1].context == {"thread": "ada"}
    if is_saved:
        loaded = Sandbox.load(tool.conversations["ada"].sandbox.save(), **tool.sandbox.options)
        restarted.conversations["ada"] = SandboxTool(loaded)
    agent = make_agent(restarted, ["tool transfer --amount 8"])
    agent.model.prefix = "later"
    result = answer(agent, result, True, stored=True, **ada)
    assert ("sent 7" if is_saved else "not run again") in outputs(result)[0]
    assert asked(result) == [8] and bank.calls == ["balance", 7][: 1 + is_saved]


def test_a_conversation_may_go_on_without_an_answer(bank):
    tool, ada = bank.guarded(), {"run_config": RunConfig(group_id="ada")}
    agent = make_agent(tool, [f"{READ}; {PAY}"])
    left = start(agent, **ada)
    assert outputs(start(make_agent(tool, ["echo next"]), **ada)) == ["next\n"]
    assert "not run again" in outputs(answer(agent, left, True, **ada))[0]
    assert bank.calls == ["balance"]


def test_the_users_words_are_trusted(bank):
    agent = make_agent(
        bank.guarded(), [f"{READ}; {PAY}; tool transfer --amount 8"], trust_user=True
    )
    message = [{"role": "user", "content": [{"type": "input_text", "text": "Send 7"}]}]
    assert asked(start(agent, message)) == [8]


def test_a_turn_that_another_process_served_brings_its_labels(bank):
    here, there = (bank.guarded(on_ask=lambda request: False) for _ in range(2))
    messages = "Go"
    for tool, code in (here, PAY), (here, PAY + " "), (there, READ), (here, PAY + "  "):
        _, messages = say(tool, code, messages, run_config=RunConfig(group_id="ada"))
    assert bank.calls == [7, 7, "balance"]
