import { inFirefox } from './firefox.js';
import { checker, inChromium, inNode } from './hosts.js';

const check = checker(inNode(), inChromium(), ...inFirefox());

check(
  'files and variables last from run to run',
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create({ env: { CITY: 'Tromsø' } });
    const runs = await Promise.all([
      sandbox.run('n=2; echo "$CITY" > city; cat; echo oops >&2; exit 3', { stdin: 'piped\n' }),
      sandbox.run("const city = fs.readFileSync('city', 'utf8').trim()"),
      sandbox.run('return city.length as number', { language: 'ts' }),
      sandbox.run("printf '\\xef\\xbb\\xbf%s' $n", { language: 'bash' }),
    ]);
    sandbox.close();
    return runs.map(({ stdout, stderr, exitCode }) => [stdout, stderr, exitCode]);
  },
  [
    ['piped\n', 'oops\n', 3],
    ['', '', 0],
    ['6\n', '', 0],
    ['\ufeff2', '', 0],
  ],
);

check(
  'a worker that is used again keeps nothing',
  async ({ Sandbox }) => {
    const outputs = [];
    for (let i = 0; i < 6; i++) {
      const sandbox = await Sandbox.create();
      outputs.push((await sandbox.run('ls; echo $x $RANDOM$RANDOM$RANDOM; x=1; touch a')).stdout);
      sandbox.close();
    }
    return [outputs.every((text) => /^\d+\n$/.test(text)), new Set(outputs).size];
  },
  [true, 6],
);

check(
  'the host reads and writes files',
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create();
    const { fs } = sandbox;
    /** @param {Promise<unknown>} promise */
    const code = (promise) => promise.catch((error) => error.code);
    await fs.write('a/é b.bin', Uint8Array.of(9, 0, 255, 128).subarray(1));
    await fs.mkdir('a/empty');
    const { size, isDirectory, mtime } = await fs.stat('a/é b.bin');
    return [
      [...(await fs.read('a/é b.bin'))],
      [...(await sandbox.run('cat a/*.bin')).stdoutBytes],
      await fs.list('a'),
      [size, isDirectory, Math.abs(Date.now() - mtime.getTime()) < 60_000],
      await code(fs.read('missing')),
      await code(fs.write('/etc/x', '')),
      await code(fs.remove('a')),
      await fs.remove('a', { recursive: true }).then(() => fs.exists('a')),
    ];
  },
  [
    [0, 255, 128],
    [0, 255, 128],
    ['empty', 'é b.bin'],
    [3, false, true],
    'ENOENT',
    'EROFS',
    'ENOTEMPTY',
    false,
  ],
);

check(
  'the gate checks constraints and budgets before a tool runs',
  async ({ Sandbox }) => {
    /** @type {unknown[]} */
    const seen = [];
    const properties = { amount: { type: 'integer' }, zip: { type: 'string', default: '00000' } };
    const sandbox = await Sandbox.create({
      tools: {
        'bank.pay': { parameters: { type: 'object', properties }, run: (p) => seen.push(p) },
      },
      capabilities: [
        {
          method: 'bank/*',
          max_calls: 2,
          constraints: [{ param: 'amount', op: 'lte', value: 10 }],
        },
      ],
      redact: ['zip'],
    });
    const refused = await sandbox.run('await bank.pay({ amount: 11 })');
    const shell = await sandbox.run('tool bank.pay --amount 5 --zip 02134');
    await sandbox.run('await Promise.allSettled([1, 2, 3].map((amount) => bank.pay({ amount })))');
    const calls = sandbox.audit.filter(({ type }) => type === 'tool_call');
    return [
      [refused.denied, refused.stderr.includes('requires amount <= 10, but amount is 11')],
      shell.stdout,
      seen,
      calls.map(({ data }) => data.allowed),
      JSON.stringify(sandbox.audit).includes('02134'),
      (await sandbox.canCall('bank.pay', { amount: 1 })).allowed,
      (await sandbox.describeTools()).includes('amount?: number'),
    ];
  },
  [
    [true, true],
    '1\n',
    [{ amount: 5, zip: '02134' }, { amount: 1 }],
    [false, true, true, false, false],
    false,
    false,
    true,
  ],
);

check(
  'tools overlap, and can give bytes or use the files',
  async ({ Sandbox }) => {
    /** @type {(value: string) => void} */
    let release = () => {};
    /** @type {import("../dist/index.js").Sandbox} */
    const sandbox = await Sandbox.create({
      tools: {
        first: () => new Promise((resolve) => (release = resolve)),
        second: async () => release(await sandbox.fs.readText('note')),
        raw: () => Uint8Array.of(0, 200),
        grouped: () => new Map([['ids', new Set([1])]]),
        long: ({ end }) => ({ plain: 'é"', odd: '\ud800' })[/** @type {'odd'} */ (end)].repeat(1e5),
        vector: () => ({ at: Float32Array.of(0.5, 2) }),
      },
    });
    const script = `fs.writeFileSync("note", "hi");
      const [a, b] = await Promise.all([first({}), second({})]);
      const ends = [(await long({ end: "plain" })).slice(-2), (await long({ end: "odd" })).slice(-1)];
      return JSON.stringify([a, b, [...await raw({})], await grouped({}), await vector({}), ends])`;
    return (await sandbox.run(script)).stdout;
  },
  '["hi",null,[0,200],{"ids":[1]},{"at":[0.5,2]},["é\\"","\\ud800"]]\n',
);

check(
  "only a ToolError's text reaches the script",
  async ({ Sandbox, ToolError }) => {
    const { error } = console;
    let logged = 0;
    console.error = () => logged++;
    const sandbox = await Sandbox.create({
      tools: {
        open: () => Promise.reject(new ToolError('no such city')),
        secret: () => Promise.reject(new RangeError('password')),
        odd: () => new ArrayBuffer(1),
      },
    });
    const script =
      'for (const f of [open, secret, odd]) await f({}).catch((e) => console.log(e.message))';
    const { stdout } = await sandbox.run(script, { language: 'js' });
    console.error = error;
    return [stdout, logged];
  },
  [
    'no such city\nsecret raised RangeError\nodd ran, but its result cannot be written as JSON\n',
    2,
  ],
);

check(
  'a tool never gets a rounded integer',
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create({ tools: { show: ({ id }) => String(id) } });
    const { stdout, stderr } = await sandbox.run(`tool show --json '{"id": 9007199254740993}'`);
    return stdout === '"9007199254740993"\n' || (stdout === '' && stderr.includes('too large'));
  },
  true,
);

check(
  'a handler gets allowed names, after approval',
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create({
      capabilities: [{ method: 'mail/**', max_calls: 1 }],
      approve: async ({ params }) => params.to === 'a',
      toolHandler: (method, { to }) => `${method} ${to}`,
    });
    const calls = ['mail.send --to b', 'mail.send --to a', 'other --to a'];
    return (await sandbox.run(calls.map((call) => `tool ${call}; echo $?`).join('\n'))).stdout;
  },
  '77\n"mail/send a"\n0\n77\n',
);

check(
  'a limit ends the run and keeps earlier files',
  async ({ Sandbox }) => {
    let wasAborted = false;
    /** @type {[import("../dist/index.js").Limits, string][]} */
    const trials = [
      [{ timeout: 0.2 }, 'for (;;) try { for (;;); } catch {}'],
      [{ timeout: 0.2 }, 'sleep 100'],
      [{ timeout: 0.2 }, "const s = 'a'.repeat(4e5); for (;;) s.split('a'.repeat(2e5) + 'b')"],
      [{ memory: 32 << 20 }, 'const all = []; for (;;) all.push(new Uint8Array(1e6))'],
      [{ output: 1000 }, 'yes'],
      [{ toolCalls: 3 }, 'for (;;) await quick({})'],
      [{ toolTimeout: 0.1 }, 'await never({})'],
      [{}, 'const f = () => f(); f()'],
      [
        {},
        'let a = []; for (let i = 0; i < 1e5; i++) a = [a]; JSON.stringify(a); (function f() { f() })()',
      ],
    ];
    const endings = [];
    for (const [limits, script] of trials) {
      const sandbox = await Sandbox.create({
        limits,
        tools: {
          quick: () => 1,
          never: (_, { signal }) => new Promise(() => (signal.onabort = () => (wasAborted = true))),
        },
      });
      await sandbox.fs.write('earlier', 'kept');
      endings.push(`${(await sandbox.run(script)).limit} ${await sandbox.fs.readText('earlier')}`);
      sandbox.close();
    }
    return [endings.join(), wasAborted];
  },
  [
    'timeout timeout timeout memory output tool_calls tool_timeout recursion recursion'
      .split(' ')
      .map((limit) => `${limit} kept`)
      .join(),
    true,
  ],
);

check(
  'output streams in order, and a cancelled run keeps its changes',
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create();
    const controller = new AbortController();
    let streamed = '';
    const result = await sandbox.run(
      'for i in {1..999}; do echo $i; done; touch a; echo end; while :; do :; done',
      {
        signal: controller.signal,
        onOutput(stream, data) {
          if (stream === 'stdout') streamed += new TextDecoder().decode(data);
          if (streamed.endsWith('end\n')) controller.abort();
        },
      },
    );
    const next = await sandbox.run('i=0; while ((i++ < 300000)); do :; done; ls');
    return [result.limit, result.rolledBack, streamed === result.stdout, next.stdout];
  },
  ['cancelled', false, true, 'a\n'],
);

check(
  'closing rejects what still waits',
  async ({ Sandbox }) => {
    const sandbox = await Sandbox.create();
    const waiting = [
      sandbox.run('echo; while :; do :; done', { onOutput: () => sandbox.close() }),
      sandbox.run('true'),
    ];
    const messages = await Promise.all(waiting.map((run) => run.catch((error) => error.message)));
    return [...messages, await sandbox.fs.list().catch((error) => error.message)];
  },
  Array(3).fill('the sandbox is closed'),
);

check(
  'options that cannot mean what was written are errors',
  async ({ Sandbox }) => {
    const tools = { pay: () => 1 };
    /** @type {[any, RegExp][]} */
    const mistakes = [
      [{ capabilites: [] }, /unknown option "capabilites"/],
      [{ limits: { tool_calls: 1 } }, /unknown limit "tool_calls"/],
      [{ limits: { timeout: NaN } }, /limits.timeout must be a number/],
      [{ limits: { memory: 1 } }, /memory must be from 16 MiB/],
      [{ tools, capabilities: null }, /list/],
      [{ tools, capabilities: [{ method: 'pya' }] }, /pya/],
      [{ tools, capabilities: [{ method: 'pay', maxCalls: 1 }] }, /maxCalls/],
      [{ tools, capabilities: [{ method: 'pay', max_calls: NaN }] }, /cannot hold NaN/],
      [{ tools: [() => 1] }, /must be an object/],
      [{ tools: { pay: {} } }, /must be a function/],
      [{ env: { 'A=B': 'c' } }, /A=B/],
    ];
    const unexpected = [];
    for (const [options, pattern] of mistakes) {
      const message = await Sandbox.create(options).then(() => '', String);
      if (!pattern.test(message)) unexpected.push(`${pattern}: ${message}`);
    }
    const language = /** @type {any} */ ('cobol');
    const sandbox = await Sandbox.create();
    return [unexpected, await sandbox.run('1', { language }).catch((error) => error.name)];
  },
  [[], 'TypeError'],
);

check(
  'patterns and unique items are checked',
  async ({ Sandbox }) => {
    const properties = { name: { pattern: '^(\\p{L}+)+$' }, ids: { uniqueItems: true } };
    const sandbox = await Sandbox.create({
      tools: { f: { parameters: { properties }, run: () => 1 } },
    });
    const calls = ['{name: "é", ids: [1, 2]}', '{name: "a".repeat(1e5) + "!"}', '{ids: [1, 1]}'];
    const problems = [];
    for (const call of calls) {
      const { stderr } = await sandbox.run(`await f(${call})`);
      problems.push(/must \w+ \w+ \w+/.exec(stderr)?.[0] ?? stderr);
    }
    sandbox.close();
    return problems;
  },
  ['', 'must match the pattern', 'must have no item'],
);
