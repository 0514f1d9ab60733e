"""Run files of cases on the guest's native build, or with --wasm in the sandbox."""

import argparse
import sys

from runners import read_cases, run_native, run_wasm


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--wasm", action="store_true")
    parser.add_argument("--detect", action="store_true", help="do not name the language")
    parser.add_argument("--only", default="", help="run the cases whose id starts with this")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each failure")
    args = parser.parse_args()
    cases = [c for file in args.files for c in read_cases(file) if c["id"].startswith(args.only)]
    failed = []
    for case in cases:
        got = (run_wasm if args.wasm else run_native)(case, args.detect)
        if got[:2] == (case["stdout"], case["exit_code"]):
            continue
        failed.append(case["id"])
        if args.verbose:
            print(f"--- {case['id']}\n{case['script']}")
            print(f"want {case['exit_code']} {case['stdout']!r}")
            print(f"got  {got.exit_code} {got.stdout!r} {got.stderr[:1500]!r}")
    print(*failed[:100])
    print(f"{len(cases) - len(failed)} of {len(cases)} match")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
