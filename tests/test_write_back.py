"""Read-only mounts, exclusions, and taking scripts' changes back to the host."""

import os
import pickle
import random
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from amla_sandbox import ConflictError, LostStateWarning, Mount, Sandbox, replay


@pytest.fixture
def host(tmp_path):
    folder = tmp_path / "host"
    for name in ("a.txt", "empty", "sub/b.txt", "sub/deep/c.txt", ".git/config"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("" if name == "empty" else f"{name}\ntwo\n")
    (folder / "link").symlink_to("sub/b.txt")
    (tmp_path / "outside").mkdir()
    return folder


def mount(folder, script="", record=False, **options):
    sandbox = Sandbox(mounts={"/mnt/repo": Mount(folder, **options)}, record=record)
    sandbox.shell(f"cd /mnt/repo; {script}")
    return sandbox


def tree(folder):
    return {
        str(path.relative_to(folder)): (
            os.readlink(path)
            if path.is_symlink()
            else (path.read_bytes(), path.stat().st_mode & 0o100)
        )
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


EDITS = [
    "echo 3 >> a.txt; printf 'no newline' > sub/b.txt; echo x > empty",
    "rm a.txt empty link; rm -r sub/deep; touch new",
    "mv a.txt a.bak; echo new > a.txt",
    "mv a.txt t; mv sub/b.txt a.txt; mv t sub/b.txt",
    "mv sub moved; mkdir -p x/y; cp moved/b.txt x/y",
    "chmod +x a.txt; ln -sfn a.txt link; ln -s ../a.txt sub/up",
    "rm a.txt; mkdir a.txt; echo x > a.txt/f; rm -r sub; echo x > sub",
    "rm link; echo x > link; rm a.txt; ln -s link a.txt",
    r"""for name in 'a b' 'é' $'t\tab' 'q"' $'new\nline'; do
    printf 'caf\351\r\n' > "$name"; done""",
    "ln a.txt hard; echo 3 >> hard; ln sub/b.txt second",
]


@pytest.mark.parametrize("script", EDITS)
def test_the_patch_and_applying_both_give_what_bash_gives(host, tmp_path, script):
    by_bash, by_git = (shutil.copytree(host, tmp_path / name, symlinks=True) for name in "12")
    subprocess.run(["bash", "-ec", script], cwd=by_bash, check=True)
    sandbox = mount(host, script, record=True)
    patch = sandbox.fs.diff("/mnt/repo")
    assert patch == sandbox.fs.diff() and "# The host" not in patch
    subprocess.run(["git", "apply"], cwd=by_git, input=os.fsencode(patch), check=True)
    assert tree(by_git) == tree(by_bash) != tree(host)
    assert sandbox.fs.apply_changes("/mnt/repo")
    assert tree(host) == tree(by_bash)
    assert (sandbox.fs.diff(), sandbox.fs.apply_changes()) == ("", [])
    look = 'find . -type f | sort | while read -r f; do cksum "$f"; done 2>&1 || :'
    assert sandbox.shell(look) == mount(host).shell(look)
    assert len(replay(sandbox.recording())) == 2


def test_patches_are_right_and_as_short_as_gnu_diffs(host, tmp_path):
    chance = random.Random(1)
    sandbox = Sandbox(mounts={"/workspace": host})
    sizes = [chance.randrange(60) for _ in range(150)] + [6000]
    new = tmp_path / "new"
    new.mkdir()
    for number, size in enumerate(sizes):
        lines = [f"{chance.randrange(2 + number % 9)}\n" for _ in range(size)]
        (host / f"f{number}").write_text("".join(lines))
        for _ in range(size if size > 60 else chance.randrange(9)):
            at = chance.randint(0, len(lines))
            lines[at : at + chance.randrange(3)] = [f"{chance.randrange(12)}\n"] * (at % 3)
        (new / f"f{number}").write_text("".join(lines)[: -1 if number % 7 == 0 else None])
    for path in new.iterdir():
        sandbox.fs.write(path.name, path.read_bytes())

    def count(patch):
        return sum(
            line[:1] in "+-" and line[:3] not in "--- +++" for line in patch.splitlines()
        ) + sum(line in ("+", "-") for line in patch.splitlines())

    for name in (f"f{number}" for number in range(0, 150, 3)):
        gnu = subprocess.run(
            ["diff", "-du", host / name, new / name], capture_output=True, text=True
        )
        assert count(sandbox.fs.diff(name)) == count(gnu.stdout)
    subprocess.run(["patch", "-sp1", "-F0"], cwd=host, input=sandbox.fs.diff().encode(), check=True)
    assert tree(new).items() <= tree(host).items()


def test_a_patch_reads_as_gits_does(host):
    sandbox = mount(
        host, r"sed -i s/two/2/ a.txt; printf '\0' > bin; cp sub/b.txt t; mv t sub/b.txt"
    )
    assert sandbox.fs.diff() == (
        "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n a.txt\n-two\n+2\n"
        "diff --git a/bin b/bin\nnew file mode 100644\nBinary files /dev/null and b/bin differ\n"
    )


@pytest.mark.parametrize(
    "script, meanwhile",
    [
        ("echo 3 >> a.txt", "printf X | dd of=a.txt conv=notrunc status=none"),
        ("echo 3 > a.txt", "cp -p a.txt t; sed s/a/b/ t > a.txt; touch -r t a.txt"),
        ("echo 3 >> a.txt", "rm a.txt"),
        ("rm a.txt", "echo 3 >> a.txt"),
        ("chmod +x a.txt", "echo 3 >> a.txt"),
        ("mv a.txt old; echo new > a.txt", "echo 3 >> a.txt"),
        ("echo ours > new", "echo theirs > new"),
        ("rm link", "ln -sfn a.txt link"),
        ("echo x > sub/new", "rm -r sub; ln -s ../outside sub"),
        ("echo x > a.txt", "rm a.txt; ln -s ../outside/f a.txt"),
    ],
)
def test_nothing_is_applied_if_the_host_has_changed(host, script, meanwhile):
    sandbox = mount(host, f"echo x > first; {script}")
    saved = sandbox.save()
    subprocess.run(["bash", "-ec", meanwhile], cwd=host, check=True)
    before = tree(host.parent)
    for each in (sandbox, Sandbox.load(saved, mounts={"/mnt/repo": host})):
        each.fs.diff()
        with pytest.raises(ConflictError, match='nothing was applied: "/mnt/repo/'):
            each.fs.apply_changes()
    assert tree(host.parent) == before


def test_a_change_in_the_same_instant_is_noticed(host):
    for number in range(20):
        (host / "a.txt").write_text("1")
        sandbox = mount(host, "echo 2 >> a.txt")
        (host / "a.txt").write_text(str(number % 7 + 3))
        with pytest.raises(ConflictError):
            sandbox.fs.apply_changes()
    assert sandbox.fs.diff().startswith(
        "# The host has changed this since the sandbox read it: a.txt"
    )


@pytest.mark.parametrize(
    "edit", ["sed -i s/host/both/ a.txt", "cp a.txt t; echo both > a.txt; rm t"]
)
def test_a_file_that_was_read_again_can_be_applied(host, edit):
    sandbox = mount(host, "echo 3 >> a.txt")
    sandbox.fs.apply_changes()
    (host / "a.txt").write_text("host\n")
    (host / "sub/b.txt").write_text("untouched by the script\n")
    sandbox.shell(edit)
    loaded = pickle.loads(pickle.dumps(sandbox))
    assert [change[:2] for change in loaded.fs.apply_changes()] == [("modified", "/mnt/repo/a.txt")]
    assert (host / "a.txt").read_text() == "both\n"
    assert loaded.audit[-1].data == {"path": "/mnt/repo", "changes": 1}
    assert sandbox.fs.apply_changes() == []


def test_a_file_is_replaced_whole_and_keeps_its_mode(host):
    (host / "a.txt").chmod(0o660)
    sandbox = mount(host, "echo new > a.txt; echo x > run; chmod 6777 run")
    with (host / "a.txt").open() as reader:
        sandbox.fs.apply_changes()
        assert reader.read() == "a.txt\ntwo\n"
    assert stat.S_IMODE((host / "a.txt").stat().st_mode) == 0o660
    assert not (host / "run").stat().st_mode & 0o7022


def test_what_was_moved_out_or_is_open_survives(host):
    sandbox = mount(host, "mv sub /tmp; exec 3>> a.txt; echo 3 >&3")
    sandbox.fs.apply_changes()
    assert not (host / "sub").exists()
    assert sandbox.shell("cat /tmp/sub/deep/c.txt a.txt") == "sub/deep/c.txt\ntwo\na.txt\ntwo\n3\n"


def test_git_and_the_outside_are_never_touched(host):
    before = tree(host.parent)
    script = """echo x > .git/config; for g in .GIT sub/.git '.git.' $'.g\\xe2\\x80\\x8cit'; do
        mkdir $g; echo x > $g/config; done
        ln -s ../outside out; ln -s /etc sub/abs; ln -s link/../.. up"""
    sandbox = mount(host, script)
    assert "config" not in sandbox.fs.diff()
    with pytest.warns(LostStateWarning, match="repo/out', as it is a link.*abs.*up"):
        assert sandbox.fs.apply_changes() == []
    assert tree(host.parent) == before
    mount(host, "cd /; rm -r /mnt/repo").fs.apply_changes()
    assert list(tree(host)) == [".git/config"]


@pytest.mark.parametrize(
    "pattern, hidden",
    [
        ("b.txt", "sub/b.txt"),
        ("*.txt", "a.txt sub/b.txt sub/deep/c.txt"),
        ("/*.txt", "a.txt"),
        ("deep/", "sub/deep/c.txt"),
        ("sub/*.txt", "sub/b.txt"),
        ("**/c.*", "sub/deep/c.txt"),
        ("sub/**/*.txt", "sub/b.txt sub/deep/c.txt"),
        ("sub/**", "sub/b.txt sub/deep/c.txt"),
        ("./[ab].t?t", "a.txt"),
        ("/deep", ""),
    ],
)
def test_exclusions_are_as_in_gitignore(host, pattern, hidden):
    found = mount(host, exclude=[pattern]).shell("find * -name '*.txt'").split()
    assert {"a.txt", "sub/b.txt", "sub/deep/c.txt"} - set(found) == set(hidden.split())


def test_no_link_gets_around_an_exclusion(host):
    (host / "sub/.env").write_text("SECRET\n")
    (host / "soft").symlink_to("sub/.env")
    os.link(host / "sub/.env", host / "hard")
    os.link(host / "a.txt", host / "harmless")
    sandbox = mount(host, "cat harmless", record=True, exclude=".env")
    os.link(host / "sub/.env", host / "sub/deep/later")
    script = "ln -s sub/.env own; cat soft hard own sub/deep/later; cp hard x; mv sub s; cat s/.env"
    assert sandbox.run(f"{script}; grep -r SECRET .; mv s sub").stdout == ""
    assert b"SECRET\n" not in sandbox.recording()
    sandbox.shell("rm own; rm -r sub/b.txt; echo x > sub/.env")
    assert ".env" not in sandbox.fs.diff()
    with pytest.warns(LostStateWarning, match="excludes"):
        sandbox.fs.apply_changes()
    assert (host / "sub/.env").read_text() == "SECRET\n"


def test_a_folder_stays_for_what_is_hidden_in_it(host):
    mount(host, "rm -r sub", exclude=["c.txt"]).fs.apply_changes()
    assert list(tree(host / "sub")) == ["deep/c.txt"]


@pytest.mark.parametrize(
    "script",
    [
        *("echo x >> a.txt", "touch sub/new", "rm a.txt", "chmod 777 a.txt", "touch a.txt"),
        *("mv a.txt /tmp", "mkdir d", "mv /mnt/repo /mnt/r", "rm -r /mnt/repo", "echo x > link"),
    ],
)
def test_a_read_only_mount_cannot_be_changed(host, script):
    sandbox = mount(host, "cat a.txt", read_only=True)
    for each in (sandbox, pickle.loads(pickle.dumps(sandbox))):
        assert "Read-only file system" in each.run(script, "shell").stderr
        assert each.fs.changes("/mnt") == []
        with pytest.raises(ValueError, match="read-only"):
            each.fs.apply_changes()
    sandbox.shell("! ln a.txt /tmp/hard; cp a.txt /tmp/copy; echo x >> /tmp/copy")


def test_the_options_of_load_decide_what_is_read_only(host):
    saved = mount(host, "echo x >> a.txt").save()
    mounts = {"/mnt/repo": Mount(host, read_only=True), "/mnt/repo/sub/in": host.parent / "outside"}
    loaded = Sandbox.load(saved, mounts=mounts)
    loaded.shell("! echo y >> a.txt; ! touch sub/x; echo z > sub/in/z")
    with pytest.warns(LostStateWarning, match="a.txt', as its mount is read-only"):
        loaded.fs.apply_changes()
    assert (host.parent / "outside/z").read_text() == "z\n"
    Sandbox.load(mount(host, "ls", read_only=True).save(), mounts={"/mnt/repo": host}).shell(
        "rm a.txt"
    )


def test_a_mount_gives_its_labels(host):
    sandbox = mount(host, label="private")
    assert sandbox.labels == sandbox.fork().labels == {"private"}


def test_bad_options_are_refused(host):
    for pattern in ("", "!keep", "../x", "/", "a\0b"):
        with pytest.raises(ValueError):
            mount(host, exclude=[pattern])
    with pytest.raises(TypeError):
        Mount(3)
    with pytest.raises(ValueError, match="no mount at '/tmp'"):
        mount(host).fs.apply_changes("/tmp")


@pytest.fixture
def memory():
    fs = pytest.importorskip("fsspec").filesystem("memory")
    fs.pipe({"/bucket/a.txt": b"a\n", "/bucket/d/big": b"line\n" * 100_000, "/bucket/.env": b"x"})
    yield fs
    fs.rm("/bucket", recursive=True)


def test_an_fsspec_filesystem_is_read_and_written(memory):
    for source in (
        Mount(memory, root="bucket", exclude=".env"),
        Mount("memory://bucket", False, ".*"),
    ):
        sandbox = Sandbox(mounts={"/data": source})
        assert sandbox.shell("cd /data; ls -A; wc -l < d/big") == "a.txt\nd\n100000\n"
    sandbox.shell("echo b >> a.txt; rm -r d; mkdir e; echo c > e/c")
    assert " a\n+b\n" in sandbox.fs.diff()
    sandbox.fs.apply_changes()
    assert memory.cat("/bucket", recursive=True, on_error="omit") == {
        "/bucket/a.txt": b"a\nb\n",
        "/bucket/e/c": b"c\n",
        "/bucket/.env": b"x",
    }
    sandbox.shell("echo d >> a.txt")
    memory.pipe("/bucket/a.txt", b"x\ny\n")
    with pytest.raises(ConflictError):
        sandbox.fs.apply_changes()


def test_files_can_be_made_when_they_are_read(caplog):
    fsspec, made = pytest.importorskip("fsspec"), []

    class Reports(fsspec.AbstractFileSystem):
        def ls(self, path, detail=True, **options):
            return [{"name": name, "type": "file", "size": None} for name in ("x", "y", "bad")]

        def cat_file(self, path, start=None, end=None, **options):
            if path == "bad":
                raise RuntimeError("a secret URL")
            made.append(path)
            return (path.encode() * 100_000)[start:end]

    result = Sandbox(mounts={"r": Reports()}).run("ls r; wc -c < r/x; cat r/bad")
    assert (result.stdout, set(made)) == ("bad\nx\ny\n100000\n", {"x"})
    assert result.stderr == "cat: r/bad: Input/output error\n" and "secret URL" in caplog.text


def test_a_stored_sandbox_with_changes_in_a_mount_opens(tmp_path):
    """It ran `cd /repo; echo new >> edited; rm removed; echo a,b > added.csv; show added.csv`."""
    for name in ("edited", "removed", "untouched"):
        (tmp_path / name).write_text("old\n")
    saved = (Path(__file__).parent / "fixtures/saved-v2-mount.bin").read_bytes()
    sandbox = Sandbox.load(saved, mounts={"/repo": tmp_path})
    assert [(each.name, each.data) for each in sandbox.result.attachments] == [
        ("added.csv", b"a,b\n")
    ]
    assert sandbox.shell("ls; cat *") == "added.csv\nedited\nuntouched\na,b\nold\nnew\nold\n"
    changes = {(each.kind, each.path) for each in sandbox.fs.changes("/repo")}
    assert changes == {
        ("added", "/repo/added.csv"),
        ("modified", "/repo/edited"),
        ("deleted", "/repo/removed"),
    }
