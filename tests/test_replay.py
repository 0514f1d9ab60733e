"""Recordings, and their replay."""

import asyncio
import os
import pickle
import random
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from runners import read_cases
from stored import rewritten, sections

from amla_sandbox import Limits, MethodCapability, Replay, ReplayError, Sandbox, replay

TESTS = Path(__file__).parent
# AMLA_REPLAY_CASES names a folder of case files, to replay every case in it.
CHOSEN = os.environ.get("AMLA_REPLAY_CASES")


async def slow(seconds: float) -> float:
    await asyncio.sleep(seconds)
    return seconds


def test_all_that_varies_replays_to_the_same_bytes():
    sandbox = Sandbox(
        tools={"slow": slow, "secret": slow},
        capabilities=[MethodCapability("slow")],
        limits=Limits(timeout=0.2, memory=32 << 20, output=20_000, tool_calls=5),
        record=True,
    )
    scripts = [
        ("shell", "echo $RANDOM; date +%N; head -c 9 /dev/urandom; mktemp; shuf -i 1-9 | tee f"),
        ("js", "return [Math.random(), Date.now(), performance.now(), crypto.randomUUID()]"),
        ("js", "await Promise.all([.03, .01, .02].map(s => slow({seconds: s}).then(console.log)))"),
        ("shell", "tool secret --seconds 0"),
        ("shell", "n=0; while :; do ((++n)); done"),
        ("shell", "echo $n; sleep 60"),
        ("shell", "yes é"),
        ("shell", "while :; do tool slow --seconds 0; done"),
        ("js", "console.log('lost'); for (const a = []; ; ) a.push(new Uint8Array(1 << 22))"),
        ("shell", "cat f -"),
    ]
    results = [sandbox.run(script, language, stdin="in") for language, script in scripts]
    limits = ["timeout", "timeout", "output", "tool_calls", "memory"]
    assert [result.limit for result in results if result.limit] == limits
    assert results[3].denied
    assert replay(sandbox.recording()) == results
    assert replay(sandbox.fork().recording()) == results


def test_the_cases_replay_in_another_process():
    files = sorted(Path(CHOSEN or TESTS / "cases").glob("*.jsonl"))
    cases = [case for file in files for case in read_cases(file)][:: 1 if CHOSEN else 4]
    recordings, results = [], []
    for case in cases:
        with Sandbox(record=True, limits=Limits(timeout=5)) as sandbox:
            for name, text in case.get("files", {}).items():
                sandbox.fs.write(name, text)
            results.append([sandbox.run(case["script"], case.get("language", "shell"))])
            recordings.append(sandbox.recording())
    program = """if True:
        import pickle, sys
        from amla_sandbox import replay
        pickle.dump([replay(data) for data in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)"""
    replayed = subprocess.check_output(
        [sys.executable, "-c", program], input=pickle.dumps(recordings)
    )
    assert len(results) > 100
    assert pickle.loads(replayed) == results


@pytest.fixture
def recording():
    sandbox = Sandbox(tools={"double": lambda n: 2 * n}, record=True)
    sandbox.fs.write("f", "0\n")
    sandbox.shell("echo 1 > f; echo asking; tool double --json '{\"n\": 21}' > g; mv g f")
    sandbox.shell("rm f")
    return sandbox.recording()


def test_it_stops_after_any_event_forward_and_back(recording):
    with Replay(recording) as player:
        kinds = [event.kind for event in player.events]
        assert kinds == [
            "file",
            "start",
            "step",
            "call",
            "answer",
            "step",
            "end",
            "start",
            "step",
            "end",
        ]
        call, answer = player.events[3:5]
        assert (call.name, call.data, call.call) == ("double", b'{"n":21}', answer.call)
        assert (answer.detail, answer.data) == ("json", b"42")
        for count, contents in [(1, b"0\n"), (7, b"42\n"), (4, b"1\n"), (6, b"42\n")]:
            player.seek(count)
            assert player.fs.read("f") == contents
        assert player.result.stdout == "asking\n"
        player.seek(10)
        assert player.fs.list() == []
        with pytest.raises(RuntimeError, match="replays a recording"):
            player.fs.write("f", "")


@pytest.mark.parametrize(
    ("old", "new", "event"), [(b"asking", b"ASKING", 6), (b": 21", b": 22", 2)]
)
def test_the_first_difference_is_named(recording, old, new, event):
    journal = sections(recording)["JRNL"].replace(old, new)
    player = Replay(rewritten(recording, JRNL=journal, BILD=bytes(8)))
    with pytest.raises(ReplayError, match=f"differs at event {event} .* another build") as caught:
        list(player.results())
    assert caught.value.event == event
    assert player.fs.exists("f")


def test_a_replay_is_held_to_its_limits(recording):
    journal = sections(recording)["JRNL"].replace(
        b"echo 1 > f; echo asking", b"while :; do :; done; ::"
    )
    with pytest.raises(ReplayError, match="timeout limit"):
        replay(rewritten(recording, JRNL=journal), limits=Limits(timeout=0.01))
    with pytest.raises(ReplayError, match="output limit"):
        replay(recording, limits=Limits(output=3))


def test_bad_data_gets_a_clear_error(recording):
    for data, message in [
        (recording[:-9], "truncated"),
        (Sandbox().save(), "a saved sandbox, not a recording"),
        (rewritten(recording, JRNL=sections(recording)["JRNL"][:-1]), "damaged"),
    ]:
        with pytest.raises(ValueError, match=message):
            replay(data)
    with pytest.raises(RuntimeError, match="not made with `record`"):
        Sandbox().recording()


def test_an_altered_journal_replays_or_is_refused(recording):
    chance, journal, refused = random.Random(3), sections(recording)["JRNL"], 0
    for _ in range(500):
        altered = bytearray(journal)
        altered[chance.randrange(len(journal))] = chance.choice([*range(17), 128, 255])
        try:
            results = replay(rewritten(recording, JRNL=bytes(altered)))
        except (ValueError, ReplayError):
            refused += 1
        else:
            assert {result.stdout for result in results} <= {"asking\n", ""}
    assert 100 < refused < 500


def test_what_does_not_fit_is_undone_and_leaves_no_hole():
    sandbox = Sandbox(tools={"big": lambda: "x" * 9000}, limits=Limits(recording=5000), record=True)
    with pytest.raises(RuntimeError, match="recording limit of 5000"):
        sandbox.fs.write("large", bytes(9000))
    scripts = ["echo 1 > f", "echo 2 > f; tool big", "#" * 9000, "ls; cat f"]
    results = [sandbox.run(script, "shell") for script in scripts]
    assert [result.limit for result in results] == [None, "recording", "recording", None]
    assert results[-1].stdout == "f\n1\n"
    with pytest.raises(RuntimeError, match="recording limit"):
        while len(results) < 1000:
            results.append(sandbox.run(":", "shell"))
    assert replay(sandbox.recording()) == results
    assert Sandbox.load(sandbox.save()).fs.read("f") == b"1\n"


def test_a_recording_outlasts_a_new_base_and_a_roll_back():
    sandbox = Sandbox(limits=Limits(memory=32 << 20), record=True)
    for n in range(5):
        sandbox.fs.write("f", bytes([n]) * (1 << 20))
    results = [sandbox.run("x=x; while :; do x=$x$x; done"), sandbox.run("cksum f")]
    assert results[0].rolled_back
    assert replay(sandbox.recording()) == results


def test_a_rolled_back_run_keeps_its_calls_and_an_invalid_call_its_words():
    def pay(amount: int) -> int:
        return amount

    sandbox = Sandbox(tools=[pay], limits=Limits(memory=32 << 20), record=True)
    script = "tool pay --amount 5; tool pay --amount; x=x; while :; do x=$x$x; done"
    results = [sandbox.run(script), sandbox.run("echo $SRANDOM")]
    assert results[0].rolled_back
    assert replay(sandbox.recording()) == results
    with Replay(sandbox.recording()) as player:
        calls = [(event.name, event.data) for event in player.events if event.kind == "call"]
    assert calls == [("pay", b'{"amount":5}'), ("pay", b"--amount")]


def test_only_interactive_runs_inherit_the_status_and_options():
    sandbox = Sandbox(record=True)
    show = "echo $?; false | true; echo $?"
    results = [
        sandbox.run("set -o pipefail; false", "shell", interactive=True),
        sandbox.run(show, "shell"),
        sandbox.run(show, "shell", interactive=True),
    ]
    assert [result.stdout for result in results] == ["", "0\n0\n", "1\n1\n"]
    assert replay(sandbox.recording()) == results


@pytest.mark.parametrize("script", ["const n = 2", "const n = {valueOf: () => 2}"])
def test_a_loaded_sandbox_records_from_where_it_was(script):
    sandbox = Sandbox()
    sandbox.shell("x=1")
    sandbox.execute(script)
    loaded = Sandbox.load(sandbox.save(), record=True)
    results = [loaded.run("echo $x", "shell"), loaded.run("return +n", "js")]
    assert replay(loaded.recording()) == results
    assert [event.kind for event in Replay(loaded.recording()).events[:2]] == ["load", "start"]


def test_a_recording_is_written_privately(tmp_path):
    path = tmp_path / "run.amla"
    path.write_text("old")
    path.chmod(0o644)
    assert Sandbox(record=True).recording(path) == path.read_bytes()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_version_2_replays():
    """It loaded a saved sandbox, and then ran each language."""
    results = replay((TESTS / "fixtures/recording-v2.bin").read_bytes())
    assert [result.stdout for result in results] == ["7 kept\n", "[ 1, 2 ] 42\n", "42\n"]


def test_version_1_replays():
    """An earlier build of the guest recorded it."""
    results = replay((TESTS / "fixtures/recording-v1.bin").read_bytes())
    assert [result.stdout for result in results] == ["from the host\n42\n", "42\n"]


def test_seeking_around_slow_runs_gives_what_playing_straight_does():
    """The player keeps its state after such runs, and starts from there."""
    sandbox = Sandbox(record=True, limits=Limits(timeout=0.3))
    sandbox.run("n = 1; open('f', 'w').write('a')", "python")
    sandbox.run("echo b >> f; show f; while :; do ((i++)); done", "shell")
    sandbox.fs.write("g", "host")
    sandbox.run("echo $i $RANDOM | tee -a f", "shell")
    sandbox.run("print(n)\nwhile 1: n += 1", "python")
    sandbox.run("print(n, file=open('f', 'a'), flush=True)", "python")
    with Replay(sandbox.recording()) as player:

        def state_at(count):
            player.seek(count)
            return player.result, {name: player.fs.read(name) for name in player.fs.list()}

        counts = [event.index + 1 for event in player.events if event.kind != "step"]
        straight = {count: state_at(count) for count in counts}
        assert straight[counts[-1]][1]["f"] == sandbox.fs.read("f")
        for count in [*reversed(counts), *random.Random(1).sample(counts, len(counts))]:
            assert state_at(count) == straight[count]
