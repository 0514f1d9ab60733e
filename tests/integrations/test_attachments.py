"""A shown image reaches each framework's model in that framework's own form."""

import asyncio
import base64
import sys
from pathlib import Path

import pytest
from anthropic.types import MessageParam
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver
from mcp import Client, StdioServerParameters
from openai.types.chat import ChatCompletionContentPartParam, ChatCompletionMessageParam
from openai.types.responses import ResponseInputItemParam
from pydantic import TypeAdapter
from scripted import Obedient, order, outputs, thread

import amla_sandbox
from amla_sandbox import Ask, create_amla_codeact, create_sandbox_tool

GIF = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="
URL = f"data:image/gif;base64,{GIF}"
SHOW = f"echo {GIF} | base64 -d > a.gif; echo %PDF-1.4 %%EOF > b.pdf; echo c > c; show a.* b.* c"


def test_the_helpers_write_what_the_sdks_declare():
    tool = create_sandbox_tool()
    replies = {"1": tool.call({"code": SHOW}), "2": tool.call({"code": "echo hi"})}
    message = tool.anthropic_message(replies)
    shown, plain = message["content"]
    assert [block["type"] for block in shown["content"]] == ["text", "image", "document"]
    assert plain["content"] == "hi\n"
    items = tool.openai_messages(replies, responses=True)
    assert items[0]["output"][1]["image_url"] == URL
    messages = tool.openai_messages(replies)
    assert [each["role"] for each in messages] == ["tool", "tool", "user"]
    for kind, values in [
        (MessageParam, [message]),
        (ResponseInputItemParam, items),
        (ChatCompletionMessageParam, messages[:2]),
        (ChatCompletionContentPartParam, messages[2]["content"]),
    ]:
        adapter = TypeAdapter(kind)
        for value in values:
            # Iterables are checked only as they are read.
            assert (
                adapter.dump_python(adapter.validate_python(value), mode="json", warnings=False)
                == value
            )


def test_langchain_and_codeact():
    tool = create_sandbox_tool()
    agent = create_agent(Obedient(), [tool.as_langchain_tool()], checkpointer=InMemorySaver())
    messages = agent.invoke(order(SHOW), thread("a"))["messages"]
    request = ChatAnthropic(model="any", api_key="unused", max_tokens=1)._get_request_payload(
        messages[:3]
    )
    [result] = request["messages"][-1]["content"]
    assert [block["type"] for block in result["content"]] == ["text", "image", "document"]
    assert result["content"][1]["source"]["data"] == GIF
    assert outputs(agent.invoke(order("cat c"), thread("a"))) == ["c\n"]

    model = FakeListChatModel(responses=[f"```bash\n{SHOW}\n```", "done"])
    shown = create_amla_codeact(model).invoke({"messages": [("user", "Look")]})["messages"][2]
    assert [block["type"] for block in shown.content_blocks] == ["text", "image", "file"]


def test_deepagents_points_to_read_file():
    from test_deepagents import agent_for

    agent = agent_for(create_sandbox_tool())
    assert (
        "use read_file"
        in outputs(agent.invoke(order(("execute", {"command": SHOW})), thread("a")))[0]
    )
    state = agent.invoke(order(("read_file", {"file_path": "/workspace/a.gif"})), thread("a"))
    assert any(block["type"] == "image" for block in state["messages"][-2].content_blocks)


def test_pydantic_ai():
    from test_pydantic_ai import make_agent

    part = make_agent(create_sandbox_tool(), [SHOW]).run_sync("Look").all_messages()[2].parts[0]
    assert [file.media_type for file in part.files] == ["image/gif", "application/pdf"]
    assert part.files[0].data == base64.b64decode(GIF)


@pytest.mark.parametrize("rules", [[], [Ask("transfer")]])
def test_openai_agents(bank, rules):
    from agents import Agent, Runner
    from test_openai_agents import Scripted, script

    tool = create_sandbox_tool(bank.tools, rules=rules).as_openai_agents_tool()
    result = Runner.run_sync(
        Agent(name="a", model=Scripted([[script(SHOW)]]), tools=[tool]), "Look"
    )
    text, image, file = result.to_input_list()[2]["output"]
    assert (text["type"], image["image_url"], file["filename"]) == ("input_text", URL, "b.pdf")


@pytest.mark.parametrize("allowed", [[], ["--apply"]])
def test_amla_mcp_passes_on_files_and_changes(tmp_path, allowed):
    (tmp_path / "f").write_text("old\n")
    words = ["-m", "amla_sandbox", "mcp", "--mount", f"{tmp_path}:/repo", *allowed]
    env = {"PYTHONPATH": str(Path(amla_sandbox.__file__).parents[1])}

    async def main():
        async with Client(
            StdioServerParameters(command=sys.executable, args=words, env=env)
        ) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            assert names == ["sandbox", "diff"] + ["apply_changes"] * len(allowed)
            shown = await client.call_tool("sandbox", {"code": f"{SHOW}; echo new > /repo/f"})
            _, image, pdf, other = shown.content
            assert (image.data, pdf.resource.mime_type) == (GIF, "application/pdf")
            assert other.annotations.audience == ["user"]
            assert "-old\n+new\n" in (await client.call_tool("diff", {})).content[0].text
            if allowed:
                assert (await client.call_tool("apply_changes", {})).content[
                    0
                ].text == "modified '/repo/f'"
            else:
                with pytest.raises(Exception, match="there is no tool"):
                    await client.call_tool("apply_changes", {})

    asyncio.run(main())
    assert (tmp_path / "f").read_text() == ("new\n" if allowed else "old\n")
