"""Programs as a script and its host see them."""

import asyncio

import pytest
from runners import ROOT

from amla_sandbox import PAUSE, Limits, MethodCapability, Sandbox, replay

CANNOT_WAIT = "probe: cannot wait inside a finalizer, a signal handler or a callback of this kind\n"


def echo(text: str):
    """Say the text again."""
    return [text]


def outcome(sandbox, script):
    result = sandbox.run(script, "shell")
    return result.stdout, result.stderr, result.exit_code


SCRIPTS = {
    "SHOWN=é probe show a '' 'b c' --help": "[a][][b c][--help] é\n",
    "probe leave 3; echo $?; probe leave 257; echo $?; probe leave abort; echo $?": "3\n1\n134\n",
    "printf '#!/usr/bin/probe show\\n' > s; chmod +x s; SHOWN= ./s a": "[./s][a] \n",
    "probe replace echo a b; probe replace false; echo $?": "a b\n1\n",
    "seq 200000 | probe copy | probe copy | probe copy | tail -n 1": "200000\n",
    "probe yes | head -n 1; echo ${PIPESTATUS[0]}": "y\n141\n",
    "{ echo a; sleep 0.01; echo b; } | probe copy > f; probe copy < f": "a\nb\n",
    "seq 99999 > f; probe pinned copy < f | { sleep 0.01; wc -l; }": "99999\n",
    "probe sleep_sort 400 200 1": "1\n200\n400\n",
    "probe doze & kill $!; wait $!; echo $?": "143\n",
    "probe spin & sleep 0.01; kill -INT $!; kill -HUP $!; wait $!; echo $?": "129\n",
    "timeout 0.02 probe spin; echo $?; timeout 0.02 probe pinned spin; echo $?": "124\n124\n",
    "probe defy & sleep 0.02; kill $!; sleep 0.01; kill -9 $!; wait $!; echo $?": "137\n",
    "trap '' TERM; probe shell 'kill $$; echo alive'": "alive\n",
    "node -e 'console.log(`${require(`child_process`).execSync(`echo a|probe copy`)}`)'": "a\n\n",
    # More than there are numbers for, and then the same where each needs more for its children.
    "for i in {1..100}; do { probe nap 1 && echo; } & done | wc -l": "100\n",
    "for i in {1..30}; do seq 50000 | probe copy | probe copy & done | wc -l": "1500000\n",
    "seq 60 | xargs -P 60 -I N probe shell 'probe shell \"probe nap 1; echo N\"' | wc -l": "60\n",
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_scripts(sandbox, script):
    assert outcome(sandbox, script)[0] == SCRIPTS[script]


def test_a_pipeline_with_too_many_programs_says_that_it_is_stuck(sandbox):
    assert outcome(sandbox, f"seq 900000 {'| probe copy ' * 18} | wc -l") == ("900000\n", "", 0)
    assert "deadlock" in outcome(sandbox, f"seq 900000 {'| probe copy ' * 19} | wc -l")[1]


def test_the_image_is_booted_once_and_its_data_can_be_read(sandbox):
    data = (ROOT / "LICENSE").read_text()
    assert sandbox.shell("probe image") == f"1 January {len(data)} {data[4:11]}\n"


def test_a_program_that_is_not_installed(sandbox):
    message = "other: not available: this installation lacks other.wasm\n"
    assert outcome(sandbox, "other") == ("", message, 127)


def test_threads_take_turns_in_the_same_order_every_time(sandbox):
    first = sandbox.shell("probe race a b c")
    assert sorted(first) == sorted("abc" * 20) and first != "".join(sorted(first))
    assert sandbox.shell("seq 100000 | sort > f & probe race a b c; wait") == first


def test_flattening_allows_recursion_that_no_pause_could_hold(sandbox):
    expected = 0
    for depth in range(1, 500_001):
        expected = expected % 1000003 * 3 + depth
    assert outcome(sandbox, "probe deep 500000 100") == (f"{expected}\n", "", 0)
    message = "probe: calls are nested too deeply to pause\n"
    assert outcome(sandbox, "probe deep 500000 500001") == ("", message, 1)


def test_waiting_while_pinned_is_a_clear_error():
    sandbox = Sandbox(tools=[echo])
    call = """probe pinned call echo '{"text": "a"}'"""
    assert outcome(sandbox, call) == ("Resource deadlock avoided\n", CANNOT_WAIT, 0)
    assert outcome(sandbox, "probe pinned sharing") == ("", CANNOT_WAIT, 1)


@pytest.mark.parametrize("action", ["spin", "pinned spin", "defy", "pinned defy", "doze"])
def test_a_timeout_stops_a_program_and_keeps_the_files(action):
    sandbox = Sandbox(limits=Limits(timeout=0.2))
    assert sandbox.run(f"echo kept > f; probe {action}", "shell").limit == "timeout"
    assert sandbox.shell("probe copy < f") == "kept\n"


def test_a_program_cannot_pass_the_limits():
    sandbox = Sandbox(limits=Limits(memory=32 << 20, disk=1 << 20, output=1 << 20))
    hoarded = sandbox.run("probe hoard", "shell")
    assert hoarded.limit == "memory" or hoarded.stdout == "no more memory\n"
    assert sandbox.run("probe yes", "shell").limit == "output"
    assert sandbox.run("yes | probe copy > f", "shell").limit == "disk"


def test_a_trap_rolls_the_run_back(sandbox):
    assert sandbox.run("touch f; probe crash", "shell").limit == "crash"
    assert sandbox.shell("ls; SHOWN= probe show") == " \n"


def test_a_mounted_file_is_read_only_where_it_is_asked_for(tmp_path):
    (tmp_path / "f").write_bytes(bytes(5_000_000) + b"content" + bytes(5_000_000))
    sandbox = Sandbox(mounts={"/tmp/m": tmp_path}, record=True)
    assert sandbox.shell("probe peek /tmp/m/f 5000000") == "content\n"
    assert len(sandbox.recording()) < 10_000
    assert sandbox.shell("probe copy < /tmp/m/f | cmp - /tmp/m/f") == ""


def test_calls_pass_the_gate():
    sandbox = Sandbox(tools=[echo], capabilities=[MethodCapability("echo", max_calls=1)])
    lines = sandbox.shell("""probe call echo '{"text": "a"}' echo '{"text": "b"}'""").splitlines()
    assert lines[0] == '0 ["a"]' and lines[1].startswith("2 ")
    listed, described = sandbox.shell("probe discover echo").split("\n", 1)
    assert listed == "Techo" and described.count("Say the text again") == 2


@pytest.mark.parametrize("action", ["call_in_threads", "call_and_poll"])
def test_calls_overlap(action):
    arrived = []

    async def meet(place: int):
        """Returns only once all have been called, and the last first."""
        arrived.append(place)
        while len(arrived) < 3 or arrived[-1] != place:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.01)
        arrived.insert(0, arrived.pop())
        return place

    calls = " ".join(f"""meet '{{"place": {place}}}'""" for place in range(3))
    assert outcome(Sandbox(tools=[meet]), f"probe {action} {calls}") == ("0 2\n0 1\n0 0\n", "", 0)
    assert len(arrived) == 3


@pytest.mark.parametrize("way", ["itself", "fork", "load"])
def test_going_on_from_the_middle_of_a_call(way):
    options = dict(tools=[echo], approve=lambda request: PAUSE)
    sandbox = Sandbox(**options, record=True)
    sandbox.fs.write("s", """probe call echo '{"text": "a"}'""")
    assert sandbox.run("seq 2 | probe copy; probe shell 'sh s' | probe copy", "shell").pending
    if way != "itself":
        sandbox = sandbox.fork() if way == "fork" else Sandbox.load(sandbox.save(), **options)
    result = sandbox.decide(sandbox.pending[0], True)
    assert result.stdout == '1\n2\n0 ["a"]\n' + ("" if way == "itself" else "reseeded\n")


def test_a_recording_replays():
    sandbox = Sandbox(tools=[echo], record=True, limits=Limits(timeout=0.5))
    scripts = [
        """probe-job keep f; probe call_in_threads echo '{"text": "a"}' echo '{"text": "b"}'""",
        "probe race a b; probe clocks; probe library; probe signals",
        "probe-job spin",
        "probe-job recall",
    ]
    results = [sandbox.run(script, "shell") for script in scripts]
    assert replay(sandbox.recording()) == results


def test_a_lasting_process_keeps_its_memory_and_descriptors(sandbox):
    assert outcome(sandbox, "probe-job keep f; probe-job reply text") == ("text", "", 9)
    assert sandbox.shell("probe-job recall > out; cat out") == "[f]\n"
    for each in sandbox.fork(), sandbox:
        assert each.shell("probe-job recall; cat f") == "[f]\n++"
    assert sandbox.shell("SHOWN=a probe-job show; SHOWN=b probe-job show") == " a\n b\n"
    assert outcome(sandbox, "probe-job leave 4") == ("", "", 4)
    assert sandbox.shell("probe-job recall") == "[]\n"


@pytest.mark.parametrize(
    ("action", "printed", "kept"),
    [
        ("spin", "spinning", "f"),
        ("pinned spin", "spinning", "f"),
        ("doze", "", "f"),
        ("defy", "", ""),
        ("pinned defy", "", ""),
    ],
)
def test_a_lasting_process_outlives_a_stop_unless_it_defies_it(action, printed, kept):
    sandbox = Sandbox(limits=Limits(timeout=0.2))
    result = sandbox.run(f"probe-job keep f; probe-job {action}", "shell")
    assert (result.limit, result.stdout) == ("timeout", printed)
    assert sandbox.shell("probe-job nap 1; probe-job recall") == f"[{kept}]\n"


def test_a_lasting_process_outlives_a_cancelled_call():
    sandbox = Sandbox(tools=[echo], approve=lambda request: PAUSE)
    assert sandbox.run("""probe-job keep f; probe-job call echo '{"text": ""}'""", "shell").pending
    sandbox.cancel()
    assert sandbox.shell("probe-job recall") == "[f]\n"


def test_a_signal_ends_a_lasting_process(sandbox):
    script = "probe-job keep f; timeout 0.01 probe-job spin; probe-job recall"
    assert sandbox.shell(script) == "[]\n"


def test_scrubbing_forgets_the_environment_until_the_next_job(sandbox):
    assert sandbox.shell("export SHOWN=a; probe-job scrub; probe-job show") == " a\n"
