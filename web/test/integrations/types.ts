// This is only compiled.
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { generateText, tool } from 'ai';
import { createBashTool } from 'bash-tool';
import { z } from 'zod';
import * as amla from '../../dist/node.js';

declare const client: Client;
const parameters = z.object({ amount: z.number() });
const own = amla.defineTool({ parameters, run: ({ amount }) => amount.toFixed() });
// @ts-expect-error
amla.defineTool({ parameters, run: ({ amount }) => amount.trim() });
const theirs = tool({ inputSchema: parameters, execute: async ({ amount }) => amount });
const sandbox = await amla.createSandboxTool({
  tools: { own, theirs, ...(await amla.fromMcp(client)) },
});
await generateText({ model: '', prompt: '', tools: amla.aiSdkTools(sandbox, { shared: true }) });
await createBashTool({ sandbox: amla.bashToolSandbox(sandbox.sandbox) });
