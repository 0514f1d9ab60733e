"""Forks of a large sandbox share its memory until they write to it."""

import os
import random
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from test_reuse import WITHOUT_SCAN

from amla_sandbox import PAUSE, Limits, Sandbox, replay

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shares pages")

MB = 1 << 20
FILL = "for (const all = []; ; ) all.push(Buffer.alloc(1e7, 1))"

PRELUDE = """import os, resource
from amla_sandbox import Limits, Sandbox
def used():
    # A page that is shared counts once, as soon as any of the sandboxes has read it.
    return int(open("/proc/self/smaps_rollup").read().split("Pss:")[1].split()[0]) >> 10
def layers():
    lines = [line.split() for line in open("/proc/self/maps") if "amla-shared" in line]
    return len({line[4] for line in lines})
def descriptors():
    return len(os.listdir("/proc/self/fd"))
def large(megabytes=50, **options):
    sandbox = Sandbox(**options)
    for number in range(megabytes):
        sandbox.fs.write(f"f{number}", b"line\\n" * 200_000)
    return sandbox
def lines(sandbox):
    return int(sandbox.shell("cat f* | wc -l"))
"""


def in_own_process(code):
    done = subprocess.run([sys.executable, "-c", PRELUDE + code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@on_linux
def test_forks_take_the_memory_of_one_also_after_new_bases_and_roll_backs():
    in_own_process(f"""
before = used()
sandbox = large(limits=Limits(memory=80 << 20, disk=60 << 20, recording=1 << 16))
forks = [sandbox.fork() for _ in range(20)]
for number, fork in enumerate(forks):
    # An input that the journal has no room for.
    fork.run(f"echo {{number}} > mine", stdin=bytes(1 << 16))
    assert fork.run({FILL!r}, "javascript").rolled_back
    assert (lines(fork), fork.shell("cat mine")) == (10_000_000, f"{{number}}\\n")
assert used() - before < 150, used() - before""")


@on_linux
def test_forks_of_a_run_in_progress_share_its_memory_and_its_way_back():
    in_own_process(f"""
before = used()
sandbox = large(30, limits=Limits(memory=64 << 20), tools={{"ask": lambda: 0}})
sandbox.start("fs.rmSync('f0'); if (await ask()) {FILL}", "javascript")
request = sandbox.step()
forks = [sandbox.fork() for _ in range(10)]
forks.append(Sandbox.load(forks[0].save(), limits=sandbox.limits, tools=sandbox.options["tools"]))
for number, fork in enumerate([*forks, sandbox]):
    fork.resume(number % 2, request)
    assert fork.result.rolled_back == number % 2
    assert lines(fork) == (29 + number % 2) * 200_000
del forks[-1]
assert used() - before < 200, used() - before""")


@on_linux
@pytest.mark.parametrize("system", ["", WITHOUT_SCAN], ids=["new", "old"])
def test_forks_share_the_memory_of_python(system):
    in_own_process(f"""{system}
sandbox = Sandbox()
sandbox.run("data = b'ab' * 25_000_000", "python")
before = used()
forks = [sandbox.fork() for _ in range(10)]
for fork in forks:
    assert fork.run("print(data.count(b'b'))", "python").stdout == "25000000\\n"
assert used() - before < 60, used() - before""")


@on_linux
def test_sharing_holds_no_descriptor_and_ends_with_the_last_sandbox():
    in_own_process("""
sandbox = large(8)
before = descriptors()
forks = [sandbox.fork() for _ in range(300)]
assert (layers(), descriptors()) == (1, before)
for each in sandbox, *forks[1:]:
    each.close()
assert lines(forks[0]) == 1_600_000
forks[0].close()
assert layers() == 0""")


@on_linux
@pytest.mark.parametrize("limit", ["NOFILE", "FSIZE"])
def test_a_fork_is_copied_if_the_system_refuses_to_share(limit):
    in_own_process(f"""
sandbox, limit = large(8), resource.RLIMIT_{limit}
before = resource.getrlimit(limit)
Sandbox().fork()  # for its imports
resource.setrlimit(limit, (3, before[1]))
fork = sandbox.fork()
resource.setrlimit(limit, before)
assert (layers(), lines(fork)) == (0, 1_600_000)""")


@on_linux
def test_each_side_of_a_forked_process_has_its_own():
    in_own_process(f"""
sandbox = large(8, limits=Limits(memory=64 << 20))
fork = sandbox.fork()
def change(word):
    for each in sandbox, fork:
        assert each.shell("cat f* | uniq") == "line\\n"
        each.shell(f"sed -i s/line/{{word}}/ f*")
        copy = each.fork()
        each.close()
        assert copy.run({FILL!r}, "javascript").rolled_back
        assert copy.shell("cat f* | uniq") == word + "\\n"
if not (child := os.fork()):
    change("kids")
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
change("ours")""")


@pytest.mark.parametrize("seed", range(3))
def test_a_family_of_forks_keeps_its_files_apart(seed):
    rng, limits = random.Random(seed), Limits(memory=96 * MB, disk=64 * MB)
    family = [(Sandbox(limits=limits), {})]
    for _ in range(70):
        sandbox, files = family[-1] if rng.random() < 0.7 else rng.choice(family)
        name, choice = f"f{rng.randrange(12)}", rng.random()
        if choice < 0.45:
            # Zeroes must hide what a shared page holds, as any other bytes do.
            unit = rng.choice([bytes(1000), rng.randbytes(1000)])
            files[name] = unit * rng.choice([1, 400, 3500, 4000])
            sandbox.fs.write(name, files[name])
        elif choice < 0.85:
            family.append((sandbox.fork(), dict(files)))
        elif choice < 0.95:
            assert sandbox.run(f"fs.writeFileSync('{name}', ''); {FILL}", "javascript").rolled_back
        else:
            family.append((Sandbox.load(sandbox.save(), limits=limits), dict(files)))
        if len(family) > 6:
            sandbox, files = family.pop(rng.randrange(6))
            check_files(sandbox, files)
    for sandbox, files in family:
        check_files(sandbox, files)


def check_files(sandbox, files):
    with sandbox:
        found = {name: zlib.crc32(sandbox.fs.read(name)) for name in sandbox.shell("ls").split()}
    assert found == {name: zlib.crc32(data) for name, data in files.items()}


def test_shared_memory_is_in_saves_and_recordings_and_waiting_runs():
    options = {"tools": {"ask": lambda: 1}, "approve": lambda request: PAUSE}
    sandbox = Sandbox(record=True, **options)
    sandbox.execute("const data = Buffer.alloc(8e6, 7), last = () => data.at(-1)")
    fork = sandbox.fork()
    fork.run("const more = Buffer.alloc(8e6, 2); await ask(); console.log(last(), more[7e6])")
    waiting = fork.fork()
    saved = waiting.save()
    assert waiting.decide(waiting.pending[0], True).stdout == "7 2\n"
    assert replay(waiting.recording())[-1].stdout == "7 2\n"
    loaded = Sandbox.load(saved, **options)
    assert "already made" in loaded.decide(loaded.pending[0], True).stderr
    assert loaded.execute("console.log(last(), more[7e6])") == "7 2\n"


def test_forks_on_many_threads_roll_back_to_one_base():
    sandbox, data = Sandbox(limits=Limits(memory=32 * MB)), os.urandom(8 * MB)
    sandbox.fs.write("data", data)

    def work(fork):
        with fork:
            assert fork.run(f"fs.rmSync('data'); {FILL}", "javascript").rolled_back
            return fork.fork().fs.read("data") == data

    forks = [sandbox.fork() for _ in range(12)]
    sandbox.close()
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, forks))
