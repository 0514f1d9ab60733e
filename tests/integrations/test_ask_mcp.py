"""Rules over MCP."""

import asyncio
import contextlib
import sys

import pytest
from mcp import Client, StdioServerParameters, types
from serving import serving
from test_mcp_clients import run

from amla_sandbox.integrations.mcp_server import create_mcp_server

READ, PAY = "tool balance", "tool transfer --amount 7"
YES = types.ElicitResult(action="accept", content={"allow": True})
NO = types.ElicitResult(action="accept", content={"allow": False, "reason": "Offer a voucher"})
each_version = pytest.mark.parametrize("mode", ["auto", "legacy"])


def converse(server, mode, answers, *scripts):
    """The results, and the questions. With no answers, the client cannot ask."""
    questions = []

    async def ask(context, params):
        questions.append(params.message)
        return answers[len(questions) - 1]

    async def main():
        async with Client(server, mode=mode, elicitation_callback=ask if answers else None) as c:
            return ["".join(await run(c, script)) for script in scripts]

    return asyncio.run(main()), questions


@each_version
@pytest.mark.parametrize("over_http", [False, True])
def test_a_question_is_elicited_and_the_reason_reaches_the_model(bank, mode, over_http):
    server = create_mcp_server(bank.guarded())
    with contextlib.ExitStack() as stack:
        if over_http:
            server = stack.enter_context(serving(server.streamable_http_app())) + "/mcp"
        script = f"{READ}; {PAY}; tool transfer --amount 8"
        [text], questions = converse(server, mode, [YES, NO], script)
    assert 'transfer {"amount": 7}' in questions[0] and "unless amount was stated" in questions[1]
    assert "sent 7" in text and "Offer a voucher" in text and bank.calls == ["balance", 7]


@each_version
@pytest.mark.parametrize(
    "answer",
    [
        {"action": "decline", "content": {"allow": True}},
        {"action": "cancel"},
        {"action": "accept", "content": {}},
        {"action": "accept", "content": {"allow": "false"}},
    ],
)
def test_only_a_plain_yes_allows(bank, mode, answer):
    server = create_mcp_server(bank.guarded())
    texts, _ = converse(server, mode, [types.ElicitResult(**answer)], f"{READ}; {PAY}", "echo on")
    assert "not approved" in texts[0] and texts[1] == "on\n" and bank.calls == ["balance"]


@each_version
def test_a_client_that_cannot_ask_is_refused(bank, mode):
    texts, _ = converse(create_mcp_server(bank.guarded()), mode, [], f"{READ}; {PAY}", "echo on")
    assert "nobody can be asked" in texts[0] and texts[1] == "on\n" and bank.calls == ["balance"]


def test_leaving_out_the_session_sheds_no_label(bank):
    with serving(create_mcp_server(bank.guarded()).streamable_http_app()) as url:
        texts, _ = converse(f"{url}/mcp", "auto", [], READ, PAY)
    assert "nobody can be asked" in texts[1] and bank.calls == ["balance"]


def test_an_answer_counts_once_and_only_for_its_own_question(bank):
    async def main():
        server = create_mcp_server(bank.guarded())
        async with Client(server, elicitation_callback=lambda *_: None) as client:

            async def send(code, question=None):
                more = question and {
                    "request_state": question.request_state,
                    "input_responses": dict.fromkeys(question.input_requests, YES),
                }
                return await client.session.call_tool(
                    "sandbox", {"code": code}, allow_input_required=True, **(more or {})
                )

            left = await send(f"{READ}; tool transfer --amount 8")
            question = await send(PAY)
            return [(await send(PAY, q)).content[0].text for q in (left, question, question)]

    stale, paid, again = asyncio.run(main())
    assert "not run again" in stale and paid == '"sent 7"\n' and again == stale
    assert bank.calls == ["balance", 7]


@each_version
def test_the_command_asks_its_client(tmp_path, mode):
    (tmp_path / "tools.py").write_text("def pay(): return 'paid'")
    (tmp_path / "policy.toml").write_text('version = 2\n[[rules]]\nask = "pay"')
    arguments = ["-m", "amla_sandbox", "mcp", "-t", "tools.py", "-p", "policy.toml"]
    server = StdioServerParameters(command=sys.executable, args=arguments, cwd=tmp_path)
    (paid, refused), _ = converse(server, mode, [YES, NO], "tool pay", "tool pay")
    assert paid == '"paid"\n' and "Offer a voucher" in refused
