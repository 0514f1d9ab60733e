"""Fuzz the parsers under ASan and UBSan.

With --seconds, libFuzzer runs each target for that long (`make fuzz`). Without it, each gets the
inputs in found/ and a fixed series of changed seeds (`make fuzz-quick`). An input that fails is
left in build/fuzz-work/TARGET; once it is mended, move it to found/TARGET.
"""

import argparse
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import time

from seeds import GUEST, HOST, SIZE_MOST, TESTS, seeds

BUILD = TESTS.parent / "build"
START_AGAIN = 3  # as in fuzz.h
HANG_SECONDS = 20
ODD_WORDS = [b"-1", b"0", b"2147483648", b"9223372036854775807", b"\xff\xff\xff\xff", b"\0", b"\\"]


def program(build, target):
    return BUILD / build / ("fuzz_guest" if target in GUEST else "fuzz_host")


def launch(build, target, words, **options):
    memory = "allocator_may_return_null=1:max_allocation_size_mb=64:quarantine_size_mb=16"
    env = {**os.environ, "FUZZ_TARGET": target, "UBSAN_OPTIONS": "print_stacktrace=1"}
    env["ASAN_OPTIONS"] = f"{memory}:malloc_context_size=0:detect_stack_use_after_return=0"
    done = subprocess.run(
        [program(build, target), *words], env=env, stderr=subprocess.PIPE, **options
    )
    return done.returncode, done.stderr.decode(errors="replace")


def write_inputs(folder, inputs):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / str(number) for number in range(len(inputs))]
    for path, data in zip(paths, inputs, strict=True):
        path.write_bytes(data)
    return paths


def mutate(rng, pool):
    data = bytearray(rng.choice(pool))
    for _ in range(rng.randint(1, 3)):
        other = rng.choice(pool)
        start, source = rng.randint(0, len(data)), rng.randint(0, len(other))
        new = rng.choice(
            [other[source : source + 20], rng.randbytes(1), rng.choice(ODD_WORDS), b""]
        )
        data[start : start + rng.choice([0, 1, len(new), len(new), len(data)])] = new
    return bytes(data)


def replay(target, count):
    folder = BUILD / "fuzz-work" / target / "quick"
    shutil.rmtree(folder, ignore_errors=True)
    rng, pool = random.Random(target), seeds(target, program("native", target))
    paths = sorted((TESTS / "fuzz/found" / target).glob("*"))
    paths += write_inputs(folder, [mutate(rng, pool) for _ in range(count)])
    total = len(paths)
    while paths:
        status, log = launch("native", target, paths, timeout=15 * HANG_SECONDS)
        if status not in (0, START_AGAIN):
            return total, log[log.rfind("Running: ") :]
        paths = paths[log.count("Running: ") :]
    return total, None


def explore(target, seconds):
    folder = BUILD / "fuzz-work" / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    if not any((folder / "corpus").iterdir()):
        write_inputs(folder / "corpus", seeds(target, program("fuzz", target)))
    end, total = time.monotonic() + seconds, 0
    while (left := round(end - time.monotonic())) > 0:
        words = [f"-max_total_time={left}", f"-timeout={HANG_SECONDS}", f"-max_len={2 * SIZE_MOST}"]
        # Leaks are still looked for when the program ends.
        status, log = launch("fuzz", target, [*words, "-detect_leaks=0", "corpus"], cwd=folder)
        total += int(["0", *re.findall(r"^#(\d+)\t", log, re.MULTILINE)][-1])
        if status not in (0, START_AGAIN):
            return total, re.sub(r"(?m)^(#\d+\t|INFO|\tNEW_FUNC).*\n", "", log)
    return total, None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=" ".join(GUEST | HOST))
    parser.add_argument("--seconds", type=int)
    parser.add_argument("--count", type=int, default=5000, help="of changed seeds")
    options = parser.parse_args()
    # Sanitized frames are far larger than those that the guest's caps allow for.
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 20, resource.RLIM_INFINITY))
    faults = 0
    for target in options.targets or GUEST | HOST:
        began = sum(os.times()[2:4])
        runs, fault = (
            explore(target, options.seconds) if options.seconds else replay(target, options.count)
        )
        spent = sum(os.times()[2:4]) - began
        print(f"{target}: {runs} inputs in {spent:.0f} s of CPU: {fault or 'no fault'}", flush=True)
        faults += fault is not None
    return faults


if __name__ == "__main__":
    sys.exit(main())
