// The npm package's sizes and start-up times, in Chromium and in Node: make bench-web
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { launchChromium } from '../web/scripts/chromium.js';
import { serve } from '../web/scripts/server.js';

const DIST = new URL('../web/dist/', import.meta.url);

/**
 * Gives each measurement's times, in milliseconds. It crosses to the page as text.
 * @param {typeof import("../web/dist/index.js")} amla
 */
async function measure({ Sandbox, preload }) {
  /** @type {Record<string, number[]>} */
  const times = {};
  /** @type {<Value>(name: string, work: () => Promise<Value>) => Promise<Value>} */
  const time = async (name, work) => {
    const began = performance.now();
    const value = await work();
    (times[name] ??= []).push(performance.now() - began);
    return value;
  };
  /** @param {import("../web/dist/index.js").Sandbox} sandbox @param {string} script */
  const run = async (sandbox, script) => {
    const { stdout, stderr } = await sandbox.run(script);
    if (stdout !== '1\n') throw new Error(`${script} failed: ${stderr}`);
    return sandbox;
  };

  await time('load and compile, and the first worker', () => preload());
  for (let i = 0; i < 100; i++) {
    (await time('new sandbox', () => Sandbox.create())).close();
    (
      await time('new sandbox and `echo 1`', async () => run(await Sandbox.create(), 'echo 1'))
    ).close();
    const script = 'console.log(1)';
    (
      await time(`new sandbox and \`${script}\``, async () => run(await Sandbox.create(), script))
    ).close();
  }
  const sandbox = await Sandbox.create({ tools: { one: () => 1 } });
  for (let i = 0; i < 300; i++) {
    await time('a further `echo 1`', () => run(sandbox, 'echo 1'));
    await time('a further run with a tool call', () => run(sandbox, 'tool one'));
  }
  const held = [sandbox];
  for (let i = 0; i < 20; i++) {
    held.push(await time('new sandbox, 20 in a row with none closed', () => Sandbox.create()));
  }
  for (const each of held) each.close();
  return times;
}

/** @param {string} title @param {Record<string, number[]>} times */
function print(title, times) {
  console.log(`\n${title}: median and 90th percentile, in ms`);
  for (const [name, list] of Object.entries(times)) {
    list.sort((a, b) => a - b);
    const at = (/** @type {number} */ share) => list[Math.floor(list.length * share)]?.toFixed(2);
    console.log(`  ${name.padEnd(45)} ${at(0.5)}  ${at(0.9)}`);
  }
}

console.log(`${cpus().length} cores of ${cpus()[0]?.model}`);
for (const name of ['guest.wasm', 'host.wasm']) {
  const bytes = readFileSync(new URL(name, DIST));
  console.log(`${name}: ${bytes.length} bytes, ${gzipSync(bytes).length} with gzip`);
}

const browser = await launchChromium();
const server = await serve(fileURLToPath(DIST));
const page = await browser.newPage();
await page.goto(`${server.url}LICENSE`);
print(
  `Chromium ${browser.version()}`,
  await page.evaluate(`import("/browser.js").then(${measure})`),
);
await browser.close();
server.close();

print(`Node ${process.version}`, await measure(await import(new URL('node.js', DIST).href)));
