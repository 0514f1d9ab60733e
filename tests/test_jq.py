"""jq's limits, and where it differs from the real jq on purpose."""

import json
import shlex

import pytest

from amla_sandbox import Limits, Sandbox


def run(script, **limits):
    with Sandbox(limits=Limits(**limits)) as sandbox:
        return sandbox.run(script, "shell")


def jq(program, **limits):
    return run(f"jq -nc {shlex.quote(program)}", **limits)


SHARED = "reduce range(200) as $_ (0; [., .])"


@pytest.mark.parametrize(
    "program",
    [
        "0 | until(. < 0; . + 1)",
        "try (repeat(1) | empty) catch 1",
        "def f: f; f",
        "range(infinite) | empty",
        f"[{SHARED}] == [{SHARED}]",
        f"[{SHARED}, {SHARED}] | sort | length",
        f"{SHARED} | contains(.)",
        "reduce range(200) as $_ ([]; [., .]) | flatten",
        "[range(200000)] | contains(.)",
        '"a" * 10000000 | repeat(ascii_upcase) | empty',
    ],
)
def test_timeout_stops_it(program):
    result = run(f"timeout 0.05 jq -n {shlex.quote(program)}; echo $?")
    assert result.stdout == "124\n"


def test_endless_recursion_names_the_limit():
    result = jq("def depth: 1 + depth; depth")
    assert result.exit_code == 5
    assert "1000000 unfinished calls" in result.stderr


def test_tail_calls_do_not_count():
    program = "def count($n): if $n < 1100000 then count($n + 1) else $n end; count(0)"
    assert jq(program).stdout == "1100000\n"


@pytest.mark.parametrize(
    "program",
    [
        "[" * 5000 + "." + "]" * 5000,
        "." + " + ." * 5000,
        ".a" * 5000,
        "-" * 5000 + ".",
        ". as " + "[" * 5000,
    ],
    ids=["arrays", "sum", "fields", "signs", "pattern"],
)
def test_deep_programs_are_refused(program):
    result = jq(f"({program})")
    assert result.exit_code == 3
    assert "nested too deeply" in result.stderr


def test_long_programs_are_not_deep():
    assert jq("[" + ", ".join(["."] * 5000) + "] | length" + " | . + 1" * 5000).stdout == "10000\n"


def test_nested_arguments_compile_without_exploding():
    steps = "".join(f"def f{n + 1}(g): f{n}(g, g);" for n in range(60))
    assert jq(f"def f0(g): g; {steps} first(f60(7))").stdout == "7\n"


@pytest.mark.parametrize(
    ("start", "update"),
    [
        ("[]", ". + [$i]"),
        ("[]", ".[$i] = 1"),
        ("{}", '.["k\\($i)"] += 1'),
        ("{}", '.["k\\($i)"] = (.["k\\($i)"] // 0) + 1'),
        ("{}", '. + {("k\\($i)"): 1}'),
        ("{}", 'if has("k\\($i)") then . else setpath(["k\\($i)"]; 1) end'),
        ("{}", ".all += [$i] | .last = $i | if $i == 299999 then .all end"),
        ("{}", ".all |= . + [$i] | if $i == 299999 then .all end"),
        ("{}", "{all: (.all + [$i]), last: $i} | if $i == 299999 then .all end"),
        ("{}", '.all = (.all // {}) + {"k\\($i)": 1} | if $i == 299999 then .all end'),
        ("[]", ". as $before | $before + [$i]"),
    ],
)
def test_updates_happen_in_place(start, update):
    # Copying at each step would move 45 billion values, which no timeout allows.
    assert jq(f"reduce range(300000) as $i ({start}; {update}) | length").stdout == "300000\n"


@pytest.mark.parametrize(
    "program",
    [
        'reduce range(1000000) as $i (""; if length > 0 then "\\(.)123456789é" else "a" * 10 end)',
        'reduce range(1000000) as $i ({}; .text = .text + "01234" + "56789") | .text',
        '("0123456789" * 1000000) as $text | [range(0; 10000000; 10) | $text[.:. + 10]] | add',
    ],
)
def test_long_strings_are_not_copied_or_counted_at_each_step(program):
    assert jq(f"{program} | length").stdout == "10000000\n"


def test_keys_are_removed_in_place():
    program = """[range(300000) | tostring] as $keys | INDEX($keys[]; .)
        | reduce $keys[1:][] as $key (.; if has($key) then del(.[$key]) end | .last = $key)"""
    assert jq(program).stdout == '{"0":"0","last":"299999"}\n'


def test_slices_and_differences_of_long_arrays_are_cheap():
    assert jq("[range(300000)] | until(length < 2; .[1:])").stdout == "[299999]\n"
    assert jq("[range(300000)] | . - map(. + 1)").stdout == "[0]\n"


def test_printing_waits_for_its_reader():
    assert run(f"jq -nc {shlex.quote(SHARED)} | head -c 5", memory=32 << 20).stdout == "[[[[["


def test_streaming_needs_little_memory():
    script = (
        """yes '{"a": [1, "two", {"b": 3.50}]}' | head -n 1000000 | jq -c '.a[2].c = .a' | wc -l"""
    )
    assert run(script, memory=32 << 20).stdout == "1000000\n"


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ('"éa" | gsub(""; "-")', "-é-a-"),
        ("[1, 2] | [reduce .[] as $x (0, 1; . + $x)]", [3, 4]),
        ("-1 | gmtime | mktime", -1),
        ('"abc" | [scan("(?=(..))")]', [["ab"], ["bc"]]),
        ('try range("a"; "b"; "c") catch .', "Range bounds must be numeric"),
        ("try jn(1e9; 1) catch .", "jn: the order must be at most 1000000"),
    ],
)
def test_differences(program, expected):
    assert json.loads(jq(program).stdout) == expected


def test_unknown_zone_is_an_error():
    result = run("TZ=Mars/Olympus jq -n '0 | localtime'")
    assert (result.stdout, result.exit_code) == ("", 5)
    assert "unknown time zone 'Mars/Olympus'" in result.stderr
