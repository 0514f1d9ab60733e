// What a model reads and sends, and the owner's safeguards around its calls.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { checker, DIST, inChromium, inNode } from './hosts.js';

const check = checker(inNode(), inChromium());

check(
  'a model gets the prompt, has its scripts taken leniently, and reads shortened results',
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create({ tools: { ping: () => 1 }, limits: { timeout: 7 } });
    /** @param {string} code */
    const ask = async (code) =>
      sandbox.render(await sandbox.run(code, { lenient: true }), { contextBudget: 500 });
    const prompt = await sandbox.systemPrompt();
    const long = await ask('seq 1000');
    const seen = [
      /for 7 seconds[^]*declare function ping/.test(prompt),
      await ask('```js\nasync () => await ping()\n```'),
      await ask('printf a; echo b >&2; (exit 2)'),
      long.length <= 500 && long.includes('/tmp/output-1.txt') && long.endsWith('1000\n'),
      await ask('wc -l < /tmp/output-1.txt'),
    ];
    sandbox.close();
    return seen;
  },
  [true, '1\n', 'a\n[stderr]\nb\n[exit status 2]', true, '1000\n'],
);

check(
  'a call whose entry onAudit does not take is denied, and costs nothing',
  async ({ Sandbox }) => {
    const seen = [];
    const { error } = console;
    console.error = () => {};
    for (const isAsync of [false, true]) {
      let [isDown, paid] = [true, 0];
      const store = () => {
        if (isDown) throw new Error('the disk is full');
      };
      const sandbox = await Sandbox.create({
        tools: { pay: () => ++paid },
        capabilities: [{ method: 'pay', max_calls: 1 }],
        onAudit: isAsync ? () => new Promise((go) => setTimeout(go, 5)).then(store) : store,
      });
      const { denied, stderr } = await sandbox.run('await pay({})');
      seen.push([denied, stderr.includes('audit log'), paid]);
      isDown = false;
      seen.push((await sandbox.run('tool pay')).stdout);
      sandbox.close();
    }
    await new Promise((go) => setTimeout(go, 20));
    console.error = error;
    return seen;
  },
  [[true, true, 0], '1\n', [true, true, 0], '1\n'],
);

check(
  'a tool does not run after its run was cancelled',
  async ({ Sandbox }) => {
    let paid = 0;
    /** @type {import("../dist/index.js").Sandbox} */
    const sandbox = await Sandbox.create({
      tools: { pay: () => ++paid },
      onAudit: ({ type }) => type === 'tool_call' && sandbox.cancel(),
    });
    const { limit } = await sandbox.run('tool pay');
    sandbox.close();
    return [limit, paid];
  },
  ['cancelled', 0],
);

check(
  "a library's schema checks the arguments, and the gate sees what it makes of them",
  async ({ Sandbox }) => {
    const json = { type: 'object', properties: { euros: { type: 'number' } }, required: ['euros'] };
    const issues = [{ message: 'unlucky', path: ['euros'] }];
    /** @param {any} given */
    const validate = ({ euros }) => (euros === 13 ? { issues } : { value: { euros: euros * 2 } });
    const standard = { '~standard': { validate, jsonSchema: { input: () => json } } };
    const aiSdk = {
      [Symbol.for('vercel.ai.schema')]: true,
      jsonSchema: json,
      /** @param {any} given */
      validate: async (given) => {
        const { issues, value } = validate(given);
        return { success: !issues, value, error: { issues } };
      },
    };
    const seen = [];
    for (const parameters of [standard, aiSdk]) {
      const sandbox = await Sandbox.create({
        tools: { pay: { parameters, run: ({ euros }) => euros } },
        capabilities: [{ method: 'pay', constraints: [{ param: 'euros', op: 'lte', value: 100 }] }],
      });
      const script = 'for n in 5 x 13 60; do tool pay --euros $n; echo $?; done';
      const { stdout, stderr } = await sandbox.run(script);
      seen.push([stdout.replaceAll('\n', ' '), stderr.includes('euros: unlucky')]);
      sandbox.close();
    }
    return seen;
  },
  Array(2).fill(['10 0 77 2 77 ', true]),
);

check(
  'a schema that would check nothing is refused',
  async ({ Sandbox }) => {
    const old = { '~standard': { vendor: 'zod', validate() {} } };
    const tools = [
      { parameters: old },
      { parameters: { amount: old } },
      { parameters: { type: 'object', properties: { amount: old } } },
      { parameters: { amount: { type: 'number' } } },
      { parameters: () => ({ type: 'object' }) },
      { inputSchema: { type: 'object' } },
    ];
    const made = tools.map((tool) => Sandbox.create({ tools: { pay: { ...tool, run() {} } } }));
    const outcomes = await Promise.allSettled(made);
    return outcomes.map((outcome) => outcome.status === 'rejected' && outcome.reason.name);
  },
  Array(6).fill('TypeError'),
);

check(
  'a result that JSON would write as {} fails its call',
  async ({ Sandbox }) => {
    const values = [new Error('no'), { a: new Blob(['x']) }, [1].values(), new Response('x'), {}];
    const sandbox = await Sandbox.create({ tools: { get: ({ i }) => values[i] } });
    const { error } = console;
    console.error = () => {};
    const script = 'for i in 0 1 2 3 4; do tool get --json "{\\"i\\": $i}" || echo failed; done';
    const { stdout } = await sandbox.run(script);
    console.error = error;
    sandbox.close();
    return stdout;
  },
  `${'failed\n'.repeat(4)}{}\n`,
);

test('a sandbox that is dropped is collected, but not while it runs or its files are held', () => {
  const program = `
    import { Sandbox } from '${pathToFileURL(join(DIST, 'node.js'))}';
    const dropped = new WeakRef(await Sandbox.create());
    await dropped.deref().run('true');
    const { fs } = await Sandbox.create();
    const running = Sandbox.create().then((sandbox) => sandbox.run('sleep 0.3; echo done'));
    for (let i = 0; i < 5; i++) await new Promise((go) => setTimeout(go, 30)).then(() => gc());
    console.log(dropped.deref(), await fs.list(), (await running).stdout.trim());`;
  const output = execFileSync('node', ['--expose-gc', '--input-type=module', '-e', program]);
  assert.equal(output.toString(), 'undefined [] done\n');
});
