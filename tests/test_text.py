"""What the text commands refuse, and that their limits hold."""

import pytest

from amla_sandbox import Limits, Sandbox


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("sort --debug", "not supported here"),
        ("sort $(printf -- '-k%d ' $(seq 65))", "too many keys: the limit is 64"),
        ("column -t -T 1", "not supported here"),
        (r"printf 'a\0b\n' | column -t", "NUL byte"),
        ("strings -d", "not supported here"),
        ("iconv -f EBCDIC-NOPE", "is not supported"),
        ("TZ=Mars/Base printf '%(%H)T' 0", "unknown time zone"),
        ("seq 3 >xaa; split -l1 xaa", "would overwrite input"),
    ],
)
def test_refusals(script, message):
    result = Sandbox().run(script, "shell")
    assert result.exit_code != 0
    assert message in result.stderr
    assert result.stdout == ""


def test_failed_conversion_in_place_keeps_the_file():
    result = Sandbox().run("echo aéb >f; iconv -t ascii -o ./f f; echo $?; cat f", "shell")
    assert result.stdout == "1\naéb\n"


def test_wc_total():
    result = Sandbox().run("seq 3 >a; wc -l --total=only a a; wc -l --total=never a a", "shell")
    assert result.stdout == "6\n 3 a\n 3 a\n"


@pytest.mark.parametrize(
    "command",
    [
        "yes | sort",
        "yes | uniq -c",
        "yes | tail -1",
        "yes | shuf -n1",
        "yes | paste -s",
        "yes | fmt",
        "wc /dev/zero",
        "seq inf",
        "shuf -r -e a",
        "tail -f a",
        "join -j2 a a",
    ],
)
def test_endless_work_can_be_stopped(command):
    script = f"seq 100000 >a; timeout 0.05 bash -c '{command}' >/dev/null; echo $?"
    assert Sandbox(limits=Limits(timeout=20)).run(script, "shell").stdout == "124\n"


def test_splitting_into_countless_parts_ends_at_a_limit():
    script = "seq 100000 >a; split -e -n 9000000000000000000 -a20 a"
    assert Sandbox(limits=Limits(files=1000)).run(script, "shell").limit == "files"
