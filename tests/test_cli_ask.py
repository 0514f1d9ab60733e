"""A rule's question at the terminal."""

import fcntl
import os
import pty
import select
import subprocess
import sys
import termios

import pytest

from amla_sandbox import verify_audit_log

AMLA = [sys.executable, "-m", "amla_sandbox"]
OPTIONS = ["-t", "tools.py", "-p", "policy.toml", "--audit", "log"]
PROMPT = b"any reason: "


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "tools.py").write_text("def pay(to: str): return 'paid ' + to")
    rule = 'ask = "pay"\nunless = { param = "to", op = "eq", value = "me" }'
    (tmp_path / "policy.toml").write_text(f"version = 2\n[[rules]]\n{rule}")
    monkeypatch.chdir(tmp_path)


def converse(arguments, *exchanges, **streams):
    """Waits for each text and then types its keys. It gives the exit code and what was shown."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*AMLA, *arguments, *OPTIONS],
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0),
        env=os.environ | {"TERM": "dumb", "LOGNAME": "ada"},
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs) | streams,
    )
    seen = b""
    try:
        for expected, keys in exchanges:
            start = len(seen)
            while expected not in seen[start:]:
                assert select.select([ours], [], [], 60)[0], seen
                seen += os.read(ours, 1)
            os.write(ours, keys)
        return process.wait(60), seen
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


def decisions():
    entries = verify_audit_log("log").entries
    return [(e.data["approved"], e.data.get("by")) for e in entries if e.type == "approval"]


def test_the_terminal_is_asked_and_not_standard_input():
    script = ["run", "-c", "tool pay --to bea; tool pay --to $'eve\\u202e\\e[2K'"]
    with open("tools.py") as stdin:
        status, seen = converse(
            script,
            (PROMPT, b"yes but not now\n"),
            (PROMPT, b"y\n"),
            (PROMPT, b"n, offer a voucher\n"),
            (b"not approved: offer a voucher", b""),
            stdin=stdin,
        )
    assert b'pay {"to": "bea"}' in seen and b'unless to == "me"' in seen and b"paid bea" in seen
    assert b"\x1b[2K" not in seen and "\u202e".encode() not in seen
    assert status == 77 and decisions() == [(True, "ada"), (False, "ada")]


def test_in_the_shell_what_was_typed_ahead_is_no_answer():
    status, _ = converse(
        ["shell"],
        (b"amla$ ", b"echo $((6 * 7)); sleep 1; tool pay --to bea\n"),
        (b"42", b"y\n"),
        (PROMPT, b"\x04"),
        (b"[77] amla$ ", b"tool pay --to bea\n"),
        (PROMPT, b"\x03"),
        (b"[130] amla$ ", b"exit 0\n"),
    )
    assert status == 0 and decisions() == [(False, "ada")]


def test_with_no_terminal_it_refuses_and_says_so():
    command = [*AMLA, "run", "-c", "tool pay --to hidden", "--redact", "to", *OPTIONS]
    done = subprocess.run(command, input="y\n", capture_output=True, text=True)
    assert done.returncode == 77 and "nobody can be asked" in done.stderr
    assert 'unless to == "me"' in done.stderr
    with open("log") as log:
        assert "hidden" not in log.read()
