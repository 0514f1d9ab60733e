"""git's commands that change a repository, in the sandbox, with odd words and damaged files.

None may crash or hang. If only git wrote to .git, the real `git fsck` must accept it afterwards.
"""

import functools
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from command_seeds import PATCH, git_lines
from git_sessions import SETUP, edit
from mutation import mutate

from amla_sandbox import Limits, Sandbox

WRITERS = """add rm mv restore checkout reset clean apply stash commit branch switch tag merge
cherry-pick revert rebase init config remote symbolic-ref hash-object""".split()  # noqa: SIM905
OPERANDS = [
    *[
        "HEAD",
        "HEAD~1",
        "HEAD^2",
        "HEAD^{tree}",
        "HEAD:a.txt",
        "@",
        "@{-1}",
        "@{1}",
        "-",
        "--",
        "main",
        "topic",
        "v1",
    ],
    *[
        "main..topic",
        "stash@{0}",
        "stash@{9}",
        "refs/heads/x",
        "topic/x",
        "MERGE_HEAD",
        "ORIG_HEAD",
        "x.lock",
    ],
    *[
        "push",
        "pop",
        "apply",
        "drop",
        "clear",
        ".",
        "..",
        "./",
        "a.txt",
        "a.txt/x",
        "src",
        "src/",
        "src/b.c",
        "src/../a.txt",
    ],
    *[
        "link",
        "link/b.c",
        "new",
        ".git",
        ".git/x",
        ".GIT/x",
        "*",
        "*.c",
        ":/",
        ":!a.txt",
        ":(glob)**",
        "/tmp",
        "patch",
    ],
    *["", "d é.txt", "a\nb", "A <a@example.com>", "<>", "x" * 300, "-1", "2147483648"],
]
SHAPES = """rm -rf a.txt; mkdir a.txt; echo 1 > a.txt/x|rm -rf src; echo 1 > src|ln -sfn src link
rm -rf link; mkdir link; echo 1 > link/b.c|chmod +x a.txt|: > a.txt|printf 'a\\r\\nb\\0' > new
mv a.txt new|rm -rf src|printf a >> a.txt|git diff HEAD > patch|git diff main topic > patch
git show --format= > patch|echo '* text eol=crlf' > .gitattributes|git init -q src"""
# Some of these are there only now and then.
DAMAGED = """patch patch patch .gitignore .gitattributes .git/config .git/HEAD .git/index
.git/MERGE_HEAD .git/MERGE_MSG .git/CHERRY_PICK_HEAD .git/logs/refs/stash .git/logs/HEAD
.git/refs/heads/topic .git/refs/stash .git/packed-refs""".split()  # noqa: SIM905
STEPS = 30


@functools.cache
def start():
    """A sandbox with a repository, and for each command its sample lines and its options."""
    sandbox = Sandbox(limits=Limits(timeout=60))
    sandbox.shell(SETUP)
    sandbox.fs.write("repo/patch", PATCH)
    lines = {name: [[]] for name in WRITERS}
    for _, *words in git_lines():
        if words and words[0] in lines:
            lines[words[0]].append(words[1:])
    usages = {name: sandbox.run(f"git {name} -h", "shell").stdout for name in WRITERS}
    return sandbox, lines, {name: re.findall(r" (-\S+)", usages[name]) for name in WRITERS}


def command(rng, lines, options):
    name = rng.choice(WRITERS)
    words = list(rng.choice(lines[name]))
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        word = rng.choice(rng.choice([OPERANDS, options[name] or OPERANDS]))
        if rng.random() < 0.1:
            word = mutate(rng, [each.encode() for each in OPERANDS], word.encode())
            word = word.replace(b"\0", b"").decode(errors="ignore")
        at = rng.randint(0, len(words))
        words[at : at + rng.randrange(2)] = [word]
    return shlex.join(["git", name, *words]) + " < patch"


def step(rng, lines, options):
    if rng.random() < 0.7:
        return command(rng, lines, options)
    change = rng.choice([edit(rng), rng.choice(re.split(r"[|\n]", SHAPES))])
    commit = f"; git add -A; git commit -m work; git switch {rng.choice(['main', 'topic'])}"
    return change + rng.choice(["", "; git add -A", "; git stash", commit, commit])


def damage(rng, sandbox, name):
    try:
        old = sandbox.fs.read(f"repo/{name}")
    except OSError:
        old = b""
    new = mutate(rng, [old, PATCH.encode(), b"*.c text\n!a*\n[core]\n\tautocrlf = true\n"], old)
    escaped = "".join(f"\\x{byte:02x}" for byte in new)
    return f"printf '{escaped}' > {name}"


def complaints(sandbox):
    """Only the objects, the references and the index are copied out, so nothing there is run."""
    listing = "find .git/objects .git/refs .git/index .git/HEAD -type f -print0"
    with tempfile.TemporaryDirectory() as folder:
        for name in sandbox.run(listing, "shell").stdout.split("\0")[:-1]:
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(sandbox.fs.read(f"repo/{name}"))
        Path(folder, ".git/refs").mkdir(parents=True, exist_ok=True)
        checking = ["git", "--git-dir=.git", "fsck", "--no-dangling"]
        done = subprocess.run(checking, cwd=folder, capture_output=True)
    return done.stderr if done.returncode else b""


def check(rng):
    original, lines, options = start()
    damaged, session = rng.choice([DAMAGED, DAMAGED[:5], DAMAGED[:5]]), []
    with original.fork() as sandbox:
        for _ in range(STEPS):
            is_damage = rng.random() < 0.1
            session.append(
                damage(rng, sandbox, rng.choice(damaged))
                if is_damage
                else step(rng, lines, options)
            )
            result = sandbox.run(session[-1], "shell")
            assert not result.limit and result.exit_code < 130, (session, result)
        if damaged is not DAMAGED:
            assert not (said := complaints(sandbox)), (session, said)
    return STEPS
