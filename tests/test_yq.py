"""yq's recorded cases, its limits, and where it differs from the real yq on purpose."""

import pytest
from runners import ROOT, read_cases, run_wasm

from amla_sandbox import Limits, Sandbox

CASES = read_cases(ROOT / "tests/cases/programs/yq.jsonl")
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 60)
)


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(case):
    got = run_wasm(case)
    assert (got.stdout, got.exit_code) == (case["stdout"], case["exit_code"]), got.stderr


def test_pausing_changes_no_result():
    for case in CASES[::8]:
        got = run_wasm({**case, "script": f"export AMLA_FORCE_PAUSES=7\n{case['script']}"})
        assert got.stdout == case["stdout"], case["id"]


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("a: 1\n b: 2\n", ".", "bad file 'in': yaml: line 2, column 3: mapping values"),
        ("a: *b\n", ".", "unknown anchor 'b'"),
        ("[" * 5000, ".", "exceeded max depth of 1000"),
        ("[" * 5000 + "]" * 5000, "-p json .", "more than 2000 levels"),
        ("<a>" * 5000, "-p xml .", "more than 2000 levels"),
        ("<a><b></a>", "-p xml .", "line 1: XML syntax error: element <b> closed by </a>"),
        ("a = [" * 5000, "-p toml .", "toml: expected a value"),
        ("a,b\n1,2\n3\n", "-p csv .", "line 3: wrong number of fields"),
        ("a=1\na.b=2\n", "-p props .", "line 2: 'a.b' is under a key that has a value"),
        ("a: &a [*a]\n", "-o json .", "in a cycle"),
        ("a: &a {<<: *a}\n", ".a.b", "in a cycle"),
        ("a: eval(.a)\n", "'eval(.a)'", "more than 2000 levels"),
        ("a: 1\n", "'" + "(" * 5000 + "'", "more than 2000 levels"),
        ("a: 1\n", "'[.a] | add'", "ireduce"),
        ("a: 1\n", "--arg a b .", "strenv"),
        ("a: 1\n", "-C .", "--colors is not supported here"),
        ("a: 1\n", "-o toml .", "writing TOML is not supported here"),
        ("a: 1\n", "-o hcl .", "the format 'hcl' is not supported here"),
        ("a: 1\n---\na: x\n", "'.a -= 1'", "!!str (a) cannot be"),
    ],
    ids=lambda value: value[:20],
)
def test_an_edit_that_fails_says_why_and_changes_nothing(sandbox, text, arguments, message):
    sandbox.fs.write("in", text)
    result = sandbox.run(f"yq -i {arguments} in; echo $?; ls; cat in", "shell")
    assert result.stdout == f"1\nin\n{text}"
    assert message in result.stderr


def test_an_edit_keeps_modes_and_links(sandbox):
    script = (
        "echo 'a: 1' > f; chmod 600 f; ln -s f l; yq -i '.a = 2' l; stat -c %a f; readlink l; cat f"
    )
    assert sandbox.run(script, "shell").stdout == "600\nf\na: 2\n"


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (LAUGHS, "-o json ."),
        (MERGES, ".a59.y"),
        (MERGES, "'.a59 |= explode(.)'"),
        ("a: []", "'.a[2000000000]'"),
        ("[1, 2, 3, 4, 5, 6, 7, 8]", "'" + ". as $all | .[] as $x | " * 20 + "select(false)'"),
        ("a" * 60 + "b", "'test(\"^(a|aa)+$\")'"),
    ],
    ids=["aliases", "merges", "explode", "padding", "loops", "regex"],
)
def test_a_runaway_ends_and_the_sandbox_goes_on(text, arguments):
    with Sandbox(limits=Limits(timeout=0.3, memory=128 << 20)) as sandbox:
        sandbox.fs.write("in", text)
        result = sandbox.run(f"yq {arguments} in", "shell")
        assert result.exit_code != 0
        assert result.stderr
        assert sandbox.run("test -s in", "shell").exit_code == 0


def test_memory_grows_with_one_document_and_not_with_the_sum():
    script = """
        seq 100000 | sed 's/.*/---\\nn: &/' | yq -N .n | tail -1
        seq 20000 | sed 's/^/- /' | yq '.[] as $n ireduce ([]; . + [$n]) | length'
    """
    with Sandbox(limits=Limits(memory=48 << 20)) as sandbox:
        assert sandbox.run(script, "shell").stdout == "100000\n20000\n"


@pytest.mark.parametrize(
    ("text", "arguments", "want"),
    [
        ("# a\rb: 1\r", ".b", "1\n"),
        ("a,b\n#1,x\n", "-p csv '.[0].a'", "#1\n"),
        ("a: >\n  x\n    y\n", ". | yq -o json .a", '"x\\n  y\\n"\n'),
        ("a: [] # none\n", "-P", "a: [] # none\n"),
    ],
)
def test_what_the_real_yq_damages_is_kept(sandbox, text, arguments, want):
    assert sandbox.run(f"yq {arguments}", "shell", stdin=text).stdout == want
