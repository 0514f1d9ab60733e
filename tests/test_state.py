"""Forks, saved sandboxes and pickles."""

import copy
import pickle
import random
import re
import subprocess
import sys
import warnings
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from uuid import uuid4

import pytest
from stored import from_another_build, rewritten, sections

from amla_sandbox import (
    PAUSE,
    Limits,
    LostStateWarning,
    MethodCapability,
    Param,
    Sandbox,
    SQLiteLedger,
    create_sandbox_tool,
    replay,
)

FIXTURES = Path(__file__).parent / "fixtures"
SMALL = Limits(memory=32 << 20)
paid = []


def pay(amount: int) -> int:
    paid.append(amount)
    return amount


def pause(request):
    return PAUSE


def budget(calls):
    return {"tools": [pay], "capabilities": [MethodCapability("pay", max_calls=calls)]}


@pytest.fixture(autouse=True)
def nothing_paid():
    paid.clear()


COPIES = {
    "fork": lambda sandbox, **options: sandbox.fork(),
    "deepcopy": lambda sandbox, **options: copy.deepcopy(sandbox),
    "load": lambda sandbox, **options: Sandbox.load(sandbox.save(), **options),
    "other build": lambda sandbox, **options: Sandbox.load(
        from_another_build(sandbox.save()), **options
    ),
    "pickle": lambda sandbox, **options: pickle.loads(pickle.dumps(sandbox)),
}
each_copy = pytest.mark.parametrize("duplicate", COPIES.values(), ids=COPIES)

LOOK = r"""find /workspace /tmp -printf '%p %y %m %n %s %T@ %l\n' | sort; pwd; umask
declare -p text list table 2>&1; declare -f greet; alias; cat /workspace/d/* 2>&1"""


@each_copy
def test_files_and_variables_are_copied_and_independent(sandbox, duplicate):
    sandbox.fs.write("big", random.Random(1).randbytes(700_000))
    sandbox.shell(r"""mkdir -p d/empty /tmp/t; cd d; printf 'a\0b' > $'odd\n\xff'; echo 1 > one
        ln one two; ln -s one link; ln -s nowhere dangling; chmod 400 $'odd\n\xff'; umask 077
        touch -d 2001-02-03 one; text=$'a\'b\n'; list=(1 '' 3); declare -A table=([k]=v)
        greet() { echo "hi $1"; }; alias ll='ls -l'""")
    sandbox.execute(
        "const ring = {at: new Date(5), set: new Set([1n])}; ring.self = ring; let n = 1"
    )
    result = sandbox.result
    other = duplicate(sandbox)
    assert (other.result, other.lost) == (result, ())
    assert other.run(LOOK, "shell") == sandbox.run(LOOK, "shell")
    assert other.fs.read("big") == sandbox.fs.read("big")
    assert other.execute("console.log(ring.self === ring, +ring.at, ring.set, ++n)") == (
        "true 5 Set(1) { 1n } 2\n"
    )
    assert other.shell("echo 2 >> one; cat two") == "1\n2\n"
    assert sandbox.shell("cat two") + sandbox.execute("console.log(n)") == "1\n1\n"


@each_copy
def test_an_unused_sandbox_is_copied(sandbox, duplicate):
    other = duplicate(sandbox)
    assert other.result is None
    assert other.shell("echo $HOME") == "/workspace\n"


def test_functions_ride_along_and_are_named_when_they_cannot(sandbox):
    sandbox.execute("const plain = 1")
    assert "IMAG" not in sections(sandbox.save())
    sandbox.execute("function twice(x) { return 2 * x }")
    saved = sandbox.save()
    assert len(saved) < 100_000
    assert Sandbox.load(saved).execute("console.log(twice(plain))") == "2\n"
    with pytest.warns(LostStateWarning, match="twice"):
        other = Sandbox.load(from_another_build(saved))
    assert other.lost == ("JavaScript: twice: holds a function",)
    assert other.execute("console.log(typeof twice, plain)") == "undefined 1\n"


@pytest.mark.parametrize(
    ("script", "check", "named"),
    [
        ("Array.prototype.one = () => 1", "[].one() === 1", "Array.prototype.one"),
        ("Math.TAU = 6", "Math.TAU === 6", "Math.TAU"),
        ("const a = [new (class { m() {} })()]", "'m' in a[0]", "a: holds an instance"),
        ("const a = Object.freeze({})", "Object.isFrozen(a)", "a: holds a frozen"),
        ("const a = {[Symbol.for('s')]: 1}", "Symbol.for('s') in a", "a: holds hidden"),
    ],
)
def test_what_a_plain_copy_would_change_is_kept_or_named(sandbox, script, check, named):
    sandbox.execute(script)
    assert Sandbox.load(sandbox.save()).execute(f"console.log({check})") == "true\n"
    with pytest.warns(LostStateWarning, match=named):
        Sandbox.load(from_another_build(sandbox.save()))


@pytest.mark.parametrize("script", ["rmdir ../d", "chmod 0 ."])
def test_a_current_folder_that_cannot_be_entered_is_named(sandbox, script):
    sandbox.shell(f"mkdir d; cd d; {script}")
    with pytest.warns(LostStateWarning, match="shell: "):
        assert Sandbox.load(sandbox.save()).shell("pwd") == "/workspace\n"


@pytest.mark.parametrize("script", ["const kept = 1", "const kept = () => 1"])
def test_the_options_of_load_replace_the_old_ones(script):
    sandbox = Sandbox(tools=[pay], env={"OLD": "1"})
    sandbox.execute(script)
    options = {"tools": {"other": pay}, "env": {"NEW": "2"}, "limits": Limits(disk=10)}
    loaded = Sandbox.load(sandbox.save(), **options)
    seen = loaded.execute("console.log(typeof pay, typeof other, process.env.OLD, process.env.NEW)")
    assert seen == "undefined function undefined 2\n"
    assert loaded.run("seq 100 > f", "shell").limit == "disk"


@each_copy
@pytest.mark.parametrize(
    ("language", "script"),
    [
        ("shell", "echo a > f; echo before; tool pay --amount 1; cat f; echo $RANDOM$SRANDOM"),
        ("js", "console.log('before'); Math.random(); console.log(await pay({amount: 1}));"
               "console.log('a'); console.log(Math.random())"),
    ],
)  # fmt: skip
def test_a_waiting_run_goes_on_in_each_copy_with_its_own_seed(duplicate, language, script):
    sandbox = Sandbox(**budget(1))
    sandbox.start(script, language)
    request = sandbox.step()
    other = duplicate(sandbox, **budget(1))
    other.resume(7, request)
    sandbox.resume(8)
    theirs, ours = other.result.stdout.split(), sandbox.result.stdout.split()
    assert (theirs[:3], ours[:3]) == (["before", "7", "a"], ["before", "8", "a"])
    assert theirs[3] != ours[3]
    assert paid == []


def test_a_fork_keeps_which_requests_were_handed_out():
    sandbox = Sandbox(tools=[pay])
    sandbox.start("console.log(await Promise.all([1, 2, 3].map(amount => pay({amount}))))", "js")
    first = sandbox.step()
    assert sandbox.has_work()
    other = sandbox.fork()
    for each in (sandbox, other):
        rest = [each.step(), each.step()]
        assert [request.params["amount"] for request in rest] == [2, 3]
        assert each.step() is None
        for request in (*rest, first):
            each.resume(request.id, request)
    assert other.result == sandbox.result


def test_a_copy_made_inside_a_tool_does_not_call_it_again():
    copies = []

    def checkpoint() -> int:
        copies.extend([sandbox.fork(), Sandbox.load(sandbox.save(), tools=[checkpoint])])
        return 1

    sandbox = Sandbox(tools=[checkpoint])
    assert sandbox.shell("tool checkpoint") == "1\n"
    for other in copies:
        other.resume(2)
        assert other.result.stdout == "2\n"
    assert len(copies) == 2


def test_a_waiting_run_resumes_in_another_process(tmp_path):
    sandbox = Sandbox(**budget(2))
    sandbox.start("for n in 1 2 3; do tool pay --amount $n || echo refused; done", "shell")
    sandbox.step()
    program = """if True:
        import sys
        from amla_sandbox import MethodCapability, Sandbox
        capabilities = [MethodCapability("pay", max_calls=2)]
        sandbox = Sandbox.load(sys.stdin.buffer.read(), capabilities=capabilities)
        while sandbox.has_work():
            sandbox.resume(sandbox.step().params["amount"])
        print(sandbox.result.stdout, end="")"""
    done = subprocess.run(
        [sys.executable, "-c", program], input=sandbox.save(), capture_output=True
    )
    assert done.stdout == b"1\n2\nrefused\n", done.stderr


@each_copy
def test_copies_share_their_budgets(duplicate):
    sandbox = Sandbox(**budget(2))
    sandbox.shell("tool pay --amount 1")
    first, second = duplicate(sandbox, **budget(2)), duplicate(sandbox, **budget(2))
    codes = [s.run("tool pay --amount 2", "shell").exit_code for s in (first, second, sandbox)]
    assert (codes, paid) == ([0, 77, 77], [1, 2])


def test_load_takes_the_higher_count(tmp_path):
    sandbox = Sandbox(**budget(2))
    early = sandbox.save()
    sandbox.shell("tool pay --amount 1; tool pay --amount 2")
    assert not Sandbox.load(early, **budget(2)).can_call("pay", {"amount": 1})
    ledger = SQLiteLedger(tmp_path / "ledger")
    assert Sandbox.load(early, ledger=ledger, **budget(2)).can_call("pay", {"amount": 1})
    assert not Sandbox.load(sandbox.save(), ledger=ledger, **budget(2)).can_call(
        "pay", {"amount": 1}
    )


def test_a_handed_out_call_is_gated_again_but_not_charged_again():
    sandbox = Sandbox(**budget(2))
    sandbox.start("tool pay --amount 50", "shell")
    request, saved = sandbox.step(), sandbox.save()
    assert [Sandbox.load(saved, **budget(2)).step() for _ in range(3)] == [request] * 3
    assert sandbox.can_call("pay", {"amount": 1})
    assert Sandbox.load(saved, **budget(2)).fork().step() == request
    narrow = [MethodCapability("pay", [Param("amount") <= 10])]
    for options in ({"capabilities": narrow}, {"tools": [pay], "approve": lambda request: False}):
        refused = Sandbox.load(saved, **options)
        assert refused.step() is None
        assert refused.result.exit_code == 77
        with pytest.raises(RuntimeError, match="no such request"):
            refused.resume(1, request)


@each_copy
def test_only_one_copy_can_make_an_approved_call(duplicate):
    sandbox = Sandbox(tools=[pay], approve=pause)
    paused = sandbox.run("echo start; tool pay --amount 5", "shell")
    copies = [duplicate(sandbox, tools=[pay]) for _ in range(2)]
    assert [other.result for other in copies] == [paused] * 2
    results = [each.decide(paused.pending[0], True) for each in (*copies, sandbox)]
    assert [result.stdout for result in results] == ["start\n5\n", "start\n", "start\n"]
    assert "already made" in results[2].stderr
    assert paid == [5]


def test_an_approved_call_must_pass_the_new_gate():
    sandbox = Sandbox(tools=[pay], approve=pause)
    [request] = sandbox.run("tool pay --amount 5", "shell").pending
    loaded = Sandbox.load(sandbox.save(), tools=[pay], capabilities=[])
    assert (loaded.decide(request, True).exit_code, paid) == (77, [])


@dataclass
class Order:
    due: date
    key: str = field(default_factory=lambda: str(uuid4()))


def place(order: Order) -> None:
    paid.append(order)


@each_copy
def test_a_tool_gets_the_converted_arguments_that_were_approved(duplicate):
    sandbox = Sandbox(tools=[place], approve=pause)
    [request] = sandbox.run("await place({order: {due: '2030-01-02'}})", "js").pending
    assert duplicate(sandbox, tools=[place]).decide(request, True).success
    assert paid == [Order(date(2030, 1, 2), request.params["order"]["key"])]


def test_a_loaded_run_rolls_back_to_its_start_under_the_new_options():
    sandbox = Sandbox(tools=[pay])
    sandbox.shell("echo old > f")
    sandbox.start("fs.writeFileSync('f', 'new'); await pay({amount: 1});" + EXHAUST, "js")
    sandbox.step()
    loaded = Sandbox.load(sandbox.save(), tools={"pay": pay, "extra": pay}, limits=SMALL)
    again = Sandbox.load(from_another_build(loaded.save()), tools={"extra": pay}, limits=SMALL)
    for each in (loaded, again):
        each.resume(1)
        assert each.result.rolled_back
        assert each.execute("console.log(fs.readFileSync('f', 'utf8'), typeof extra)") == (
            "old\n function\n"
        )


def test_a_run_that_cannot_be_repeated_ends_and_lists_its_calls():
    sandbox = Sandbox(tools=[pay])
    sandbox.execute("fs.writeFileSync('f', 'kept'); const price = () => 9")
    sandbox.start("await pay({amount: price()})", "js")
    sandbox.step()
    with pytest.warns(LostStateWarning, match="could not repeat"):
        loaded = Sandbox.load(from_another_build(sandbox.save()), tools=[pay], record=True)
    assert loaded.result.limit == "diverged"
    assert 'pay {"amount":9}' in loaded.result.stderr
    assert loaded.shell("cat f") == "kept"
    assert [result.limit for result in replay(loaded.recording())] == ["diverged", None]


def test_a_run_past_the_recording_limit_goes_on_but_cannot_be_saved():
    sandbox = Sandbox(tools=[pay], limits=Limits(recording=5000))
    sandbox.fs.write("large", bytes(10_000))
    sandbox.start("tool pay --amount 1 | wc -c; tool pay --amount 2", "shell")
    sandbox.step()
    sandbox.resume("x" * 10_000)
    sandbox.step()
    with pytest.raises(RuntimeError, match="recording limit"):
        sandbox.save()
    sandbox.resume(2)
    assert sandbox.result.success
    assert Sandbox.load(sandbox.save()).fs.stat("large").size == 10_000


def test_a_pickle_keeps_a_delegate_within_its_parent():
    parent = Sandbox(tools=iter([pay]), capabilities=iter([MethodCapability("pay", max_calls=1)]))
    child = pickle.loads(pickle.dumps(parent.delegate([MethodCapability("pay")])))
    assert child.run("tool pay --amount 1; tool pay --amount 2", "shell").exit_code == 77
    assert not parent.can_call("pay", {"amount": 1})
    agent = pickle.loads(pickle.dumps(create_sandbox_tool(tools=[pay]).sandbox))
    assert agent.shell("tool pay --amount 3") == "3\n"


def test_bad_data_gets_a_clear_error(sandbox):
    sandbox.shell("echo hello > f")
    saved = sandbox.save()
    for data, message in [
        (b"", "not a saved sandbox"),
        (saved[:10], "truncated"),
        (saved[:-1], "truncated"),
        (saved + b"\n", "past its end"),
        (saved.replace(b"hello", b"jello"), "checksum"),
        (saved[:8] + b"\3" + saved[9:], "version 3.*upgrade"),
        (Sandbox(record=True).recording(), "a recording, not a saved sandbox"),
        (rewritten(saved, FILE=None), "files are damaged"),
        (rewritten(saved, SHEL=b"tool pay"), "shell's state is damaged"),
        (rewritten(saved, JSVA=b"{"), "variables are damaged"),
    ]:
        with pytest.raises(ValueError, match=message):
            Sandbox.load(data, tools=[pay])
    with pytest.raises(TypeError, match="bytes, not a str"):
        Sandbox.load("saved.bin")
    assert Sandbox.load(rewritten(saved, NEWS=b"from a later release")).fs.read("f") == b"hello\n"


LARGE = {
    "bytes": ("const data = Buffer.alloc(20e6, 7)", "console.log(data[19e6])", "7"),
    "rows": (
        "const rows = Array.from({length: 15e4}, (_, id) => ({id, name: `n${id}`, ok: true}))",
        "console.log(rows.at(-1).name)",
        "n149999",
    ),
    "text": ("const text = 'é'.repeat(20e6)", "console.log(text.length)", "20000000"),
    "one text many times": (
        "const list = Array(50).fill('x'.repeat(1e6))",
        "console.log(list[49].length)",
        "1000000",
    ),
    "a Map": (
        "const map = new Map(); for (let i = 0; i < 2e5; i++) map.set(i, -i)",
        "console.log(map.get(199999))",
        "-199999",
    ),
    "shell text": ("x=$(head -c 7000000 /dev/zero | tr '\\0' a)", "echo ${#x}", "7000000"),
    "shell array": ("mapfile -t r < <(seq 200000)", "echo ${#r[@]} ${r[-1]}", "200000 200000"),
    "copies of a file": (
        "head -c 4000000 /dev/zero > a; for f in b c d; do cp a $f; done; x=$(seq 700000)",
        "cat a b c d | wc -c",
        "16000000",
    ),
}


@pytest.mark.parametrize(("make", "check", "expected"), LARGE.values(), ids=LARGE)
def test_what_was_saved_under_some_limits_loads_under_them(make, check, expected):
    sandbox = Sandbox(limits=SMALL)
    assert sandbox.run(make).success
    for _ in range(2):
        sandbox = Sandbox.load(from_another_build(sandbox.save()), limits=SMALL).fork()
        assert sandbox.run(check).stdout == expected + "\n"
    assert sandbox.run("const more = []; for (;;) more.push(Buffer.alloc(1e6))").limit == "memory"
    assert sandbox.run(check).stdout == expected + "\n"


def test_a_large_shell_state_of_version_1_loads_under_its_limits(sandbox):
    elements = " ".join(f'[{n}]="{n}"' for n in range(200_000))
    saved = rewritten(sandbox.save(), SHEL=f"declare -a r=({elements})\n".encode())
    assert Sandbox.load(saved, limits=SMALL).shell("echo ${#r[@]} ${r[-1]}") == "200000 199999\n"


@pytest.mark.parametrize("last", ["const a = 1", "const f = () => 1", "await pay({amount: 1})"])
def test_a_save_holds_neither_the_environment_nor_deleted_files(last):
    options = {"tools": [pay], "approve": pause}
    sandbox = Sandbox(env={"KEY": "hush-env", "COUNT": "1", "GONE": "hush-gone"}, **options)
    sandbox.fs.write("given", "hush-given " * 500)
    sandbox.fs.write("cut", "kept hush-cut")
    sandbox.shell("echo hush-$((6 * 7)) > made; cat given made | sort > both; echo $KEY > key")
    sandbox.shell("rm given made both key; truncate -s 4 cut; COUNT=2; unset GONE")
    sandbox.execute("process.env.KEY.length")
    sandbox.run(last, "javascript")
    saved = sandbox.save()
    assert re.findall(rb"hush-[\w]+", saved) == []
    loaded = Sandbox.load(saved, env={"KEY": "new", "COUNT": "1", "GONE": "1"}, **options)
    for request in loaded.result.pending:
        assert loaded.decide(request, True).success
    assert loaded.shell("echo $KEY $COUNT ${GONE-unset} ${!_A*}; cat cut") == "new 2 unset\nkept"


@pytest.mark.parametrize("size", range(2, 20))
def test_a_save_holds_nothing_of_a_tools_last_answer(size):
    sandbox = Sandbox(env={"KEY": "hush-" * size}, tools={"echo": lambda text: text})
    sandbox.execute("function keep() {}")
    sandbox.shell("tool echo --text $KEY > /dev/null")
    saved = sandbox.save()
    assert b"IMAG" in saved and b"hush" not in saved


def test_a_waiting_run_goes_on_under_the_environment_of_the_load():
    options = {"tools": [pay], "approve": pause, "env": {"AMOUNT": "7", "KEY": "hush"}}
    sandbox = Sandbox(**options)
    sandbox.run("tool pay --amount $AMOUNT; echo $KEY")
    saved = Sandbox.load(sandbox.save(), **options).save()
    assert b"hush" not in saved
    loaded = Sandbox.load(saved, **options)
    assert loaded.decide(loaded.result.pending[0], True).stdout == "7\nhush\n"


def test_loading_is_held_to_the_limits(sandbox):
    endless = rewritten(sandbox.save(), SHEL=b"while :; do :; done")
    with pytest.raises(ValueError, match="timeout limit"):
        Sandbox.load(endless, limits=Limits(timeout=0.01))
    sandbox.fs.write("large", bytes(40 << 20))
    with pytest.raises(ValueError, match="memory limit"):
        Sandbox.load(sandbox.save(), limits=SMALL)


def test_ctrl_c_stops_a_load(sandbox):
    program = """if True:
        import signal, sys
        from amla_sandbox import Sandbox
        Sandbox()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        Sandbox.load(sys.stdin.buffer.read())"""
    endless = rewritten(sandbox.save(), SHEL=b"while :; do :; done")
    done = subprocess.run(
        [sys.executable, "-c", program], input=endless, capture_output=True, timeout=40
    )
    assert done.stderr.endswith(b"KeyboardInterrupt\n")


def test_altered_sections_load_or_are_refused():
    sandbox = Sandbox(**budget(9))
    sandbox.shell("mkdir d; echo 1 > d/a; ln d/a b; ln -s d l; x=1")
    sandbox.start("await Promise.all([pay({amount: 1}), pay({amount: 2})])", "js")
    sandbox.step()
    saved, chance, refused = rewritten(sandbox.save(), IMAG=None), random.Random(2), 0
    for _ in range(400):
        name, part = chance.choice([item for item in sections(saved).items() if item[1]])
        altered = bytearray(part)
        altered[chance.randrange(len(part))] = chance.choice([0, 1, 2, 47, 128, 255])
        try:
            with warnings.catch_warnings(action="ignore", category=LostStateWarning):
                loaded = Sandbox.load(rewritten(saved, **{name: bytes(altered)}), **budget(9))
        except ValueError:
            refused += 1
            continue
        loaded.cancel()
        assert loaded.run("/usr/bin/echo alive", "shell").stdout == "alive\n"
    assert 20 < refused < 380
    assert paid == []


@pytest.mark.filterwarnings("ignore::amla_sandbox.LostStateWarning")
def test_version_1_opens():
    """An earlier build of the guest saved it, while a run waited for approval."""
    loaded = Sandbox.load((FIXTURES / "saved-v1.bin").read_bytes(), tools=[pay])
    if loaded.result.pending:
        assert loaded.decide(loaded.result.pending[0], True).stdout == "asking\n5\n"
    else:
        assert loaded.result.limit == "diverged"
    assert loaded.shell("greet; pwd; cat link; stat -c '%a %h %Y' note") == (
        "hello Oslo\n/workspace/notes\nkept\n640 2 981158400\n"
    )
    assert loaded.execute("console.log(rows.get('a'))") == "[ 1, 2n ]\n"


EXHAUST = "for (const hoard = []; ; ) hoard.push(new Uint8Array(4 << 20))"
STEPS = [
    ("shell", "echo {n} >> f{k}; v{k}+=({n}); echo ${{v{k}[@]}}"),
    ("shell", "mkdir -p d{k}; cd d{k}; ln -f ../f{k} h; ln -sf ../f0 s; cat h s; cd /workspace"),
    ("shell", "rm -rf d{k} f{k}; unset v{k}; ls -R"),
    ("shell", "g{k}() {{ echo {n} $(tool pay --amount {n}); }}; g0; g1; chmod 7{k}0 f{k}"),
    ("shell", "export E{k}={n}; declare -i i{k}+={n}; env | grep ^E | sort; echo $i0 $i1 $i2"),
    ("js", "globalThis.a{k} ??= []; a{k}.push(await pay({{amount: {n}}})); return a{k}"),
    ("js", "let c{k} = {n}; globalThis.next = () => ++c{k}"),
    ("js", "return [globalThis.next?.(), await shell('cat f*').stdout]"),
    ("js", "return Promise.all([1, 2].map(amount => pay({{amount}})))"),
]


@pytest.mark.parametrize("seed", range(12))
def test_copies_and_traps_change_nothing(seed):
    """Against a sandbox that only runs the scripts. The other's recording must replay, too."""
    chance = random.Random(seed)
    options = {"tools": [pay], "limits": SMALL, "record": True}
    steady, moved = Sandbox(tools=[pay]), Sandbox(**options)

    def move(sandbox):
        way = chance.choice(["fork", "load", "pickle", None])
        return COPIES[way](sandbox, **options) if way else sandbox

    for n in range(40):
        language, script = chance.choice(STEPS)
        script = script.format(n=n, k=chance.randrange(3))
        if chance.random() < 0.15:
            trap = f"shell('rm -r *'); globalThis.a0 = globalThis.next = 0; {EXHAUST}"
            assert moved.run(trap, "js").rolled_back
        moved = move(moved)
        moved.start(script, language)
        while request := moved.step():
            moved = move(moved)
            moved.resume(request.params["amount"], request)
        assert moved.result == steady.run(script, language), script
        assert replay(moved.recording())[-1] == moved.result
    look = r"find . -printf '%p %y %m %n %s %l\n' | sort; cat f*"
    assert moved.run(look, "shell") == steady.run(look, "shell")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_journal_stays_bounded():
    """200 MB pass through as scripts' input, and a fork would copy whatever was kept of it."""
    program = """if True:
        from amla_sandbox import Sandbox
        def peak():  # not ru_maxrss, which starts at the parent's
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
        sandbox, data = Sandbox(), bytes(2000)
        before = peak()
        for _ in range(100_000):
            sandbox.run("((++n))", "shell", stdin=data)
        grown = peak() - before
        print(sandbox.fork().shell("echo $n"), grown)"""
    Sandbox()
    count, megabytes = subprocess.check_output([sys.executable, "-c", program]).split()
    assert int(count) == 100_000
    assert int(megabytes) < 20
