"""Patches survive a change upstream, and QuickJS's optional ones can each be left out."""

import importlib
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PATCH = "Why.\n\n--- a/f.c\n+++ b/f.c\n@@ -2,5 +2,5 @@\n a\n b\n-c\n+C\n d\n e\n"
PATCHED = {"quickjs.c", "libregexp.c"}


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "build-support")
    return importlib.import_module


def lay_out(tmp_path, lines):
    source, patch = tmp_path / "source", tmp_path / "one.patch"
    source.mkdir()
    (source / "f.c").write_text("".join(f"{line}\n" for line in lines))
    patch.write_text(PATCH)
    return patch, source


def test_a_patch_follows_moved_lines_but_not_changed_ones(tool, tmp_path):
    patch, source = lay_out(tmp_path, "xyzabcdew")
    tool("apply_patch").apply_patch(patch, source)
    assert (source / "f.c").read_text().split() == list("xyzabCdew")
    with pytest.raises(SystemExit, match="refresh_patches"):
        tool("apply_patch").apply_patch(patch, source)


def test_refreshing_takes_in_a_change_nearby(tool, tmp_path):
    patch, source = lay_out(tmp_path, "xyAbcdew")
    tool("refresh_patches").refresh([patch], source, resumes=False)
    assert patch.read_text() == (
        "Why.\n\n--- a/f.c\n+++ b/f.c\n@@ -2,7 +2,7 @@\n y\n A\n b\n-c\n+C\n d\n e\n w\n"
    )


def test_refreshing_waits_for_a_conflict_to_be_settled(tool, tmp_path):
    patch, source = lay_out(tmp_path, "xabkdew")
    refresh = tool("refresh_patches").refresh
    with pytest.raises(SystemExit, match="by hand"):
        refresh([patch], source, resumes=False)
    (source / "f.c.rej").unlink()
    (source / "f.c").write_text((source / "f.c").read_text().replace("k", "K"))
    refresh([patch], source, resumes=True)
    assert "\n-k\n+K\n" in patch.read_text()


def test_no_optional_patch_of_quickjs_needs_another(tool, tmp_path):
    fetch, apply_patch = tool("fetch_sources"), tool("apply_patch").apply_patch
    patches = sorted((ROOT / "patches" / "quickjs").glob("*.patch"))
    optional = [patch for patch in patches if "quick-" in patch.name]
    assert optional == patches[-len(optional) :]
    fetch.unpack(fetch.read_sources()["quickjs"], tmp_path / "all")
    for patch in patches[: -len(optional)]:
        apply_patch(patch, tmp_path / "all")
    required = tmp_path / "required"
    shutil.copytree(tmp_path / "all", required, ignore=lambda _, names: set(names) - PATCHED)
    for patch in optional:
        apply_patch(patch, shutil.copytree(required, tmp_path / patch.stem))
