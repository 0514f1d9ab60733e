import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Sandbox } from '../dist/node.js';
import { temporaryFolder } from './hosts.js';

test('scripts import the packages of a folder, and so do delegates', async () => {
  const project = temporaryFolder();
  await assert.rejects(Sandbox.create({ packages: [project] }), /it has none/);
  mkdirSync(join(project, 'node_modules/@acme/one'), { recursive: true });
  writeFileSync(join(project, 'node_modules/@acme/one/index.js'), 'module.exports = 1');
  const sandbox = await Sandbox.create({ packages: [project] });
  const delegate = await sandbox.delegate({ capabilities: [] });
  try {
    assert.match(await sandbox.systemPrompt(), /JavaScript can import @acme\/one\./);
    for (const each of [sandbox, delegate]) {
      assert.equal((await each.run('console.log(require("@acme/one"))')).stdout, '1\n');
    }
  } finally {
    delegate.close();
    sandbox.close();
  }
});
