"""What is kept for conversations, whatever the framework."""

import pytest

from amla_sandbox import PAUSE, create_sandbox_tool
from amla_sandbox.integrations.conversations import NEW_SANDBOX


def say(tool, name, code):
    conversation = tool.conversations.enter(name)
    return conversation.conclude(conversation.tool.run(code))


def test_the_least_recently_used_is_dropped_and_its_model_is_told_once():
    tool = create_sandbox_tool()
    tool.conversations.max_count = 2
    for name in ("ada", "bea", "ada", "cy"):
        assert say(tool, name, "touch mine") == ""
    assert list(tool.conversations) == ["ada", "cy"]
    with pytest.raises(KeyError):
        tool.conversations["bea"]
    assert tool.conversations.open("bea").sandbox.fs.list(".") == []
    assert [say(tool, "bea", "ls") for _ in range(2)] == [NEW_SANDBOX, ""]


def test_memory_is_bounded():
    tool = create_sandbox_tool()
    tool.conversations.max_memory = 30 << 20
    for name in range(20):
        say(tool, name, "echo small > file")
    assert len(tool.conversations) == 20
    for name in range(20):
        say(tool, name, "head -c 4000000 /dev/urandom > file")
    assert 2 <= len(tool.conversations) <= 8


def test_one_that_waits_for_approval_is_the_last_to_go():
    tool = create_sandbox_tool({"pay": lambda: None}, approve=lambda request: PAUSE)
    tool.conversations.max_count = 2
    assert "waiting for approval" in tool.run("tool pay")
    assert say(tool, "ada", "echo free") == "free\n"
    say(tool, "ada", "tool pay")
    for name in ("bea", "cy"):
        say(tool, name, "true")
    assert list(tool.conversations) == ["ada", "cy"]
    assert tool.sandbox.decide(tool.sandbox.pending[0], True).success
