"""What pandas costs in the sandbox, beside a native Python that has it: pandas_costs.py PYTHON."""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from python_costs import private_memory

from amla_sandbox import Sandbox, precompile_module

SMALL = "import pandas as pd\nprint(pd.DataFrame({'a': [1, 2, 3]})['a'].sum())"
READ = "import numpy as np, pandas as pd\ndf = pd.read_csv('sales.csv')\n"
# What comes before the clock starts, and what is timed.
JOBS = {
    "`read_csv` and a `groupby`": (
        "import pandas as pd",
        "df = pd.read_csv('sales.csv')\nprint(df.groupby('region').price.agg(['count', 'max']))",
    ),
    "sort": (READ, "print(df.sort_values(['price', 'id']).id.iloc[::200000].tolist())"),
    "merge": (READ, "print(len(df.merge(df[['id', 'units']], on='id')))"),
    "dates and a pivot table": (
        READ,
        "df['month'] = pd.to_datetime(df.day).dt.month\n"
        "print(df.pivot_table('units', 'month', 'region', 'sum'))",
    ),
    "string methods": (READ, "print(df['product'].str.upper().str.contains('7').sum())"),
    "`to_csv`": (READ, "print(len(df.head(200000).to_csv()))"),
    "arithmetic on a column": (
        READ + "x = df.price.to_numpy()",
        "print(round(sum(float((x * i + 1).sum()) for i in range(50)), -3))",
    ),
    "a 400 by 400 matrix product": (
        "import numpy as np\nx = np.arange(160000.).reshape(400, 400) % 7\nx @ x",
        "print((x @ x).sum())",
    ),
    "a line chart as PNG": (
        "import matplotlib.pyplot as plt",
        "plt.plot(range(100)); plt.title('Sales'); plt.savefig('a.png'); plt.close()",
    ),
}
NATIVE = """
import json, sys, time
before, job = json.loads(sys.argv[1])
exec(before)
started = time.process_time()
exec(job)
print(time.process_time() - started, file=sys.stderr)
"""
ROUNDS = 3


def sales(size: int) -> str:
    draw = random.Random(1)
    lines, regions = ["id,day,region,product,units,price\n"], ["north", "south", "east", "west"]
    while (size := size - len(lines[-1])) > 0:
        day = f"2024-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}"
        what = f"{draw.choice(regions)},item-{draw.randrange(5000)},{draw.randint(1, 99)}"
        lines.append(f"{len(lines)},{day},{what},{draw.uniform(1, 500):.2f}\n")
    return "".join(lines)


def timed(sandbox: Sandbox, script: str) -> tuple[float, str]:
    started = time.process_time()
    result = sandbox.run(script, "python")
    assert result.exit_code == 0, result.stderr
    return time.process_time() - started, result.stdout


def in_sandbox(data: str, before: str, job: str) -> tuple[float, str]:
    with Sandbox() as sandbox:
        sandbox.fs.write("sales.csv", data)
        timed(sandbox, before)
        return timed(sandbox, job)


def natively(python: str, folder: str, before: str, job: str) -> tuple[float, str]:
    command = [python, "-c", NATIVE, json.dumps([before, job])]
    variables = {"OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg", "MPLCONFIGDIR": folder}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=True)
    return float(done.stderr.split()[-1]), done.stdout.decode()


def report_starting(name: str, script: str, printed: str) -> None:
    def start(keeps: list[Sandbox] | None) -> float:
        started = time.process_time()
        sandbox = Sandbox()
        assert sandbox.run(script, "python").stdout == printed
        sandbox.close() if keeps is None else keeps.append(sandbox)
        return 1000 * (time.process_time() - started)

    reused = statistics.median(start(None) for _ in range(100))
    kept: list[Sandbox] = []
    before = private_memory()
    fresh = statistics.median(start(kept) for _ in range(100))
    each = (private_memory() - before) / len(kept) / 1e6
    print(f"| {name} | {reused:.2f} ms | {fresh:.2f} ms | {each:.1f} MB |")
    for sandbox in kept:
        sandbox.close()


def main() -> None:
    precompile_module()
    print("| a new sandbox, and | after another has closed | while others live | memory of each |")
    print("|---|---|---|---|")
    report_starting("`print(1)`", "print(1)", "1\n")
    report_starting("import pandas and sum a small frame", SMALL, "6\n")
    print("\n| job | sandbox | native | ratio |\n|---|---|---|---|")
    data = sales(50_000_000)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sales.csv").write_text(data)
        for name, job in JOBS.items():
            ours, printed = min(in_sandbox(data, *job) for _ in range(ROUNDS))
            theirs, expected = min(natively(sys.argv[1], folder, *job) for _ in range(ROUNDS))
            assert printed == expected, (name, printed, expected)
            print(f"| {name} | {ours * 1e3:.0f} ms | {theirs * 1e3:.0f} ms | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
