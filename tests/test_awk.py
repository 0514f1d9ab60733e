"""What awk refuses, its limits, and where it is safer than gawk."""

import pytest

from amla_sandbox import Limits, Sandbox


def run(script):
    return Sandbox().run(script, "shell")


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ('@load "ordchr"', "only @include is supported here"),
        ('BEGIN { print SYMTAB["x"] }', "SYMTAB is not supported here"),
        ("BEGIN { print " + "(" * 600 + "1" + ")" * 600 + " }", "nested more than 500 deep"),
        ("BEGIN " + "{" * 600 + "}" * 600, "nested more than 500 deep"),
        ("BEGIN { print " + "$" * 600 + "1 }", "nested more than 500 deep"),
        ("BEGIN { print 1" + "+1" * 2000 + " }", "more than 1500 operators"),
        ("function f() { f() } BEGIN { f() }", "nested more than 1000000 deep"),
        ("BEGIN { $1e9 = 1 }", "more than 10000000 fields"),
        ('BEGIN { CONVFMT = "%s"; print 0.5 "" }', "must be a format for a number"),
        ('BEGIN { ENVIRON["TZ"] = "Mars/Base"; print strftime() }', "unknown time zone"),
        (
            'function by() { system("true") } BEGIN { split("a b", x); asort(x, y, "by") }',
            "cannot wait",
        ),
        (
            'function by() { asort(x, y, "by") } BEGIN { split("a b", x); by() }',
            "comparison functions are nested",
        ),
    ],
    ids=lambda text: text[:30],
)
def test_refusals(program, message):
    result = run(f"awk '{program}'")
    assert result.exit_code != 0
    assert message in result.stderr
    assert result.stdout == ""


def test_an_error_names_the_line_the_file_and_the_record():
    result = run("printf '2\\n0\\n' >n; awk '\n{ print 4 / $1 }' n")
    assert result.stdout == "2\n"
    assert result.stderr == (
        "awk: cmd. line:2: (FILENAME=n FNR=2) fatal: division by zero attempted\n"
    )


def test_a_failed_edit_in_place_keeps_the_file():
    result = run("printf '2\\n0\\n' >n; awk -i inplace '{ print 4 / $1 }' n; echo $?; cat n; ls -A")
    assert result.stdout == "2\n2\n0\nn\n"


@pytest.mark.parametrize(
    "step",
    [
        's = s ? s "é" $0 : "é" $0',
        's = (s ? s "é" : "é") $0',
        'if (length(s) < 1e9) s = s "é" $0',
    ],
)
def test_appending_does_not_copy(step):
    script = f"yes 123456789 | head -500000 | awk '{{ {step} }} END {{ print length(s) }}'"
    assert run(script).stdout == "5000000\n"


def test_a_long_string_can_be_read_backwards():
    program = """BEGIN { for (i = 0; i < 500000; i++) s = s "aé"
        for (i = length(s); i > 0; i--) n += substr(s, i, 1) == "é"; print n }"""
    assert run(f"awk '{program}'").stdout == "500000\n"


def test_deeply_nested_arrays_are_freed_without_recursion():
    program = "function f(a, n) { a[0]; if (n) f(a[1], n - 1) } BEGIN { f(x, 200000); delete x }"
    assert run(f"awk '{program} END {{ print length(x) }}' /dev/null").stdout == "0\n"


@pytest.mark.parametrize(
    "program",
    [
        "BEGIN { while (1) ; }",
        'function by() { while (1) ; } BEGIN { split("a b", x); asort(x, y, "by") }',
        "BEGIN { ARGC = 1e18 } 1",
        'BEGIN { $0 = sprintf("%9000000s", "é"); while (1) { a[$0]; length() } }',
    ],
)
def test_loops_can_be_stopped(program):
    sandbox = Sandbox(limits=Limits(timeout=20))
    assert sandbox.run(f"timeout 0.05 awk '{program}'; echo $?", "shell").stdout == "124\n"
