"""Inputs for command.c: the command lines of the programs' tests, and the files that they read."""

import json
import re
import shlex
import subprocess

from git_sessions import ACTIONS, SETUP, VIEWS
from runners import ROOT, read_cases

HISTORY = """g switch topic; sed -i 's/^3/line é/' a.txt src/b.c; g commit -am 'side

Body'; g switch main; g mv src/b.c src/c.c; g commit -m moved; g merge topic -m merged
echo 1 >> a.txt; g stash; echo 2 >> a.txt; g add a.txt; echo 3 >> a.txt; touch new x.log
g config user.name A; g config user.email a@example.com; rm -r .git/hooks; mv .git* * ..
"""
PATCH = """diff --git a/a.txt "b/\\303\\251"
old mode 100644
new mode 100755
rename from a.txt
rename to "\\303\\251"
--- a/a.txt
+++ "b/\\303\\251"
@@ -1,2 +1,2 @@
-1
+one
 2
\\ No newline at end of file
"""
FRAME = bytes.fromhex("28b52ffd2004210000") + b"text"


def cases(name):
    return read_cases(ROOT / f"tests/cases/programs/{name}.jsonl")


def commands(names, script):
    """The words of each simple command that has one of those names."""
    word = r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|[^\s'"\\;|&<>()])+"""
    for line in re.findall(rf"\b(?:{names})(?: +{word})*", script):
        yield shlex.split(line)


def pack(words, data=""):
    return "\0".join(words).encode() + b"\0\1" + (data.encode() if isinstance(data, str) else data)


def yq():
    for case in cases("yq"):
        files = case.get("files", {})
        for words in commands("yq", case["script"]):
            name = next((word for word in words if word in files), "")
            ending = name.rpartition(".")[2] or "yaml"
            kept = [word for word in words[1:] if word not in files]
            yield pack(["yq", f"-p={ending}", *kept], files.get(name, "a: [1, {b: c}]"))


def git_lines():
    lines = re.split(r"[|\n]", f"{VIEWS}\n{ACTIONS}\napply --check\napply --stat -R\napply -")
    script = "\n".join([*(f"git {line}" for line in lines), *(c["script"] for c in cases("git"))])
    return commands("git", script)


def git():
    for words in git_lines():
        yield pack(words, PATCH * ("apply" in words))


def curl():
    cookie = "a=1; Path=/; Domain=a.test; Expires=Wed, 01 Jan 2030 00:00:00 GMT; Max-Age=9"
    headers = [["Location", "../b?c#d"], ["Set-Cookie", cookie], ["Retry-After", "1"]]
    headers += [["Content-Disposition", 'filename="a"'], ["Content-Range", "bytes 1-2/3"]]
    script = (ROOT / "tests/test_curl.py").read_text().replace("$U", "http://u:p@a.test:8")
    for index, words in enumerate(commands("curl|wget", script)):
        reply = {"status": [200, 302, 503][index % 3], "raw_headers": headers, "version": "1.1"}
        yield pack(words, json.dumps(reply | {["body", "body_base64"][index % 2]: "AA=="}))
    jar = "#HttpOnly_.a.test\tTRUE\t/\tFALSE\t0\ta\t1\n"
    yield pack(["curl", "-b", "input", "-c", "-", "-H", "@input", "a.test"], jar)


def extras():
    names = "cal|dos2unix|factor|getopt|less|more|pgrep|ps|sponge|tput|unix2dos"
    for case in cases("extras"):
        yield from (pack(words, "\ufeff12\r\n7\n") for words in commands(names, case["script"]))


def zstd():
    for case in cases("compress"):
        for words in commands("zstd|unzstd|zstdcat", case["script"]):
            yield from (pack(words, data) for data in (FRAME, b"\x50\x2a\x4d\x18\0\0\0\0" + FRAME))
    yield pack(["zstd", "-rf", "--rm", ".", "-o", "out"])
    yield pack(["unzstd", "a.zst", "d/b.tzst", "a.txt"])


COMMANDS = {"curl": curl, "extras": extras, "git": git, "yq": yq, "zstd": zstd}


def write_files(target, folder):
    (folder / "a.txt").write_text("one\r\ntwo & 3\n")
    if target == "zstd":
        (folder / "d").mkdir()
        for name in "a.zst", "d/b.tzst":
            (folder / name).write_bytes(FRAME)
    if target == "git":
        subprocess.run(["bash", "-c", SETUP + HISTORY], cwd=folder, capture_output=True, check=True)
