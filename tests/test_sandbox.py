"""Runs, files, stepping and the tool for agents."""

import asyncio
import pickle

import pytest

from amla_sandbox import ExecutionError, Limits, Sandbox, ToolError, create_sandbox_tool


def test_a_result(sandbox):
    result = sandbox.run(r"printf 'a\xff'; echo é >&2; exit 3", "bash")
    assert (result.stdout_bytes, result.stdout, result.stderr) == (b"a\xff", "a\ufffd", "é\n")
    assert (result.exit_code, result.success, result.limit) == (3, False, None)
    assert sandbox.result == result == pickle.loads(pickle.dumps(result))


def test_a_failure_raises_from_execute_and_shell(sandbox):
    with pytest.raises(ExecutionError, match="oops") as raised:
        sandbox.execute("console.log(1); throw new Error('oops')")
    assert raised.value.result.stdout == "1\n"


def test_bad_calls_leave_the_sandbox_usable(sandbox):
    with pytest.raises(ValueError, match="ruby"):
        sandbox.run("puts 1", "ruby")
    with pytest.raises(TypeError):
        sandbox.run(None)
    with pytest.raises(TypeError):
        sandbox.run("cat", stdin=5)
    assert sandbox.shell("echo fine") == "fine\n"


def test_what_lasts_between_runs(sandbox):
    sandbox.shell("v=1; f() { echo $v $PWD; }; cd /tmp; set -e; trap 'echo bye' EXIT; exit")
    assert sandbox.shell("false; f") == "1 /tmp\n"
    sandbox.execute("const a = 1; let b = 2")
    assert sandbox.execute("const a = 10; return a + b") == "12\n"


def test_background_jobs_end_with_their_run(sandbox):
    result = sandbox.run("(sleep 0.01; echo late > f) & echo now")
    assert result.success and "background jobs" in result.stderr
    assert sandbox.shell("sleep 0.03; ls") == ""


def test_pipes_stream(sandbox):
    script = (
        "yes | head -1; yes | head -c 600M | wc -c; cat /dev/zero | true; echo ${PIPESTATUS[0]}"
    )
    assert sandbox.shell(script) == f"y\n{600 << 20}\n141\n"


def test_stdin_env_and_streamed_output():
    pieces = []
    script = r"cat; echo $WHO >&2; printf '\xc3'; printf '\xa9'"
    Sandbox(env={"WHO": "me"}).run(
        script, stdin="in", on_output=lambda *piece: pieces.append(piece)
    )
    assert pieces == [("stdout", "in"), ("stderr", "me\n"), ("stdout", "é")]


def test_an_exception_in_on_output_ends_the_run(sandbox):
    with pytest.raises(ZeroDivisionError):
        sandbox.run("yes", on_output=lambda *_: 1 / 0)
    assert sandbox.shell("echo fine") == "fine\n"


def test_files(sandbox):
    fs = sandbox.fs
    fs.write("a/b/é.bin", bytes(range(256)))
    fs.mkdir("/tmp/x/y")
    assert fs.read("/workspace/a/b/é.bin") == bytes(range(256))
    assert (fs.list(), fs.list("a/b"), fs.list("/tmp/x")) == (["a"], ["é.bin"], ["y"])
    assert fs.stat("a/b/é.bin").size == 256 and fs.stat("a").is_dir
    for action, error in [
        (lambda: fs.read("missing"), FileNotFoundError),
        (lambda: fs.read("a"), IsADirectoryError),
        (lambda: fs.write("a/b/é.bin/c", ""), NotADirectoryError),
        (lambda: fs.write("/etc/x", ""), OSError),
        (lambda: fs.write("a\0b", ""), OSError),
        (lambda: fs.remove("a"), OSError),
    ]:
        with pytest.raises(error):
            action()
    fs.remove("a", recursive=True)
    assert not fs.exists("a")


def test_only_two_folders_are_writable(sandbox):
    result = sandbox.run("touch /x /usr/bin/x /dev/x; rm /usr/bin/cat; mv /tmp t; touch /tmp/a b")
    assert result.stderr.count("Read-only file system") == 5 and result.success


def test_nothing_of_a_closed_sandbox_reaches_the_next():
    for _ in range(3):
        with Sandbox() as sandbox:
            assert sandbox.shell("echo ${secret-none}; ls; secret=1; touch f") == "none\n"
            assert sandbox.execute("console.log(typeof s); var s = 1") == "undefined\n"
    with pytest.raises(RuntimeError, match="closed"):
        sandbox.run("echo")


def test_each_sandbox_has_its_own_randomness():
    assert len({Sandbox().execute("return Math.random()") for _ in range(5)}) == 5
    assert len({Sandbox().shell("echo $RANDOM$RANDOM") for _ in range(5)}) == 5


def test_stepping_hands_out_calls_together_and_takes_answers_in_any_order():
    sandbox = Sandbox(tools={"f": lambda n: None})
    sandbox.start(
        "for (const n of [1, 2, 3]) f({n}).then(console.log, e => console.log(e.message))"
    )
    first, second, third = iter(sandbox.step, None)
    assert sandbox.has_work() and sandbox.result is None
    with pytest.raises(RuntimeError, match="in progress"):
        sandbox.run("echo")
    sandbox.resume("latest")
    sandbox.resume(ToolError("no"), first)
    sandbox.resume(second.params, second)
    with pytest.raises(RuntimeError):
        sandbox.resume(0, third)
    assert sandbox.result.stdout == "latest\nno\n{ n: 2 }\n" and not sandbox.has_work()


def test_a_stepped_run_can_be_cancelled():
    sandbox = Sandbox(tools={"f": lambda: None})
    sandbox.start("tool f")
    assert sandbox.step()
    sandbox.cancel()
    assert sandbox.result.limit == "cancelled" and sandbox.shell("echo 1") == "1\n"


def test_the_tool_shows_stderr_and_the_status():
    tool = create_sandbox_tool()
    assert tool.run("printf a; echo b >&2; exit 2") == "a\n[stderr]\nb\n[exit status 2]"
    assert asyncio.run(tool.arun("echo 1")) == "1\n"


def test_long_output_goes_to_a_file():
    tool = create_sandbox_tool()
    for number in 1, 2:
        shown = tool.run("seq 100000")
        assert len(shown) <= 16_000 and shown.startswith("1\n") and shown.endswith("100000\n")
        assert f"/tmp/output-{number}.txt" in shown
    assert tool.run("wc -l < /tmp/output-1.txt") == "100000\n"


@pytest.mark.parametrize("options", [{"disk": 1000}, {"recording": 20_000}])
def test_long_output_that_cannot_be_saved_is_still_shown(options):
    shown = create_sandbox_tool(record=True, limits=Limits(**options)).run("seq 10000")
    assert "could not be saved" in shown and shown.endswith("10000\n")
