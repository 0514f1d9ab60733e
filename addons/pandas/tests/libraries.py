"""Run numpy's and pandas's own tests in the sandbox. They come from their sources, by a mount."""

import argparse
import sys
from pathlib import Path

from amla_sandbox import ExecutionResult, Limits, Sandbox

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
sys.path.append(str(ROOT / "tests/cpython"))

from outcomes import add_options, run_all  # noqa: E402

BUILD = ROOT / "build/pandas"
CORE = """
    numpy/_core/tests/test_ufunc.py numpy/_core/tests/test_umath.py
    numpy/_core/tests/test_multiarray.py numpy/_core/tests/test_numeric.py
    numpy/_core/tests/test_nditer.py numpy/_core/tests/test_indexing.py
    numpy/_core/tests/test_scalarmath.py numpy/_core/tests/test_datetime.py
    numpy/_core/tests/test_strings.py numpy/_core/tests/test_einsum.py
    numpy/lib/tests/test_function_base.py numpy/lib/tests/test_io.py
    numpy/linalg/tests/test_linalg.py numpy/fft/tests numpy/random/tests
    pandas/tests/frame pandas/tests/groupby pandas/tests/io/parser pandas/tests/io/json
    pandas/tests/io/formats pandas/tests/io/excel pandas/tests/io/test_sql.py
"""
QUICK = """
    numpy/_core/tests/test_ufunc.py numpy/_core/tests/test_indexing.py
    numpy/random/tests/test_generator_mt19937.py
    pandas/tests/frame/test_api.py pandas/tests/frame/test_reductions.py
    pandas/tests/groupby/test_groupby.py pandas/tests/io/parser/test_c_parser_only.py
    pandas/tests/io/json/test_pandas.py
"""


def run_tests(path: str, first: int, timeout: float) -> ExecutionResult:
    package = path.partition("/")[0]
    mounts = {f"/tmp/{package}": BUILD / "sources" / package / package, "/tmp/runner": HERE}
    limits = Limits(timeout=timeout, memory=2 << 30, output=64 << 20)
    with Sandbox(mounts=mounts, packages=[BUILD / "pytest"], limits=limits) as sandbox:
        script = f"python3 -P /tmp/runner/inside.py /tmp/{path} {first} 3>&1 >&2"
        return sandbox.run(script, "shell")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", help="such as pandas/tests/frame; by default the core")
    parser.add_argument("--timeout", type=float, default=1800, help="seconds for each path")
    add_options(parser)
    options = parser.parse_args()
    paths = options.paths or (QUICK if options.quick else CORE).split()
    return run_all(paths, lambda path, first: run_tests(path, first, options.timeout), options)


if __name__ == "__main__":
    sys.exit(main())
