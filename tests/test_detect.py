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
