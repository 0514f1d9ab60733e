"""What JavaScript does here that Node cannot be asked about: runs, tools, the shell and limits."""

import asyncio

import pytest

from amla_sandbox import CapabilityError, Limits, MethodCapability, Sandbox, ToolError


def js(sandbox, code):
    return sandbox.run(code, "javascript")


def output(sandbox, code):
    result = js(sandbox, code)
    assert result.success, result.stderr
    return result.stdout


def failure(code, sandbox=None):
    result = js(sandbox or Sandbox(), code)
    assert not result.success
    return result.stderr


def recording(*patterns):
    """A sandbox with only a handler, and the list of the calls that reach it."""
    calls = []

    def handler(method, params):
        calls.append((method, params))
        return params

    capabilities = [MethodCapability(pattern) for pattern in patterns]
    return Sandbox(tool_handler=handler, capabilities=capabilities), calls


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("return 'text'", "text\n"),
        ("return", ""),
        ("1 + 1", ""),
        ("for (const n of [1, 2]) if (n) return Promise.resolve(n)", "1\n"),
        ("try { return 1 } finally { console.log('first') }", "first\n1\n"),
        ("return [[[[['deep']]]]].map((x) => x)[0][0]", "[ [ [ 'deep' ] ] ]\n"),
    ],
)
def test_return_prints_its_value(code, printed):
    assert output(Sandbox(), code) == printed


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("1+1", "2\n"),
        ("const a = [1];\na.map((x) => x + 1) // more", "[ 2 ]\n"),
        ("const n: number = 1; n as any", "1\n"),
        ("if (false) return 1;\n'text'", "text\n"),
        ("const a = 1\n{a, b: 2}", "{ a: 1, b: 2 }\n"),
        ("async function main() { return 8 }\nmain()", "8\n"),
        ("const f = () => 1; f", "[Function: f]\n"),
        ("async () => { return await 3 }", "3\n"),
        ("(async () => { console.log(1); return 2 });", "1\n2\n"),
        ("async function () { return 5 }", "5\n"),
        ("import path from 'path'\nexport default async () => path.sep", "/\n"),
        ("console.log('a'); 7", "a\n"),
        ("setTimeout(() => console.log('late'), 1)", "late\n"),
        ("{ console.log(1) }", "1\n"),
        ("globalThis.rows = [1]", ""),
        ("const r = []; for (const a of [1]) r.push(a)", ""),
        ("function f() { return 1 }", ""),
    ],
)
def test_a_lenient_run_shows_the_last_value(code, printed):
    result = Sandbox().run(code, "javascript", lenient=True)
    assert (result.stdout, result.stderr) == (printed, "")


def test_a_returned_value_is_not_cut_short():
    assert "149" in output(Sandbox(), "return {a: {b: {c: {d: [...Array(150).keys()]}}}}")


DECLARATIONS = ["let x = 1", "const x = 1", "var x = 1", "function x() {}", "class x {}"]


@pytest.mark.parametrize("first", [*DECLARATIONS, "import x from 'path'", "x = 1"])
@pytest.mark.parametrize("second", DECLARATIONS)
def test_a_name_can_be_declared_again(first, second):
    sandbox = Sandbox()
    output(sandbox, first + "; globalThis.read = () => x")
    output(sandbox, second)
    kind = "number" if "=" in second else "function"
    assert output(sandbox, "console.log(typeof x, read() === x)") == f"{kind} true\n"


def test_a_declaration_that_is_not_reached_changes_nothing():
    sandbox = Sandbox()
    output(sandbox, "const rows = [1]")
    failure("const rows = missing(); let other = 2", sandbox)
    assert output(sandbox, "console.log(rows, typeof other)") == "[ 1 ] undefined\n"
    assert "constant" in failure("rows = 2", sandbox)


def test_undeclared_names_follow_use_strict():
    assert output(Sandbox(), "total = 1; console.log(total)") == "1\n"
    assert "total is not defined" in failure("'use strict'; total = 1")


def test_nothing_of_a_run_acts_in_the_next():
    sandbox = Sandbox()
    js(
        sandbox,
        """const fd = fs.openSync('first', 'w'); process.env.X = 1;
        const timer = setTimeout(() => console.log('timer')); console.group();
        process.on('uncaughtException', () => console.log('listener'));
        process.nextTick(() => console.log('tick')); queueMicrotask(() => console.log('job'));
        process.exit(3)""",
    )
    result = js(
        sandbox,
        """clearTimeout(timer); await new Promise((done) => setTimeout(done, 3));
        console.log(process.env.X, process.exitCode);
        fs.openSync('second', 'w'); fs.writeSync(fd, 'stale')""",
    )
    assert result.stdout == "undefined undefined\n"
    assert "EBADF" in result.stderr


@pytest.mark.parametrize(
    ("source", "use"),
    [
        ("exports.n = %d", "console.log(require('./m.js').n)"),
        ("export const n = %d", "import {n} from './m.js'; console.log(n)"),
        ("export const n = await %d", "import {n} from './m.js'; console.log(n)"),
        ("export const n = %d", "console.log((await import('./m.js')).n)"),
    ],
)
def test_each_run_reads_modules_again(source, use):
    sandbox = Sandbox()
    for n in (1, 2):
        sandbox.fs.write("m.js", source % n)
        assert output(sandbox, use) == f"{n}\n"


def test_imported_bindings_are_live():
    sandbox = Sandbox()
    sandbox.fs.write("count.ts", "export let n: number = 0; export const up = () => n++")
    assert output(sandbox, "import {n, up} from './count'; up(); console.log(n)") == "1\n"


@pytest.mark.parametrize(
    ("code", "place", "message"),
    [
        ("const a = {};\nconst b = a\n  .x\n  .y", "script:4", "undefined (reading 'y')"),
        ("const a = [];\na.mapp(\n  a,\n  a)", "script:2", "a.mapp is not a function"),
        ("type A = {\n  a: 1\n};\nlet a: A = null!;\na.a", "script:5", "null (reading 'a')"),
        ("let a: number = 1;\nlet b = (;", "script:2", "SyntaxError"),
        ("let a;\nlet a", "script:2", "'a' has already been declared"),
        ("\nthrow {code: 7}", "script:2", "{ code: 7 }"),
        ("\nawait fs.readFile('none')", "script:2", "ENOENT"),
        ("\nimport {nope} from 'fs'", "script:2", "export named 'nope'"),
        ("\n@sealed class A {}", "script:2", "Decorators are not supported"),
        ("\nawait fetch('/orders')", "script:2", "listTools"),
        ("const https = require('https');\nhttps.get('/')", "script:2", "no network"),
        (
            "import {Worker} from 'node:worker_threads';\nnew Worker('a')",
            "script:2",
            "not supported",
        ),
        ("\nimport axios from 'axios'", "script:2", "no network"),
        ("\nimport _ from 'lodash'", "script:2", "nothing can be installed"),
    ],
)
def test_errors_name_the_culprit_and_the_line(code, place, message):
    stderr = failure(code)
    assert place in stderr
    assert message in stderr


def test_a_promise_that_cannot_settle_ends_the_run():
    result = js(Sandbox(), "await new Promise(() => {})")
    assert result.exit_code == 13
    assert "never settle" in result.stderr


def chain(first, link, use):
    return f"let x = {first}; for (let i = 0; i < 1e5; i++) x = {link}; {use}"


BIND = "Object.defineProperty(Math.max.bind.call(x), 'name', {value: ''})"


@pytest.mark.parametrize(
    "code",
    [
        "const f = () => f() + 1; f()",
        "JSON.parse('['.repeat(1e6))",
        "let a = []; for (let i = 0; i < 1e6; i++) a = [a]; JSON.stringify(a)",
        "const o = {get x() { return this.x }}; o.x",
        chain("[1].values()", "x.drop(0)", "x.next()"),
        chain("[1].values()", "Iterator.concat(x)", "[...x]"),
        chain("[]", "new Proxy(x, Math)", "Array.isArray(x)"),
        chain("function () {}", BIND, "Reflect.construct(Object, [], x)"),
        chain("function () {}", f"Object.setPrototypeOf({BIND}, null)", "({}) instanceof x"),
        "eval('!'.repeat(1e6))",
    ],
)
def test_recursion_names_its_limit(code):
    result = js(Sandbox(), code)
    assert result.limit == "recursion"
    assert "RangeError" in result.stderr


@pytest.mark.parametrize(
    "code",
    [
        # Some depths can be parsed, but not compiled.
        "for (let n = 12e3; n > 6e3; n *= 0.8) try { eval('a=>'.repeat(n) + 1) } catch {}",
        """const next = new WeakMap(), first = [Symbol()];
        for (let i = 0, key = first[0]; i < 3e5; i++) next.set(key, (key = Symbol()));
        first.pop()""",
        chain("{}", "((inner) => () => inner)(x)", "x = null"),
    ],
)
def test_deep_structures_do_not_fill_the_stack(code):
    assert output(Sandbox(), f"{code}; return 'alive'") == "alive\n"


def test_a_late_write_to_a_child_is_not_lost_in_silence():
    code = """const child = require('child_process').spawn('cat');
    await new Promise((done) => setTimeout(done, 1)); child.stdin.end('late')"""
    assert "right after spawning" in failure(code)


@pytest.mark.parametrize(
    "endless",
    [
        "for (;;) try { for (;;); } catch {}",
        "new Promise(() => { for (;;); })",
        "Promise.try(() => { for (;;); })",
        "Promise.resolve({get then() { for (;;); }})",
        "(async function* () { for (;;); })().next()",
        "for (;;) await null",
        "await new Promise(() => { const again = () => process.nextTick(again); again() })",
        "/^(a+)+$/.test('a'.repeat(60) + '!')",
        "shell('while :; do :; done')",
        "require('child_process').execSync('sleep 100')",
    ],
)
def test_a_stop_cannot_be_swallowed(endless):
    sandbox = Sandbox(limits=Limits(timeout=0.1))
    result = js(
        sandbox,
        f"""const kept = 1; console.log('before');
        try {{ {endless} }} finally {{ fs.writeFileSync('after', '') }}""",
    )
    assert (result.limit, result.stdout) == ("timeout", "before\n")
    assert output(sandbox, "console.log(kept, fs.existsSync('after'))") == "1 false\n"


def test_a_run_can_end_while_its_children_live():
    sandbox = Sandbox()
    assert js(sandbox, "const kept = 1; for (;;) shell('sleep 9')").limit == "tasks"
    assert js(sandbox, "shell('sleep 9'); process.exit(3)").exit_code == 3
    assert output(sandbox, "return kept") == "1\n"


def test_a_string_too_long_can_be_caught():
    code = "let s = 'a'; try { for (;;) s += s } catch (e) { return `${e}` }"
    assert output(Sandbox(), code) == "RangeError: Invalid string length\n"


def test_sandboxes_do_not_share_randomness():
    assert len({output(Sandbox(), "console.log(Math.random())") for _ in range(3)}) == 3


@pytest.mark.parametrize(
    ("pattern", "function", "method"),
    [
        ("stripe/charges/*", "stripe.charges.create", "stripe/charges/create"),
        ("stripe/charges/*", "stripe_charges_create", "stripe/charges/create"),
        ("stripe/**", "stripe.a.b.list_all", "stripe/a/b/list_all"),
        ("voice/**", "voice.line.call", "voice/line/call"),
        ("*/get", "users.get", "users/get"),
        ("my-api/*", "my_api.get_user", "my-api/get_user"),
        ("**", "any.name", "any/name"),
        ("crypto/*", "crypto.price", "crypto/price"),
    ],
)
def test_patterns_give_functions(pattern, function, method):
    sandbox, calls = recording(pattern)
    assert output(sandbox, f"console.log(await {function}({{n: 1}}), typeof typo)") == (
        "{ n: 1 } undefined\n"
    )
    assert calls == [(method, {"n": 1})]


def test_a_name_beside_a_pattern_is_denied():
    sandbox, calls = recording("stripe/charges/*")
    with pytest.raises(CapabilityError):
        sandbox.execute("await stripe.refunds.create({})")
    assert calls == []


def test_a_tool_takes_the_place_of_a_builtin():
    sandbox = Sandbox(tools={"fetch": lambda: "page", "process": lambda: "done"})
    code = "console.log(await fetch(), await process(), process.cwd())"
    assert output(sandbox, code) == "page done /workspace\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'Oslo'", "one object"),
        ("[1]", "one object"),
        ("null", "one object"),
        ("{}, {}", "2 arguments"),
        ("{n: [NaN]}", "NaN"),
        ("{n: 1 / 0}", "Infinity"),
        ("{ids: new Set([1])}", "Set"),
        ("{when: new Date('never')}", "Invalid Date"),
        ("{id: Promise.resolve(1)}", "await"),
        ("{a: [{b: new Map([[1, 2]])}]}", '"a.0.b" is an instance of Map'),
        ("{cause: new Error('x')}", "pass its message"),
        ("{cause: Object.assign(new Error('x'), {code: 1})}", "pass its message"),
        ("{query: new URLSearchParams('a=1')}", "String()"),
        ("{ids: [1].values()}", "Array.from()"),
        ("{ids: (function* () {})()}", "Array.from()"),
        ("{seen: new WeakSet()}", "WeakSet"),
        ("{seen: new Proxy(new Set(), {})}", "Set"),
        ("{signal: AbortSignal.abort()}", "AbortSignal"),
        ("{sum: new (class Money { #n = 1; get n() { return this.#n } })()}", "Money"),
        ("{n: Float32Array.of(NaN)}", "NaN"),
        ("{n: new Number(NaN)}", "NaN"),
        ("{n: {toJSON: () => new Set()}}", "Set"),
        ("(globalThis.o = {}, o.self = o)", "circular"),
        ("new Blob(['a'])", "one object"),
    ],
)
def test_arguments_that_json_would_change_are_refused(arguments, message):
    sandbox, calls = recording("send")
    stderr = failure(f"await send({arguments})", sandbox)
    assert "TypeError" in stderr
    assert message in stderr
    assert calls == []


@pytest.mark.parametrize(
    ("value", "arrives"),
    [
        ("Buffer.from([1, 255])", "Af8="),
        ("Uint8Array.of(0, 1, 255, 0).subarray(1, 3)", "Af8="),
        ("Uint8Array.of(1, 255).buffer", "Af8="),
        ("new DataView(Uint8Array.of(0, 1, 255).buffer, 1)", "Af8="),
        ("[new Blob([Uint8Array.of(1, 255)])]", ["Af8="]),
        ("new Uint8Array()", ""),
        ("Float32Array.of(0.5, 2)", [0.5, 2]),
        ("BigInt64Array.of(2n ** 60n)", [2**60]),
        ("[new String('a'), Object(1n), undefined, , null]", ["a", 1, None, None, None]),
        ("new URL('https://example.com')", "https://example.com/"),
        (
            "new (class { x = 1; y; at = new Date(0) })()",
            {"x": 1, "at": "1970-01-01T00:00:00.000Z"},
        ),
        ("Object.groupBy([1, 2], (n) => n % 2)", {"0": [2], "1": [1]}),
        ("new Proxy([{a: JSON.rawJSON('1.50')}], {})", [{"a": 1.5}]),
    ],
)
def test_arguments_beyond_plain_data_arrive_whole(value, arrives):
    sandbox, calls = recording("send")
    output(sandbox, f"await send({{value: {value}}})")
    assert calls == [("send", {"value": arrives})]


def test_bytes_reach_a_bytes_parameter_and_not_one_for_text():
    def size(data: bytes) -> int:
        return len(data)

    def shout(text: str) -> str:
        return text.upper()

    sandbox = Sandbox(tools=[size, shout])
    assert output(sandbox, "return size({data: new Blob(['é'])})") == "2\n"
    assert "TypeError" in failure("await shout({text: Buffer.from('a')})", sandbox)


@pytest.mark.parametrize(
    "code",
    [
        "await time.now()",
        "await time.zones.list()",
        "const time = await time.now()",
        "try { [...await time.now()] } catch {}",
    ],
)
def test_a_variable_that_hides_a_tool_is_named(code):
    sandbox = Sandbox(tools={"time/now": lambda: 1, "time/zones/list": lambda: 2})
    output(sandbox, "const time = 5")
    assert "the variable `time` hides the tool time/" in js(sandbox, code).stderr
    assert output(sandbox, "return callTool('time/now', {})") == "1\n"


def test_a_variable_that_is_used_as_meant_gets_no_hint():
    sandbox = Sandbox(tools={"time/now": lambda: 1, "search": lambda: 2})
    code = "const time = {now() {}}; time.now(); await search(); time.later()"
    assert "hides" not in failure(code, sandbox)


def test_large_integers_stay_exact():
    sandbox, calls = recording("send")
    code = "console.log(JSON.stringify(await send({id: 2n ** 53n + 1n, text: 'é😀'})))"
    assert output(sandbox, code) == '{"id":9007199254740993,"text":"é😀"}\n'
    assert calls == [("send", {"id": 2**53 + 1, "text": "é😀"})]


def test_outcomes_become_values_and_errors():
    def refuse() -> None:
        raise ToolError("out of stock")

    def double(n: int) -> int:
        return 2 * n

    sandbox = Sandbox(tools={"raw": lambda: b"\xff", "refuse": refuse, "double": double})
    code = """console.log(await raw(), await callTool('double', {n: 2}));
    await refuse().catch((e) => console.log(e instanceof ToolError, /stock/.test(e.message)));
    await double({}).catch((e) => console.log(e.name));
    for (const text of [listTools(), describeTool('double'), searchTools('double')])
      console.log((await text).includes('double'))"""
    assert output(sandbox, code) == "<Buffer ff> 4\ntrue true\nTypeError\ntrue\ntrue\ntrue\n"
    assert "script2:2" in failure("\nawait refuse({\n})", sandbox)


def test_calls_overlap_in_scripts_shells_and_node():
    barrier = asyncio.Barrier(3)

    async def meet() -> str:
        await asyncio.wait_for(barrier.wait(), 10)
        return "met"

    code = """const inNode = "node -e 'console.log(await meet())'";
    const all = [meet(), shell('tool meet'), shell(inNode)];
    console.log((await Promise.all(all)).every((result) => result.includes('met')))"""
    assert output(Sandbox(tools=[meet]), code) == "true\n"


def test_shell_stands_for_its_output():
    code = """const now = shell('echo [1]; echo no >&2; exit 2');
    console.log(now.trim(), JSON.parse(now), now.stderr, now.exitCode, {...await now});
    console.log(await shell('cat', {input: 'in'}), `${shell('sleep 0.01; printf late')}`);
    console.log((await shell('sleep 9', {timeout: 10})).exitCode)"""
    assert output(Sandbox(), code) == (
        "[1] [ 1 ] no\n 2 { stdout: '[1]\\n', stderr: 'no\\n', exitCode: 2 }\nin late\n143\n"
    )


def test_a_synchronous_wait_for_a_tool_says_to_await():
    sandbox, calls = recording("send")
    assert "await shell" in failure("console.log(shell('tool send').stdout)", sandbox)
    code = """try { require('child_process').execSync('tool send | cat') }
    catch (error) { console.log(error.message) }
    await send({last: true})"""
    assert "await shell" in output(sandbox, code)
    assert calls == [("send", {"last": True})]


def test_node_has_its_own_globals_and_stops_at_a_closed_pipe():
    sandbox = Sandbox()
    output(sandbox, "const secret = 1")
    script = "node -p 'typeof secret'; node -e 'for (;;) console.log(1)' | head -1"
    assert sandbox.shell(script) == "undefined\n1\n"


@pytest.mark.parametrize(
    "endless",
    [
        "let a = []; for (let i = 0; i < 60; i++) a = [a, a]; a.flat(Infinity)",
        "let o = {}; for (let i = 0; i < 1e5; i++) o = Object.create(o); for (;;) o.missing",
        "const s = 'a' + '\\u0301\\u0316'.repeat(1e5); for (;;) s.normalize()",
        "for (const n = 1n << 1000000n; ; ) n.toString()",
        "for (const s = 'ab'.repeat(1e7); ; ) s.split('ab')",
        "for (const s = 'ab'.repeat(1e7); ; ) s.replaceAll('a', '$&')",
        "for (const s = 'ab'.repeat(1e7); ; ) s.replace(/a/g, '')",
    ],
)
def test_a_slow_built_in_stops_and_the_files_stay(endless):
    sandbox = Sandbox(limits=Limits(timeout=0.2))
    result = js(sandbox, f"fs.writeFileSync('kept', 'yes'); {endless}")
    assert (result.limit, result.rolled_back) == ("timeout", False)
    assert sandbox.fs.read("kept") == b"yes"


def test_modules_are_freed_and_what_they_gave_still_works():
    sandbox = Sandbox()
    sandbox.fs.write("big.mjs", "export const big = Array(1e5).fill(0); export let count = 0")
    sandbox.fs.write("all.mjs", "export * as inner from './big.mjs'")
    sandbox.fs.write("stuck.mjs", "await new Promise((done) => (globalThis.resume = done))")
    output(sandbox, "const first = await import('./all.mjs')")
    output(sandbox, "import('./stuck.mjs')")
    again = "await import('./all.mjs'); return process.memoryUsage().heapUsed"
    sizes = [int(output(sandbox, again)) for _ in range(6)]
    assert sizes[-1] - sizes[0] < 400_000
    assert output(sandbox, "resume(); return first.inner.big.length") == "100000\n"


@pytest.mark.parametrize("line", ['a "line"\n', "caf\xe9\n", "5 \u20ac\n"])
def test_a_long_text_from_a_tool_outlives_its_run(line):
    sandbox = Sandbox(tools={"page": lambda: line * 20_000})
    output(sandbox, "let text = await page(); const part = text.slice(-2000), keyed = {[text]: 1}")
    check = """text += '!'; fs.writeFileSync('out', text); text = null;
    return JSON.parse(JSON.stringify(Object.keys(keyed)[0])).endsWith(part)"""
    assert output(sandbox, check) == "true\n"
    assert sandbox.fs.read("out").decode() == line * 20_000 + "!"


def test_a_replaced_built_in_is_saved():
    sandbox = Sandbox()
    output(sandbox, "Date.now = () => 7")
    assert output(Sandbox.load(sandbox.save()), "return Date.now()") == "7\n"
