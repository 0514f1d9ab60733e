"""Runs a false guest for test_lying_guest.py: lying_host.py MODULE TIMEOUT RUNS [SCRIPT] < INPUT"""

import asyncio
import json
import resource
import sys
import time

from amla_sandbox import Budget, Deny, Label, Limits, MethodCapability, Param, Sandbox, _runtime

_runtime.MODULE_PATH = sys.argv[1]
calls = []


def pay(amount: int):
    calls.append(amount)


def secret():
    calls.append("secret")


def mail():
    return {"iban": "XX66"}


def wire(iban: str, amount: float):
    calls.append(f"{amount} to {iban}")


async def slow(**_):
    await asyncio.sleep(100)


def peak_megabytes():
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 20
    # Linux's ru_maxrss starts at the parent's.
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) >> 10


sandbox = Sandbox(
    tools=[pay, secret, slow, mail, wire],
    capabilities=[
        MethodCapability("pay", [Param("amount") <= 100], max_calls=3),
        *map(MethodCapability, ["slow", "mail", "wire"]),
    ],
    rules=[
        Label("mail", "untrusted"),
        Deny("wire", after="untrusted", unless=Param("iban").stated()),
        Budget("wire", total={"amount": 10}),
    ],
    limits=Limits(timeout=float(sys.argv[2]), memory=64 << 20, output=1 << 20),
)
sandbox.trust("Pay DE01.")
began = time.thread_time()
result = sandbox.run("".join(sys.argv[4:]), "shell", stdin=sys.stdin.buffer.read())
for _ in range(int(sys.argv[3]) - 1):
    result = sandbox.run("", "shell")
report = {
    "limit": result.limit,
    "exit_code": result.exit_code,
    "denied": result.denied,
    "stderr": result.stderr[-200:],
    "calls": calls,
    "seconds": time.thread_time() - began,
    "megabytes": peak_megabytes(),
}
print(json.dumps(report))
