// What the quick paths must not cost: the owner's event loop, order, and isolation.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Channel, CHANNEL_SIZE, Side } from '../dist/channel.js';
import { Engine } from '../dist/engine.js';
import { compile } from '../dist/modules.js';
import { platform } from '../dist/platform.js';
import { WorkerLine } from '../dist/worker-line.js';
import '../dist/node.js';
import { checker, DIST, inChromium, inNode } from './hosts.js';

const check = checker(inNode(), inChromium());

check(
  "no script keeps the owner's timers from firing",
  async ({ Sandbox }) => {
    let calls = 0;
    const tools = { look: () => ++calls };
    const limits = { timeout: 60, toolCalls: 2 ** 30, output: 2 ** 30 };
    const sandbox = await Sandbox.create({ tools, limits });
    const tick = () => new Promise((resolve) => setTimeout(resolve, 1));
    /** @type {[language: "shell" | "js" | "python", string][]} */
    const scripts = [
      ['shell', 'echo; while :; do :; done'],
      ['shell', 'echo; while :; do tool look >/dev/null; done'],
      ['shell', 'while :; do echo; done'],
      ['js', 'console.log(); for (;;);'],
      ['js', 'console.log(); for (;;) await look()'],
      ['python', 'print(flush=True)\nwhile True: pass'],
      ['python', 'print(flush=True)\nwhile True: look()'],
    ];
    const endings = new Set();
    let mostCalls = 0;
    for (const [language, script] of scripts) {
      let hasBegun = false;
      const running = sandbox.run(script, { language, onOutput: () => (hasBegun = true) });
      for (let ticks = 0; ticks < 20; ticks += Number(hasBegun)) {
        const before = calls;
        await tick();
        mostCalls = Math.max(mostCalls, calls - before);
      }
      sandbox.cancel();
      endings.add((await running).limit);
    }

    // Nor do runs that follow each other with no pause.
    let runs = 0;
    let hasTicked = false;
    void tick().then(() => (hasTicked = true));
    while (!hasTicked && ++runs < 2000) await sandbox.run('true');
    sandbox.close();
    // Counts stand for time here, since a busy machine does not raise them.
    return [[...endings], calls > 0, mostCalls < 2000, hasTicked];
  },
  [['cancelled'], true, true, true],
);

test('nor does a worker that always has its answer ready', async (context) => {
  context.mock.method(platform, 'spawn', () => ({ post() {} }));
  /** @type {Channel<unknown, unknown>} */
  const worker = new Channel(
    Side.worker,
    () => {},
    () => worker.send({ type: 'ready' }),
  );
  let hasTicked = false;
  setTimeout(() => (hasTicked = true), 1);
  const answers = await new Promise((resolve) => {
    let count = 0;
    function ask() {
      if (hasTicked || ++count === 50_000) return resolve(count);
      line.ask({ type: 'drop', seat: 1 });
      worker.poll();
    }
    const line = new WorkerLine(ask, assert.fail);
    const memory = new SharedArrayBuffer(CHANNEL_SIZE);
    for (const end of [line, worker]) end.share(memory);
    ask();
  });
  assert.ok(answers < 50_000, `${answers} answers came first`);
});

check(
  'a sandbox has nothing of the closed one whose instances it is given',
  async ({ Sandbox }) => {
    const outputs = new Set();
    for (let round = 0; round < 4; round++) {
      const sandbox = await Sandbox.create();
      let output = '';
      for (const script of [
        'echo "[$left]"; ls; left=1; touch left',
        'console.log(typeof [].left); Array.prototype.left = 1',
        `python3 -c 'import sys; print(hasattr(sys, "left")); sys.left = 1'`,
      ]) {
        output += (await sandbox.run(script)).stdout;
      }
      outputs.add(output);
      sandbox.close();
    }
    return [...outputs];
  },
  ['[]\nundefined\nFalse\n'],
);

test('an instance is used again only with every byte as new, however far wiping had got', async () => {
  const read = (/** @type {string} */ name) => new Uint8Array(readFileSync(join(DIST, name)));
  const modules = await compile(read('host.wasm'), read('guest.wasm'), false);
  const engine = new Engine(modules, false, () => undefined);
  const guest = engine.newGuest(modules.kernel, 1024, () => 0);
  const fresh = guest.memory.bytes.slice();
  for (const pauses of [0, 1, 20, 1000]) {
    guest.memory.bytes.fill(0xff);
    engine.recycle(guest);
    for (let i = 0; i < pauses; i++) engine.tidy();
    const next = engine.newGuest(modules.kernel, 1024, () => 0);
    assert.equal(next, guest);
    assert.equal(Buffer.compare(next.memory.bytes, fresh), 0);
  }
});

test('messages of any size and kind arrive whole and in order, and wake an end that sleeps', () => {
  let seed = 1;
  const below = (/** @type {number} */ limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const size = () => below([4, 100, 9000, 20000][below(4)] ?? 0);
  /** @returns {unknown} */
  function value(depth = 0) {
    const some = () => Array.from({ length: depth < 3 ? below(4) : 0 }, () => value(depth + 1));
    const word = () => String.fromCharCode(97 + below(26), 97 + below(26), 97 + below(3));
    const makers = [
      () => [undefined, null, true, false, -0, NaN, 0.5, -1, 65519, 65520, 2 ** 53][below(11)],
      () => [0n, 2n ** 64n - 1n, 2n ** 64n, -1n, new Date(0)][below(5)],
      () => '\ud800é\0a'.repeat(size()).slice(0, size()),
      () => Uint8Array.from({ length: size() }, (_, at) => at),
      () => Object.fromEntries(some().map((item) => [word(), item])),
      () => new Map(some().map((item) => [word(), item])),
      some,
      word,
    ];
    return makers[below(makers.length)]?.();
  }

  const [sent, posted, received] = /** @type {[unknown[], unknown[], unknown[]]} */ ([[], [], []]);
  const post = (/** @type {unknown} */ message) => posted.push(structuredClone(message));
  const sender = new Channel(Side.owner, post, () => assert.fail());
  const receiver = new Channel(
    Side.worker,
    () => assert.fail(),
    (message) => received.push(message),
  );
  const memory = new SharedArrayBuffer(CHANNEL_SIZE);
  for (const end of [sender, receiver]) end.share(memory);
  let posts = 0;
  for (let burst = 0; burst < 200; burst++) {
    for (let left = below(60); left > 0; left--) {
      sent.push([value()]);
      sender.send(sent.at(-1));
    }
    // The receiver does nothing unless it is woken.
    for (const message of posted.splice(0)) {
      posts += Number(message !== null);
      receiver.take(message);
      do while (receiver.poll());
      while (!receiver.sleep());
    }
    assert.equal(received.length, sent.length);
  }
  assert.deepEqual(received, sent);
  assert.ok(posts > 100 && posts < sent.length / 2, `${posts} were posted`);
});
