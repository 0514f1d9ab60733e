// What only Node has: mounts, HTTP, the log's file and ledgers of one's own.
import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { linkSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'node:test';
import { createSecureContext } from 'node:tls';
import { gzipSync } from 'node:zlib';
import { Budget, httpTool, Sandbox, SQLiteLedger } from '../dist/node.js';
import { askPython, temporaryFolder } from './hosts.js';

test('a mount is read, but not changed, left or seen where it is excluded', async () => {
  const outer = temporaryFolder();
  const folder = join(outer, 'repo');
  mkdirSync(join(folder, 'src'), { recursive: true });
  writeFileSync(join(outer, 'secret'), 'SECRET');
  writeFileSync(join(folder, '.env'), 'SECRET');
  writeFileSync(join(folder, 'src/é.txt'), 'one\n');
  symlinkSync(outer, join(folder, 'out'));
  linkSync(join(folder, '.env'), join(folder, 'alias'));
  const sandbox = await Sandbox.create({
    mounts: {
      '/mnt/repo': { folder, exclude: ['.env'], label: 'code' },
      fixed: { folder: join(folder, 'src'), readOnly: true },
    },
  });
  const { stdout } = await sandbox.run(
    'touch fixed/a || echo no; cd /mnt/repo; ls -A; cat .env alias out/secret src/*; echo two >> src/é.txt',
  );
  assert.equal(stdout, 'no\nalias\nout\nsrc\none\n');
  assert.match(await sandbox.fs.diff('/mnt/repo'), /^ one\n\+two\n/m);
  assert.equal(await (await sandbox.fork()).fs.readText('/mnt/repo/src/é.txt'), 'one\ntwo\n');
  assert.deepEqual(
    [readFileSync(join(folder, 'src/é.txt'), 'utf8'), [...sandbox.labels]],
    ['one\n', ['code']],
  );
});

test('the HTTP tool keeps to its URLs, and keeps its secret', async (context) => {
  const server = createServer(async (request, response) => {
    let body = '';
    for await (const chunk of request) body += chunk;
    if (request.url === '/v1/away')
      return void response.writeHead(302, { location: '/admin' }).end();
    const text = `${request.method} ${request.url} ${body} ${request.headers.authorization}`;
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(text));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  context.after(() => server.close());
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const base = `http://127.0.0.1:${port}`;
  const headers = { Authorization: 'Bearer very-secret-value' };
  const http = await httpTool([`${base}/v1/`], { methods: ['GET', 'POST'], headers });
  const sandbox = await Sandbox.create({ tools: { http } });
  const get = (/** @type {string} */ path, options = '{}') =>
    sandbox.run(`console.log(await (await fetch('${base}${path}', ${options})).text())`);
  const { stdout } = await get('/v1/a?b=1', "{ method: 'POST', body: 'é' }");
  assert.match(stdout, /^POST \/v1\/a\?b=1 é \S/);
  assert.doesNotMatch(stdout, /very-secret|undefined/);
  for (const path of ['/admin', '/v1/away']) assert.match((await get(path)).stderr, /denied/);
});

test('HTTPS checks the certificate and the address, and keeps its connection', async (context) => {
  const cwd = temporaryFolder();
  const words = `req -x509 -newkey ed25519 -nodes -subj /CN=a -keyout key -out cert
    -addext subjectAltName=DNS:localhost`;
  execFileSync('openssl', words.split(/\s+/), { cwd, stdio: 'ignore' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name)));
  /** @type {unknown[]} */
  const sockets = [];
  let drops = 0;
  const server = createSecureServer({ key, cert }, ({ socket, url }, response) => {
    if (url === '/drop' && sockets.includes(socket)) return void (drops++, socket.destroy());
    if (!sockets.includes(socket)) sockets.push(socket);
    response.end(`${sockets.indexOf(socket)} `);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  context.after(() => server.close().closeAllConnections());
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const [named, numbered] = [`https://localhost:${port}/`, `https://127.0.0.1:${port}/`];
  const secureContext = createSecureContext({ ca: cert });
  /** @param {string[]} urls @param {import("../dist/node.js").HttpOptions} options @param {string} script */
  async function run(urls, options, script) {
    const sandbox = await Sandbox.create({ tools: { http: await httpTool(urls, options) } });
    const { stdout, stderr } = await sandbox.run(script);
    return stdout + stderr;
  }

  const trusting = { secureContext, allowPrivate: true, methods: ['GET', 'POST'] };
  const requests = ['', '', 'drop', ' -d a', 'drop -d a'].map((rest) => `curl -sS ${named}${rest}`);
  assert.match(await run([named], trusting, requests.join(';')), /^0 0 1 1 curl: \(5[26]\)/);
  assert.equal(drops, 2);
  assert.match(
    await run([named], { allowPrivate: true }, `curl -sSk ${named}`),
    /\(60\).*SELF_SIGNED/,
  );
  assert.match(await run([numbered], trusting, `curl -sS ${numbered}`), /\(60\).*ALTNAME/);
  for (const url of [named, numbered]) {
    assert.match(await run(['*'], { secureContext }, `curl -sS ${url}`), /denied/);
  }
  assert.equal(sockets.length, 2);
});

test("a tool has the AsyncLocalStorage of its own run's caller", async () => {
  const storage = new AsyncLocalStorage();
  const tools = { who: () => storage.getStore() };
  const all = await Promise.all([1, 2].map(() => Sandbox.create({ tools })));
  const runs = [0, 1, 2, 3].map((user) =>
    storage.run(
      user,
      async () => (await all[user % 2]?.run('tool who; sleep 0.01; tool who'))?.stdout,
    ),
  );
  assert.deepEqual(await Promise.all(runs), ['0\n0\n', '1\n1\n', '2\n2\n', '3\n3\n']);
});

test('an async ledger counts for all who share it, and denies when it fails', async (context) => {
  context.mock.method(console, 'error', () => {});
  const counts = new Map();
  let isDown = true;
  const ledger = {
    begin: () => sleep(1),
    get: async (/** @type {string} */ key) => counts.get(key) ?? 0,
    set: async (/** @type {string} */ key, /** @type {bigint} */ count) =>
      assert.ok(!isDown && counts.set(key, count)),
    end: () => sleep(1),
  };
  let paid = 0;
  const options = {
    tools: { pay: () => ++paid },
    rules: [Budget('pay', { calls: 5 })],
    ledger,
    account: 'a',
  };
  const all = [await Sandbox.create(options), await Sandbox.create(options)];
  await all[0]?.run('tool pay');
  assert.equal(paid, 0);
  isDown = false;
  await Promise.all(all.map((each) => each.run('for i in 1 2 3 4; do tool pay; done')));
  assert.equal(paid, 5);
});

const skip = !process.getBuiltinModule?.('node:sqlite') && 'this Node has no node:sqlite';
test("an account's budget in a file is shared with Python", { skip }, async () => {
  const path = join(temporaryFolder(), 'ledger');
  const options = { tools: { pay: () => 1 }, rules: [Budget('pay', { calls: 3 })], account: 'a' };
  const sandbox = await Sandbox.create({ ...options, ledger: new SQLiteLedger(path) });
  assert.equal((await sandbox.run('tool pay')).stdout, '1\n');
  assert.equal(askPython('spend', path), '1\n1\n');
  assert.equal((await sandbox.run('tool pay')).exitCode, 77);
});
