"""The recorded results of bash, the GNU tools, jq and Node, in tests/cases."""

import pytest
from runners import ROOT, read_cases, run_native, run_wasm

CASES = [
    case for path in sorted((ROOT / "tests/cases").glob("*.jsonl")) for case in read_cases(path)
]


@pytest.mark.parametrize("run", [run_wasm, run_native], ids=["wasm", "sanitized"])
@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(case, run):
    got = run(case)
    assert (got.stdout, got.exit_code) == (case["stdout"], case["exit_code"]), got.stderr
