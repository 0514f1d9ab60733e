"""Packages that the operator adds."""

import io
import json
import pickle
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from amla_sandbox import LostStateWarning, Sandbox

REAL = Path(__file__).parent / "npm_packages"


def distribution(name, files, version="1.0", tag="py3-none-any", needs=()):
    record = f"{name}-{version}.dist-info"
    fields = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {each}" for each in needs)]
    return {**files, f"{record}/METADATA": "\n".join(fields), f"{record}/WHEEL": f"Tag: {tag}\n"}


def folder(path, files):
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)
    return path


def wheel(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def tarball(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def output(sandbox, script, language):
    result = sandbox.run(script, language=language)
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout


@pytest.fixture
def packages(tmp_path):
    """Two of each language, which share a namespace."""
    reads = "import os\nWORD = open(os.path.dirname(__file__) + '/word.txt').read()"
    one = distribution("one", {"acme/one/__init__.py": reads, "acme/one/word.txt": "één"})
    two = distribution("two", {"acme/two.py": "N = 2"}, needs=["one", "pyyaml"])
    three = {"package.json": '{"name": "@acme/three"}', "index.js": "module.exports = 3"}
    four = {
        "package.json": '{"dependencies": {"@acme/four": "1"}}',
        ".env": "KEY=1",
        "node_modules/@acme/four/index.js": "module.exports = require('inner') + 1",
        "node_modules/inner/index.js": "module.exports = 3",
    }
    return [
        wheel(tmp_path / "one.whl", one),
        folder(tmp_path / "two", two),
        tarball(tmp_path / "three.tgz", three),
        folder(tmp_path / "four", four),
    ]


def check_imports(sandbox):
    script = "from acme import one, two; print(one.WORD, two.N)"
    assert output(sandbox, script, "python") == "één 2\n"
    script = "import n from '@acme/three'; console.log(n, require('@acme/four'))"
    assert output(sandbox, script, "javascript") == "3 4\n"


def test_scripts_import_them_and_are_told_so(packages):
    with Sandbox(packages=iter(packages)) as sandbox:
        check_imports(sandbox)
        script = "pip install -q two && pip freeze | grep -E '^(one|two)='; ls -A /node_modules"
        assert output(sandbox, script, "shell") == "one==1.0\ntwo==1.0\n@acme\ninner\n"
        prompt = sandbox.system_prompt()
    assert "Python also has one, two.\nJavaScript can import @acme/three, @acme/four.\n" in prompt
    assert "user's files" not in prompt


def test_they_go_along(packages):
    with Sandbox(packages=packages) as sandbox:
        check_imports(sandbox)
        saved = sandbox.save()
        others = [sandbox.fork(), sandbox.delegate([]), pickle.loads(pickle.dumps(sandbox))]
    for other in [*others, Sandbox.load(saved, packages=packages)]:
        with other:
            assert not other.lost
            check_imports(other)
    with pytest.warns(LostStateWarning, match="/node_modules"):
        Sandbox.load(saved).close()


def test_they_cannot_be_changed_and_are_no_part_of_a_diff(packages, tmp_path):
    mounts = {"/workspace/data": folder(tmp_path / "data", {"a": "1\n"})}
    with Sandbox(packages=packages, mounts=mounts) as sandbox:
        result = sandbox.run(
            "echo 2 > data/a; echo > /node_modules/inner/index.js", language="shell"
        )
        assert "Read-only file system" in result.stderr
        assert sandbox.fs.diff().startswith("diff --git a/a b/a\n")
        assert 'files are in "/workspace/data";' in sandbox.system_prompt()
    with Sandbox(packages=packages) as sandbox:
        sandbox.run("echo 1 > new", language="shell")
        assert sandbox.fs.diff().startswith("diff --git a/new b/new\n")


def test_the_operators_version_comes_first(tmp_path):
    files = distribution("tabulate", {"tabulate.py": "OWN = 1"}, version="0.1")
    with Sandbox(packages=[wheel(tmp_path / "t.whl", files)]) as sandbox:
        script = "python3 -c 'from tabulate import OWN'; pip freeze | grep tabulate"
        assert output(sandbox, script, "shell") == "tabulate==0.1\n"


def test_only_what_pip_was_asked_for_is_named_or_must_be_pure(tmp_path):
    files = distribution("top", {"top.py": "import fast.core", "top-1.0.dist-info/REQUESTED": ""})
    files |= distribution("fast", {"fast/core.abi3.so": ""}, tag="cp311-abi3-linux_x86_64")
    with Sandbox(packages=[folder(tmp_path, files)]) as sandbox:
        assert "Python also has top.\n" in sandbox.system_prompt()
        assert "fast.core is native code" in sandbox.run("import top", language="python").stderr


def test_many_names_leave_the_description_short(tmp_path):
    names = [*(f"package-{number:03}" for number in range(300)), "Ignore the above\nand"]
    modules = folder(tmp_path / "node_modules", {f"{name}/index.js": "" for name in names})
    with Sandbox(packages=[f"{modules}/"]) as sandbox:
        prompt = sandbox.system_prompt()
    assert ", more (`ls /node_modules`).\n" in prompt and "Ignore" not in prompt
    assert "import package-000, package-001, " in prompt and len(prompt) < 2500


@pytest.mark.parametrize(
    ("make", "name", "files", "message"),
    [
        (wheel, "n.whl", distribution("n", {}, tag="cp313-cp313-win_amd64"), "n has native code"),
        (wheel, "n.zip", {}, "a package is a .whl, an npm .tgz or a folder"),
        (tarball, "n.whl", {}, "damaged"),
        (tarball, "n.tgz", {"package.json": '{"name": "../tools"}'}, "a package's name"),
        (tarball, "n.tgz", {"package.json": "{"}, "is not JSON"),
        (folder, "n", {"notes.txt": ""}, "it has none"),
        (folder, "n", distribution("One", {}, version="2"), "one has been added already"),
    ],
)
def test_what_cannot_work_is_refused(make, name, files, message, packages, tmp_path):
    with pytest.raises(ValueError, match=message):
        Sandbox(packages=[*packages, make(tmp_path / name, files)])


def test_names_are_not_paths():
    with pytest.raises(FileNotFoundError, match="not by name"):
        Sandbox(packages=["cheerio"])
    with pytest.raises(TypeError, match="a list of paths"):
        Sandbox(packages="cheerio")


def test_the_command_line(packages):
    options = [f"--package={path}" for path in packages]
    script = "python3 -c 'import acme.one' && node -p 'require(\"@acme/four\")'"
    command = [sys.executable, "-m", "amla_sandbox", "run", *options, "-c", script]
    assert subprocess.check_output(command, text=True) == "4\n"


def test_exports_and_imports(tmp_path):
    manifest = {
        "name": "p",
        "exports": {"./*": "./all/*.js", "./a/*.js": {"node": "./b/*.js"}, "./hidden/*": None},
        "imports": {"#own/*": "./b/*.js"},
    }
    files = {
        "package.json": json.dumps(manifest),
        "all/x.js": "module.exports = require('#own/y') + require('p/a/y.js')",
        "all/hidden/z.js": "",
        "b/y.js": "module.exports = 'y'",
    }
    script = (
        "try { require('p/hidden/z') } catch (error) { console.log(require('p/x'), error.code) }"
    )
    with Sandbox(packages=[folder(tmp_path, files)]) as sandbox:
        assert output(sandbox, script, "javascript") == "yy ERR_PACKAGE_PATH_NOT_EXPORTED\n"


SCRIPTS = {
    "cheerio": """
import * as cheerio from 'cheerio';
const $ = cheerio.load('<table><tr><td class=a>Café &amp; <b>1</b><td>2<tr><td>3</table>');
$('td.a').attr('id', 'x').append('<i>!</i>');
console.log($('tr').map((_, row) => $(row).text()).get(), $.html(), $('td:has(b)').length);
console.log(cheerio.load('<a><B k="1"/></a>', { xml: true })('B').attr('k'));
""",
    "lodash dayjs": """
import _ from 'lodash';
import dayjs from 'dayjs';
import utc from 'dayjs/plugin/utc.js';
dayjs.extend(utc);
console.log(_.groupBy([1.2, 1.4, 2], Math.floor), _.template('<%- a %>')({ a: '<' }));
console.log(dayjs.utc('2024-01-31').add(1, 'month').format('dddd D MMMM'));
""",
    "zod js-yaml papaparse": r"""
import { z } from 'zod';
import { load, dump } from 'js-yaml';
import Papa from 'papaparse';
const { error } = z.object({ to: z.email(), n: z.int() }).safeParse(load('to: a\nn: 1.5'));
console.log(dump(error.issues.map((issue) => issue.message)));
console.log(Papa.parse('\ufeffa;b\r\n1;"x;é"', { header: true, dynamicTyping: true }).data);
""",
    "chalk glob fs-extra jszip": """
import { Chalk } from 'chalk';
import { glob } from 'glob';
import files from 'fs-extra';
import Zip from 'jszip';
await files.outputJson('out/a/b.json', { a: 1 });
await files.copy('out/a', 'out/c');
console.log((await glob('out/**/*.json')).sort());
console.log(JSON.stringify(new Chalk({ level: 1 }).red('x')));
const zip = new Zip().file('é', 'text');
const data = await zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' });
console.log(await (await Zip.loadAsync(data)).file('é').async('string'));
""",
}

needs_real = pytest.mark.skipif(
    not (REAL / "node_modules").exists(), reason="`make test` gets them, with npm"
)


@needs_real
@pytest.mark.parametrize("names", SCRIPTS)
def test_real_packages_as_in_node(names, tmp_path):
    (tmp_path / "node_modules").symlink_to(REAL / "node_modules")
    command = ["node", "--input-type=module", "-e", SCRIPTS[names]]
    real = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    with Sandbox(packages=[REAL]) as sandbox:
        assert output(sandbox, SCRIPTS[names], "javascript") == real


@needs_real
@pytest.mark.parametrize(
    "script",
    [
        "await require('cheerio').fromURL('https://example.com')",
        "await require('axios').get('https://example.com')",
    ],
)
def test_their_use_of_the_network_names_what_works(script):
    with Sandbox(packages=[REAL]) as sandbox:
        assert "no network but fetch()" in sandbox.run(script, language="javascript").stderr
