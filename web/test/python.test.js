// The package against the Python package: the same results, and each other's recordings.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { askPython, DIST, inChromium, inNode, ROOT } from './hosts.js';

const node = inNode();
const chromium = inChromium();
const CASES = join(ROOT, 'tests/cases');
/** AMLA_CASES names other files of cases, separated as in PATH. */
const caseFiles =
  process.env.AMLA_CASES?.split(delimiter) ??
  readdirSync(CASES)
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => join(CASES, name));

const SCRIPTS = [
  'cat given.txt; echo $RANDOM $SRANDOM; date +%s%N; tool double --n 4 | tee kept.json',
  'console.log(Math.random(), Date.now(), crypto.randomUUID(), await double({ n: 5 }))',
  'await double({ n: 11 })',
  "sleep 0.05 & printf '\\xff é\\n'; wait; cat mounted/*.py | wc -c",
  'globalThis.turns = 0; for (;;) turns++',
  'const all = []; for (;;) all.push(new Uint8Array(1e8))',
  'function f(n) { return n ? f(n - 1) + 1 : 0 } console.log(turns, f(300))',
  'cat kept.json',
];

/** @type {import("./hosts.js").Trial} */
async function runCases({ Sandbox }, cases) {
  const outcomes = [];
  for (const { files = {}, script, language = 'shell' } of cases) {
    const sandbox = await Sandbox.create({ limits: { timeout: 20 } });
    for (const [name, text] of Object.entries(files)) await sandbox.fs.write(name, text);
    const { stdout, exitCode, stderr } = await sandbox.run(script, { language });
    sandbox.close();
    outcomes.push([stdout, exitCode, stderr]);
  }
  return outcomes;
}

/** @type {import("./hosts.js").Trial} */
async function play({ replay }, base64) {
  const results = await replay(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)));
  return results.map((each) => [
    each.stdout,
    each.stderr,
    each.exitCode,
    each.limit,
    each.rolledBack,
  ]);
}

test("the package holds the Python package's own guest", () => {
  const python = readFileSync(join(ROOT, 'python/amla_sandbox/guest.wasm'));
  assert.ok(readFileSync(join(DIST, 'guest.wasm')).equals(python));
});

const lines = caseFiles.flatMap((file) => readFileSync(file, 'utf8').trim().split('\n'));
const cases = lines.map((line) => JSON.parse(line));
const theirs = askPython('cases', cases);

for (const host of [node, chromium]) {
  test(`the cases give what they give in Python (${host.name})`, async (context) => {
    const ours = await host.run(runCases, cases);
    const differing = cases.filter(
      (_, at) => JSON.stringify(ours[at]) !== JSON.stringify(theirs[at]),
    );
    context.diagnostic(`${cases.length - differing.length} of ${cases.length} are the same`);
    // A browser's stack cannot hold values nested 10,000 deep, and the run must say so.
    const isTooDeep = (/** @type {{ id: string }} */ each) =>
      host === chromium &&
      each.id.includes('depth') &&
      /stack is full/.test(ours[cases.indexOf(each)][2]);
    assert.deepEqual(
      differing.filter((each) => !isTooDeep(each)).map(({ id }) => id),
      [],
    );
  });

  test(`a recording from Python replays identically (${host.name})`, async () => {
    const { recording, results } = askPython('record', SCRIPTS);
    const limits = results.map((/** @type {unknown[]} */ result) => result[3]);
    assert.deepEqual(limits.filter(Boolean), ['timeout', 'memory']);
    assert.deepEqual(await host.run(play, recording), results);
  });

  test(`a recording replays identically in Python (${host.name})`, async () => {
    const { recording, results } = await host.run(
      async ({ Sandbox }, scripts) => {
        const sandbox = await Sandbox.create({
          tools: {
            double: {
              parameters: { properties: { n: { type: 'integer' } } },
              run: ({ n }) => 2 * n,
            },
          },
          capabilities: [{ method: 'double', constraints: [{ param: 'n', op: 'lte', value: 10 }] }],
          limits: { timeout: 0.5, memory: 64 << 20 },
          record: true,
        });
        await sandbox.fs.write('given.txt', 'from the host\n');
        const results = [];
        for (const script of scripts) {
          const { stdout, stderr, exitCode, limit, rolledBack } = await sandbox.run(script);
          results.push([stdout, stderr, exitCode, limit, rolledBack]);
        }
        return { recording: [...(await sandbox.recording())], results };
      },
      [
        ...SCRIPTS,
        'let depth = 0; try { (function f() { depth++; f() })() } catch { return depth }',
      ],
    );
    assert.equal(results[7][0], '8\n');
    assert.deepEqual(askPython('replay', Buffer.from(recording).toString('base64')), results);
  });

  test(`a replay goes back and forth, and refuses damage (${host.name})`, async () => {
    const seen = await host.run(async ({ Replay, Sandbox }) => {
      const sandbox = await Sandbox.create({ tools: { ask: () => 7 }, record: true });
      await sandbox.run('echo before | tee a; tool ask | tee a');
      const recording = await sandbox.recording();
      const replay = await Replay.open(recording);
      const types = replay.events.map(({ type }) => type);
      const stops = [];
      for (const count of [types.length, types.indexOf('call') + 1]) {
        stops.push((await replay.seek(count)).stdout, await replay.fs.exists('a'));
      }
      const cut = await Replay.open(recording.subarray(0, -3)).catch((error) => error.name);
      return [types.filter((type) => type !== 'step'), stops, cut];
    });
    const stops = ['before\n7\n', true, 'before\n', true];
    assert.deepEqual(seen, [['start', 'call', 'answer', 'end'], stops, 'SandboxError']);
  });
}

test('deep recursion replays in a browser too, which says so if data is too deep for it', async () => {
  const { recording, results } = askPython('record', [
    'const f = (n) => n && f(n - 1) + 1; return f(5000)',
  ]);
  assert.equal(results[0][0], '5000\n');
  assert.deepEqual(await node.run(play, recording), results);
  assert.deepEqual(await chromium.run(play, recording), results);
  const nested = askPython('record', [
    'let a = [1]; for (let i = 0; i < 20000; i++) a = [a]; return a.flat(Infinity).length',
  ]);
  assert.equal(nested.results[0][0], '1\n');
  await assert.rejects(chromium.run(play, nested.recording), /recursed deeper than this engine's/);
});
