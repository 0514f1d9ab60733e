"""JavaScript's top-level variables, exported from one guest and imported into another."""

import json
import subprocess

import pytest
from runners import ROOT

NATIVE = ROOT / "build/native/guest"


def guest(*arguments):
    return subprocess.run([NATIVE, "-j", *arguments], capture_output=True, text=True, check=False)


def carried(script, check):
    saved = guest("-c", script, "-E")
    loaded = guest("-I", saved.stdout, "-c", check)
    assert loaded.stderr == ""
    return loaded.stdout, saved.stderr


@pytest.mark.parametrize(
    "value",
    [
        "[undefined, null, true, -0, NaN, -Infinity, 0.1, 2n ** 70n, 'é\\ud800', '']",
        "Object.assign([1, , 3, ,], {note: 'x'})",
        """[JSON.parse('{"__proto__": 1, "toString": 2}'), Object.create(null)]""",
        "new Map([[{k: 1}, [1, [2]]], [NaN, new Set([[1], 'a'])]])",
        "[new Date(5), new Date(NaN), /a\\//gi, Object(1n), new String('s')]",
        "[Buffer.from('hi'), new Float64Array([1, 2]).subarray(1)]",
        "new DataView(new ArrayBuffer(2), 1)",
        "Object.assign(new RangeError('r', {cause: [1]}), {code: 'E', stack: 'RangeError: r'})",
    ],
)
def test_values_come_back_the_same(value):
    show = "console.dir(value, {depth: null})"
    want = guest("-c", f"const value = {value}; {show}").stdout
    assert want
    assert carried(f"const value = {value}", show) == (want, "")


def test_cycles_sharing_depth_and_constness_are_kept():
    script = """const a = {}; a.self = a; let b = [a]; globalThis.c = b; var deep = [];
    for (let i = 0; i < 3000; i++) deep = [deep];
    const bytes = new Uint8Array(4), words = new Uint16Array(bytes.buffer, 2)"""
    check = """console.log(a.self === b[0], c === b, words.buffer === bytes.buffer);
    let n = 0; for (; deep.length; deep = deep[0]) n++;
    try { a = 1 } catch (error) { console.log(n, error.name) }"""
    assert carried(script, check) == ("true true true\n3000 TypeError\n", "")


def test_what_cannot_be_carried_is_named():
    script = """import os from 'os'; const shared = [1], mixed = {shared, f() {}}, kept = {shared};
    function parse() {} const url = new URL('file:///a'), later = [Promise.resolve()];
    const computed = {get x() { return fs.readFileSync('x') }}"""
    printed, lost = carried(script, "console.log(kept.shared === shared, typeof mixed)")
    assert printed == "true undefined\n"
    names = {line.split(":")[0] for line in lost.splitlines()}
    assert names == {"os", "mixed", "parse", "url", "later", "computed"}


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("console.log = () => {}", "console.log"),
        ("console.debug = console.error", "console.debug"),
        ("Array.prototype.sum = function () {}", "Array.prototype.sum"),
        ("Object.defineProperty(Set.prototype, 'last', {get() {}})", "Set.prototype.last"),
        ("Date.now = () => 0", "Date.now"),
        ("Math.max = Math.min", "Math.max"),
        ("JSON.parse = 5", "JSON.parse"),
        ("require('path').join = () => ''", "path.join"),
        ("setTimeout = (run) => run()", "setTimeout"),
        ("shell('true'); shell = 'bash'", "shell"),
    ],
)
def test_a_change_to_a_built_in_is_named(script, name):
    assert [line.split(":")[0] for line in guest("-c", script, "-E").stderr.splitlines()] == [name]


def test_using_the_library_changes_no_built_in():
    script = """require('module').builtinModules.forEach((name) => require(name));
    Object.getOwnPropertyNames(globalThis).forEach((name) => globalThis[name]);
    'a'.localeCompare('b'); process.on('exit', () => {})"""
    assert guest("-c", script, "-E").stderr == ""


@pytest.mark.parametrize(
    "change",
    [
        {"version": 2},
        {"variables": [["x", "let", 1], ["y", "let", [9]]]},
        {"variables": [["x", "let", 1], ["undefined", "global", 1]]},
        {"variables": [["x", "constructor", 1]]},
        {"objects": [["constructor", None]]},
        {"objects": [["view", ["Function", 0, 0], [0]]]},
        {"objects": [["bytes", "AA=="], ["view", ["Uint32Array", 0, 9], [0]]]},
        {"objects": [["object", True, 5, 1]]},
        {"objects": 7},
    ],
)
def test_damaged_data_changes_nothing(change):
    data = json.dumps({"version": 1, "variables": [["x", "let", 1]], "objects": []} | change)
    result = guest("-I", data, "-c", "console.log(typeof x)")
    assert (result.stdout, result.stderr) == ("undefined\n", "not imported\n")
