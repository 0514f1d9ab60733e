"""Tools, pipes, limits, forks, saves and replays, with pandas."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from amla_sandbox import PAUSE, Limits, LostStateWarning, Sandbox, SandboxTool, replay

ROOT = Path(__file__).parents[3]
FRAME = "import numpy as np, pandas as pd\ndf = pd.DataFrame({'a': [1, 2], 'b': ['x', 'y']})\n"
TOOLS = {"double": lambda n: 2 * n}


def run(sandbox, script, language="python"):
    result = sandbox.run(script, language)
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout


def without_addon(program, *arguments):
    command = [sys.executable, "-c", f"import sys\nfrom amla_sandbox import *\n{program}"]
    variables = os.environ | {"AMLA_PANDAS": "0"}
    return subprocess.run([*command, *arguments], env=variables, capture_output=True, text=True)


def test_it_is_there_in_a_later_run_and_in_the_command(sandbox):
    seen = "import sys\nprint({'numpy', 'pandas', 'matplotlib', 'dateutil'} & set(sys.modules))"
    assert run(sandbox, seen + "\ndef kept(): return 7") == "set()\n"
    assert run(sandbox, FRAME + "print(df.a.sum() + kept())") == "10\n"
    command = "python3 -c 'import numpy; print(numpy.arange(4).sum())'; pip list | grep -c pandas"
    assert run(sandbox, command, "shell") == "6\n1\n"


@pytest.mark.parametrize(
    "script",
    [
        "from pandas.api.types import is_list_like",
        "import numpy.linalg as la, numpy.testing",
        "from matplotlib.figure import Figure",
        "from mpl_toolkits.mplot3d import Axes3D",
        "import dateutil.tz, pandas; pandas.Timestamp(0, tz=dateutil.tz.tzoffset('', 60))",
        "from PIL import Image, ImageDraw",
        "from pylab import *",
    ],
)
def test_any_import_may_come_first(sandbox, script):
    assert run(sandbox, script) == ""


def test_pandas_shows_its_versions(sandbox):
    assert "numpy" in run(sandbox, "import pandas as pd; pd.show_versions()")


def test_the_prompt_and_the_hints_say_what_there_is():
    assert "with pandas, numpy, matplotlib, " in SandboxTool(Sandbox()).get_description()
    assert "use `matplotlib`" in Sandbox().run("import seaborn").stderr
    plain = without_addon(
        "print(SandboxTool(Sandbox()).get_description(), Sandbox().run('import pandas').stderr)"
    )
    assert "no pandas or numpy" in plain.stdout
    assert "`sqlite3`" in plain.stdout and "install amla-sandbox-pandas" in plain.stdout


def test_an_operators_copy_with_native_code_is_passed_over(tmp_path):
    files = {"wanted-1.dist-info/WHEEL": "Tag: py3-none-any", "wanted-1.dist-info/REQUESTED": ""}
    files |= {f"{name}/__init__.py": "raise ImportError" for name in ("numpy", "cycler")}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    sandbox = Sandbox(packages=[tmp_path])
    assert run(sandbox, "import cycler, numpy\nprint(numpy.ones(2).sum())") == "2.0\n"
    sandbox = Sandbox()
    sandbox.fs.write("numpy.py", "mine = 1")
    assert run(sandbox, "import numpy\nprint(numpy.mine)") == "1\n"


@pytest.mark.parametrize(
    "call",
    [
        "df.a.apply(lambda n: double(n))",
        "df.a.map(double)",
        "df.apply(lambda row: double(row.a), axis=1)",
        "df[['a']].map(double).a",
        "df.groupby('b').a.apply(lambda s: double(s.iloc[0]))",
        "df.groupby('b').a.agg(lambda s: double(s.sum()))",
        "df.groupby('b').a.transform(lambda s: double(s.sum()))",
        "df.a.rolling(1).apply(lambda s: double(s.sum()))",
        "df.assign(c=lambda d: [double(n) for n in d.a]).c",
        "df.b.str.replace('.', lambda m: str(double(ord(m[0]) - 119)), regex=True)",
        "pd.read_csv(io.StringIO('a\\n1\\n2'), converters={'a': lambda n: double(int(n))}).a",
        "np.vectorize(double)(df.a)",
        "np.apply_along_axis(lambda r: double(r[0]), 1, df[['a']].values)",
        "np.fromiter((double(n) for n in df.a), int)",
    ],
)
def test_a_run_waits_for_approval_inside(call):
    sandbox = Sandbox(tools=TOOLS, approve=lambda request: PAUSE)
    result = sandbox.run(f"import io\n{FRAME}print([int(n) for n in {call}])", "python")
    assert result.pending, result.stderr
    sandbox = sandbox.restore(sandbox.save())
    while sandbox.pending:
        result = sandbox.decide(sandbox.pending[0], True)
    assert (result.stdout, result.stderr) == ("[2, 4]\n", "")


def test_a_call_from_where_it_cannot_wait_fails_clearly():
    script = """
class Odd:
    def __add__(self, other): return double(1)
    __radd__ = __add__
pd.Series([Odd(), Odd()]).groupby([0, 0]).sum()
"""
    result = Sandbox(tools=TOOLS).run(FRAME + script, "python")
    assert result.exit_code == 1 and "cannot wait" in result.stderr


def test_numpy_and_pandas_values_are_a_tools_arguments():
    sandbox = Sandbox(tools={"echo": lambda value: value})
    values = (
        "[df.a[0], np.float32(.5), np.True_, df.a.values, df.a, pd.Timestamp(0), pd.NA, pd.NaT]"
    )
    printed = "[1, 0.5, True, [1, 2], [1, 2], '1970-01-01T00:00:00', None, None]\n"
    assert run(sandbox, f"{FRAME}print(echo({values}))") == printed
    script = "a = df.set_index('b').a\nprint(echo([a.where(a < 2).astype('Int64')]))"
    assert run(sandbox, script) == "[{'x': 1, 'y': None}]\n"
    assert "to_dict('records')" in sandbox.run("echo(df)", "python").stderr


@pytest.mark.parametrize(
    "read",
    [
        "pd.read_csv(sys.stdin, header=None)[0]",
        "pd.read_csv('/dev/stdin', header=None)[0]",
        "pd.concat(pd.read_csv(sys.stdin.buffer, header=None, chunksize=9999))[0]",
        "pd.read_json(sys.stdin, lines=True)[0]",
        "np.loadtxt(sys.stdin, dtype=int)",
    ],
)
def test_it_reads_from_a_slow_pipe(sandbox, read):
    program = f"import sys, numpy as np, pandas as pd; print({read}.sum())"
    script = f'{{ seq 50000; sleep 0.02; seq 50000; }} | python3 -c "{program}"'
    assert run(sandbox, script, "shell") == "2500050000\n"


def test_a_timeout_and_the_memory_limit_leave_the_earlier_variables():
    sandbox = Sandbox(limits=Limits(timeout=0.5, memory=64 << 20))
    run(sandbox, FRAME)
    for script, limit in [
        ("while True: df.apply(lambda row: row.a, axis=1)", "timeout"),
        ("np.broadcast_to(1., (10**6, 10**6)).sum()", "timeout"),
        ("m = np.ones((900, 900))\nwhile True: np.linalg.matrix_power(m, 10**9)", "timeout"),
        ("np.convolve(np.ones(10**6), np.ones(10**6))", "timeout"),
        ("pd.Series(['a' * 99]).str.match('(a+)+b')", "timeout"),
        ("import matplotlib.pyplot as plt\nwhile True: plt.gcf().canvas.draw()", "timeout"),
        ("big = pd.DataFrame({'k': [0] * 5000}); big.merge(big)", "memory"),
        ("all = [np.ones(10**6) for _ in range(100)]", "memory"),
    ]:
        assert sandbox.run(script, "python").limit == limit
        assert run(sandbox, "print(df.a.sum())") == "3\n"


def test_forks_have_their_own_frames_and_random_numbers(sandbox):
    run(sandbox, FRAME + "np.random.rand()")
    copies = [sandbox.fork(), sandbox.fork(), sandbox, Sandbox(), Sandbox()]
    assert run(copies[0], "df.loc[0, 'a'] = 9\nprint(df.a.sum())") == "11\n"
    assert run(sandbox, "print(df.a.sum())") == "3\n"
    draw = "import numpy as np\nprint(np.random.rand())"
    assert len({run(copy, draw) for copy in copies}) == 5
    run(sandbox, "np.random.seed(0)")
    assert run(sandbox.fork(), draw) == run(sandbox, draw) == "0.5488135039273248\n"


def test_a_recording_replays():
    sandbox = Sandbox(record=True, tools=TOOLS)
    printed = run(sandbox, FRAME + "print(df.a.map(double).sample(2), np.random.rand())")
    assert [result.stdout for result in replay(sandbox.recording())] == [printed]


# saved-frames-v2.bin was made by this, with pandas 3.0.6.
SAVED = """
import numpy as np, pandas as pd
days = pd.date_range('2024-01-02', periods=2, tz='Europe/Oslo')
df = pd.DataFrame({'n': pd.array([1, None]), 'word': ['x', 'y'], 'day': days})
df['kind'] = pd.Categorical(['a', 'a'])
grid = np.arange(6).reshape(2, 3)
"""


def test_frames_of_an_earlier_build_are_loaded():
    with pytest.warns(LostStateWarning, match="settings"):
        sandbox = Sandbox.load((Path(__file__).parent / "saved-frames-v2.bin").read_bytes())
    printed = run(sandbox, "print(df.to_csv(), df.dtypes.astype(str).tolist(), grid.sum(), pd.NA)")
    assert printed == (
        ",n,word,day,kind\n0,1,x,2024-01-02 00:00:00+01:00,a\n1,,y,2024-01-03 00:00:00+01:00,a\n"
        " ['Int64', 'str', 'datetime64[us, Europe/Oslo]', 'category'] 15 <NA>\n"
    )


def test_saves_pass_to_and_from_the_plain_python(sandbox, tmp_path):
    file = tmp_path / "saved"
    save = "s = Sandbox(); s.run('def f(): return 1'); open(sys.argv[1], 'wb').write(s.save())"
    without_addon(save, file)
    assert run(Sandbox.load(file.read_bytes()), "print(f())") == "1\n"
    load = "print(Sandbox.load(open(sys.argv[1], 'rb').read()).run('print(n)', 'python').stdout)"
    run(sandbox, "n = 5")
    file.write_bytes(sandbox.save())
    assert without_addon(load, file).stdout == "5\n\n"
    run(sandbox, FRAME)
    file.write_bytes(sandbox.save())
    assert "need amla-sandbox-pandas" in without_addon(load, file).stderr


def test_the_docs_examples(tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "tests")
    from test_docs import test_examples

    test_examples(ROOT / "docs/pandas.md", tmp_path, monkeypatch, capsys)
