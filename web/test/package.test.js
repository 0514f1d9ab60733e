// The packed package, installed outside the checkout.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { inChromium, ROOT, temporaryFolder } from './hosts.js';

const project = temporaryFolder();
const dist = join(project, 'node_modules/amla-sandbox/dist');

/** @param {string} program @param {string[]} words */
function run(program, ...words) {
  return execFileSync(program, words, { cwd: project, encoding: 'utf8', timeout: 120_000 });
}

writeFileSync(join(project, 'package.json'), '{"type": "module"}');
const archive = run('npm', 'pack', '--silent', join(ROOT, 'web')).trim();
run('npm', 'install', '--silent', '--offline', '--no-audit', `./${archive}`);

const page = ['docs/web.md', 'web/README.md']
  .map((path) => readFileSync(join(ROOT, path)))
  .join('');
const examples = [...page.matchAll(/^```js\n(.*?)^```/gms)].map((match) => match[1]).join('\n');

test('the examples in the docs print what they say, and Node then exits', () => {
  const promised = [...examples.matchAll(/\/\/ Prints: (.*\n)/g)].map((match) => match[1]);
  assert.ok(promised.length > 0);
  assert.equal(run('node', '--input-type=module', '-e', examples), promised.join(''));
});

test('its types accept the examples, and refuse a mistake', () => {
  const mistake = '// @ts-expect-error\nawait Sandbox.create({ limits: { timout: 1 } });';
  writeFileSync(join(project, 'main.ts'), `${examples}\n${mistake}\n`);
  const options = ['--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022'];
  assert.equal(run(join(ROOT, 'web/node_modules/.bin/tsc'), ...options, 'main.ts'), '');
});

test('it works in a page, and carries its licences', async () => {
  const stdout = await inChromium(dist).run(async ({ Sandbox }) => {
    return (await (await Sandbox.create()).run('seq 3 | jq -sc .')).stdout;
  });
  assert.equal(stdout, '[1,2,3]\n');
  assert.ok(existsSync(join(dist, 'LICENSE')) && existsSync(join(dist, 'notices/quickjs.txt')));
});
