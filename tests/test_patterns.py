"""Limits and refusals of grep, rg and sed, which have no reference tool to record."""

import pytest

from amla_sandbox import Limits, Sandbox

MANY_AS = "printf 'a%.0s' {1..200} > f; echo '!' >> f; "


def run(script, **limits):
    with Sandbox(limits=Limits(**limits)) as sandbox:
        return sandbox.run(script, "shell")


@pytest.mark.parametrize(
    "command",
    [
        "grep -cE '^(a*)*(a|aa)+$' f",
        "grep -cP '^(a+)+$' f",
        "sed -nE 's/^(a*)*(a|aa)+$/\\2/p' f | grep -c .",
    ],
)
def test_nested_repeats_get_an_answer(command):
    assert run(MANY_AS + command).stdout == "0\n"


def test_groups_are_found_where_backtracking_would_explode():
    assert run(MANY_AS + "sed -E 's/^((a|aa)+b|(a+)+(!))/\\4/' f").stdout == "!\n"


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("grep -P '^(?=a)(a+)+$' f", 2),
        ("grep -vE '^(a*)*(a*)*(a*)*\\1\\2\\3$' f", 2),
        ("sed -E '/^(a*)*(a*)*(a*)*\\1\\2\\3$/d' f", 4),
    ],
)
def test_a_match_that_gives_up_is_an_error(command, status):
    result = run(MANY_AS + command)
    assert (result.stdout, result.exit_code) == ("", status)
    assert "backtracking limit" in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "grep -P '(?=a)a*+[bc]' big",
        "grep -E '(a*)(a*)\\1\\2[bc]' big",
        "grep -E 'a{30000}[bc]{2}' big",
        "sed ':a; s/a/a/; ta' big",
    ],
)
def test_a_timeout_stops_a_match_and_keeps_the_files(command):
    with Sandbox(limits=Limits(timeout=0.3)) as sandbox:
        sandbox.fs.write("big", "a" * 3_000_000 + "!b\n")
        assert sandbox.run("echo kept > note; " + command, "shell").limit == "timeout"
        assert sandbox.fs.read("note") == b"kept\n"


def test_a_stopped_edit_leaves_the_file():
    result = run("seq 3 > f; timeout 0.1 sed -i '2{:a;ba}' f; cat f; ls")
    assert result.stdout == "1\n2\n3\nf\n"


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("((a{200}){200}){200}", "too big"),
        ("(" * 300 + "a" + ")" * 300, "nested too deeply"),
        ("a" + "{1}" * 5000, "nested too deeply"),
    ],
    ids=["counts", "groups", "repeats"],
)
def test_absurd_patterns_are_refused(pattern, message):
    result = run(f"echo a | grep -E '{pattern}'")
    assert result.exit_code == 2
    assert message in result.stderr


def test_an_automaton_that_outgrows_its_cache_still_matches():
    lines = [format(i * 2654435761 % 2**32, "032b") for i in range(60_000)]
    with Sandbox() as sandbox:
        sandbox.fs.write("bits", "\n".join(lines) + "\n")
        result = sandbox.run("grep -cE '1[01]{20}$' bits", "shell")
    assert int(result.stdout) == sum(line[-21] == "1" for line in lines)


def test_grep_explains_a_digit_class():
    result = run("echo 1 | grep -E '\\d'")
    assert result.exit_code == 1
    assert "grep -P" in result.stderr


def test_rg_searches_the_folder_unless_something_is_piped():
    assert run("echo hit > f; rg hit; echo piped hit | rg hit").stdout == "f:hit\npiped hit\n"


@pytest.mark.parametrize("start", ["", "(?#)"])
def test_perl_complements_match_beyond_ascii_as_in_newer_grep(start):
    script = rf"for p in '\S+' '\W' '\D+'; do echo 'café—1' | grep -oP '{start}'$p; done"
    assert run(script).stdout == "café—1\n—\ncafé—\n"
