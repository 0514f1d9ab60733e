"""The recorded results of the real tools, for commands that the native build lacks."""

import pytest
from runners import ROOT, read_cases, run_wasm

FILES = sorted((ROOT / "tests/cases/programs").glob("*.jsonl"))
CASES = [case for path in FILES for case in read_cases(path)]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(case):
    got = run_wasm(case)
    assert (got.stdout, got.exit_code) == (case["stdout"], case["exit_code"]), got.stderr
