"""Python as a language of the sandbox: what lasts, what stops it, and what it says it lacks."""

import textwrap

import pytest
from runners import ROOT, read_cases, run_wasm

from amla_sandbox import Limits, Sandbox


def run(sandbox, script, **options):
    result = sandbox.run(textwrap.dedent(script), "python", **options)
    assert (result.stderr, result.exit_code) == ("", 0)
    return result.stdout


# Model-written, with the results of CPython 3.13.5 on Linux.
CASES = read_cases(ROOT / "tests/cpython/cases.jsonl")


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(case):
    got = run_wasm(case, detect=True)
    assert (got.stdout, got.exit_code) == (case["stdout"], case["exit_code"]), got.stderr


def test_variables_last_through_errors_and_exits(sandbox):
    run(sandbox, "import os\ndef double(n): return 2 * n\nos.environ['A'] = 'set'")
    assert sandbox.run("x = 21\n1 / 0", "py").exit_code == 1
    assert sandbox.run("import sys\nsys.exit(3)", "python3").exit_code == 3
    assert run(sandbox, "print(double(x), flush=True)\nos.system('echo $A')") == "42\nset\n"
    assert sandbox.run("python3 -c 'print(x)'", "shell").stderr.endswith("is not defined\n")


def test_a_tracer_sees_only_scripts_and_an_alarm_ends_with_its_run(sandbox):
    run(sandbox, "import signal, sys\nsignal.setitimer(signal.ITIMER_REAL, 0.2)")
    run(sandbox, "sys.settrace(lambda frame, *rest: print(frame.f_code.co_name))")
    assert run(sandbox, "import time\ntime.sleep(0.3)") == "<module>\n"


def test_python_starts_again_if_a_script_has_broken_it(sandbox):
    assert sandbox.run("import builtins\nbuiltins.len = None", "python").exit_code == 120
    assert "starts again" in sandbox.run("pass", "python").stderr
    assert run(sandbox, "print(len('a'))") == "1\n"


def test_a_function_keeps_the_lines_of_its_own_script(sandbox):
    run(sandbox, "def broken():\n    return {}['key']")
    lines = sandbox.run("broken()", "python").stderr.splitlines()
    assert [line.strip() for line in lines if not line.strip().startswith("~")] == [
        "Traceback (most recent call last):",
        'File "<script2>", line 1, in <module>',
        "broken()",
        'File "<script>", line 2, in broken',
        "return {}['key']",
        "KeyError: 'key'",
    ]


def test_all_languages_share_one_folder(sandbox):
    sandbox.shell("mkdir -p a/b; cd a")
    assert run(sandbox, "import os\nprint(os.getcwd())\nos.chdir('b')") == "/workspace/a\n"
    assert sandbox.restore(sandbox.save()).shell("pwd") == "/workspace/a/b\n"
    assert sandbox.shell("pwd; echo $OLDPWD") == "/workspace/a/b\n/workspace/a\n"
    assert sandbox.execute("console.log(process.cwd()); process.chdir('..')") == "/workspace/a/b\n"
    assert run(sandbox, "print(os.getcwd())") == "/workspace/a\n"
    run(sandbox, "import tempfile\nwith tempfile.TemporaryDirectory() as gone: os.chdir(gone)")
    assert run(sandbox, "print(os.getcwd())") == "/workspace\n"


def test_open_files_are_flushed_and_stay_open(sandbox):
    run(sandbox, "import sqlite3\nf = open('a', 'w')\nf.write('1')\ndb = sqlite3.connect('db')")
    assert sandbox.fs.read("a") == b"1"
    run(sandbox, "f.write('2')\ndb.execute('create table t(a)')")
    assert sandbox.fs.read("a") == b"12"


def test_each_run_has_its_own_streams(sandbox):
    assert run(sandbox, "print(input())", stdin="a\nb\n") == "a\n"
    script = "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nprint(input())"
    assert run(sandbox, script, stdin="c\n") == "c\n"
    run(sandbox, "sys.stdout = io.StringIO()")
    assert run(sandbox, "print('d')") == "d\n"


def test_an_edited_module_is_imported_again(sandbox):
    sandbox.fs.write("outer.py", "from inner import n")
    for n in ("1", "2"):
        sandbox.fs.write("inner.py", f"n = {n}")
        assert run(sandbox, "import outer\nprint(outer.n)") == f"{n}\n"


def test_a_module_of_the_users_hides_the_librarys(sandbox):
    sandbox.fs.write("statistics.py", "mine = True")
    assert run(sandbox, "import statistics\nprint(statistics.mine)") == "True\n"
    assert sandbox.shell("python3 -c 'from statistics import mine; print(mine)'") == "True\n"


def test_a_module_that_hides_the_librarys_is_imported_again_after_an_edit(sandbox):
    run(sandbox, "pass")
    for n in ("1", "2"):
        sandbox.fs.write("statistics.py", f"n = {n}")
        assert run(sandbox, "import statistics\nprint(statistics.n)") == f"{n}\n"


def test_the_hosts_environment_and_mounts_are_seen(tmp_path):
    (tmp_path / "helper.py").write_text("import time\nzone = time.tzname")
    env = {"PYTHONPATH": "/workspace/lib", "TZ": "Europe/Oslo"}
    sandbox = Sandbox(env=env, mounts={"/workspace/lib": tmp_path})
    assert run(sandbox, "import helper\nprint(helper.zone)") == "('CET', 'CEST')\n"


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("[1, 'a']", "[1, 'a']\n"),
        ("x = 'a'\nx", "a\n"),
        ("import asyncio\nawait asyncio.sleep(0, 5)", "5\n"),
        ("print(1)\n2", "1\n"),
        ("import os\nos.system('echo 1')", "1\n"),
        ("x = 1", ""),
        ("None", ""),
    ],
)
def test_a_lenient_run_shows_a_last_value_if_nothing_was_printed(sandbox, script, shown):
    assert run(sandbox, script, lenient=True) == shown
    assert run(sandbox, "[1]") == ""


SPIN = "while True: pass"
UNSTOPPABLE = [
    f"while True:\n  try:\n    {SPIN}\n  except BaseException: print('caught')",
    f"try:\n  {SPIN}\nfinally:\n  print('caught')\n  {SPIN}",
    "import contextlib as c, time\nwhile True:\n  with c.suppress(BaseException): time.sleep(9)",
    f"class A:\n  def __del__(self):\n    {SPIN}\nwhile True: A()",
    "import re\nre.match('(a*)*b', 'a' * 99)",
    "9 ** 9 ** 9",
    "import asyncio\nawait asyncio.sleep(99)",
    f"import asyncio\nasync def f():\n  {SPIN}\nasyncio.run(f())",
    "import subprocess\nsubprocess.run(['sleep', '99'])",
    f"import threading\ndef f():\n  {SPIN}\nthreading.Thread(target=f).start()",
    f"from concurrent.futures import *\ndef f(n):\n  {SPIN}\n"
    "with ThreadPoolExecutor(2) as pool: list(pool.map(f, range(9)))",
    "import sqlite3\nsqlite3.connect('').execute("
    "'with recursive c(n) as (select 1 union all select n from c) select count(*) from c')",
    f"import unittest\nclass T(unittest.TestCase):\n  def test(self):\n    {SPIN}\nunittest.main()",
]


@pytest.mark.parametrize("script", UNSTOPPABLE)
def test_a_stop_cannot_be_caught_and_keeps_output_and_variables(script):
    sandbox = Sandbox(limits=Limits(timeout=0.2))
    result = sandbox.run(f"kept = 7\nprint('before')\n{script}", "python")
    assert (result.limit, result.stdout, result.rolled_back) == ("timeout", "before\n", False)
    assert result.stderr == "amla: timeout limit of 0.2 s reached\n"
    after = "import asyncio, time\ntime.sleep(0.01)\nprint(await asyncio.sleep(0, kept))"
    assert run(sandbox, after) == "7\n"


DEEP = {
    "calls": "def f(): f()\nf()",
    "through C": "def f(n): return list(map(f, [n]))\nf(0)",
    "repr": "a = []\nfor _ in range(10**5): a = [a]\nrepr(a)",
    "comparison": "a, b = [], []\nfor _ in range(10**5): a, b = [a], [b]\na == b",
    "JSON": "import json\njson.loads('[' * 10**5)",
    "pickle": "import pickle\na = []\nfor _ in range(10**5): a = [a]\npickle.dumps(a)",
    "hash": "class A:\n  def __hash__(self): return hash(A())\n{A()}",
    "thread": "from concurrent.futures import *\ndef f(n): return list(map(f, [n]))\n"
    "ThreadPoolExecutor().submit(f, 0).result()",
}


@pytest.mark.parametrize("script", DEEP.values(), ids=DEEP)
def test_deep_recursion_is_an_error(sandbox, script):
    result = sandbox.run(f"import sys\nsys.setrecursionlimit(10**5)\n{script}", "python")
    assert (result.limit, result.rolled_back) == ("recursion", False)
    assert result.stderr.splitlines()[-1].startswith("RecursionError: maximum recursion depth")


def test_recursion_goes_as_deep_as_it_does_natively(sandbox):
    script = """
        import functools, sys
        sys.setrecursionlimit(10**6)
        def plain(n): return n and plain(n - 1) + 1
        @functools.cache
        def cached(n): return n and cached(n - 1) + 1
        chain = None
        for _ in range(10**5): chain = [chain]
        del chain
        print(plain(10**5), cached(3000))
    """
    assert run(sandbox, script) == "100000 3000\n"


def test_each_sandbox_and_fork_draws_its_own_numbers(sandbox):
    draw = "import random, uuid\nprint(random.random(), own.random(), uuid.uuid4())"
    run(sandbox, f"import random\nown = random.Random()\nseeded = random.Random(1)\n{draw}")
    copies = [sandbox.fork(), sandbox.fork(), sandbox]
    drawn = [word for copy in copies for word in run(copy, draw).split()]
    drawn += [run(Sandbox(), "import random\nprint(random.random())") for _ in range(2)]
    drawn += sandbox.shell(
        "for i in 1 2; do python3 -c 'import random as r; print(r.random())'; done"
    ).split()
    assert len(set(drawn)) == 13
    assert {run(copy, "print(seeded.random())") for copy in copies} == {"0.13436424411240122\n"}


def test_threads_take_turns_in_the_same_order_every_time():
    script = """
        import threading
        order = []
        def count(name):
            for _ in range(30000):
                if order[-1:] != [name]: order.append(name)
        threads = [threading.Thread(target=count, args=[name]) for name in 'abc']
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        print(''.join(order))
    """
    (order,) = {run(Sandbox(), script) for _ in range(3)}
    assert len(order) > 10


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("import socket\nsocket.create_connection(('example.invalid', 80))", "list_tools()"),
        ("import ssl, urllib.request as u\nu.urlopen('https://example.invalid')", "list_tools()"),
        ("import boto3", "list_tools()"),
        ("import ctypes", "native code"),
        ("import multiprocessing\nmultiprocessing.Pool(2)", "ThreadPoolExecutor"),
        ("import concurrent.futures as f\nf.ProcessPoolExecutor().submit(id, 1)", "ThreadPool"),
    ],
)
def test_what_is_missing_names_what_works(sandbox, script, advice):
    result = sandbox.run(script, "python")
    assert result.exit_code == 1
    assert advice in result.stderr.splitlines()[-1]


def test_a_commands_last_line_is_pythons_own(sandbox):
    lines = sandbox.run("python3 -c 'import ctypes'", "shell").stderr.splitlines()
    assert "native code" in lines[0]
    assert lines[-1] == "ModuleNotFoundError: No module named 'ctypes'"


def test_every_module_of_the_library_imports_or_is_known_to_be_missing(sandbox):
    script = """
        import importlib, sys, warnings
        warnings.simplefilter('ignore')
        for name in sorted(sys.stdlib_module_names - {'this'}):
            try: name[0] == '_' or importlib.import_module(name)
            except ImportError: print(name, end=' ')
    """
    assert run(sandbox, script) == (
        "antigravity ctypes curses ensurepip idlelib msvcrt nt readline syslog tkinter turtle "
        "turtledemo venv winreg winsound "
    )


def test_no_except_catches_the_end_of_memory():
    sandbox = Sandbox(limits=Limits(memory=64 << 20))
    sandbox.run("kept = [1]", "python")
    script = "while 1:\n try: kept.append('a' * len(kept))\n except BaseException: pass"
    result = sandbox.run(script, "python")
    assert (result.limit, result.rolled_back) == ("memory", True)
    assert sandbox.run("print(kept)", "python").stdout == "[1]\n"


def test_a_thread_pool_can_be_dropped_without_closing(sandbox):
    sandbox.run("from multiprocessing.pool import ThreadPool", "python")
    for _ in range(3):
        assert sandbox.run("print(ThreadPool(2).map(abs, [-3]))", "python").stdout == "[3]\n"


@pytest.mark.parametrize("ending", ["os._exit(0)", "os.abort()", "os.kill(os.getpid(), 9)"])
def test_a_run_that_ends_the_process_says_what_is_lost(sandbox, ending):
    sandbox.run("import os; open('kept', 'w').write('x')", "python")
    assert "its variables are gone" in sandbox.run(ending, "python").stderr
    assert sandbox.run("print('os' in dir(), open('kept').read())", "python").stdout == "False x\n"
