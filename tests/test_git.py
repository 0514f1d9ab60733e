"""git, beside the real one."""

import random
import subprocess

import pytest
from git_sessions import generate
from runners import ROOT, read_cases, run_reference, run_wasm

from amla_sandbox import Limits, Sandbox

needs_reference = pytest.mark.skipif(
    not run_reference({"script": "git --version"}).stdout.startswith("git version 2.39"),
    reason="needs git 2.39",
)
START = "git init -q; git config user.name A; git config user.email a@example.com; "
CASES = read_cases(ROOT / "tests/cases/programs/git.jsonl")


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(case):
    got = run_wasm(case)
    assert (got.stdout, got.exit_code) == (case["stdout"], case["exit_code"]), got.stderr


@needs_reference
@pytest.mark.parametrize("seed", range(12))
def test_random_sessions_agree_with_git(seed):
    case = generate(random.Random(seed))
    assert run_wasm(case)[:2] == run_reference(case)[:2]


@needs_reference
def test_a_mounted_pack_larger_than_the_memory_is_read_in_parts(tmp_path):
    def on_host(script):
        return subprocess.check_output(["bash", "-c", script], cwd=tmp_path, text=True)

    (tmp_path / "large").write_bytes(random.Random(1).randbytes(40 << 20))
    on_host(
        START + "git config core.compression 0; git add .; git commit -qm large; git rm -q large;"
        "for n in 5 9; do seq $n > a; git add a; git commit -qm $n; done; git tag v1; git gc -q"
    )
    script = "git status; git log --oneline --decorate; git show; git blame a; git grep -n 7 v1"
    with Sandbox(mounts={"/workspace/r": tmp_path}, limits=Limits(memory=32 << 20)) as sandbox:
        assert sandbox.run(f"cd r; {script}", "shell").stdout == on_host(script)
        changed = sandbox.run(
            "cd /workspace/r; seq 3 > a; git commit -qam 3; git log -1 --format=%s"
        )
        assert changed.stdout == "3\n"
    assert on_host("git log -1 --format=%s") == "9\n"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("git push", "tool --list"),
        ("git config merge.ff only; git merge other", "git -c merge.ff=true merge"),
        ("git -c diff.noprefix=true diff", "diff.noprefix is not supported"),
        ("git bisect start", "not supported here"),
        ("git status --show-stash", "not supported here"),
    ],
)
def test_what_is_missing_is_an_error(command, words):
    got = run_wasm({"script": START + command})
    assert got.exit_code
    assert words in got.stderr


@pytest.mark.parametrize(
    "command",
    [
        "seq 200000 > a; git add a; seq 200000 | tac > a; timeout 0.5 git diff --minimal",
        r"printf 'a%.0s' {1..400} > a; git add a; timeout 0.5 git grep '\(a*\)*\(a*\)*\1\2[bc]'",
    ],
)
def test_long_work_can_be_stopped(command):
    assert run_wasm({"script": f"{START}{command}; echo $?"}).stdout == "124\n"


@pytest.mark.parametrize(
    "name", ["a..b", "HEAD^2", "a b", "a\nb", "../../x", "a//b", "a.lock", "a\x7f", ""]
)
@pytest.mark.parametrize(
    "command",
    [
        "tag {}",
        "branch {}",
        "branch -m {}",
        "tag -a -m one {}",
        "symbolic-ref HEAD refs/heads/{}",
        "remote add {} /x",
    ],
)
def test_a_bad_name_is_refused_and_changes_nothing(sandbox, command, name):
    sandbox.shell(START + "git commit -q --allow-empty -m one")
    listing = "find . -type f -exec cksum {} +"
    before = sandbox.shell(listing)
    assert sandbox.run("git " + command.format(f"'{name}'"), "shell").exit_code in (128, 129)
    assert sandbox.shell(listing) == before


@pytest.mark.parametrize("line", [r"\v", r"\f\n", r"!\fa\n"])
def test_a_page_break_in_gitignore_does_no_harm(line):
    # libgit2 reads the file itself when an entry is as new as the index.
    script = f"printf '*.log\\n{line}' > .gitignore; touch a.log; touch -d 2037-01-01 a; git add -A"
    got = run_wasm({"script": f"{START}{script}; touch b; git add -A; git status -s"})
    assert got[:2] == ("A  .gitignore\nA  a\nA  b\n", 0)
