"""What the file commands do where the real tools give no reference."""

import uuid

import pytest

from amla_sandbox import Limits, Sandbox


def run(script, **options):
    with Sandbox(**options) as sandbox:
        return sandbox.run(script, "shell")


@pytest.mark.parametrize(
    ("script", "stdout"),
    [
        (
            "whoami; id -u; id -gn; hostname; nproc; uname -sm",
            "agent\n1000\nagent\nsandbox\n1\nLinux wasm32\n",
        ),
        ("touch f; stat -c '%U %G' f; find f -user agent; find f -user root", "agent agent\nf\n"),
        ("mkdir b a; touch b/z b/y a/x; find", ".\n./a\n./a/x\n./b\n./b/y\n./b/z\n"),
        (
            "env help | grep -c '^xargs  *run a command'; env help cmp | grep -c ignore-initial",
            "1\n1\n",
        ),
        (
            "mkdir d; head -c 904 /dev/zero >d/f; tree --du d | tail -n1 | xargs",
            "5000 bytes used in 1 directory, 1 file\n",
        ),
    ],
)
def test_the_system_that_commands_see(script, stdout):
    result = run(script)
    assert (result.stdout, result.stderr) == (stdout, "")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("rm -rf /", "dangerous to operate recursively on '/'"),
        ("rm /usr/bin/ls", "Read-only file system"),
        ("touch /x", "Read-only file system"),
        ("cp -r /dev d", "cannot create special file 'd/zero'"),
        ("find . -ok rm {} ';'", "not supported here"),
        ("find . -printf '%Z'", "not supported"),
        ("find . $(printf '( %.0s' {1..600}) -true", "nest more than 500"),
        ("test $(printf '( %.0s' {1..2000}) a", "nested more than 1000"),
        ('p=a; for i in {1..300}; do p="@($p)"; done; [[ a == $p ]]', "nest more than 200"),
        ("mkdir -p $(printf 'd/%.0s' {1..600}); diff -r d d/.", "more than 500 levels"),
        ("mkdir -p $(printf 'd/%.0s' {1..600}); tree -i", "more than 500 levels"),
        ("echo a >f; chmod 0 f; cp f g", "Permission denied"),
        ("mkdir d; chmod 0 d; ls d", "cannot open directory 'd'"),
        ("mkdir d; chmod 0 d; find .", "Permission denied"),
    ],
)
def test_refusals_name_their_cause(script, message):
    result = run(script)
    assert result.exit_code != 0
    assert message in result.stderr


def test_rm_removes_a_tree_deeper_than_a_path_can_name():
    result = run("(for i in {1..3000}; do mkdir dd; cd -P dd; done) 2>/dev/null; rm -r dd; ls")
    assert (result.stdout, result.stderr, result.exit_code) == ("", "", 0)


def test_patch_stays_in_its_folder():
    result = run(
        "mkdir d; echo a >f; printf -- '--- ../f\\n+++ ../f\\n@@ -1 +1 @@\\n-a\\n+b\\n' |"
        " patch -d d -p0 >/dev/null; echo $?; cat f"
    )
    assert result.stdout == "1\na\n"


@pytest.mark.parametrize(
    "command",
    [
        "diff -d <(seq 300000) <(seq 300000 | tac)",
        "cmp /dev/zero /dev/zero",
        "dd if=/dev/zero of=/dev/null",
        "bash -c 'yes | xargs -n1 true'",
        "bash -c 'x=$(printf %300000s); [[ $x == *(!(x))y ]]'",
    ],
)
def test_timeout_reaches_every_loop(command):
    result = run(f"timeout 0.3 {command} >/dev/null; echo $?", limits=Limits(timeout=20))
    assert result.stdout == "124\n"


def test_files_can_be_given_only_to_the_one_user():
    assert run("touch f; chown agent:agent f && chgrp -R 1000 . && install -o agent f g").success
    for script in ("chown root f", "chown :staff f", "chgrp 0 f", "install -o root f g"):
        result = run(f"touch f; {script}")
        assert result.exit_code == 1
        assert "the only user and group here is agent" in result.stderr
    assert "Operation not permitted" in run("chown agent /usr").stderr


def test_df_follows_what_is_written():
    row = "df -P . | awk 'NR == 2 { print $2, $3, $4 }'"
    result = run(f"{row}; head -c 2M /dev/zero > f; {row}")
    size, used, free, size_after, used_after, free_after = map(int, result.stdout.split())
    assert size == size_after
    assert used_after - used == free - free_after == 2048


def test_time_marks_what_it_does_not_measure():
    assert run("env time -f '%x %M' true").stderr == "0 ?\n"


def test_uuidgen_gives_new_random_uuids():
    first, second = (uuid.UUID(line) for line in run("uuidgen; uuidgen").stdout.split())
    assert first != second
    assert first.version == second.version == 4
