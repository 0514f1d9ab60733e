"""What the recorded cases in pipes.jsonl cannot show: saves, mounts and the other languages."""

from amla_sandbox import Sandbox


def test_a_named_pipe_survives_a_save(sandbox):
    sandbox.shell("mkfifo -m 640 p; ln p q")
    with Sandbox.load(sandbox.save()) as loaded:
        assert loaded.shell("stat -c %A p; echo hi > q & cat p") == "prw-r-----\nhi\n"


def test_a_pipe_that_nobody_opens_is_a_deadlock_and_keeps_nothing(sandbox):
    assert "deadlock" in sandbox.run("mkfifo p; echo old > p; echo late", "shell").stderr
    assert sandbox.shell("echo new > p & cat p") == "new\n"


def test_source_refuses_a_named_pipe(sandbox):
    assert sandbox.shell("mkfifo p; . ./p; echo $?; echo 'echo hi' > p & . <(cat p)") == "1\nhi\n"


def test_python_and_node_meet_at_a_named_pipe(sandbox):
    script = """mkfifo p
        python3 -c 'open("p", "w").write("x" * 200000)' &
        node -e 'console.log(fs.readFileSync("p").length)'
        node -e 'fs.writeFileSync("p", "back")' &
        python3 -c 'print(open("p").read())'"""
    assert sandbox.shell(script) == "200000\nback\n"
