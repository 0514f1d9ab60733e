// The adapters, through the real packages' loops, with a mock model.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { generateText, stepCountIs, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { createBashTool } from 'bash-tool';
import * as v from 'valibot';
import { z } from 'zod';
import * as amla from '../../dist/node.js';

let callCount = 0;

/** A model makes these calls in turn. Gives what it read of each, and the SDK's result. */
async function converse(tools, calls, messages = [{ role: 'user', content: 'Go.' }]) {
  const model = new MockLanguageModelV3({
    async doGenerate() {
      const [toolName, input] = calls.shift() ?? [];
      const call = {
        type: 'tool-call',
        toolCallId: `call-${++callCount}`,
        toolName,
        input: JSON.stringify(input),
      };
      return {
        content: [toolName ? call : { type: 'text', text: 'Done.' }],
        finishReason: { unified: toolName ? 'tool-calls' : 'stop' },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  });
  const result = await generateText({ model, tools, messages, stopWhen: stepCountIs(9) });
  const parts = model.doGenerateCalls.at(-1).prompt.flatMap(({ content }) => content);
  const read = parts.filter(({ type }) => type === 'tool-result').map(({ output }) => output.value);
  return { read, result, messages: [...messages, ...result.response.messages] };
}

const script = (code) => ['sandbox', { code }];

test('the AI SDK runs scripts that call its own tools, and gets short results and pictures', async () => {
  const refund = tool({
    inputSchema: z.object({ amount: z.number(), note: z.string().default('none') }),
    execute: async (input, { messages }) => ({ ...input, asked: messages[0].content }),
  });
  const constraints = { refund: { amount: '<=100' } };
  const sandbox = await amla.createSandboxTool({ tools: { refund }, constraints });
  const png =
    'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
  const { read } = await converse(amla.aiSdkTools(sandbox, { shared: true }), [
    script('tool refund --amount 5 | jq -c .'),
    script('await refund({ amount: 500 })'),
    script('seq 100000'),
    script(`echo ${png} | base64 -d > a.png; show a.png`),
  ]);
  assert.equal(read[0], '{"amount":5,"note":"none","asked":"Go."}\n');
  assert.match(read[1], /denied/);
  assert.ok(read[2].length <= 16000 && read[2].endsWith('100000\n'));
  assert.match(JSON.stringify(read[3][1]), /image\/png/);
});

test('each conversation has its own sandbox, and hears when that was lost', async () => {
  const rules = [amla.Label('inbox', 'untrusted')];
  const sandbox = await amla.createSandboxTool({
    tools: { inbox: () => '' },
    rules,
    files: { a: '' },
  });
  const toolsFor = (conversation) => amla.aiSdkTools(sandbox, { conversation });
  const { messages } = await converse(toolsFor('ann'), [script('touch ann')]);
  assert.deepEqual((await converse(toolsFor('bob'), [script('ls')])).read, ['a\n']);
  assert.deepEqual((await converse(toolsFor('ann'), [script('ls')])).read, ['a\nann\n']);
  await sandbox.forget('ann');
  assert.match((await converse(toolsFor('ann'), [script('ls')], messages)).read[1], /new sandbox/);
  assert.deepEqual([...(await sandbox.conversation('ann')).sandbox.labels], ['untrusted']);
  sandbox.maxConversations = 1;
  assert.equal(await (await sandbox.conversation('eve')).run('ls'), 'a\n');
  assert.match(await (await sandbox.conversation('bob')).run('ls'), /new sandbox/);
  assert.throws(() => amla.aiSdkTools(sandbox, {}), /conversation/);
});

for (const [approved, params, made, last] of [
  [true, '{"amount": 70}', [70], /^after/],
  [true, '{"amount": 7}', [], /earlier one waits/],
  [false, '{"amount": 70}', [], /Too much[^]*next/],
]) {
  test(`the SDK's approval of ${params} is ${approved}`, async () => {
    const paid = [];
    const pay = tool({
      inputSchema: z.object({ amount: z.number() }),
      needsApproval: ({ amount }) => amount > 10,
      execute: ({ amount }) => amount > 10 && paid.push(amount),
    });
    const tools = amla.aiSdkTools(await amla.createSandboxTool({ tools: { pay } }), {
      conversation: 'c',
    });
    const { result, messages } = await converse(tools, [
      script("await pay({ amount: 1 }); await pay({ amount: 70 }); console.log('after')"),
      ['sandbox_approval', { method: 'pay', params }],
    ]);
    assert.deepEqual(paid, []);
    const { approvalId } = result.content.find(({ type }) => type === 'tool-approval-request');
    const answer = { type: 'tool-approval-response', approvalId, approved, reason: 'Too much' };
    messages.push({ role: 'tool', content: [answer] });
    const { read } = await converse(tools, made.length ? [] : [script('echo next')], messages);
    assert.deepEqual(paid, made);
    assert.match(read.at(-1), last);
  });
}

test("bash-tool's tools work on a sandbox", async () => {
  const sandbox = amla.bashToolSandbox(await amla.Sandbox.create());
  const { tools } = await createBashTool({ sandbox, files: { 'a.json': '[1, 2]' } });
  const { read } = await converse(tools, [
    ['writeFile', { path: 'b.json', content: '[3]' }],
    ['bash', { command: 'jq -s "add | add" *.json | tee sum' }],
    ['readFile', { path: 'sum' }],
  ]);
  assert.deepEqual([read[1].stdout, read[2].content], ['6\n', '6\n']);
});

test("an MCP server's tools and a Valibot tool are gated like any other", async () => {
  const server = new McpServer({ name: 'shop', version: '1' });
  server.registerTool('price', { inputSchema: { item: z.string() } }, ({ item }) => ({
    content: [{ type: 'text', text: item === 'tea' ? '{"price": 3}' : 'no such item' }],
    isError: item !== 'tea',
  }));
  const client = new Client({ name: 'test', version: '1' });
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(theirs), client.connect(ours)]);
  const parameters = toStandardJsonSchema(v.object({ n: v.number() }));
  const double = amla.defineTool({ parameters, run: ({ n }) => 2 * n });
  const sandbox = await amla.createSandboxTool({
    tools: { ...(await amla.fromMcp(client, { prefix: 'shop' })), double },
    rules: [amla.Deny('shop/price', { unless: amla.Param('item').ne('gold') })],
  });
  assert.equal(
    await sandbox.run("await double({ n: (await shop.price({ item: 'tea' })).price })"),
    '6\n',
  );
  assert.match(await sandbox.run("await shop.price({ item: 'ink' })"), /no such item/);
  assert.match(await sandbox.run("await shop.price({ item: 'gold' })"), /denied/);
  await client.close();
});

test("the types follow a schema, and fit the frameworks' own", () => {
  const cwd = new URL('.', import.meta.url);
  const options = [
    '--ignoreConfig',
    '--strict',
    '--noEmit',
    '--skipLibCheck',
    '--module',
    'nodenext',
  ];
  execFileSync('../../node_modules/.bin/tsc', [...options, 'types.ts'], { cwd, stdio: 'inherit' });
});
