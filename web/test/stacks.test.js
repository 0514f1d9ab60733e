// Deep recursion, on the small stacks that browsers have.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inFirefox } from './firefox.js';
import { checker, distWith, inChromium, inNode } from './hosts.js';

const browsers = [inChromium(), ...inFirefox()];
const check = checker(inNode(), ...browsers);
const older = {
  ...inChromium(distWith('delete WebAssembly.promising;', ['browser.js', 'worker-browser.js'])),
  name: 'Chromium without JSPI',
};

/** @type {import("./hosts.js").Trial} */
async function recurse({ Sandbox }, depth) {
  const sandbox = await Sandbox.create();
  const scripts = [
    'function f() { depth++; f() } f()',
    'function f() { depth++; [1].map(f) } f()',
    'function f() { depth++; [1, 2].sort(f) } f()',
    'function* f() { depth++; yield* f() } [...f()]',
    'async function f() { depth++; await f() } await f()',
    'const o = { toString() { depth++; return `${o}` } }; `${o}`',
  ];
  const outputs = new Set();
  for (const script of scripts) {
    const whole = `let depth = 0; try { ${script} } catch (e) { console.log(e.name, depth > ${depth}) }`;
    outputs.add((await sandbox.run(whole, { language: 'js' })).stdout);
  }
  return [...outputs];
}

for (const host of [inNode(), ...browsers, older]) {
  test(`deep recursion can be caught, whatever it goes through (${host.name})`, async () => {
    assert.deepEqual(await host.run(recurse, host === older ? 120 : 5000), ['RangeError true\n']);
  });
}

check(
  'results, commands and limits pass through deep recursion',
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create({ limits: { memory: 32 << 20 } });
    const onOutput = () => sandbox.cancel();
    /** @param {string} last */
    async function deep(last, options = {}) {
      const script = `var f = (n) => n ? f(n - 1) : ${last}; return f(5000)`;
      const { stdout, limit } = await sandbox.run(script, { language: 'js', ...options });
      return limit ?? stdout;
    }
    return [
      await deep('(globalThis.kept = 0.5)'),
      await deep("require('child_process').execSync('seq 3 | wc -l').length"),
      await deep('(() => { console.log(); for (;;); })()', { onOutput }),
      await deep('(() => { for (const all = [kept++]; ; ) all.push(new Uint8Array(1e6)) })()'),
      await deep('kept'),
    ];
  },
  ['0.5\n', '2\n', 'cancelled', 'memory', '0.5\n'],
);

checker(...browsers, older)(
  "a run that only just fitted the browser's stack can be played again",
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create();
    let [fits, fails] = [0, 1 << 16];
    while (fails - fits > 32) {
      const depth = (fits + fails) / 2;
      const script = `let a = [${depth}]; for (let i = 0; i < ${depth}; i++) a = [a];
        fs.writeFileSync('depth', String(a.flat(Infinity)))`;
      if ((await sandbox.run(script, { language: 'js' })).success) fits = depth;
      else fails = depth;
    }
    return [fits > 500, Number(await (await sandbox.fork()).fs.readText('depth')) === fits];
  },
  [true, true],
);
