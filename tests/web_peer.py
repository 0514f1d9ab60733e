"""The Python side of web/test: web_peer.py COMMAND, with JSON in and JSON out."""

import base64
import json
import sys

from runners import ROOT, run_wasm

from amla_sandbox import Limits, MethodCapability, Param, Sandbox, replay


def outcome(result):
    return [result.stdout, result.stderr, result.exit_code, result.limit, result.rolled_back]


def run_cases(cases):
    return [run_wasm(case) for case in cases]


def record(scripts):
    sandbox = Sandbox(
        tools={"double": lambda n: {"twice": 2 * n}},
        capabilities=[MethodCapability("double", [Param("n") <= 10])],
        limits=Limits(timeout=0.5, memory=64 << 20),
        mounts={"/workspace/mounted": ROOT / "examples"},
        record=True,
    )
    sandbox.fs.write("given.txt", "from the host\n")
    results = [outcome(sandbox.run(script)) for script in scripts]
    return {"recording": base64.b64encode(sandbox.recording()).decode(), "results": results}


def play(recording):
    return [outcome(result) for result in replay(base64.b64decode(recording))]


if __name__ == "__main__":
    command = {"cases": run_cases, "record": record, "replay": play}[sys.argv[1]]
    json.dump(command(json.load(sys.stdin)), sys.stdout)
