"""Telling the language of a script from its text."""

import pytest
from runners import ROOT, read_cases, run_wasm

CASES = [
    case
    for name in ("everyday", "openings")
    for case in read_cases(ROOT / f"tests/cases/{name}.jsonl")
]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_a_script_runs_without_its_language(case):
    got = run_wasm(case, detect=True)
    assert (got.stdout, got.exit_code) == (case["stdout"], case["exit_code"]), got.stderr


SHELL = [
    "echo 1",
    "x=1; echo $x",
    "# a comment (really)\necho 1",
    "f() { echo 1; }; f",
    "function f() {\n  echo 1\n}\nf",
    "function f { echo 1; }; f",
    "for ((i=1;i<2;i++)); do echo $i; done",
    "if (true); then echo 1; fi",
    "let x=1; echo $x",
    "(echo 1)",
    "{ echo 1; }",
    "[ a ] && echo 1",
    "export A=1; echo $A",
    "a=(1 2); echo $a",
    "type cd >/dev/null && echo 1",
    "node -e 'const a = 1; console.log(a)'",
    "cat <<EOF | wc -l\nconst a = () => 1;\nEOF",
    "/usr/bin/echo 1",
    "j='{}'\necho 1",
    "j={}; echo 1",
    "list=[1]; echo ${list:1:1}",
]
JAVASCRIPT = [
    "console.log(1)",
    "\ufeffconsole.log(1)",
    "// echo\nreturn 1",
    "let x=1; console.log(x)",
    "x = 1; console.log(x)",
    "x=1;console.log(x)",
    "function f() {\n  return 1\n}\nconsole.log(f())",
    "for (const done of [1]) console.log(done)",
    "if (true) { console.log(1) }",
    "[1].forEach(x => console.log(x))",
    "(async () => { console.log(1) })()",
    "(function () { console.log(1) })()",
    "'use strict'; console.log(1)",
    "type A = number; const a: A = 1; console.log(a)",
    "import fs from 'fs'; console.log(1)",
    "await shell('echo 1').then(r => console.log(+r))",
    "#!/usr/bin/env node\nconsole.log(1)",
    "sort = [1]; console.log(sort[0])",
    "process.stdout.write('1\\n')",
    "{ const a = 1; console.log(a) }",
    "Promise\n  .resolve(1).then(console.log)",
]


@pytest.mark.parametrize("script", SHELL + JAVASCRIPT)
def test_the_language_is_detected(sandbox, script):
    result = sandbox.run(script)
    assert (result.stdout, result.stderr) == ("1\n", "")
