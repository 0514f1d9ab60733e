"""Compares generated cases with the real tools.

A generator's file ends with `main(generate)`, where `generate(rng)` returns a case: a dict with
`script` and, optionally, `files` and `language`. See `run_reference` for where the tools are found.
"""

import argparse
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from runners import run_native, run_reference, run_wasm


def main(generate):
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=1, help="the first case's seed")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--wasm", action="store_true", help="use the sandbox, not the native build")
    parser.add_argument("--show", type=int, default=5, help="how many differences to print")
    args = parser.parse_args()
    different = 0
    for seed in range(args.seed, args.seed + args.count):
        case = generate(random.Random(seed))
        want, got = run_reference(case), (run_wasm if args.wasm else run_native)(case)
        if want[:2] == got[:2]:
            continue
        different += 1
        if different <= args.show:
            print(f"--- seed {seed}\n{case['script']}\nfiles {case.get('files', {})!r:.600}")
            print(f"want {want!r:.900}\ngot  {got!r:.1500}")
    print(f"{args.count - different} of {args.count} agree")
    sys.exit(bool(different))
