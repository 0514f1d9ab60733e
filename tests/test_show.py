"""Attachments, binary output, and tools as commands."""

import base64
import random
import struct
import zlib

import pytest

from amla_sandbox import PAUSE, Limits, Sandbox, create_sandbox_tool, replay


def png(width=20, height=20):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    rows = b"".join(b"\0" + random.Random(y).randbytes(width) for y in range(height))
    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


PNG = png()
BLOCK = {"type": "image", "data": base64.b64encode(PNG).decode(), "mimeType": "image/png"}


def chart() -> bytes:
    return PNG


def screenshot():
    return BLOCK


def page():
    return ["Done", {"image_url": {"url": f"data:image/png;base64,{BLOCK['data']}"}}]


def git_log(count: int = 3, title: str = "é") -> str:
    return "\n".join(f'{n}\t"{title}"' for n in range(count))


def echo(text: str = "", data: bytes = b"", rows: list[int] = (), raw: bool = False):
    return {"text": text, "data": data.hex(), "rows": rows, "raw": raw}


def make(**options):
    tools = {"repo.git-log": git_log, "git_log": git_log, "echo": echo, "take": echo}
    sandbox = Sandbox(tools={f.__name__: f for f in (chart, screenshot, page)} | tools, **options)
    sandbox.fs.write("c.png", PNG)
    return sandbox


@pytest.mark.parametrize(
    "script, name",
    [
        ("show /workspace/c.png", "c.png"),
        ("x=$(show c.png 2>&1) &\nwait", "c.png"),
        ("chart | show", "attachment"),
        ("screenshot > s.png; cmp s.png c.png && show s.png", "s.png"),
        ("page | show -o s.png; cmp s.png c.png", "s.png"),
        ("show('c.png')", "c.png"),
        ("await show(await chart())", "attachment"),
        ("show(await page(), 's.png'); await shell('cmp s.png c.png')", "s.png"),
        ("show((await screenshot()).data)", "attachment"),
        ("import os\nshow('c.png')", "c.png"),
        ("import os\nshow(chart())", "attachment"),
        ("import os\nshow(screenshot(), 's.png'); assert os.stat('s.png').st_size > 99", "s.png"),
    ],
)
def test_show_attaches(script, name):
    sandbox = make()
    result = sandbox.run(script)
    assert (result.stdout, result.stderr, result.exit_code) == ("", "", 0)
    assert result.attachments == [(name, "image/png", PNG, None)]
    assert sandbox.run("true").attachments == []


def test_attachments_follow_forks_saves_and_replays():
    sandbox = make(record=True, approve=lambda request: PAUSE)
    first = sandbox.run("echo a,b > t.csv; show t.csv; chart | show")
    for each in (sandbox.fork(), sandbox.restore(sandbox.save())):
        assert each.result.attachments == first.attachments != []
    result = sandbox.decide(first.pending[0], True)
    assert [each.media_type for each in result.attachments] == ["text/csv", "image/png"]
    assert sandbox.fork().result == sandbox.restore(sandbox.save()).result == result
    assert replay(sandbox.recording()) == [result]


def test_a_run_that_is_rolled_back_has_none():
    sandbox = make(record=True, limits=Limits(memory=32 << 20))
    result = sandbox.run("show c.png; x=a; while :; do x=$x$x; done")
    assert result.rolled_back and not result.attachments
    assert replay(sandbox.recording()) == [result]


def test_show_has_limits():
    sandbox = make()
    result = sandbox.run("for i in {1..21}; do show c.png; done")
    assert len(result.attachments) == 20 and "can attach 20 files" in result.stderr
    assert "16 MiB" in sandbox.run("head -c 17M /dev/zero | show").stderr
    assert "No such file" in sandbox.run("show('missing')").stderr


@pytest.mark.parametrize(
    "data, obstacle",
    [
        (png(8001, 1), "8000 pixels"),
        (PNG[:100], "damaged"),
        (PNG + bytes(4_000_000), "3.75 MB"),
        (b"<svg/>", "not a PNG"),
        (b"\xff\xd8\xff\xe0\0\4ab\xff\xc0\0\x11\x08\0\x10\x20\0", "8000 pixels"),
        (b"\xff\xd8\xff\xe0\0\4ab\xff\xc0\0\x11\x08\0\x10\0\x20", None),
        (b"GIF89a\1\0\1\0", None),
        (b"RIFF....WEBPVP8L....\x2f\0\0\0\0", None),
        (b"%PDF-1.4\n%%EOF\n", None),
    ],
    ids=lambda value: str(value[:4]) if value else "",
)
def test_a_model_gets_only_what_providers_take(data, obstacle):
    tool = create_sandbox_tool()
    tool.sandbox.fs.write("f", data)
    reply = tool.call({"code": "show f"})
    assert reply.startswith('[attached "f", ') and (obstacle or "bytes]") in reply
    assert [each.data for each in getattr(reply, "attachments", ())] == ([] if obstacle else [data])


def test_binary_output_is_one_line():
    tool = create_sandbox_tool()
    tool.sandbox.fs.write("c.png", PNG)
    note = "bytes of binary data; `show FILE` attaches a file, and `xxd` prints it]\n"
    assert tool.run("echo a; cat c.png; echo b") == f"a\n[{len(PNG)} {note}b\n"
    assert tool.run("printf 'The chart: '; cat c.png") == f"The chart: \n[{len(PNG)} {note}"
    assert tool.run("seq 9999 | gzip").count("\n") == 1
    assert tool.run(r"printf 'caf\351 au lait\n%.0s' {1..50}") == "caf\ufffd au lait\n" * 50
    assert tool.run(r"printf './name\0%.0s' {1..50}") == "./name\0" * 50
    assert tool.run(r"printf '日本語\e[0m😀%.0s' {1..50}") == "日本語\x1b[0m😀" * 50


@pytest.mark.parametrize("record", [False, True])
@pytest.mark.parametrize(
    "script, output",
    [
        ("git_log | wc -l", "3\n"),
        ("git_log --count 50000 | wc -l; git_log --count 0", "50000\n"),
        ("git_log --count 1; git_log --count 1", '0\t"é"\n' * 2),
        ("repo.git-log --count 1; repo_git_log --count=1", '0\t"é"\n' * 2),
        ("seq 2 | xargs -n1 git_log --count | wc -l", "3\n"),
        ("command -v git_log; which git_log; which nothing || :", "/usr/bin/git_log\n" * 2),
        ("tool git_log --count 1", '"0\\u0009\\"é\\""\n'),
        ("tool --raw git_log --count 1; tool git_log --raw --count 1", '0\t"é"\n' * 2),
        ("tool git_log --count 1 --raw; git_log --raw --count 1", '0\t"é"\n' * 2),
        ("git_log --title --raw --count 1", '0\t"--raw"\n'),
        ("tool take --raw | jq .raw; echo --text", "true\n--text\n"),
        ("git_log() { echo mine; }; git_log", "mine\n"),
        (r"printf '[1]\0\n' | take --text@ - | jq .text", '"[1]\\u0000\\n"\n'),
        ("take --data@=c.png | jq -r .data", PNG.hex() + "\n"),
        (
            "take --rows@ <(echo [1, 2]) --text@ <(sleep 0.01; echo 7) | jq -c '[.rows, .text]'",
            '[[1,2],"7\\n"]\n',
        ),
        ('echo \'{"text": "@x"}\' | take --json - | jq -r .text', "@x\n"),
    ],
)
def test_a_tool_is_a_command(script, output, record):
    result = make(record=record).run(script)
    assert (result.stdout.replace("\\t", "\\u0009"), result.stderr) == (output, "")


def test_a_command_passes_the_gate_once():
    sandbox = make()
    sandbox.shell("tool git_log --raw")
    assert [entry.type for entry in sandbox.audit].count("tool_call") == 1
    assert make(capabilities=[]).run("git_log").exit_code == 77
    assert "not UTF-8" in sandbox.run("take --text@ c.png").stderr
    assert sandbox.run("take --text@ gone").stderr == "take: gone: No such file or directory\n"
    assert "count?: number" in sandbox.shell("git_log --help")
