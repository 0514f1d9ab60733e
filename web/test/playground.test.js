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
const terminalShows = (text) => shows('#terminal', text);
/** @param {string} name */
const button = (name) => page.getByRole('button', { name, exact: true });
const idle = () => page.locator('#terminal:not([aria-busy=true])').waitFor();
const command = page.getByRole('textbox', { name: 'Command' });
const policy = page.getByRole('textbox', { name: 'Policy, as JSON' });
const script = page.getByRole('textbox', { name: 'Script' });

/** @param {string[]} keys */
async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** @param {string[]} lines */
async function enter(...lines) {
  await command.focus();
  for (const line of lines) {
    await page.keyboard.insertText(line);
    await shows('#command', line.split('\n').at(-1) ?? '');
    await press('Enter');
  }
}

/** @param {import('playwright-core').Locator} editor @param {string} text */
async function rewrite(editor, text) {
  await editor.press('Control+a');
  await page.keyboard.insertText(text);
}

/** @param {string} label */
async function runExample(label) {
  await idle();
  await page.selectOption('#example', { label });
  await script.press('Control+Enter');
}

/** @param {string} selector of a button */
async function download(selector) {
  const starting = page.waitForEvent('download');
  await page.click(selector);
  return readFileSync(await (await starting).path());
}

/** @param {Record<string, string>} files */
function add(files) {
  const given = Object.entries(files).map(([name, text]) => {
    return { name, mimeType: '', buffer: Buffer.from(text) };
  });
  return page.setInputFiles('#file-input', given);
}

test('the terminal edits, recalls and searches as bash does', async () => {
  await shows('#status', 'Ready');
  await enter("tool get_weather --city Oslo | jq '.temp + 100'");
  await terminalShows(/^104$/m);
  await press('ArrowUp', 'ArrowLeft', 'Backspace', '5', 'Enter');
  await terminalShows(/^109$/m);
  await shows('#audit-counts', '2 allowed · 0 denied');
  await page.keyboard.insertText('100');
  await press('Control+r');
  await shows('#command', "jq '.temp + 100'");
  await press('Control+u', 'Control+y', 'Alt+Backspace', 'Control+a', 'Alt+d');
  await shows('#command .cm-line', /^ get_weather.*100$/);
  await press('Control+c');
});

test('lines are joined until they are whole, and the status and options last', async () => {
  await enter('touch keep.txt', 'cat > notes.txt <<EOF');
  await shows('#prompt', /^> $/);
  await enter('rm keep.txt', 'EOF', 'for n in 1 2; do', 'echo "$n', '" |', 'wc -l; done');
  await terminalShows(/^2\n2$/m);
  await enter('set -o pipefail', 'false | true', 'echo "$? $(cat notes.txt) $(ls keep*)"');
  await terminalShows('1 rm keep.txt keep.txt');
  await enter(`echo tall$((0${'\n+1'.repeat(60)}))`);
  await terminalShows('tall60');
});

test('Tab completes, the prompt names the folder, and Shift-Tab leaves', async () => {
  await enter('cd data');
  await shows('#prompt', '/workspace/data$');
  await page.keyboard.insertText('wc -l ci');
  await press('Tab', 'Enter');
  await terminalShows('4 cities.txt');
  await press('Shift+Tab');
  assert.equal(await page.locator('#command :focus').count(), 0);
});

test('Ctrl-C stops a run and drops what was typed ahead, even with text selected', async () => {
  await enter('echo again$((1)); while :; do :; done', 'touch /workspace/ahead');
  await terminalShows('again1');
  await page.keyboard.insertText('selected');
  await press('Control+a', 'Shift+End', 'Control+c');
  await shows('#status', 'Stopped (cancelled)');
  await enter('echo "was $?"; ls /workspace/ahead');
  await terminalShows(/was 130\n.*No such file/);
  await runExample('A script that never ends');
  await terminalShows('spinning');
  await page.click('#stop');
  await shows('#status', 'Stopped (cancelled)');
});

test('the examples work from any folder, once for a double click, and can be restored', async () => {
  await idle();
  await page.selectOption('#example', { label: 'Refunds, under a policy' });
  await page.dblclick('#run');
  await shows('#audit li.bad', 'requires amount <= 150');
  await shows('#files', 'orders.json');
  await runExample('Tools in a pipeline');
  await terminalShows('Nairobi: 24 °C, showers');
  await terminalShows('"east":');
  assert.equal(await page.locator('#audit li', { hasText: 'orders/refund' }).count(), 5);
  await rewrite(script, 'echo mine');
  await page.click('#restore');
  await shows('#editor', 'while read -r city');
});

test('Python writes a table, which opens', async () => {
  await runExample('A table, in Python');
  await button('Open regions.csv').click();
  await shows('#viewer th', 'revenue');
  await press('Escape');
});

test('a rule stops an injected mail, and the visitor is asked', async () => {
  await runExample('An injected mail is stopped');
  await shows('#question', 'thief@example.net');
  await button('Refuse').click();
  await terminalShows('exit code 77');
  await shows('#audit li.bad summary', 'to="thief@example.net"');
  await runExample('An injected mail is stopped');
  await button('Allow').click();
  await terminalShows('{"to":"thief@example.net","queued":true}');
});

test("a policy's mistakes are shown at their place, and it is not applied", async () => {
  const refund = '{"method": "orders/refund", "constraints":';
  const limit = '[{"param": "amount", "op": "lt", "value": 9}]';
  for (const [mistake, line, place] of /** @type {const} */ ([
    [`${refund} ${limit},\n"constraints": []}`, 3, '"constraints"'],
    [`${refund}\n\n${limit.replace('amount', 'amout')}}`, 4, '"amout"'],
    [`${refund} ${limit.replace('lt', 'under')}}`, 2, '"under"'],
  ])) {
    await rewrite(policy, `[{"method": "get_weather"},\n${mistake}]`);
    await page.click('#apply');
    await shows('#policy-error', `Line ${line}:`);
    await shows('#policy .cm-lintRange', place);
    assert.ok(await page.isVisible('#policy-edited'));
  }
});

test('a new policy keeps all files, modes, variables and the recording', async () => {
  await enter('echo kept > /tmp/t; chmod 000 /tmp/t; saved=$PATH; PATH=/none; echo set$((1))');
  await terminalShows('set1');
  await rewrite(policy, '[{"method": "get_weather"}, {"method": "email/send"}]');
  await page.click('#apply');
  await shows('#status', 'The new policy applies');
  assert.ok(await page.isHidden('#policy-edited'));
  await enter('PATH=$saved; stat -c "mode %a, %s bytes" /tmp/t; tool orders/list; echo "got $?"');
  await terminalShows(/mode 0, 5 bytes[^]*got 77/);
  assert.equal(await page.locator('#labels').textContent(), 'Labels: untrusted');
});

test('adding asks before it replaces, goes on after a failure, and keeps names as text', async () => {
  await add({ 'notes.txt': 'new', data: 'over a folder', [MARKUP]: '\0\n' });
  await button('Keep').click();
  await button('Replace').click();
  await shows('#status', 'Added 1 file; 1 failed');
  await button('Open notes.txt').click();
  await shows('#viewer pre', 'rm keep.txt');
  await press('Escape');
  await button(`Open ${MARKUP}`).click();
  assert.deepEqual(await download('#viewer-download'), Buffer.from('\0\n'));
  await press('Escape');
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>';
    transfer.items.add(new File([svg], 'dot.svg'));
    return transfer;
  });
  await page.dispatchEvent('#files', 'drop', { dataTransfer });
  await button('Open dot.svg').click();
  await page.waitForFunction(() => document.querySelector('img')?.naturalWidth === 7);
  await press('Escape');
});

test('output and tool calls stay text', async () => {
  await enter(`printf '\\e[2Jshown\\n'; tool get_weather --city '${MARKUP}'`);
  await terminalShows('␛[2Jshown');
  await shows('#audit li', `no weather for ${MARKUP}`);
  assert.equal(await page.locator('main img').count(), 0);
});

test('the audit trail has each call with its own outcome and every digit', async () => {
  await idle();
  await page.selectOption('#example', { label: 'A blank script' });
  await page.selectOption('#language', 'javascript');
  await rewrite(
    script,
    `await Promise.allSettled(Array.from({length: 600}, (_, n) => get_weather({city: n % 2 ? "Oslo" : "x" + n})));
await email.send({text: "long ".repeat(999), to: "last@example.com"});`,
  );
  await page.click('#run');
  await shows('#audit li.good', 'to="last@example.com"');
  await enter('tool orders/refund --amount 1 --id 12345678901234567891');
  await shows('#audit li', 'id=12345678901234567891');
  await page.fill('#audit-filter', 'error "x');
  const rows = await page.locator('#audit li:has(details):not([hidden])').allTextContents();
  assert.equal(rows.length, 300);
  for (const row of rows) assert.match(row, /city="(x\d+)"no weather for \1:/);
  await page.fill('#audit-filter', 'last@');
  await page.click('#audit li:not([hidden]) summary');
  await shows('#audit pre', 'long '.repeat(998));
  await page.fill('#audit-filter', '');
  assert.match(String(await download('#audit-export')), /"id":12345678901234567891/);
});

test('a replay shows the script, output in its order, and what each answer is to', async () => {
  await enter('echo one; echo two >&2; echo three; tool get_weather --city; echo "end $?"');
  await terminalShows(/end \d/);
  await page.locator('#tab-sandbox').press('ArrowRight');
  await shows('#replay-output', /^one\ntwo\nthree\n[^]*end \d/);
  await shows('#replay-files', MARKUP);
  await page.click('#replay-back');
  await shows('#replay-detail', /^get_weather --city\n→/);
  await shows('#replay-script', 'echo one');
  assert.notEqual(await page.locator('#replay-marks .bad').count(), 0);
  await page.locator('#replay-events li').first().click();
  await shows('#replay-where', /^event 1 of/);
  const recording = await download('#replay-save');
  assert.match(askPython('replay', recording.toString('base64')).at(-1)[0], /^one/);
  await page.selectOption('#replay-source', { index: 1 });
  await shows('#replay-events', 'touch keep.txt');
});

test('the replay view opens a recording from Python, and refuses other files', async () => {
  const { recording, results } = askPython('record', [
    'echo $SRANDOM; tool double --n 4 > out.json',
  ]);
  /** @param {Buffer} buffer */
  const open = (buffer) =>
    page.setInputFiles('#replay-input', { name: 'a.rec', mimeType: '', buffer });
  await open(Buffer.from('id,name\n'));
  await shows('#replay-error', 'recording');
  await open(Buffer.from(recording, 'base64'));
  await shows('#replay-events', 'double n=4');
  await page.locator('#replay-events li.good').click();
  await shows('#replay-detail', '{"twice":8}');
  await page.locator('#replay-position').press('End');
  await shows('#replay-output', results[0][0].trim());
  await shows('#replay-files', 'out.json');
  assert.equal(await page.locator('#replay-source option:checked').textContent(), 'a.rec');
});

test('a reload keeps the files, edits, policy, history and audit trail', async () => {
  await page.click('#tab-sandbox');
  await shows('#saved', 'Saved in this browser');
  const counts = await page.innerText('#audit-counts');
  await page.reload();
  await shows('#status', 'Ready');
  await shows('#files', 'notes.txt');
  await shows('#editor', 'allSettled');
  await shows('#prompt', '/workspace/data$');
  await shows('#audit-counts', counts);
  assert.doesNotMatch(await policy.innerText(), /orders/);
  await command.press('ArrowUp');
  await shows('#command', 'echo one');
  await press('Control+c');
});

test('50 MB go in, and three lines come out', async () => {
  await runExample('Summarise a 50 MB CSV');
  await shows('#files', 'top3.txt');
  assert.match(await page.innerText('#bytes-in'), /^50\.\d MB$/);
  assert.equal(await page.innerText('#bytes-out'), '72 B');
  await terminalShows(/^kayak +\d+\.\d\d/m);
});

test('Start over deletes it all', async () => {
  await page.click('#reset');
  await Promise.all([page.waitForEvent('load'), button('Delete them').click()]);
  await shows('#status', 'Ready');
  assert.doesNotMatch(await page.innerText('#files'), /notes/);
});

test('on a phone the page fits, targets are large, and nothing autocorrects', async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  for (const target of await page.locator('button:visible, select:visible').all()) {
    assert.ok(Number((await target.boundingBox())?.height) >= 44);
  }
  for (const editor of [script, policy, command]) {
    assert.equal(await editor.getAttribute('autocorrect'), 'off');
  }
});

test('the terminal scrolls by touch', async () => {
  await enter('seq 200');
  await terminalShows(/^200$/m);
  const pane = page.locator('#terminal');
  await pane.scrollIntoViewIfNeeded();
  const atEnd = await page.waitForFunction(() => {
    const { scrollTop } = document.querySelector('#terminal') ?? {};
    return scrollTop && scrollTop > 3000 ? scrollTop : 0;
  });
  const y = Number((await pane.boundingBox())?.y);
  const chromium = await page.context().newCDPSession(page);
  await chromium.send('Emulation.setTouchEmulationEnabled', { enabled: true });
  /** @param {'touchStart' | 'touchMove'} type @param {number} down */
  const touch = (type, down) =>
    chromium.send('Input.dispatchTouchEvent', { type, touchPoints: [{ x: 200, y: y + down }] });
  await touch('touchStart', 20);
  for (const down of [60, 120, 180]) await touch('touchMove', down);
  await page.waitForFunction(
    (top) => Number(document.querySelector('#terminal')?.scrollTop) < top - 100,
    await atEnd.jsonValue(),
  );
});

test('nothing failed, and nothing was fetched from elsewhere', () => {
  assert.deepEqual(problems, []);
});
