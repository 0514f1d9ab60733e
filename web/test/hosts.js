// Runs a function against the built package: in this process, or in a page of Chromium.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { launchChromium } from '../scripts/chromium.js';
import { serve } from '../scripts/server.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const DIST = join(ROOT, 'web/dist');

/** @typedef {typeof import("../dist/index.js")} Package */
/**
 * It crosses to the page as text, so it can use nothing from around it.
 * @typedef {(amla: Package, argument: any) => Promise<unknown>} Trial
 */
/** @typedef {{ name: string, run(trial: Trial, argument?: unknown): Promise<any> }} Host */

/** @type {(() => unknown)[]} */
const cleanups = [];
after(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

/** @param {() => unknown} cleanup */
export function whenDone(cleanup) {
  cleanups.push(cleanup);
}

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'amla-web-'));
  cleanups.push(() => rmSync(folder, { recursive: true, maxRetries: 5 }));
  return folder;
}

/**
 * A copy of the package, in which some files first run a module with that code.
 * @param {string} code
 * @param {string[]} files
 */
export function distWith(code, files) {
  const folder = temporaryFolder();
  cpSync(DIST, folder, { recursive: true });
  writeFileSync(join(folder, 'first.js'), code);
  writeFileSync(join(folder, 'package.json'), '{"type": "module"}');
  for (const path of files.map((name) => join(folder, name))) {
    writeFileSync(path, `import "./first.js";\n${readFileSync(path)}`);
  }
  return folder;
}

/** @type {ReturnType<typeof launchChromium> | undefined} */
let launching;

/**
 * Serves a folder, and opens a blank page beside it.
 * @param {string} folder
 * @param {{ isolated?: boolean }} options
 */
export async function newPage(folder, options = {}) {
  const browser = await (launching ??= launchChromium());
  const server = await serve(folder, options);
  cleanups.push(() => browser.close(), server.close);
  const page = await browser.newPage({ viewport: { width: 1360, height: 780 } });
  return { page, url: server.url };
}

/** @returns {Host} */
export function inNode(dist = DIST) {
  const entry = pathToFileURL(join(dist, 'node.js')).href;
  return { name: 'Node', run: async (trial, argument) => trial(await import(entry), argument) };
}

/** @returns {Host} */
export function inChromium(dist = DIST, { isolated = true } = {}) {
  async function open() {
    const { page, url } = await newPage(dist, { isolated });
    await page.goto(`${url}LICENSE`);
    assert.equal(await page.evaluate('crossOriginIsolated'), isolated);
    return page;
  }
  /** @type {ReturnType<typeof open> | undefined} */
  let opening;
  return {
    name: isolated ? 'Chromium' : 'Chromium without shared memory',
    async run(trial, argument) {
      const page = await (opening ??= open());
      const given = JSON.stringify(argument);
      return page.evaluate(`import("/browser.js").then((amla) => (${trial})(amla, ${given}))`);
    },
  };
}

/**
 * Makes a function that adds a test for each host: a trial, and what it must give.
 * @param {Host[]} hosts
 * @returns {(name: string, trial: Trial, expected: unknown) => void}
 */
export function checker(...hosts) {
  return (name, trial, expected) => {
    for (const host of hosts) {
      test(`${name} (${host.name})`, { timeout: 120_000 }, async () => {
        assert.deepEqual(await host.run(trial), expected);
      });
    }
  };
}

/**
 * Asks tests/web_peer.py, which uses the Python package.
 * @param {string} command
 * @param {unknown} argument
 */
export function askPython(command, argument) {
  const python = join(ROOT, '.venv/bin/python');
  const output = execFileSync(python, [join(ROOT, 'tests/web_peer.py'), command], {
    input: JSON.stringify(argument),
    maxBuffer: 1 << 28,
  });
  return JSON.parse(output.toString());
}
