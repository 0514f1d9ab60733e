import asyncio

import pytest
from deepagents import create_deep_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from scripted import Obedient, asked, calls, order, outputs, thread

from amla_sandbox import PAUSE, create_sandbox_tool


def agent_for(tool):
    backend = tool.as_deepagents_backend()
    return create_deep_agent(Obedient(), backend=backend, checkpointer=InMemorySaver())


@pytest.mark.parametrize("is_async", [False, True])
def test_file_tools_and_execute_share_a_threads_files(bank, is_async):
    agent = agent_for(create_sandbox_tool(bank.tools, context_budget=1_000_000))

    def use(name, within="a", **arguments):
        given = order((name, arguments)), thread(within)
        return outputs(asyncio.run(agent.ainvoke(*given)) if is_async else agent.invoke(*given))[0]

    path = "/workspace/src/pay.sh"
    use("write_file", file_path=path, content="tool transfer --amount 1\n")
    use("edit_file", file_path=path, old_string="1", new_string="2")
    assert "sent 2" in use("execute", command="bash src/pay.sh")
    assert "--amount 2" in use("read_file", file_path=path)
    assert path in use("glob", pattern="*.sh")
    assert path in use("grep", pattern="--amount", path="/")
    assert path not in use("grep", pattern="--AMOUNT", path="/")
    assert path in use("grep", pattern="--AMOUNT", path="/", ignore_case=True)
    assert "/workspace/src/" in use("ls", path="/workspace")
    assert "No such file" in use("read_file", within="b", file_path=path)
    assert "exit code 3" in use("execute", command="exit 3")
    assert "write under /workspace" in use("write_file", file_path="/notes.md", content="")
    assert "/large_tool_results/" in use("execute", command="seq 50000")
    assert "/large_tool_results/" in use("grep", pattern="49999", path="/large_tool_results")


def test_a_subagent_shares_the_sandbox_and_its_approvals(bank):
    tool = create_sandbox_tool(bank.tools, approve=lambda request: PAUSE)
    agent = agent_for(tool)
    work = calls(("execute", {"command": "echo once >> log; tool transfer --amount 1 >> log"}))
    task = ("task", {"description": work, "subagent_type": "general-purpose"})
    assert asked(agent.invoke(order(task), thread("a"))) == [{"amount": 1}]
    agent.invoke(Command(resume=True), thread("a"))
    with tool.thread("a", agent) as sandbox:
        assert sandbox.fs.read_text("log") == 'once\n"sent 1"\n'


def test_with_no_thread_a_run_and_its_subagents_have_one_sandbox():
    tool = create_sandbox_tool()
    agent = create_deep_agent(Obedient(), backend=tool.as_deepagents_backend())
    work = calls(("execute", {"command": "echo sub >> log"}))
    task = ("task", {"description": work, "subagent_type": "general-purpose"})
    for _ in range(2):
        agent.invoke(order(("execute", {"command": "echo main >> log"}), task))
    logs = [kept.sandbox.fs.read_text("log").split() for kept in tool.conversations.values()]
    assert [sorted(log) for log in logs] == [["main", "sub"]] * 2


def test_operations_outside_a_graph():
    tool = create_sandbox_tool()
    backend, binary = tool.as_deepagents_backend(), bytes(range(256))
    uploads = [("/workspace/b.bin", binary), ("it's.txt", b"a\r\nb\r\nb\r\n"), ("/etc/x", b"")]
    assert [r.error for r in backend.upload_files(uploads)] == [None, None, "permission_denied"]
    found, missing, folder = backend.download_files(["b.bin", "none", "/tmp"])
    assert (found.content, missing.error, folder.error) == (
        binary,
        "file_not_found",
        "is_directory",
    )
    assert backend.read("b.bin").file_data["encoding"] == "base64"
    assert backend.read("it's.txt", 1, 1).file_data["content"] == "b\n"
    assert "2 times" in backend.edit("it's.txt", "b", "c").error
    assert backend.edit("it's.txt", "a\nb", "a\nc").occurrences == 1
    assert tool.sandbox.fs.read("it's.txt") == b"a\r\nc\r\nb\r\n"
    backend.execute("ln -s . loop")
    assert backend.grep("c").matches == [{"path": "/workspace/it's.txt", "line": 2, "text": "c"}]
    assert backend.grep("", "it's.txt", max_count=1).truncated
    assert backend.glob("*", "/nowhere").error
    assert backend.delete("b.bin").error is None and backend.delete("b.bin").error
