"""Archives made elsewhere, damaged or hostile, and ours as read elsewhere."""

import gzip
import io
import random
import tarfile
import zipfile

import pytest

from amla_sandbox import Limits, Sandbox


def tar_of(*members):
    """A member is a name and either a file's bytes or a link's target."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, contents in members:
            info = tarfile.TarInfo(name)
            if isinstance(contents, str):
                info.type, info.linkname, contents = tarfile.SYMTYPE, contents, b""
            info.size = len(contents)
            archive.addfile(info, io.BytesIO(contents))
    return data.getvalue()


def zip_of(*members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, contents in members:
            info = zipfile.ZipInfo(name)
            info.external_attr = (0o120777 if isinstance(contents, str) else 0o100644) << 16
            archive.writestr(info, contents, zipfile.ZIP_DEFLATED)
    return data.getvalue()


FORMATS = pytest.mark.parametrize(
    ("pack", "extract"), [(tar_of, "tar -xf a -C out"), (zip_of, "unzip -qo a -d out")]
)


@FORMATS
@pytest.mark.parametrize(
    "members",
    [
        [("../victim", b"bad")],
        [("/workspace/victim", b"bad")],
        [("up", ".."), ("up/victim", b"bad")],
        [("direct", "../victim"), ("direct", b"bad")],
    ],
)
def test_extraction_stays_in_its_folder(pack, extract, members):
    with Sandbox() as sandbox, pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)  # zipfile's, of a repeated name
        sandbox.fs.write("a", pack(("plain", b"fine"), *members))
        sandbox.run(f"echo good > victim; mkdir out; {extract}", "shell")
        assert sandbox.fs.read("victim") == b"good\n"
        assert sandbox.fs.read("out/plain") == b"fine"


@FORMATS
def test_damage_never_crashes(pack, extract):
    rng = random.Random(1)
    sound = pack(("d/" + "n" * 120, b"text " * 50), ("link", "d"))
    with Sandbox() as sandbox:
        for _ in range(200):
            data = bytearray(sound[: rng.choice([len(sound), rng.randrange(1, len(sound))])])
            for _ in range(3):
                data[rng.randrange(min(len(data), 3000))] = rng.randrange(256)
            sandbox.fs.write("a", bytes(data))
            assert sandbox.run(f"mkdir -p out; {extract}", "shell").limit is None


@pytest.mark.parametrize("options", ["", "--exclude='*x'", "--wildcards '*x'"])
def test_an_absurd_name_does_not_outlast_a_timeout(options):
    with Sandbox(limits=Limits(timeout=20)) as sandbox:
        sandbox.fs.write("a", tar_of(("a/" * 400_000 + "f", b"")))
        result = sandbox.run(f"timeout 0.3 tar xf a {options} 2>/dev/null; echo $?", "shell")
    assert result.stdout in ("2\n", "124\n")


def test_tar_fails_if_a_file_shrinks_while_it_is_stored(sandbox):
    script = "seq 200000 > f; tar cf - f | { head -c1; : > f; cat; } | wc -c; exit ${PIPESTATUS[0]}"
    result = sandbox.run(script, "shell")
    assert result.exit_code == 2
    assert "f: File shrank" in result.stderr


def test_unzip_takes_the_backslashes_of_windows_as_separators(sandbox):
    info = zipfile.ZipInfo()
    info.filename, info.create_system = "..\\data\\a.csv", 0
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(info, b"1\n")
    sandbox.fs.write("a.zip", data.getvalue())
    result = sandbox.run("unzip -q a.zip -d out; echo $?; cat out/data/a.csv", "shell")
    assert result.stdout == "1\n1\n"
    assert "appears to use backslashes" in result.stderr


def test_a_wrong_crc_is_an_error():
    data = bytearray(zip_of(("f", b"text")))
    data[data.index(b"PK\1\2") + 16] ^= 1
    with Sandbox() as sandbox:
        sandbox.fs.write("a.zip", bytes(data))
        result = sandbox.run("unzip -q a.zip", "shell")
    assert result.exit_code == 2
    assert "bad CRC" in result.stderr


def test_python_reads_what_we_write():
    noise = random.Random(1).randbytes(300_000)
    name = "folder/" + "é" * 80
    with Sandbox() as sandbox:
        sandbox.fs.write(name, noise)
        sandbox.shell(f"tar czf a.tgz folder; gzip -9 < {name} > noise.gz")
        assert gzip.decompress(sandbox.fs.read("noise.gz")) == noise
        with tarfile.open(fileobj=io.BytesIO(sandbox.fs.read("a.tgz"))) as archive:
            assert archive.extractfile(name).read() == noise


@pytest.mark.parametrize("option", ["-J", "-j"])
def test_another_reader_accepts_other_compression(sandbox, option):
    sandbox.shell(f"echo x > f; tar {option} -cf a f")
    with tarfile.open(fileobj=io.BytesIO(sandbox.fs.read("a"))) as archive:
        assert archive.extractfile("f").read() == b"x\n"


@pytest.mark.parametrize("name", ["xz", "bzip2", "zstd"])
def test_a_bomb_meets_the_disk_limit(name):
    with Sandbox(limits=Limits(disk=4 << 20)) as sandbox:
        sandbox.shell(f"head -c 1M /dev/zero | {name} -1 > z; cat z z z z z z > bomb")
        assert sandbox.run(f"{name} -d < bomb > out", "shell").limit == "disk"


def test_another_reader_accepts_what_zip_writes(sandbox):
    script = "mkdir d; seq 999 > d/é; touch -d '2024-03-04 05:06:08' d/é; zip -r a d; zip a.zip b"
    sandbox.fs.write("b", b"\0\xff")
    sandbox.shell(script)
    with zipfile.ZipFile(io.BytesIO(sandbox.fs.read("a.zip"))) as archive:
        assert archive.namelist() == ["d/", "d/é", "b"]
        assert archive.read("d/é") == sandbox.fs.read("d/é")
        assert archive.read("b") == b"\0\xff"
        assert archive.getinfo("d/é").date_time == (2024, 3, 4, 5, 6, 8)


def test_zip_leaves_alone_a_file_that_is_no_archive(sandbox):
    result = sandbox.run("echo notes > a.txt; touch b; zip a.txt b", "shell")
    assert result.exit_code == 3
    assert sandbox.fs.read("a.txt") == b"notes\n"
