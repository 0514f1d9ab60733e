"""Fuzz the parsers under ASan and UBSan.

With --seconds, libFuzzer runs each target for that much CPU time (`make fuzz`). Without it, each
gets the inputs in found/ and a fixed series of changed seeds (`make fuzz-quick`). An input that
fails is left in build/fuzz-work/TARGET; once it is mended, move it to found/TARGET.

The targets in SANDBOXED run only with --seconds. They go through numbered seeds, from --first.
"""

import argparse
import os
import pkgutil
import random
import re
import resource
import shutil
import subprocess
import sys
import traceback

from mutation import mutate
from seeds import FUZZERS, GUEST, HOST, SIZE_MOST, TARGETS, TESTS, dictionary, seeds, write_files

BUILD = TESTS.parent / "build"
START_AGAIN = 3  # as in fuzz.h
DEADLOCK_SECONDS = 300  # by the clock; entry.c sees a busy hang sooner
# These run in the sandbox itself. Each takes a random generator, and returns its count of inputs.
SANDBOXED = {
    "bzip2": "bzip2_streams:check",
    "git-writes": "git_writes:check",
    "node-sqlite": "compared:node_sqlite",
    "python": "compared:python_paths",
    "secrets": "secret_sessions:check",
}


def program(build, target):
    return next(BUILD / build / name for name, targets in FUZZERS.items() if target in targets)


def launch(program, target, words, seconds=0, folder=None, timeout=None):
    memory = "allocator_may_return_null=1:max_allocation_size_mb=64:quarantine_size_mb=16"
    env = {**os.environ, "FUZZ_TARGET": target, "FUZZ_SECONDS": str(seconds)}
    env["UBSAN_OPTIONS"] = "print_stacktrace=1"
    env["ASAN_OPTIONS"] = f"{memory}:malloc_context_size=0:detect_stack_use_after_return=0"
    done = subprocess.run(
        [program, *words], env=env, stderr=subprocess.PIPE, cwd=folder, timeout=timeout
    )
    return done.returncode, done.stderr.decode(errors="replace")


def write_inputs(folder, inputs):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / str(number) for number in range(len(inputs))]
    for path, data in zip(paths, inputs, strict=True):
        path.write_bytes(data)
    return paths


def replay(target, count):
    folder = BUILD / "fuzz-work" / target / "quick"
    shutil.rmtree(folder, ignore_errors=True)
    rng, pool = random.Random(target), seeds(target, program("native", target))
    paths = sorted((TESTS / "fuzz/found" / target).glob("*"))
    paths += write_inputs(folder, [mutate(rng, pool) for _ in range(count)])
    total = len(paths)
    while paths:
        status, log = launch(program("native", target), target, paths, timeout=DEADLOCK_SECONDS)
        if status not in (0, START_AGAIN):
            return total, log[log.rfind("Running: ") :]
        paths = paths[log.count("Running: ") :]
    return total, None


def prepare(target, folder, program):
    (folder / "dictionary").write_text(dictionary(target))
    if target in FUZZERS["fuzz_command"] and not (folder / "files").exists():
        (folder / "files").mkdir()
        write_files(target, folder / "files")
    if not (folder / "corpus").exists():
        found = [path.read_bytes() for path in (TESTS / "fuzz/found" / target).glob("*")]
        write_inputs(folder / "corpus", found + seeds(target, program))


def explore_once(target, folder, program, seconds):
    """Runs libFuzzer until its time is up, it finds a fault, or it has to start again."""
    words = ["-dict=dictionary", f"-max_len={2 * SIZE_MOST}", f"-timeout={DEADLOCK_SECONDS}"]
    # These would cost more than the inputs do. Leaks are still looked for when the program ends.
    words += ["-detect_leaks=0", "-entropic=0", "-reload=0", "-print_funcs=0"]
    words += ["-len_control=20", "-print_final_stats=1", "corpus"]
    status, log = launch(program, target, words, seconds, folder)
    if status == START_AGAIN and "INITED" not in log:
        # One of the corpus did it, and would at every start.
        last = (folder / "last-input").read_bytes()
        for path in (folder / "corpus").iterdir():
            if path.read_bytes()[: 2 * SIZE_MOST] == last:
                path.unlink()
    counts = re.findall(r"(?m)^(?:inputs|stat::number_of_executed_units): (\d+)", log)
    return status, int(counts[-1]) if counts else 0, log


def explore(target, seconds):
    folder, fuzzer = BUILD / "fuzz-work" / target, program("fuzz", target)
    folder.mkdir(parents=True, exist_ok=True)
    prepare(target, folder, fuzzer)
    end, total = cpu_seconds() + seconds, 0
    while (left := round(end - cpu_seconds())) > 0:
        status, inputs, log = explore_once(target, folder, fuzzer, left)
        total += inputs
        if status not in (0, START_AGAIN):
            return total, re.sub(r"(?m)^(#\d+\t|INFO).*\n", "", log)
    return total, None


def sample(target, seconds, seed):
    check, end, total = pkgutil.resolve_name(SANDBOXED[target]), cpu_seconds() + seconds, 0
    while cpu_seconds() < end:
        try:
            total += check(random.Random(seed))
        except AssertionError:
            return total, f"seed {seed}\n{traceback.format_exc()}"
        seed += 1
    return total, None


def cpu_seconds():
    return sum(os.times()[:4])


def fuzz(target, options):
    if not options.seconds:
        return replay(target, options.count)
    if target in SANDBOXED:
        return sample(target, options.seconds, options.first)
    return explore(target, options.seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=" ".join(TARGETS | SANDBOXED))
    parser.add_argument("--seconds", type=int)
    parser.add_argument("--count", type=int, default=5000, help="of changed seeds")
    parser.add_argument("--first", type=int, default=0, help="seed")
    options = parser.parse_args()
    # Sanitized frames are far larger than those that the guest's caps allow for.
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 20, resource.RLIM_INFINITY))
    faults = 0
    for target in options.targets or (TARGETS | SANDBOXED if options.seconds else GUEST | HOST):
        began = cpu_seconds()
        runs, fault = fuzz(target, options)
        spent = cpu_seconds() - began
        print(f"{target}: {runs} inputs in {spent:.0f} s of CPU: {fault or 'no fault'}", flush=True)
        faults += fault is not None
    return faults


if __name__ == "__main__":
    sys.exit(main())
