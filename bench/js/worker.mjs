// Times jobs in Node or in Chromium: worker.mjs PEERS_FOLDER ENGINE. See worker.py for the protocol.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { amla, BASHKIT_OPTIONS, justBash } from './engines.mjs';
import { Timer } from './timer.mjs';

const [peers, name] = process.argv.slice(2);
const installed = pathToFileURL(join(peers, name, 'index.mjs'));

/** Each engine's function, and its module. */
const IN_NODE = {
  node: [amla, new URL('../../web/dist/node.js', import.meta.url)],
  'just-bash': [justBash, installed],
  'bashkit-node': [bashkitNode, installed],
};
const IN_PAGE = {
  browser: ['amla', '/amla/browser.js'],
  'just-bash-page': ['justBash', '/just-bash/just-bash/dist/bundle/browser.js'],
  'bashkit-wasm': ['bashkitWasm', '/bashkit-wasm/index.js'],
};

function bashkitNode({ Bash }, job) {
  const root = mkdtempSync(join(tmpdir(), 'files-'));
  cpSync(job.folder, root, { recursive: true });
  const mounts = [{ path: '/tmp', root, writable: true }];
  const shell = new Bash({ ...BASHKIT_OPTIONS, mounts, allowedMountPaths: [root] });
  return {
    run() {
      const { exitCode, stdout, stderr, error } = shell.executeSync(job.script);
      if (exitCode) throw new Error(stderr || error);
      return stdout;
    },
    close: () => rmSync(root, { recursive: true }),
  };
}

const readFiles = (job) => job.files.map((file) => [file, readFileSync(join(job.folder, file))]);

async function inNode([engine, url]) {
  const module = await import(url);
  const cpuTime = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
  return (job) => {
    const files = readFiles(job);
    return Timer.open(() => engine(module, job, files), job.create, job.cpu ? cpuTime : undefined);
  };
}

/** This runs in the page. The files come as one download, which `sizes` divides. */
async function openTimerInPage([engine, url, job, sizes]) {
  const imports = [url, '/bench/engines.mjs', '/bench/timer.mjs'].map((each) => import(each));
  const [module, engines, { Timer }] = await Promise.all(imports);
  const whole = new Uint8Array(sizes.length > 0 ? await (await fetch('/files')).arrayBuffer() : 0);
  let at = 0;
  const files = sizes.map(([file, size]) => [file, whole.subarray(at, (at += size))]);
  globalThis.timer = await Timer.open(() => engines[engine](module, job, files), job.create);
}

async function inPage([engine, url]) {
  const { page, site } = await (await import('./page.mjs')).openPage(peers);
  return async (job) => {
    const files = readFiles(job);
    writeFileSync(join(site, 'files'), Buffer.concat(files.map(([, data]) => data)));
    const sizes = files.map(([file, data]) => [file, data.length]);
    await page.evaluate(openTimerInPage, [engine, url, job, sizes]);
    return { sample: (seconds) => page.evaluate(`timer.sample(${seconds})`) };
  };
}

const openTimer = await (name in IN_NODE ? inNode(IN_NODE[name]) : inPage(IN_PAGE[name]));
let timer;
for await (const line of createInterface({ input: process.stdin })) {
  const { job, seconds } = JSON.parse(line);
  let reply = {};
  try {
    if (job) timer = await openTimer(job);
    else reply = await timer.sample(seconds);
  } catch (error) {
    reply = { error: String(error).slice(0, 300) };
  }
  process.stdout.write(JSON.stringify(reply) + '\n');
}
process.exit();
