// The playground, used as a visitor would. The tests share one page, and build on each other.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { PLAYGROUND } from '../scripts/server.js';
import { askPython, newPage } from './hosts.js';

const MARKUP = '<img src=x onerror=alert(1)>';

const { page, url } = await newPage(PLAYGROUND);
/** @type {string[]} */
const problems = [];
page.on('pageerror', (error) => problems.push(error.message));
page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
page.on('request', (request) => request.url().startsWith(url) || problems.push(request.url()));
await page.goto(url);

/** @param {string} selector @param {string | RegExp} text */
const shows = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
/** @param {string | RegExp} text */
const terminalShows = (text) => shows('.xterm-rows > div', text);

/** @param {string} line */
async function type(line) {
  await page.locator('#terminal textarea').focus();
  await page.keyboard.type(line);
  await page.keyboard.press('Enter');
}

/** @param {string} label */
async function runExample(label) {
  await page.selectOption('#example', { label });
  await page.locator('#editor').press('Control+Enter');
}

/** @param {string} name of a button */
async function download(name) {
  const starting = page.waitForEvent('download');
  await page.getByRole('button', { name }).press('Enter');
  return readFileSync(await (await starting).path());
}

test('the terminal runs a pipeline, edits its line and recalls it', async () => {
  await shows('#status', 'Ready');
  await type("tool get_weather --city Oslo | jq '.temp + 100'");
  await terminalShows(/^104\s*$/);
  for (const key of ['ArrowUp', 'ArrowLeft', 'Backspace', '5', 'Enter'])
    await page.keyboard.press(key);
  await terminalShows(/^109\s*$/);
  await shows('#audit-counts', '2 allowed · 0 denied');
});

test('Tab leaves the terminal and the editor', async () => {
  await page.locator('#editor').focus();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Tab');
  assert.equal(await page.evaluate(() => document.activeElement?.id), 'apply');
});

test('the first examples work, and the audit trail shows denials', async () => {
  await runExample('Refunds, under a policy');
  await shows('#audit li.bad', 'requires amount <= 150');
  await shows('#files', 'orders.json');
  await runExample('Tools in a pipeline');
  await terminalShows('Nairobi: 24 °C, showers');
  await terminalShows('"east":');
});

test('an edited policy applies, a bad one does not, and the files stay', async () => {
  await runExample('An email that is denied');
  await terminalShows('exit code 77');
  const policy = await page.inputValue('#policy');
  await page.fill('#policy', policy.replace('"lte"', '"under"'));
  await page.click('#apply');
  await shows('#policy-error', /Not applied.*under/);
  await page.fill('#policy', policy.replace('@example.com', '@example.net'));
  await page.click('#apply');
  await shows('#status', 'New sandbox');
  await page.click('#run');
  await terminalShows('{"to":"someone@example.net","queued":true}');
  await shows('#files', 'orders.json');
});

test('a dropped file can be used and downloaded, and its name stays text', async () => {
  const dataTransfer = await page.evaluateHandle((name) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.of(0, 255, 10)], name));
    return transfer;
  }, MARKUP);
  await page.dispatchEvent('#files', 'drop', { dataTransfer });
  await shows('#files button', MARKUP);
  await type("echo added >> '<'*");
  await shows('#files button', '9 B');
  assert.deepEqual(await download(`Download ${MARKUP}`), Buffer.from('\0\xff\nadded\n', 'latin1'));
});

test('output and tool calls stay text', async () => {
  await type(`printf '\\e[2Jshown\\n'; tool get_weather --city '${MARKUP}'`);
  await terminalShows('␛[2Jshown');
  await shows('#audit li', `no weather for ${MARKUP}`);
  assert.equal(await page.locator('img').count(), 0);
});

test('Stop and Ctrl-C end a runaway script', async () => {
  await runExample('A script that never ends');
  await terminalShows('spinning');
  await page.click('#stop');
  await shows('#status', 'Stopped (cancelled)');
  await type('echo again$?; while :; do :; done');
  await terminalShows(/^again\d/);
  await page.keyboard.press('Control+c');
  await shows('#status', 'Stopped (cancelled)');
  await shows('#files', 'orders.json');
});

test('the replay view steps through this sandbox, whose recording Python replays', async () => {
  await page.locator('#tab-sandbox').press('ArrowRight');
  await shows('#replay-output', 'again');
  await shows('#replay-files', MARKUP);
  await page.locator('#replay-position').press('Home');
  await shows('#replay-files', 'empty');
  const recording = await download("Save this sandbox's recording");
  assert.match(askPython('replay', recording.toString('base64')).at(-1)[0], /^again/);
  assert.equal(await page.locator('img').count(), 0);
});

test('the replay view opens a recording from Python, and refuses other files', async () => {
  const { recording, results } = askPython('record', [
    'echo $SRANDOM; tool double --n 4 > out.json',
  ]);
  /** @param {Buffer} buffer */
  const open = (buffer) => page.setInputFiles('#replay-input', { name: 'a', mimeType: '', buffer });
  await open(Buffer.from('id,name\n'));
  await shows('#replay-error', 'recording');
  await open(Buffer.from(recording, 'base64'));
  await shows('#replay-events', 'double {"n":4}');
  await page.locator('#replay-events li.good').click();
  await shows('#replay-detail', '{"twice":8}');
  await page.locator('#replay-position').press('End');
  await shows('#replay-output', results[0][0].trim());
  await shows('#replay-files', 'out.json');
});

test('50 MB go in, and three lines come out', async () => {
  await page.click('#tab-sandbox');
  await runExample('Summarise a 50 MB CSV');
  await shows('#files', 'top3.txt');
  assert.match(await page.innerText('#bytes-in'), /^50\.\d MB$/);
  assert.equal(await page.innerText('#bytes-out'), '72 B');
  await terminalShows(/^kayak +\d+\.\d\d/);
});

test('nothing failed, and nothing was fetched from elsewhere', () => {
  assert.deepEqual(problems, []);
});
