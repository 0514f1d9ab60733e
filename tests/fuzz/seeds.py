"""Inputs to start from: the programs in tests/cases, and a few that are made here."""

import base64
import gzip
import io
import json
import random
import re
import struct
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TESTS))

from command_seeds import COMMANDS, write_files  # noqa: E402, F401
from runners import read_cases  # noqa: E402

SIZE_MOST = 2000
HTTP_SECRET = "key/0123+456789"  # as in texts.c


def scripts(*areas):
    for area in areas:
        for case in read_cases(TESTS / f"cases/{area}.jsonl"):
            yield case["script"]


def with_files(*areas):
    """Each line of each case, after commands that write the case's files."""
    for area in areas:
        for case in read_cases(TESTS / f"cases/{area}.jsonl"):
            for line in case["script"].splitlines():
                setup = [
                    f"cat > '{name}' <<'END'\n{text[:300]}\nEND\n"
                    for name, text in case.get("files", {}).items()
                    if name in line
                ]
                yield "".join(setup) + line


def quoted_after(command, *areas):
    for script in scripts(*areas):
        yield from re.findall(rf"\b{command}\b[^'\n|]*'([^']+)'", script)


def archives():
    for layout in tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT:
        for kind in tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE:
            member = tarfile.TarInfo("é" * 40 + "/" + "n" * 30)
            member.type, member.linkname = kind, "input"
            member.size = 5 * (kind == tarfile.REGTYPE)
            yield (data := member.tobuf(layout) + b"hello")
    yield gzip.compress(data, mtime=0)
    yield gzip.compress(b"one\n", mtime=0) + gzip.compress(b"two\n" * 99, mtime=0)
    for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
            archive.writestr(zipfile.ZipInfo("d/"), "")
            archive.writestr(zipfile.ZipInfo("d/é.txt"), "text " * 20, method)
            with archive.open("large", "w", force_zip64=True) as member:
                member.write(b"not really")
        yield buffer.getvalue()


def dates():
    formats = ["%F %T %z", "%-d %^b %10Y %:::z %3N", "%G-W%V-%u %j %s %c", "%I:%M %p %Z"]
    zones = ["", "America/New_York", "EST5EDT,M3.2.0,M11.1.0/2", "<+0330>-3:30"]
    for index, text in enumerate(quoted_after("date", "date")):
        yield f"{text}\n{formats[index % 4]}\n{zones[index // 4 % 4]}\n"


TYPESCRIPT = """import fs, { type Stats, statSync as stat } from 'fs'; export * as p from 'path'
interface A<T extends object = {}> extends B { readonly [k: string]: T; m?(x: 1): void }
type F = new <T>(...a: T[]) => T extends (infer U)[] ? `${U}!` : { [K in keyof T]-?: T[K] }
const enum E { A = 1, B = A << 1, 'c' = 'c' }; declare module 'x' { let y: typeof z }
abstract class C<T> extends D<T> implements I { constructor(private x: T) { super() } y!: T }
const f = async <T,>(a?: T, { b }: B = {}): Promise<T> => a! as unknown as T satisfies T
function g(this: A, x): asserts x is A; export default (a ? (b): c => /[/]/.d<e>(`${f}`) : g)"""

PYTHON = """import json, os.path as p; from a.b import (c, d)
@cache
async def f(a, *b, c: int = 1) -> None:  # note
    with open(f"{a!r:>{c}}") as g, h: return [x async for x in g if x is not None]
class A(B): x = rb'''a\\'''; y = lambda: -1 if z else 2 // 3
for k, v in d.items(): print(k, end="")
rows[0]["a"], n = await search(q="x"), True"""

PATCHES = """--- a/f
+++ b/f
@@ -1,2 +1,2 @@
-a 10 x
+a 11 x
 b,9,"q"
\\ No newline at end of file
~*** a/f
--- b/f
***************
*** 1 ****
! a 10 x
--- 1,2 ----
! new
+ more
~1c1
< a 10 x
---
> b
~diff --git a/f b/g
old mode 100644
new mode 100755
rename from f
rename to g
"""


def variables():
    """Each kind of object in guest/js/library/internal/variables.js."""
    objects = r"""["object",true,"a",null,"é\ud800",[0]] ["array",null,1.5,["bigint","2"],[1]]
        ["sparse",9,"1",["number","-0"],"k",["undefined"]] ["map",null,[1],[2]] ["set",null,[0]]
        ["date",0] ["regexp",["a","gi"]] ["boxed",1] ["error",["RangeError","a","b"],"cause",[0]]
        ["view",["DataView",1,3],[1]] ["view",["Buffer",0,1],[1]] ["view",["Int16Array",2,1],[1]]"""
    for one in objects.split():
        names = '"variables":[["a","global",[0]],["b","let",[2]]]'
        yield f'{{"version":1,{names},"objects":[{one},["bytes","AAAAAA=="],["array",null]]}}'


def system_calls():
    """In the layout of programs.c: calls of every kind, with arguments that often make sense."""
    names = re.findall(r"X\(\d+, (\w+)\)", (TESTS.parent / "abi/syscalls.h").read_text())
    fields = b"/usr/bin/probe", b"", b"", b"a\0", b"A=b\0"
    spawn = b"".join(struct.pack("<I", len(field)) + field for field in fields)
    spawn += struct.pack("<5I", 2, 1, 3, 0, 0)
    lock, polled = struct.pack("<hh4xqq8x", 1, 0, 2, 5), struct.pack("<ihhihh", 0, 1, 0, 4, 4, 0)
    items = [b"f", b"d", b"d/f", b".", b"/dev/stdin", b"Asia/Tokyo", b"%c %s", lock, polled, spawn]
    data, places = b"", []
    for item in items:
        places.append(256 + len(data))
        data += item + b"\0"
    file, folder, _, here, *_ = places
    opening = [("job_take", 9000), ("mkdirat", -100, folder, 0o777), ("pipe2", 9000)]
    opening += [("openat", -100, file, 0o102, 0o644), ("openat", -100, here)]
    useful = [("spawn", places[-1], len(spawn)), ("poll", places[-2], 2), ("wait4", -1, 9000)]
    useful += [("fcntl64", fd, command, places[-3]) for fd in (3, 5) for command in (12, 13, 14)]
    useful += [("map", 5, 9000, 99), ("map", 3, 300, 5000, 3), ("unmap", 9000)]
    useful += [(name, -100, file, 6, places[2]) for name in ("linkat", "renameat2")]
    useful += [("symlinkat", file, 6, places[2]), ("readlinkat", 6, places[2], 9000, 9)]
    useful += [("getdents64", 6, 9000, 30), ("call_start", 0, file, 1, 0, 0, 1), ("call_take", 1)]
    values = [
        *range(8),
        *range(8),
        *places,
        -100,
        -100,
        -100,
        -1,
        9000,
        0x1000,
        *range(0x7000, 0x7006),
    ]
    rng = random.Random(0)
    lasting = [name for name in names if name != "exit_group"]
    for _ in range(300):
        calls = opening + [
            rng.choice(useful)
            if rng.random() < 0.1
            else (rng.choice(lasting), *rng.choices(values, k=6))
            for _ in range(100)
        ]
        yield data.ljust(256, b"\0") + b"".join(
            struct.pack(
                "<BB6h", names.index(name), rng.choice([0, 0, 0, 2, 5]), *[*given, *bytes(6)][:6]
            )
            for name, *given in calls
        )


GUEST = {
    "shell": lambda: [*scripts("shell"), *with_files("shell")],
    "commands": lambda: with_files("text", "files", "bytes", "numbers", "patterns", "archives"),
    "jq": lambda: quoted_after("jq", "jq"),
    "json": lambda: [
        json.dumps({"a": [1, -2.5e300, 10**30, None, True], "é\n😀": [{}, [], {"b": ""}]}),
        '\ufeff\x1e[nan, 1.000]\n"é" [{"a":1,"b":2},{"a":3,"b":4}]',
    ],
    "awk": lambda: quoted_after("awk", "awk"),
    "sed": lambda: quoted_after("sed", "patterns"),
    "patterns": lambda: [*quoted_after("(?:grep|rg)", "patterns"), "@(a*|!(b))+([[:alpha:]])?"],
    "typescript": lambda: [*TYPESCRIPT.splitlines(), *scripts("js-core")],
    "recognition": lambda: [*PYTHON.splitlines(), PYTHON, *scripts("js-core", "openings")],
    "variables": variables,
    "archives": archives,
    "dates": dates,
    "bc": lambda: re.findall(r"'([^']+)' \| bc", "\n".join(scripts("numbers"))),
    "patch": lambda: PATCHES.split("~"),
    "syscalls": system_calls,
}


def policies():
    policy = json.loads((TESTS / "fixtures/policy-v1.json").read_text())["capabilities"]
    rules = [{"param": "p/0", "op": op, "value": "/a"} for op in ("starts_with", "contains", "gt")]
    text = {"type": ["string", "null"], "minLength": 1, "default": "x", "description": "*/"}
    pair = {"prefixItems": [text], "items": {"$ref": "#/$defs/n"}, "type": "array"}
    schema = {"properties": {"p": pair, "o": {"oneOf": [{"const": {"ab": []}}, {"$ref": "#"}]}}}
    schema |= {"$defs": {"n": {"allOf": [{"type": "integer"}, {"maximum": 9}]}}, "required": ["p"]}
    tools = [{"name": "a.b", "description": "Do it", "parameters": schema, "returns": pair}]
    for listed in policy, [{"method": "**.b", "constraints": [{"all": rules}]}]:
        for known in "", json.dumps(tools):
            params = '{"x":{"y":1},"p":["/a/%2e./b",2.0],"o":{"ab":[]}}'
            yield f"{json.dumps(listed)}\na.b\n{params}\n{known}"
    data = {"method": "a.b", "params": {"p": ["[redacted]", 1]}, "allowed": True, "labels": ["x"]}
    entry = {"timestamp": 9.5, "type": "tool_call", "sandbox": 1, "chain": ["0" * 32], "data": data}
    asking = {"ask": "**", "after": "x", "unless": {"param": "p/*", "op": "stated"}}
    stricter = {"version": 2, "rules": [asking, {"budget": "a.b", "total": {"p/1": 5}, "per": 1}]}
    for listed in stricter, {"constraints": {"a.b": {"p": ">0, <=1e3", "o": [1]}}, "max_calls": 1}:
        yield f"{json.dumps(listed)}\na.b\n{json.dumps(entry)}\n{json.dumps(tools)}"
    pattern = r"(?i)^(?!\.)(?:[a-z\p{L}]{1,3}|\b.(?<=a))+$"
    for op, bound, value, kind in [
        ("between", [0, 9.5], 3, ""),
        ("email_at", ["a.test"], "x.y@A.test", "email"),
        (
            "url_under",
            ["https://a.test/v1/", "s3://[::1]:9"],
            "https://a.test:443/v1/a/../%2e?q",
            "",
        ),
        ("path_under", ["../a", "//h/s", "C:\\a"], "C:/a/./b/../c", "path"),
        ("matches", pattern, "abé😀", ""),
        ("max_length", 3, "abc", ""),
        ("not_in", ["HTTP://a.test:80/a/../%2e", "x"], "http://a.test", "uri"),
        ("ne", "0::00a/64", "::A/64", "ipv6"),
        ("lt", "2030-01-01T00:00Z", "2029-12-31 23:00:00.5-05:00", "date-time"),
    ]:
        rule = {"param": "p/*", "op": op, "value": bound}
        either = {"any": [rule, {"param": "p/*/q", "op": "eq", "value": {}}]}
        listed = [{"method": "*.b", "constraints": [c], "max_calls": 1} for c in (either, rule)]
        item = {"format": kind, "pattern": pattern + r"|(a)\1|", "multipleOf": 0.5}
        items = {"items": item | {"properties": {"q": {"default": {}}}}, "uniqueItems": True}
        schema = {"allOf": [{"properties": {"p": items}}], "unevaluatedProperties": False}
        params = json.dumps({"p": [value, {}, {"$bytes": "AA=="}][: 2 + (op == "ne")]})
        known = json.dumps([{"name": "a.b", "parameters": schema}])
        for count in 1, 2:
            yield f"{json.dumps(listed[:count])}\na.b\n{params}\n{known}"


def rules():
    yield json.dumps(json.loads((TESTS / "fixtures/policy-v2.json").read_text())) + '\n{"n":1}\n\n'
    known = {"param": "to/*", "op": "came_from", "value": ["**", "*/id"]}
    stated = [{"param": param, "op": "stated"} for param in ("to/*", "n")]
    listed = [
        {"label": "pay", "as": ["seen", "b"]},
        {"ask": "*", "after": "seen", "unless": {"any": [known, stated[0]]}, "reason": "why"},
        {"deny": "pay", "after": ["b"], "unless": stated[1]},
        {"budget": "pay", "calls": 3, "total": {"n": 70.5, "c/*/n": 1e3}, "per": 0.001},
    ]
    for amount in "33.4", "1e-20", "50":
        params = f'{{"n":{amount},"to":["é@a.b",7,{{"a":1}}],"c":[{{"n":1.5e2}}]}}'
        result = '[{"id":7.0},{"id":{"a":1}},null]'
        policy = json.dumps({"version": 2, "rules": listed})
        yield f"{policy}\n{params}\n{result}\n“é@a.b”, 33.40€ 50."


def logs():
    lines = (TESTS / "fixtures/audit-v1.jsonl").read_bytes().splitlines(keepends=True)
    yield from (lines[0], lines[0] + lines[1], lines[0] + lines[1][:-1], lines[0][:40])


def tokens():
    yield base64.urlsafe_b64decode((TESTS / "fixtures/sample-token-v2.txt").read_text())
    yield from (seed.splitlines()[0] for seed in rules())
    yield base64.urlsafe_b64decode((TESTS / "fixtures/sample-token-v1.txt").read_text())
    yield from (seed.splitlines()[0] for seed in policies())


def samples(target, program):
    """Those that only the fuzzing program can make."""
    data = subprocess.check_output([program], env={"FUZZ_TARGET": target, "FUZZ_SAMPLES": "1"})
    while data:
        end = 4 + int.from_bytes(data[:4], "little")
        yield data[4:end]
        data = data[end:]


def mounts():
    """Each line is a change: a digit for its kind, a path, and any target."""
    names = "a d d/k.pem d/hard .env .git/config .GIT/x up up/f up/new soft pipe ro/f ../out/f"
    for name in names.split():
        yield from (f"{kind}/m/{name}>../out" for kind in range(8))
    yield from ("3/m/l>.git\n1/m/l/config", "0/m/d\n2/m/up\n1/m/up/f", "**/[a-k].*\0/m/")


def texts():
    """For texts.c: a model's script, a file to attach, or the four lines of an HTTP exchange."""
    yield from ("```py\nprint(1)\n```\nDone.\n~~~~ bash\nls\n~~~~", "> `a`\r\n  ```js\r\n1```")
    yield b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1IEND"
    yield b"\xff\xd8\xff\xe0\0\4JF\xff\xc0\0\x11\x08\0\1\0\1\xff\xd9"
    yield from (b"RIFF\0\0\0\0WEBPVP8" + kind + bytes(20) for kind in (b" ", b"X", b"L"))
    yield from (b"GIF89a\1\0\1\0", b"%PDF-1.4\n%%EOF", "é😀\n".encode() * 250)
    secrets = {"https://a.test/v1/": {"Authorization": f"Bearer {HTTP_SECRET}"}}
    settings = {"urls": ["https://a.test/v1/", "*"], "methods": ["GET"], "headers": secrets}
    for url, address in ("https://a.test/v1/x?q", "192.0.2.1"), ("http://b.test", "2001:db8::1"):
        call = {"method": "GET", "url": url, "headers": {"Accept-Encoding": "br", "Range": "a"}}
        reply = f"Set-Cookie\na\nset-cookie\n{HTTP_SECRET}\nContent-Length\n5\n"
        yield f"{json.dumps(settings)}\n{json.dumps(call)}\n{address}\n{reply}"


HOST = {
    "mounts": mounts,
    "messages": None,
    "policies": policies,
    "rules": rules,
    "logs": logs,
    "tokens": tokens,
    "saves": None,
    "recordings": None,
    "texts": texts,
}
# The last two are built only with libFuzzer.
FUZZERS = {
    "fuzz_guest": GUEST,
    "fuzz_host": HOST,
    "fuzz_allocator": {"allocator": lambda: [random.Random(n).randbytes(400) for n in range(20)]},
    "fuzz_command": COMMANDS,
}
TARGETS = {name: maker for targets in FUZZERS.values() for name, maker in targets.items()}


def seeds(target, program):
    maker = TARGETS[target]
    given = maker() if maker else samples(target, program)
    made = (seed.encode() if isinstance(seed, str) else seed for seed in given)
    return sorted({seed for seed in made if len(seed) <= SIZE_MOST})


# Where each target's keywords and names are written.
SOURCES = {
    "shell": "guest/shell",
    "commands": "guest/commands/[bdfnst]*",
    "jq": "guest/commands/jq",
    "json": "guest/commands/jq/tokens.c",
    "awk": "guest/commands/awk",
    "sed": "guest/lib/regex",
    "patterns": "guest/lib/regex",
    "typescript": "guest/js/source",
    "archives": "guest/commands/archive",
    "dates": "guest/*/**/*date*",
    "bc": "guest/commands/bc",
    "patch": "guest/commands/patch",
    "syscalls": "guest/vfs/boot.c",
    "recognition": "guest/python",
    "variables": "guest/js/**/variables*",
    "mounts": "host/mount",
    "texts": "host/**/[ah][gt]*",
    **{name: f"programs/{name}" for name in COMMANDS},
    "zstd": "programs/compress/zstd.c",
}
NUMBERS = [str(2**bits + step) for bits in (15, 31, 32, 53, 63, 64) for step in (-1, 0)]


def dictionary(target):
    """For libFuzzer: the short strings in the target's source, and numbers that overflow."""
    words = {*NUMBERS, "-1", "1e308", "nan"}
    for place in TESTS.parent.glob(SOURCES.get(target, "host/gate")):
        for path in place.rglob("*.*") if place.is_dir() else [place]:
            for text in re.findall(r'"((?:[^"\\\n]|\\.)*)"', path.read_text()):
                words.update(re.findall(r"\A[ !#-\[\]-~]{2,24}(?<!\.h)\Z", text))
                words.update(re.findall(r"\bdef (\w+)", text))
    return "".join(f'"{word}"\n' for word in sorted(words))
