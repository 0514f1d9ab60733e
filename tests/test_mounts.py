"""Host folders beneath the sandbox's files."""

import os
import pickle
import random
import shutil
import stat
from pathlib import PureWindowsPath

import pytest
from stored import rewritten, sections

from amla_sandbox import Limits, LostStateWarning, Sandbox, replay


@pytest.fixture
def host(tmp_path):
    folder = tmp_path / "host"
    (folder / "sub/deep").mkdir(parents=True)
    (folder / "a.txt").write_text("one\ntwo\n")
    (folder / "sub/b.txt").write_text("b\n")
    (folder / "sub/deep/c.txt").write_text("c\n")
    (folder / "run.sh").write_text("#!/bin/sh\necho ran\n")
    (folder / "run.sh").chmod(0o755)
    (folder / "link").symlink_to("sub/b.txt")
    (tmp_path / "secret").write_text("secret\n")
    return folder


@pytest.fixture
def mounted(host):
    return Sandbox(mounts={"/workspace/data": host})


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def changes(sandbox, *path):
    return [f"{c.kind} {c.path.removeprefix('/workspace/')}" for c in sandbox.fs.changes(*path)]


LOOK = r"find data -type f -printf '%p %s %m\n' | sort; find data | sort; grep -r . data | sort"


@pytest.mark.parametrize(
    "script",
    [
        "cat a.txt link; ./run.sh; . run.sh; readlink link; wc a.txt; tail -1 a.txt; echo */*",
        "echo 3 >> a.txt; echo new > sub/b.txt; : > run.sh",
        "truncate -s 2 a.txt; truncate -s 4 sub/b.txt; printf X 1<> run.sh",
        "sed -i s/one/1/ a.txt; sort -r -o run.sh run.sh; touch sub/b.txt",
        "mv sub moved; cp -r moved copy; mv a.txt moved/deep/c.txt",
        "rmdir sub/deep; mkdir e; mv -T e sub; rm -r sub; mkdir sub",
        "ln a.txt hard; echo 3 >> hard; chmod 600 sub/b.txt",
        "{ read x; echo 3 >> a.txt; cat; } < a.txt",
        """node -e 'const fs = require("fs"); fs.appendFileSync("a.txt", fs.readFileSync("link"));
           fs.copyFileSync("run.sh", "copy"); fs.rmSync("sub/deep", {recursive: true})'""",
    ],
)
def test_a_mount_acts_as_a_copy_would(host, mounted, script):
    before = contents(host)
    copied = Sandbox(mounts={"/tmp/source": host})
    copied.shell("cp -a /tmp/source data")
    script = f"(cd data; {script})"
    assert mounted.run(script, "shell") == copied.run(script, "shell")
    loaded = Sandbox.load(mounted.save(), mounts={"data": host})
    assert loaded.fs.changes() == mounted.fs.changes()
    for sandbox in (mounted.fork(), pickle.loads(pickle.dumps(mounted)), loaded):
        assert sandbox.shell(LOOK) == copied.shell(LOOK)
    assert contents(host) == before


def test_windows_join_up(host, mounted):
    chance = random.Random(1)
    data = b"".join(b"%d" % n * chance.choice([1, 9, 900, 9000]) + b"\n" for n in range(200))
    (host / "long").write_bytes(data + b"x" * 600_000)
    mounted.fs.write("own", (host / "long").read_bytes())
    script = """for c in cat tac sort 'grep 7' 'tail -n 3' 'tail -c +300000' 'head -n -2' 'wc' \
        'awk {print(length)}' 'sed s/1/x/' 'head -c 300001'; do $c < $1 | cksum; done"""
    mounted.shell(f"check() {{ {script}; }}")
    assert mounted.shell("check data/long") == mounted.shell("check own")
    assert mounted.fs.read("data/long") == mounted.fs.read("own")


def test_nothing_is_read_until_it_is_needed(host):
    with (host / "huge").open("wb") as file:
        file.write(b"first\n")
        file.seek(5 << 30)
        file.write(b"\nlast\n")
    limits = Limits(memory=16 << 20, files=3, disk=1000)
    sandbox = Sandbox(mounts={"data": host}, limits=limits, record=True)
    sandbox.shell(":")
    assert b"a.txt" not in sandbox.recording()
    script = "head -1 data/huge; tail -1 data/huge; tail -c 5 data/huge; stat -c %s data/huge"
    assert sandbox.shell(script) == f"first\nlast\nlast\n{(5 << 30) + 6}\n"
    assert len(sandbox.recording()) < 1 << 20
    assert sandbox.shell("find data | wc -l; touch new") == "9\n"
    assert sandbox.run("echo >> data/huge", "shell").limit == "disk"
    assert sandbox.shell("echo small > data/huge; cat data/huge") == "small\n"


def test_a_file_larger_than_the_memory_streams(host):
    (host / "lines").write_bytes(b"0123456789abcde\n" * (3 << 20))
    sandbox = Sandbox(mounts={"data": host}, limits=Limits(memory=24 << 20, recording=1 << 20))
    script = "grep -c e data/lines; cat data/lines | wc -l; wc -l < data/lines; md5sum data/lines"
    assert sandbox.shell(script).split()[:3] == [str(3 << 20)] * 3


def test_nothing_leads_outside(host, mounted):
    (host / "up").symlink_to("../secret")
    (host / "absolute").symlink_to(host.parent / "secret")
    (host / "parent").symlink_to(host.parent)
    os.mkfifo(host / "pipe")
    result = mounted.run("cd data; cat up absolute parent/secret ../secret pipe; ls sub", "shell")
    assert (result.stdout, result.stderr.count("No such file")) == ("b.txt\ndeep\n", 5)
    # What was listed as a file or a folder turns into a link.
    (host / "a.txt").unlink()
    (host / "a.txt").symlink_to(host.parent / "secret")
    shutil.rmtree(host / "sub/deep")
    (host / "sub/deep").symlink_to(host.parent)
    result = mounted.run("cat a.txt sub/deep/secret", "shell")
    assert (result.stdout, result.exit_code) == ("", 1)


def test_an_altered_origin_stays_inside(host):
    (host / "123456789").write_text("inside")
    sandbox = Sandbox(mounts={"data": host})
    sandbox.shell("ls data")
    saved = sandbox.save()
    files = sections(saved)["FILE"].replace(b"data/123456789", b"data/../secret")
    with pytest.raises(FileNotFoundError):
        Sandbox.load(rewritten(saved, FILE=files), mounts={"data": host}).fs.read("data/123456789")


def test_a_file_is_read_as_it_is_now(host, mounted):
    mounted.shell("cat data/a.txt")
    (host / "a.txt").write_text("x" * 100_000)
    assert len(mounted.fs.read("data/a.txt")) == 100_000
    assert mounted.shell("wc -c < data/a.txt") == "100000\n"


def test_replay_and_roll_back_read_no_host_file(host):
    sandbox = Sandbox(mounts={"data": host}, record=True, limits=Limits(memory=32 << 20))
    results = [sandbox.run("x=$(cat data/a.txt); grep -r . data", "shell")]
    shutil.rmtree(host)
    results += [sandbox.run("while :; do x=$x$x; done", "shell"), sandbox.run("echo $x", "shell")]
    assert results[2].stdout == "one two\n"
    assert replay(sandbox.recording()) == results


def test_mounts_nest_and_may_be_the_workspace(host):
    sandbox = Sandbox(mounts={"/workspace/sub/in/here": host / "sub/deep", "/workspace": host})
    assert sandbox.shell("cat a.txt sub/b.txt sub/in/here/c.txt") == "one\ntwo\nb\nc\n"
    assert changes(sandbox) == []
    assert sandbox.delegate([]).fs.list() == []


def test_a_mount_that_is_not_given_again_is_named(mounted):
    mounted.shell("echo 3 >> data/a.txt")
    with pytest.warns(LostStateWarning, match="mount /workspace/data"):
        loaded = Sandbox.load(mounted.save())
    assert loaded.fs.read("data/a.txt") == b"one\ntwo\n3\n"
    assert "Input/output error" in loaded.run("cat data/run.sh", "shell").stderr


def test_changes_are_listed_and_exported(mounted, tmp_path):
    mounted.shell("""cd data; cat sub/b.txt; echo 3 >> a.txt; chmod 4700 run.sh; mv sub/deep new
        ln -s ../a.txt new/in; ln -s ../../secret new/out; echo x > ../outside; echo y > /tmp/y""")
    assert changes(mounted) == [
        "modified data/a.txt",
        *("added data/new", "added data/new/c.txt", "added data/new/in", "added data/new/out"),
        "modified data/run.sh",
        *("deleted data/sub/deep", "deleted data/sub/deep/c.txt"),
        "added outside",
    ]
    out = tmp_path / "out"
    with pytest.warns(LostStateWarning, match="new/out"):
        assert mounted.fs.export_changes(out, "data") == mounted.fs.changes()[:-1]
    assert {str(path.relative_to(out)): data for path, data in contents(out).items()} == {
        "a.txt": b"one\ntwo\n3\n",
        "new/c.txt": b"c\n",
        "new/in": b"one\ntwo\n3\n",
        "run.sh": b"#!/bin/sh\necho ran\n",
    }
    assert stat.S_IMODE((out / "run.sh").stat().st_mode) == 0o700
    with pytest.raises(FileExistsError):
        mounted.fs.export_changes(out)
    mounted.shell("cd ..; rm -r data")
    assert {change.kind for change in mounted.fs.changes("data")} == {"deleted"}


def test_an_export_obeys_the_umask(sandbox, tmp_path):
    sandbox.fs.write("f", "private")
    before = os.umask(0o077)
    try:
        sandbox.fs.export_changes(tmp_path)
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "f").stat().st_mode) == 0o600


@pytest.mark.parametrize("name", [r"..\outside", "C:outside"])
def test_an_export_stays_inside_by_the_rules_of_windows(sandbox, tmp_path, monkeypatch, name):
    monkeypatch.setattr("amla_sandbox.changes.PurePath", PureWindowsPath)
    sandbox.shell(f"ln -s '{name}' link")
    with pytest.warns(LostStateWarning, match="was not exported"):
        sandbox.fs.export_changes(tmp_path)
    sandbox.fs.write(name, "")
    with pytest.raises(ValueError, match="would not be within"):
        sandbox.fs.export_changes(tmp_path)


def test_a_bad_mount_is_refused(host):
    for mounts, error in [
        ({"/usr/bin": host}, ValueError),
        ({"../dev": host}, ValueError),
        ({"/": host}, ValueError),
        ({"data": host, "/workspace/data/": host}, ValueError),
        ({"data": host / "missing"}, FileNotFoundError),
        ({"data": host / "a.txt"}, NotADirectoryError),
        ([host], TypeError),
    ]:
        with pytest.raises(error):
            Sandbox(mounts=mounts)
