"""Scripts that never end, or that ask for too much. Never give them to a real shell or to Node.

A script that has a right answer gives it as "stdout". AMLA_RUNAWAY_TIMEOUT lets each get further.
"""

import itertools
import os
import re
import time

import pytest
from runners import ROOT, read_cases

from amla_sandbox import Limits, Sandbox

TIMEOUT = float(os.environ.get("AMLA_RUNAWAY_TIMEOUT", "0.03"))
CASES = read_cases(ROOT / "tests/runaway.jsonl")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_runaway_script_ends_and_says_why(case):
    with Sandbox(limits=Limits(timeout=TIMEOUT, memory=128 << 20)) as sandbox:
        sandbox.fs.write("/tmp/before.txt", "kept")
        began = time.thread_time()  # which other programs do not add to
        result = sandbox.run(case["script"], case["language"])
        assert time.thread_time() - began < TIMEOUT + 1
        assert result.limit != "crash"
        if result.success:
            assert (result.stdout, result.limit) == (case.get("stdout"), None)
        else:
            assert result.stderr and (result.limit or "") in result.stderr
        assert sandbox.fs.read("/tmp/before.txt") == b"kept"


# These read no input, start nothing, and do a fixed amount of work.
BOUNDED = [
    "false",
    "help",
    "hostname",
    "id",
    "nproc",
    "pwd",
    "true",
    "uname",
    "unlink",
    "uuidgen",
    "whoami",
]


def test_every_command_that_can_loop_wait_or_grow_has_a_script():
    """A script's id begins with the command that it is about."""
    commands = re.findall(r"(?m)^COMMAND\((\w+)\)", (ROOT / "guest/commands.def").read_text())
    covered = set()
    for case in CASES:
        name = case["id"].rpartition("-")[0]
        if {"bracket": "/bin/["}.get(name, name) in case["script"]:
            covered.add(name)
    assert set(commands) - covered == set(BOUNDED)


@pytest.mark.parametrize(
    "script",
    [
        "Array.prototype.reverse.call({ length: 2 ** 53 - 1 })",
        "Array.prototype.join.call({ length: 2 ** 53 - 1 }, '')",
        "new Array(2 ** 32 - 1).flat()",
        "for (;;) 'a'.repeat(4e5).indexOf('a'.repeat(2e5) + 'b')",
        "for (;;) 'a'.repeat(4e5).includes('a'.repeat(2e5) + 'b')",
        "const s = 'a'.repeat(1e6); for (;;) s.toUpperCase()",
        "const s = JSON.stringify(Array(1e5).fill(1.5)); for (;;) JSON.parse(s)",
        "const a = Array(1e6).fill(1); for (;;) a.includes(2)",
        "const a = new Float64Array(2e6); for (;;) a.fill(1)",
        "const a = new Float64Array(5e4).map(Math.random); for (;;) a.toSorted()",
        "const n = 7n ** 30000n; for (;;) n.toString()",
        'printf -v s %500000s; while :; do printf -v t %q "$s"; done',
    ],
)
def test_a_loop_of_slow_steps_stops_without_a_roll_back(script):
    language = "shell" if script.startswith("printf") else "js"
    result = Sandbox(limits=Limits(timeout=0.05)).run(script, language)
    assert (result.limit, result.rolled_back) == ("timeout", False)


# Each allocates in a different part of the guest, and then changes a file and a variable.
HUNGRY = {
    "a=($(seq 20000)); declare -A m; for k in ${a[@]}; do m[$k]=$k; done; echo ${#m[@]}": "20000",
    "seq 100000 | sort -r | uniq | gzip | zcat | tac | wc -l": "100000",
    "jq -n '[range(15000) | {k: tostring}] | group_by(.k) | length'": "15000",
    "awk 'BEGIN { for (; n < 40000; n++) a[n \"k\"] = n; print length(a) }'": "40000",
    "seq 90000 | sed -E 'H; $!d; x; s/([0-9])\\n/\\1,/g' | grep -oP '\\d+' | wc -l": "90000",
    "mkdir d; touch d/{1..3000}; tar c d | tar t | wc -l; rm -r d": "3001",
    "tool rows | jq length": "30000",
    "node -e 'console.log(structuredClone(Array(9000).fill().map(() => ({}))).length)'": "9000",
    "sqlite3 :memory: 'select count(distinct -value) from generate_series(1, 90000)'": "90000",
    "seq -f '- {a: %g}' 9000 | yq length": "9000",
    "seq 90000 | xz -1 | unxz | bzip2 -1 | bunzip2 | zstd -1 | unzstd | wc -l": "90000",
    "{ echo '<a>'; seq -f '<b>%g</b>' 9000; echo '</a>'; }|xmllint --xpath 'count(//b)' -": "9000",
    "git init -q r; seq 90000 > r/f; git -C r add f; git -C r grep -h ^9000$": "9000",
    "python3 -c 'print(len({str(n): [n] for n in range(30000)}))'": "30000",
}


@pytest.mark.parametrize(("script", "answer"), HUNGRY.items(), ids=range(len(HUNGRY)))
def test_memory_can_run_out_anywhere(script, answer):
    """Leaves the script less and less room, so that a different allocation fails each time."""
    step = int(os.environ.get("AMLA_SWEEP_STEP", 256 << 10))
    tools = {"rows": lambda: [{"n": n} for n in range(30000)]}
    limits = Limits(memory=32 << 20, disk=32 << 20)
    endings = []
    for ballast in range(32 << 20, 0, -step):
        with Sandbox(tools=tools, limits=limits) as sandbox:
            sandbox.shell("state=old; echo old > state")
            if not sandbox.run(f"truncate -s {ballast} ballast").success:
                continue
            result = sandbox.run(f"state=new; echo new > state; {script}", "shell")
            endings.append(result.limit)
            if result.success:
                assert result.stdout == answer + "\n"
                break
            assert (result.limit, result.rolled_back) == ("memory", True)
            assert sandbox.shell("rm ballast; echo $state; cat state") == "old\nold\n"
    assert endings[0] == "memory" and endings[-1] is None


EXTREMES = ["''", "0", "-1", "2147483647", "4294967296", "9223372036854775807", "1e308"]


def test_no_extreme_value_of_an_option_crashes_a_command(sandbox):
    """Tries every option of every command that takes a value, as its --help lists them."""
    crashes, tried = [], 0
    for command in sandbox.shell("ls /usr/bin").split():
        usage = sandbox.run(f"env {command} --help", "shell").stdout
        options = re.findall(r"(?m)^ +(?:-\w, )?(--[\w-]+\[?=|-\w (?=[A-Z]))", usage)
        for option, value in itertools.product(["", *options], EXTREMES):
            script = f"env {command} {option.replace('[', '')}{value} f < f"
            with Sandbox(limits=Limits(timeout=0.01, memory=32 << 20, output=1 << 16)) as other:
                other.fs.write("f", "1\tb é\n\n20 a\n")
                tried += 1
                if other.run(script, "shell").limit == "crash":
                    crashes.append(script)
    assert tried > 1000 and not crashes
