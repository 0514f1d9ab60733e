"""Scripts as models send them, and results as models read them."""

import asyncio
import re

import pytest

from amla_sandbox import PAUSE, Limits, Replay, Sandbox, SandboxTool, create_sandbox_tool, replay

WRITES_MARKDOWN = "cat > README.md <<'E'\n```sh\nmake\n```\nE\ncat README.md"


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("```bash\necho 1\n```", "1\n"),
        ("\n```\nconsole.log(1)\n```\n\n", "1\n"),
        ("```JavaScript title=a.js\r\nconsole.log(1)\r\n```\r\n", "1\n"),
        ("~~~sh\necho 1\n~~~", "1\n"),
        ("```echo 1```", "1\n"),
        ("  ```sh\n  cat <<E\n   a\n  E\n  ```", " a\n"),
        ("Here it is:\n\n```sh\necho 1\n```", "1\n"),
        ("```sh\necho 1\n```\nThis prints one.", "1\n"),
        ("Here's how:\n```sh\necho 1\n```\nThat's all.", "1\n"),
        ("echo 'Use:\n```sh\nmake\n```\n'", "Use:\n```sh\nmake\n```\n\n"),
        ("/* Use:\n```sh\nmake\n```\n*/ console.log(1)", "1\n"),
        ("```js\ntrue\n```", "true\n"),
        ("```sh\ntrue\n```", ""),
        ("````sh\ncat <<'E'\n```\nE\n````", "```\n"),
        (f"```bash\n{WRITES_MARKDOWN}\n```", "```sh\nmake\n```\n"),
        (WRITES_MARKDOWN, "```sh\nmake\n```\n"),
        ("const a = 20; a + 1", "21\n"),
        ("console.log('a'); 2", "a\n"),
        ("async () => { return await Promise.resolve(3) }", "3\n"),
        ("```js\nasync () => { console.log(4) }\n```", "4\n"),
    ],
)
def test_a_script_is_taken_as_models_send_it(script, shown):
    tool = create_sandbox_tool()
    assert tool.run(script) == shown
    assert asyncio.run(tool.fork().arun(script)) == shown


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("```sh\ntouch ran", "not closed"),
        ("touch ran\n```", "not closed"),
        ("```sh\ntouch ran\n```\nThen:\n```sh\nls\n```", "several"),
    ],
)
def test_a_script_whose_end_is_unclear_is_not_run(script, reason):
    tool = create_sandbox_tool()
    assert re.search(f"not run: .*{reason}.*\n\\[exit status 2]", tool.run(script))
    assert tool.sandbox.fs.list() == []


def test_markdown_in_an_unfinished_here_document_is_not_run():
    tool = create_sandbox_tool()
    tool.run("cat > notes <<'E'\n```sh\ntouch ran\n```")
    assert not tool.sandbox.fs.exists("ran")


def test_a_plain_run_takes_a_script_as_it_is():
    assert Sandbox().execute("1 + 1") == ""


def test_a_lenient_run_is_audited_and_replayed_under_its_language():
    sandbox = Sandbox(record=True)
    result = sandbox.run("```js\n6 * 7\n```", lenient=True)
    assert sandbox.audit[0].data["language"] == "javascript"
    assert replay(sandbox.recording()) == [result] and result.stdout == "42\n"
    with Replay(sandbox.recording()) as player:
        assert [e.detail for e in player.events if e.kind == "start"] == ["javascript"]


def test_calls_that_wait_are_shown_with_their_arguments():
    tool = create_sandbox_tool({"pay": lambda **_: 0}, approve=lambda _: PAUSE)
    shown = tool.run(r'await Promise.all([pay({to: "é,\":\\", n: [1, 2]}), pay({})])')
    assert shown == r'[waiting for approval: pay {"to": "é,\":\\", "n": [1, 2]}; pay {}]'


def test_the_budget_counts_characters():
    tool = create_sandbox_tool(context_budget=500)
    assert tool.run("console.log('😀'.repeat(499))") == "😀" * 499 + "\n"
    shown = tool.run("console.log('😀'.repeat(500))")
    assert 498 <= len(shown) <= 500 and "has 501 characters" in shown and "\ufffd" not in shown


def outputs(tool):
    return {name for name in tool.sandbox.fs.list("/tmp") if name.startswith("output-")}


def test_only_the_latest_long_outputs_are_kept_through_saves():
    tool = create_sandbox_tool()
    for _ in range(13):
        tool = SandboxTool(Sandbox.load(tool.sandbox.save()))
        tool.run("seq 10000")
    assert outputs(tool) == {f"output-{number}.txt" for number in range(4, 14)}


def test_long_outputs_leave_the_disk_to_scripts():
    tool = create_sandbox_tool(limits=Limits(disk=1 << 20))
    for number in range(1, 9):
        assert f"all of it is in /tmp/output-{number}.txt" in tool.run("seq 50000")
    assert tool.run("head -c 700000 /dev/zero > big; wc -c < big") == "700000\n"


def test_files_that_a_script_made_or_changed_are_never_removed():
    tool = create_sandbox_tool()
    tool.run("echo mine > /tmp/output-1.txt; seq 10000")
    tool.run("echo edited > /tmp/output-2.txt")
    for _ in range(12):
        tool.run("seq 10000")
    assert tool.run("cat /tmp/output-[12].txt") == "mine\nedited\n"
