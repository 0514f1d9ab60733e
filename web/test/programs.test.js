// Programs, which are fetched when they are first used.
import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { DIST, distWith, inChromium, inNode, newPage } from './hosts.js';

/** @type {import("./hosts.js").Trial} */
async function usePython({ Sandbox, Replay }) {
  const tools = { double: (/** @type {any} */ { n }) => 2 * n };
  const limits = { timeout: 3, memory: 64 << 20 };
  const sandbox = await Sandbox.create({ tools, record: true, limits });
  const outcomes = [];
  for (const script of [
    'import json\nkept = sorted([3, 1], key=lambda n: double(n=-n))\nprint(json.dumps(kept))',
    "seq 3 | python3 -c 'import sys; print(sum(map(int, sys.stdin)))' | python3 -m json.tool",
    'def f(n): return sum(map(f, [n + 1]))\ntry: f(0)\nexcept RecursionError: print("deep")',
    'import json\ntry: json.loads("[" * 10**6)\nexcept RecursionError: print("deep")',
    'class A:\n  def __hash__(a): return hash(A())\ntry: {A()}\nexcept RecursionError: print("deep")',
    'chain = None\nfor _ in range(10**5): chain = [chain]\ndel chain\nprint("deep")',
    'kept.append(0)\nwhile True: pass',
    'kept.clear()\nall = []\nwhile True: all.append(bytes(10**7))',
    'print(kept)',
  ]) {
    const language = script.startsWith('seq') ? 'shell' : 'python';
    const { stdout, limit } = await sandbox.run(script, { language });
    outcomes.push(limit ?? stdout);
  }
  const player = await Replay.open(await sandbox.recording());
  outcomes.push((await player.seek(player.events.length)).stdout);
  player.close();
  sandbox.close();
  return outcomes;
}

for (const host of [inNode(), inChromium()]) {
  test(`${host.name}: Python runs, keeps its limits and replays`, async () => {
    const kept = '[3, 1, 0]\n';
    const deep = Array(4).fill('deep\n');
    const expected = ['[3, 1]\n', '6\n', ...deep, 'timeout', 'memory', kept, kept];
    assert.deepEqual(await host.run(usePython), expected);
  });
}

test('usePandas names the module that stands in for Python, before any sandbox', async () => {
  // The real one takes minutes to build, and another program shows as well which one was started.
  const dist = distWith('', []);
  symlinkSync(join(dist, 'sqlite3.wasm'), join(dist, 'other.wasm'));
  /** @type {import("./hosts.js").Trial} */
  async function use({ Sandbox, usePandas }, folder) {
    const failure = (/** @type {string} */ name) => usePandas(folder + name).catch(String);
    const missing = await failure('missing.wasm');
    await usePandas(`${folder}other.wasm`);
    const sandbox = await Sandbox.create();
    const { stdout } = await sandbox.run('python3 :memory: "select 6 * 7"');
    return [missing, stdout, await sandbox.toolDescription(), await failure('python.wasm')];
  }
  for (const seen of [
    await inNode(dist).run(use, `${dist}/`),
    await inChromium(dist).run(use, '/'),
  ]) {
    assert.match(seen.join('|'), /missing\.wasm.*\|42\n\|.*with pandas.*\|.*before the first/s);
  }
});

test('a page fetches Python only when a script needs it, and the wait is not timed', async () => {
  const { page, url } = await newPage(DIST);
  let fetches = 0;
  await page.context().route('**/python.wasm', async (route) => {
    fetches++;
    await new Promise((resolve) => setTimeout(resolve, 3000));
    await route.continue();
  });
  await page.goto(`${url}LICENSE`);
  const run = (/** @type {string} */ script) =>
    page.evaluate(
      async ([entry, code]) => {
        const { Sandbox } = await import(String(entry));
        return (await (await Sandbox.create({ limits: { timeout: 2 } })).run(code)).stdout;
      },
      [`${url}browser.js`, script],
    );
  assert.deepEqual([await run('echo 1'), fetches], ['1\n', 0]);
  assert.deepEqual([await run('python3 -c "print(2)"'), fetches], ['2\n', 1]);
});
