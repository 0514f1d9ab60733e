// Rules, pauses, copies and shared budgets, also where a page shares no memory with its workers.
import { inFirefox } from './firefox.js';
import { checker, DIST, inChromium, inNode } from './hosts.js';

const check = checker(inNode(), inChromium(DIST, { isolated: false }), ...inFirefox());

check(
  'a rule pauses a call, and of all its copies only one makes it',
  async ({ Ask, Param, Sandbox }) => {
    let paid = 0;
    const options = {
      tools: { pay: (/** @type {any} */ { n }) => (paid += n) },
      rules: [Ask('pay', { unless: Param('n').lt(10) })],
    };
    const sandbox = await Sandbox.create({ ...options, files: { 'a/n': '50' } });
    const paused = await sandbox.run("console.log(1); await pay({ n: +fs.readFileSync('a/n') })");
    const request = /** @type {any} */ (paused.pending[0]);
    const seen = [paused.exitCode, request.reasons.length, await sandbox.render(paused)];
    seen.push(await sandbox.run('true').then(String, String));
    const copies = [await sandbox.fork(), await Sandbox.load(await sandbox.save(), options)];
    const done = await sandbox.decide(request, true, { by: 'reviewer' });
    seen.push(done.exitCode, Object.keys(JSON.parse(JSON.stringify(done))).join());
    for (const copy of copies) {
      seen.push(String((await copy.decide(request, true)).stderr.match(/already made/)));
    }
    await sandbox.run('await pay({ n: 60 })');
    sandbox.cancel();
    seen.push((await sandbox.run('cat a/n')).stdout, paid);
    return seen;
  },
  [
    75,
    1,
    '1\n[waiting for approval: pay {"n": 50}]',
    'SandboxError: a run is paused: finish it with decide, or cancel it',
    0,
    'stdout,stderr,exitCode,success,limit,denied,rolledBack,attachments,pending',
    'already made',
    'already made',
    '50',
    50,
  ],
);

check(
  'forks that run at once share one budget, and another account has its own',
  async ({ Budget, Sandbox }) => {
    let paid = 0;
    const rules = [Budget('pay', { calls: 7 })];
    const sandbox = await Sandbox.create({ tools: { pay: () => ++paid }, rules });
    const script = 'for i in $(seq 10); do tool pay; done';
    const all = [sandbox, await sandbox.fork(), await sandbox.fork(), await sandbox.delegate()];
    await Promise.all(all.map((each) => each.run(script)));
    await sandbox.run(script);
    const shared = paid;
    for (const account of ['a', 'a']) await (await sandbox.fork({ account })).run(script);
    return [shared, paid];
  },
  [7, 14],
);

check(
  'labels pass between delegates, and trust and origins into copies',
  async ({ anyOf, Deny, Label, Param, Sandbox }) => {
    const known = anyOf(Param('to').stated(), Param('to').cameFrom('contacts', '*'));
    const options = {
      tools: { inbox: () => 'hi', contacts: () => ['bob'], send: () => 'sent' },
      rules: [Label('inbox', 'untrusted'), Deny('send', { after: 'untrusted', unless: known })],
    };
    const sandbox = await Sandbox.create(options);
    await sandbox.trust('write to ann');
    await sandbox.run('tool contacts');
    const script = 'for to in ann bob eve; do tool send --to $to >/dev/null; echo -n "$? "; done';
    const seen = [(await sandbox.run(script)).stdout];
    await (await sandbox.delegate()).run('tool inbox');
    const loaded = await Sandbox.load(await sandbox.save(), options);
    for (const each of [sandbox, await sandbox.fork(), loaded]) {
      seen.push((await each.run(script)).stdout + [...each.labels]);
    }
    return seen;
  },
  ['0 0 0 ', ...Array(3).fill('0 0 77 untrusted')],
);

check(
  'a paused run goes on in another worker',
  async ({ PAUSE, Sandbox }) => {
    const sandbox = await Sandbox.create({ tools: { pay: () => 'paid' }, approve: () => PAUSE });
    const { pending } = await sandbox.run('x=5; tool pay; echo $x; cat late');
    await sandbox.fs.write('late', 'written meanwhile');
    // Closing a busy sandbox ends its worker, which is then the paused one's too.
    const others = await Promise.all(Array.from({ length: 30 }, () => Sandbox.create()));
    for (const other of others.slice(0, 4)) {
      await other.run('echo; sleep 9', { onOutput: () => other.close() }).catch(String);
    }
    const { stdout } = await sandbox.decide(/** @type {any} */ (pending[0]), true);
    for (const other of others) other.close();
    return [stdout, (await (await sandbox.fork()).run('echo $x')).stdout];
  },
  ['"paid"\n5\nwritten meanwhile', '5\n'],
);

check(
  'a policy with a slip in it is refused',
  async ({ Deny, Param, Sandbox }) => {
    const parameters = { type: 'object', properties: { amount: { type: 'number' } } };
    const tools = { pay: { parameters, run: () => 1 } };
    const slips = [
      { rules: [Deny('pay', { unless: Param('amuont').lt(5) })] },
      { policy: '{"version": 2, "rules": [{"deny": "pya"}]}' },
      { capabilities: [{ method: 'pay', max_calls: undefined }] },
    ];
    const tries = slips.map((slip) => Sandbox.create({ tools, ...slip }));
    return Promise.all(tries.map((made) => made.then(String, (error) => error.message)));
  },
  [
    "'pay' has no parameter 'amuont'",
    "'pya' matches no registered tool",
    'a policy cannot hold undefined, but "max_calls" does',
  ],
);

check(
  'a token narrows, and is revoked',
  async ({ Authority, Param, revoke, Sandbox }) => {
    const authority = await Authority.from((await Authority.generate()).toBytes());
    const wide = await authority.issue({ capabilities: [{ method: 'pay' }] });
    const constraints = [Param('n').lt(5)];
    const pca = (await wide.attenuate({ capabilities: [{ method: 'pay', constraints }] })).toText();
    const trustedAuthorities = [authority.publicKey];
    const sandbox = await Sandbox.create({ tools: { pay: () => 1 }, pca, trustedAuthorities });
    const pay = async (/** @type {number} */ n) =>
      (await sandbox.run(`await pay({ n: ${n} })`)).denied;
    const seen = [await pay(1), await pay(9)];
    await revoke(wide);
    return [...seen, await pay(1)];
  },
  [false, true, true],
);
