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
    "DEBUG=True\necho 1",
    "print() { echo 1; }\nprint",
    "for host in a:80; do echo 1; done",
    "python3 <<EOF\nimport os\nprint(1)\nEOF",
    "cat > a.py << 'EOF'\ndef f(): print(1)\nf()\nEOF\npython3 a.py",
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
    "print(1)\nfunction print(x) { console.log(x) }",
    "import fs, {constants} from 'fs'; console.log(1)",
    "x = {None: 1, not: 2}; console.log(x.None)",
    "Promise\n  .resolve(1).then(console.log)",
]
PYTHON = [
    "print(1)",
    "\ufeffprint(1)\r\n",
    "#!/usr/bin/env python3\nprint(1)",
    '"""A docstring; with $ and `."""\nimport sys\nsys.stdout.write("1\\n")',
    "# it's a comment\nx = 1\nprint(x)",
    "x=1;print(x)",
    "from math import pi as p; print(int(p) - 2)",
    "import os.path, sys as s\nprint(1)",
    "for i in [1]: print(i)",
    "if (1 > 0):\n    print(1)",
    "done = False\nwhile not done:\n    done = True\n    print(1)",
    "def f(): return 1\nprint(f())",
    "async def f(): print(1)\nawait f()",
    "class A: n = 1\nprint(A.n)",
    "@(lambda f: f())\ndef f(): print(1)",
    "try:\n    1 / 0\nexcept Exception:\n    print(1)",
    "with open('f', 'w') as f: print(1)",
    'date = {\'a\': 1}\nprint(f"{date["a"]}")',
    "sort, cat = 1, 2\nprint(sort)",
    pytest.param(f"rows = {[1] * 40000}\nprint(rows[0])", id="long"),
    "n: int = 1\nprint(n)",
    "type A = int\nprint(1)",
    "[print(x) for x in (1,)]",
    "rows = [\n  1,  # one\n]\nprint(*rows)",
    "script = '''\nfor x in a; do\n  echo $x\ndone\n'''\nprint(1)",
    "print(3 // 2 if 'a' 'b' else 0, end='\\n')",
]


@pytest.mark.parametrize("script", SHELL + JAVASCRIPT + PYTHON)
def test_the_language_is_detected(sandbox, script):
    result = sandbox.run(script)
    assert (result.stdout, result.stderr) == ("1\n", "")


def test_a_script_that_suits_both_goes_to_the_latest_of_javascript_and_python(sandbox):
    sandbox.run("x = [1]", "python")
    sandbox.run("x = [2]", "javascript")
    assert sandbox.run("x.at(0) + 1", lenient=True).stdout == "3\n"
    sandbox.run("pass", "python")
    sandbox.run("true", "shell")
    assert sandbox.run("x[0] + 1", lenient=True).stdout == "2\n"
    assert sandbox.run("console.log(x[0])").stdout == "2\n"
    assert sandbox.run("pwd").stdout == "/workspace\n"


def test_a_function_that_javascript_has_is_no_sign_of_python(sandbox):
    sandbox.run("const print = (x) => console.log(x + '1')")
    assert sandbox.run("print(1)").stdout == "11\n"
