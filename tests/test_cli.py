"""The amla command, run as a process."""

import base64
import json
import os
import pty
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import amla_sandbox
from amla_sandbox import Token, verify_audit_log

AMLA = [sys.executable, "-m", "amla_sandbox"]
TOOLS = '''
from os.path import join
print("loading")

def pay(amount: int, note: str = "") -> dict:
    """Send money."""
    print("paying")
    with open("paid", "a") as log:
        log.write(f"{amount}\\n")
    return {"paid": amount}

async def echo(text: str) -> str:
    return text

def _hidden(): ...
'''
POLICY = """
[[capabilities]]
method = "pay"
max_calls = 2
constraints = [{ param = "amount", op = "lte", value = %d }]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(amla_sandbox.__file__).parents[1]))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    Path("tools.py").write_text(TOOLS)
    Path("policy.toml").write_text(POLICY % 100)
    Path("narrow.toml").write_text(POLICY % 10)


def amla(*words, stdin=b"", status=0):
    """Returns stdout and stderr."""
    done = subprocess.run([*AMLA, *words], input=stdin, capture_output=True, timeout=120)
    assert done.returncode == status, done.stderr.decode()
    assert b"amla_sandbox/cli" not in done.stderr, "a traceback"
    return done.stdout.decode(errors="surrogateescape"), done.stderr.decode()


def test_run_passes_on_output_and_the_exit_code():
    assert amla("run", "-c", "echo out; echo err >&2; exit 7", status=7) == ("out\n", "err\n")


def test_bytes_go_through_intact():
    data = bytes(range(256)) * 1000
    assert amla("run", "-c", "cat", stdin=data)[0].encode(errors="surrogateescape") == data
    assert amla("run", "-n", "-c", "wc -c", stdin=data)[0] == "0\n"


def test_a_files_extension_chooses_its_language():
    for name in ("a.js", "a.sh"):
        Path(name).write_bytes(b"\xef\xbb\xbffalse\n")
    amla("run", "a.js")
    amla("run", "a.sh", status=1)
    amla("run", "-l", "js", "a.sh")
    assert amla("run", "-", stdin=b"console.log(6 * 7)")[0] == "42\n"


def test_json():
    result = json.loads(amla("run", "--json", "-c", r"printf 'a\xff'; exit 3", status=3)[0])
    assert base64.b64decode(result["stdout_base64"]) == b"a\xff"
    assert (result["exit_code"], result["success"], result["limit"]) == (3, False, None)


def test_limits():
    printed, _ = amla("run", "--json", "--timeout", "50ms", "-c", "sleep 9", status=124)
    assert json.loads(printed)["limit"] == "timeout"
    assert "limit of 4096 bytes" in amla("run", "--disk", "4K", "-c", "yes > f", status=137)[1]


def test_only_the_named_variables_go_in(monkeypatch):
    monkeypatch.setenv("SHARED", "yes")
    monkeypatch.setenv("SECRET", "no")
    assert amla("run", "-e", "SHARED", "-e", "A=b=c", "-c", "echo $SHARED $A $SECRET")[0] == (
        "yes b=c\n"
    )


def test_a_files_own_functions_are_tools_and_their_prints_stay_out_of_stdout():
    script = "tool --list | cut -d'(' -f1; tool pay --amount 5; tool echo --text hi"
    out, err = amla("run", "-t", "tools.py", "-c", script)
    assert (out, err) == ('pay\necho\n{"paid":5}\n"hi"\n', "loading\npaying\n")


def test_a_file_can_choose_its_tools():
    Path("json.py").write_text("import json\nfrom tools import echo\nTOOLS = {'a.b': echo}")
    Path("sub").mkdir()
    for name in ("json.py", "tools.py"):
        Path(name).rename(f"sub/{name}")
    assert amla("run", "-t", "sub/json.py", "-c", "return await a.b({text: 'x'})")[0] == "x\n"


def test_policy_and_audit():
    script = r"tool pay --amount 5 --note $'\e[2J\u202e'; tool pay --amount 500"
    options = ("-t", "tools.py", "-p", "policy.toml", "--audit", "log")
    assert "CapabilityError" in amla("run", *options, "-c", script, status=77)[1]
    assert Path("paid").read_text() == "5\n"
    shown, _ = amla("audit", "log")
    labels = [line.split()[2] for line in shown.splitlines()[:-1]]
    assert labels == ["run", "call", "ok", "denied", "exit"]
    assert shown.replace("\n", "").isprintable()
    head = verify_audit_log("log").head
    assert shown.endswith(f"verified: 5 entries, 2 calls, 1 denied; head {head}\n")
    assert json.loads(amla("audit", "log", "--json", "--denied")[0])["data"]["params"] == {
        "amount": 500,
    }
    lines = Path("log").read_text().splitlines(keepends=True)
    Path("log").write_text("".join(lines[:-1]))
    assert "was cut" in amla("audit", "-q", "log", "--head", head, status=1)[1]
    Path("log").write_text("".join(lines).replace('"amount":5,', '"amount":1,'))
    assert amla("audit", "log", status=1) == ("", "amla: log: line 2 has been changed\n")


def test_a_tokens_life():
    public = amla("token", "keygen", "key")[0].strip()
    key = Path("key").read_bytes()
    assert "exists" in amla("token", "keygen", "key", status=2)[1]
    assert (Path("key").read_bytes(), amla("token", "public", "key")[0]) == (key, public + "\n")
    root = amla("token", "issue", "-k", "key", "-p", "policy.toml")[0]
    amla("token", "attenuate", "-", "-p", "narrow.toml", "-o", "child", stdin=root.encode())
    assert {Path(name).stat().st_mode & 0o777 for name in ("key", "child")} == {0o600}
    shown = amla("token", "show", "child")[0]
    assert "pay  amount lte 100, at most 2 calls" in shown and "amount lte 10," in shown
    amla("token", "verify", "child", "--trust", public)
    amla("token", "verify", "child", "--trust", "0" * 64, status=1)

    run = ("run", "-t", "tools.py", "--token", "child", "--trust", public, "--ledger", "db", "-c")
    amla(*run, "tool pay --amount 50; tool pay --amount 1")
    amla(*run, "tool pay --amount 2; tool pay --amount 3", status=77)
    assert Path("paid").read_text() == "1\n2\n"
    amla("token", "revoke", Token.from_text(Path("child").read_text()).id, "--ledger", "db")
    assert "revoked" in amla(*run, "tool pay --amount 1", status=77)[1]


def test_budgets_and_revocations_outlast_a_command_by_default():
    public = amla("token", "keygen", "key")[0].strip()
    amla("token", "issue", "-k", "key", "-p", "policy.toml", "-o", "token")
    for whose in (("--token", "token", "--trust", public), ("-p", "policy.toml", "--account", "a")):
        for status in (0, 0, 77):
            amla("run", "-t", "tools.py", *whose, "-c", "tool pay --amount 1", status=status)
    amla("token", "revoke", "token")
    assert amla("token", "verify", "token", "--trust", public, status=1)[0] == "revoked\n"


def test_a_key_and_a_token_as_an_editor_saves_them():
    Path("public").write_text(amla("token", "keygen", "key")[0], "utf-8-sig", newline="\r\n")
    token = amla("token", "issue", "-k", "key", "-p", "policy.toml")[0]
    Path("token").write_text(token, "utf-8-sig", newline="\r\n")
    amla("token", "verify", "token", "--trust", "public")


def test_run_imports_nothing_slow():
    code = "import sys; from amla_sandbox.cli import main; main(['run', '-n', '-c', ':'])\n"
    loaded = subprocess.check_output([sys.executable, "-c", code + "print(*sys.modules)"]).split()
    assert b"argparse" in loaded
    assert not {b"typing", b"shutil", b"pathlib", b"inspect", b"json"} & set(loaded)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["walk"], "invalid choice: 'walk'"),
        (["run", "-c", "echo \udce9"], "the script is not UTF-8"),
        (["run", "-c", ":", "--mcp", "typo.json"], "a policy goes under `policy`"),
        (["run"], "FILE -c/--code is required"),
        (["run", "missing.sh"], "amla: missing.sh: No such file or directory"),
        (["run", "latin.sh"], "latin.sh: line 2 is not UTF-8"),
        (["run", "-c", ":", "--memory", "lots"], "'lots' is not a size"),
        (["run", "-c", ":", "-t", "broken.py"], "ZeroDivisionError"),
        (["run", "-c", ":", "-t", "number.py"], "is not a function"),
        (["run", "-c", ":", "-p", ""], "must end in .toml or .json"),
        (["run", "-c", ":", "--token", "latin.sh"], "--token and --trust go together"),
        (["run", "-c", ":", "--ledger", "db"], "needs --token"),
        (["token", "show", "latin.sh"], "latin.sh is not a valid token"),
        (["token", "revoke", "0" * 32, "--ledger", "typo"], "typo: No such file"),
    ],
)
def test_bad_input_is_named(words, message):
    Path("latin.sh").write_bytes(b"true\necho \xe9")
    Path("typo.json").write_text('{"mcpServers": {}, "polcy": "policy.toml"}')
    Path("broken.py").write_text("1 / 0")
    Path("number.py").write_text("TOOLS = [1]")
    out, err = amla(*words, status=2)
    assert out == "" and message in err


def start(script):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*AMLA, "run", "--record", "run.amla", "-c", script], **pipes)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_output_streams_and_a_signal_stops_the_run(number):
    with start("echo ready; sleep 25") as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(number)
        assert (process.wait(), process.stderr.read()) == (128 + number, b"")
    assert amla("replay", "run.amla", "--output")[0] == "ready\n"


def test_a_closed_pipe_ends_the_run_quietly():
    with start("yes") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


def test_the_shell_keeps_state_and_joins_unfinished_lines():
    lines = [
        *("n=2", "for i in 1 $n; do", "echo $i", "done", "cat > f <<E", "text", "E"),
        *("echo a \\", "b", "false", "echo $?", ".js", "let n = 0", "function next() {"),
        *("return ++n }", "next()", "n;", "fs.readFileSync('f', 'utf8').trim()", "exit 3", "n"),
    ]
    assert amla("shell", stdin="\n".join(lines).encode(), status=3) == (
        "1\n2\na b\n1\n1\n1\ntext\n",
        "",
    )


def test_the_shell_keeps_its_status_and_options_from_line_to_line():
    lines = [
        *("set -o pipefail", "last() { echo $?; }", "false | true", "last", "set +o pipefail"),
        *("false | true", "last", "(exit 3)", "# a comment", "last", "set -n", "echo on"),
    ]
    assert amla("shell", stdin="\n".join(lines).encode()) == ("1\n0\n3\non\n", "")


def test_the_shell_runs_python_too():
    lines = ("n = 2", "def twice(x):", "    y = 2 * x", "    return y", "", "twice(n), [", "]")
    lines += ("import asyncio", "await asyncio.sleep(0, 'late')", ".sh", "echo $((6 * 7))")
    assert amla("shell", "-l", "py", stdin="\n".join(lines).encode()) == (
        "(4, [])\nlate\n42\n",
        "",
    )


def on_a_terminal(*exchanges):
    """Waits for each text, and then types its keys."""
    ours, theirs = pty.openpty()
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen([*AMLA, "shell"], env=os.environ | {"TERM": "dumb"}, **terminal)
    try:
        for expected, keys in exchanges:
            seen = b""
            while expected not in seen:
                assert select.select([ours], [], [], 60)[0], seen
                seen += os.read(ours, 1)
            if keys is None:
                process.send_signal(signal.SIGINT)
            else:
                os.write(ours, keys)
        return process.wait(60)
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


def test_the_shell_survives_an_interrupt_and_remembers_its_history():
    on_a_terminal(
        (b"amla$ ", b"n=20; echo $((n + 1)); sleep 25\n"),
        (b"21\r\n", None),
        (b"[130] amla$ ", b"echo $((n + 22))\n"),
        (b"42\r\namla$ ", b"\x04"),
    )
    assert Path("state/amla-sandbox/history").stat().st_mode & 0o777 == 0o600
    assert on_a_terminal((b"amla$ ", b"\x10\n"), (b"22\r\namla$ ", b"exit 5\n")) == 5


def test_a_mount_is_read_and_never_written():
    Path("data").mkdir()
    Path("data/a").write_text("one\n")
    script = "echo two >> data/a; cat data/a /tmp/again/a"
    assert amla("run", "-m", "data/", "-m", "data:/tmp/again", "-c", script)[0] == "one\ntwo\none\n"
    assert Path("data/a").read_text() == "one\n"
    assert "missing" in amla("run", "-m", "missing", "-c", ":", status=2)[1]


def test_record_and_replay():
    script = "echo $RANDOM > f; tool pay --amount 5\ntool pay --amount 500 > f"
    run = ("run", "-t", "tools.py", "-p", "policy.toml", "-c", script, "--record")
    amla(*run, "no/such/folder", status=2)
    assert "will not replace it" in amla(*run, "tools.py", status=2)[1]
    amla("run", "-c", ":", "--record", "run.amla")
    out, _ = amla(*run, "run.amla", status=77)
    assert Path("run.amla").stat().st_mode & 0o777 == 0o600
    assert amla("replay", "run.amla", "--output")[0] == out
    timeline = [line[8:] for line in amla("replay", "run.amla")[0].splitlines()[:-1]]
    assert [line.partition(": ")[0].strip() for line in timeline] == [
        "run 1",
        *(f"| {line}" for line in script.splitlines()),
        'call pay {"amount":5}',
        "answer pay",
        'out| {"paid":5}',
        'call pay {"amount":500}',
        "denied pay",
        "err| tool",
        "exit 77",
    ]
    events = [json.loads(line) for line in amla("replay", "run.amla", "--json")[0].splitlines()]
    assert events[-1]["result"]["denied"]
    call = next(event["index"] for event in events if event["kind"] == "call")
    assert amla("replay", "run.amla", "--at", str(call), "--cat", "f")[0].strip().isdigit()
    assert amla("replay", "run.amla", "--cat", "f")[0] == ""
    assert Path("paid").read_text() == "5\n"
    assert "not a recording" in amla("replay", "tools.py", status=2)[1]


def test_changes_to_a_mount_are_shown_and_applied():
    Path("repo").mkdir()
    Path("repo/f").write_text("old\n")
    Path("repo/.env").touch()
    run = "run", "-m", "repo:/mnt/r", "--exclude", ".env", "-c"
    out, _ = amla(*run, "ls -A /mnt/r; echo new > /mnt/r/f", "--diff")
    assert out.startswith("f\ndiff --git a/f b/f\n") and out.endswith("-old\n+new\n")
    assert "nothing was applied" in amla(*run, "rm /mnt/r/f; false", "--apply", status=1)[1]
    assert "Read-only" in amla("run", "-m", "repo:ro", "-c", "rm repo/f", status=1)[1]
    assert Path("repo/f").read_text() == "old\n"
    out, err = amla(*run, "cd /mnt/r; echo 2 > f; show f", "--json", "--diff", "--apply")
    assert "+2\n" in json.loads(out)["diff"] and err == "modified '/mnt/r/f'\n"
    assert json.loads(out)["attachments"][0]["data_base64"] == "Mgo="
    assert "-2\n" in amla("shell", "-m", "repo", stdin=b"rm repo/f\n.diff\n.apply\n")[0]
    assert os.listdir("repo") == [".env"]
