// What users store passes between Python and Node, and the two gates agree.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as amla from '../dist/node.js';
import { askPython, temporaryFolder } from './hosts.js';

const { Ask, Authority, Budget, Deny, Param, Sandbox } = amla;
const base64 = (/** @type {Uint8Array} */ bytes) => Buffer.from(bytes).toString('base64');

test('a paused sandbox, a key, a token, a policy and a log go to Python and come back', async () => {
  const auditPath = join(temporaryFolder(), 'log');
  const authority = await Authority.generate();
  const token = await authority.issue({ capabilities: [{ method: 'pay', max_calls: 3 }] });
  const policy = { version: 2, rules: [Ask('pay', { unless: Param('n').stated() })] };
  const trustedAuthorities = [authority.publicKey];
  const options = {
    tools: { pay: () => 'node' },
    trustedAuthorities,
    auditPath,
    repeatsAreHarmless: true,
  };
  const sandbox = await Sandbox.create({ ...options, policy, pca: token });
  await sandbox.trust('pay 1');
  await sandbox.addLabel('mine');
  await sandbox.run('x=kept; for n in 1 2 3 1; do tool pay --n $n; done; echo $x');
  const back = askPython('continue', {
    saved: base64(await sandbox.save()),
    key: base64(authority.toBytes()),
    token: token.toText(),
    policy: JSON.stringify(policy),
    log: auditPath,
  });
  const loaded = await Sandbox.load(Buffer.from(back.saved, 'base64'), {
    ...options,
    policy: back.policy,
    pca: back.token,
  });
  const { stdout } = await loaded.decide(/** @type {any} */ (loaded.pending[0]), true);
  assert.deepEqual([stdout, [...loaded.labels]], ['"node"\n"python"\n"node"\nkept\n', ['mine']]);
  const log = readFileSync(auditPath, 'utf8');
  const { entries, head } = await amla.verifyAuditLog(log, back.head);
  assert.deepEqual(askPython('verify', auditPath), [entries.length, head]);
  await assert.rejects(amla.verifyAuditLog(log.replace('mine', 'ours')), /line \d/);
});

test('one table of calls gets the same answers from both gates', async () => {
  const constraints = [
    ...[Param('x').between(1, 2.5), Param('x').lt(2), Param('x').eq(1), Param('x').notIn(['a', 1])],
    ...[Param('x').emailAt('a.com'), Param('x/*').emailAt('a.com'), Param('x').pathUnder('/a')],
    ...[
      Param('x').urlUnder('https://a.com/b/'),
      Param('x').matches('\\p{L}+'),
      Param('x').maxLength(1),
    ],
    ...[Param('x').startsWith('/a'), Param('x').notExists(), Param('x').stated()],
  ];
  const policies = [
    ...constraints.flatMap((unless) => [Deny('f', { unless }), Ask('f', { unless })]),
    Budget('f', { total: { x: 2 } }),
  ].map((rule) => JSON.stringify({ version: 2, rules: [rule] }));
  const values = [
    1,
    2.5,
    -1,
    '1',
    'é',
    true,
    null,
    undefined,
    'b@a.com',
    'b@a.com.c',
    ['b@a.com'],
    [],
    {},
    '/a/b',
    '/a/../b',
    'https://a.com/b/c',
    'https://a.com/b/../c',
  ];
  const calls = values.map((x) => ({ x }));
  const answers = [];
  for (const policy of policies) {
    const sandbox = await Sandbox.create({ tools: { f() {} }, policy });
    for (const params of calls) {
      const { allowed, asks, reason } = await sandbox.canCall('f', params);
      answers.push([allowed, asks, reason || 'allowed']);
    }
    sandbox.close();
  }
  assert.equal(new Set(answers.map(([allowed, asks]) => `${allowed} ${asks}`)).size, 3);
  assert.deepEqual(answers, askPython('gate', { policies, calls }));
});
