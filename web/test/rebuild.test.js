// A guest that misses its stop loses its worker, and the sandbox is rebuilt in another.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { askPython, checker, distWith, inChromium, inNode, ROOT } from './hosts.js';

const stall = readFileSync(join(ROOT, 'web/test/stall.js'), 'utf8');
const stalling = distWith(stall, ['worker-node.js', 'worker-browser.js']);
const browser = inChromium(stalling, { isolated: false });
const check = checker(inNode(stalling), browser);

check(
  'files, variables, budgets and the audit trail outlive the worker',
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create({
      tools: { pay: () => 'paid', never: () => new Promise(() => {}) },
      capabilities: [{ method: 'pay', max_calls: 2 }, { method: 'never' }],
      limits: { timeout: 1 },
    });
    await sandbox.fs.write('given', 'by the host\n');
    await sandbox.run('x=$RANDOM; echo $x > x; tool pay');
    await sandbox.run("var seed = Math.random(); fs.writeFileSync('seed', String(seed))");
    const lost = await sandbox.run('rm given; x=lost; tool never & tool pay; echo STALL');
    const after = await sandbox.run('cat given; [ $x = $(cat x) ] && echo same; tool pay; echo $?');
    const seed = await sandbox.run("return seed === Number(fs.readFileSync('seed'))");
    const { audit } = sandbox;
    return [
      [lost.stdout, lost.limit, lost.exitCode, lost.rolledBack],
      lost.stderr.split('\n').sort(),
      after.stdout + seed.stdout,
      audit.filter(({ type }) => type === 'tool_call').map(({ data }) => data.call),
      audit.filter(({ type }) => type === 'tool_result').map(({ data }) => data.outcome),
      audit.filter(({ type }) => type.startsWith('run_')).length,
    ];
  },
  [
    ['"paid"\nSTALL\n', 'timeout', 124, true],
    [
      '',
      '  never {}',
      '  pay {}',
      'amla: timeout limit of 1 s reached. Files and variables are back as they were before ' +
        'this run, but its tool calls (2) did happen:',
    ],
    'by the host\nsame\n77\ntrue\n',
    [1, 2, 3, 4],
    ['ok', 'ok', 'abandoned'],
    10,
  ],
);

check(
  'labels, trust, origins and sums outlive a worker that is lost after a pause',
  async ({ anyOf, Ask, Budget, Deny, Label, Param, Sandbox }) => {
    const known = anyOf(Param('n').stated(), Param('n').cameFrom('list', '*'));
    const options = {
      tools: { inbox: () => 1, list: () => [2], pay: () => 1 },
      rules: [
        Ask('inbox'),
        Label('inbox', 'seen'),
        Deny('pay', { after: 'seen', unless: known }),
        Budget('pay', { total: { n: 10 } }),
      ],
      limits: { timeout: 1 },
    };
    const sandbox = await Sandbox.create(options);
    await sandbox.trust('pay 1 or 7');
    await sandbox.run('tool list; touch kept');
    const { pending } = await sandbox.run('touch lost; tool inbox; tool pay --n 7; echo STALL');
    const { limit } = await sandbox.decide(/** @type {any} */ (pending[0]), true);
    const script = 'ls; for n in 0 7 1 2; do tool pay --n $n >/dev/null; echo -n "$? "; done';
    return [limit, (await sandbox.run(script)).stdout, await (await sandbox.fork()).fs.list()];
  },
  ['timeout', 'kept\n77 77 0 0 ', ['kept']],
);

check(
  'a sandbox is rebuilt again and again, from a base image too',
  async ({ Sandbox }) => {
    const seen = [];
    for (const record of [false, true]) {
      const sandbox = await Sandbox.create({ record });
      /** @type {Promise<void>[]} */
      const writes = [];
      for (let round = 0; round < 3; round++) {
        if (round > 0)
          for (let i = 0; i < 4; i++) await sandbox.fs.write('big', 'x'.repeat(round << 21));
        await sandbox.run(`echo ${round} >> log`);
        const { limit } = await sandbox.run('echo lost >> log; echo STALL', {
          onOutput(stream) {
            if (stream === 'stdout') writes.push(sandbox.fs.write(`sent-meanwhile-${round}`, ''));
            sandbox.cancel();
          },
        });
        seen.push(limit);
      }
      await Promise.all(writes);
      seen.push((await sandbox.run('echo $(cat log; wc -c < big; ls sent* | wc -l)')).stdout);
      sandbox.close();
    }
    return seen;
  },
  Array(2).fill(['cancelled', 'cancelled', 'cancelled', '0 1 2 4194304 3\n']).flat(),
);

check(
  'a page that is itself held up does not lose its run',
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create({ limits: { timeout: 0.5 } });
    const onOutput = () => {
      for (const end = performance.now() + 1500; performance.now() < end;);
    };
    const { limit, success } = await sandbox.run('echo; touch a', { onOutput });
    return [limit, success];
  },
  [null, true],
);

test('without shared memory, cancelling a busy run undoes only that run', async () => {
  const seen = await browser.run(async ({ Sandbox }) => {
    const sandbox = await Sandbox.create();
    const options = { onOutput: () => sandbox.cancel() };
    const asleep = await sandbox.run('touch a; echo; sleep 20', options);
    const busy = await sandbox.run('touch b; echo; while :; do :; done', options);
    return [asleep.limit, asleep.rolledBack, busy.limit, busy.rolledBack, await sandbox.fs.list()];
  });
  assert.deepEqual(seen, ['cancelled', false, 'cancelled', true, ['a']]);
});

test('a recording goes on across a rebuild, and Python replays it', async () => {
  const { recording, outputs } = await browser.run(async ({ Sandbox }) => {
    const sandbox = await Sandbox.create({ record: true, limits: { timeout: 0.5 } });
    const outputs = [];
    for (const script of ['echo $RANDOM | tee a', 'rm a; echo STALL', 'cat a; date +%N']) {
      const { stdout, stderr } = await sandbox.run(script);
      outputs.push(stdout + stderr);
    }
    return { recording: [...(await sandbox.recording())], outputs };
  });
  /** @type {string[][]} */
  const replayed = askPython('replay', Buffer.from(recording).toString('base64'));
  assert.match(outputs[1], /^STALL\namla: timeout .* back as they were/);
  assert.deepEqual(
    replayed.map(([out, err]) => `${out}${err}`),
    outputs,
  );
});
