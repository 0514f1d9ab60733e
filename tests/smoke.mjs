// Tries an installed npm package, as check_the_main_job in smoke.py does the Python one.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { Sandbox } from 'amla-sandbox';

const refunds = [];
const sandbox = await Sandbox.create({
  tools: {
    orders: () => Array.from({ length: 20_000 }, (_, id) => ({ id, amount: id % 97 })),
    refund: ({ amount }) => refunds.push(amount),
  },
  capabilities: [
    { method: 'orders' },
    { method: 'refund', constraints: [{ param: 'amount', op: 'between', value: [1, 100] }] },
  ],
});
const scripts = JSON.parse(readFileSync(new URL('main_job.json', import.meta.url), 'utf8'));
for (const [language, script] of Object.entries(scripts)) {
  const { stdout, stderr } = await sandbox.run(script);
  assert.deepEqual([stdout, stderr], ['959289\ndenied\n', '']);
  console.log('ok', language);
}
assert.deepEqual(refunds, [96, 96, 96]);
console.log(`passed on ${process.platform}-${process.arch}, with Node ${process.version}`);
