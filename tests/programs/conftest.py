"""These tests need a kernel of their own, so test_programs.py runs them in another process."""

from runners import ROOT

from amla_sandbox import _runtime

_runtime.MODULE_PATH = str(ROOT / "build/wasm/for_tests/guest.wasm")
