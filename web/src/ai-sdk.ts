// Tools for the AI SDK, and a sandbox for bash-tool. Neither package is imported.
import type { Reply, SandboxTool } from './agent.js';
import { toBase64 } from './bytes.js';
import { checkKeys } from './keys.js';
import type { Sandbox } from './sandbox.js';
import { parseParams, stringify } from './tools.js';

/** What the SDK gives a tool beside its input. */
export interface AiSdkCall {
  toolCallId: string;
  messages: { content: unknown }[];
  abortSignal?: AbortSignal;
  [member: string]: any;
}

export interface AiSdkOptions {
  /** Each conversation has a copy of the sandbox, kept under this name. */
  conversation?: string | ((call: AiSdkCall) => string);
  /** In place of that: every call uses the tool's own sandbox. */
  shared?: boolean;
  /** The tool's name; by default "sandbox". The one for approvals has "_approval" after it. */
  name?: string;
}

interface Output {
  text: string;
  files: { mediaType: string; data: string }[];
}

const REQUEST = {
  type: 'object',
  properties: {
    method: { type: 'string' },
    params: { type: 'string', description: 'The arguments, as JSON.' },
  },
  required: ['method', 'params'],
  additionalProperties: false,
};

/** As the SDK's jsonSchema() makes one. */
function toSchema(jsonSchema: object) {
  return { [Symbol.for('vercel.ai.schema')]: true, jsonSchema, validate: undefined };
}

function toModelOutput({ output: { text, files } }: { output: Output }) {
  if (files.length === 0) return { type: 'text', value: text };
  const parts = files.map((file) => ({
    type: file.mediaType.startsWith('image/') ? 'image-data' : 'file-data',
    ...file,
  }));
  return { type: 'content', value: [{ type: 'text', text }, ...parts] };
}

function partsOf({ messages }: AiSdkCall): any[] {
  return messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
}

/** The call that waits with exactly this method and these arguments. */
function findRequest(sandbox: Sandbox, input: { method?: string; params?: string } | undefined) {
  try {
    const params = stringify(parseParams(input!.params!));
    return sandbox.pending.find(
      (call) => call.method === input!.method && stringify(call.params) === params,
    );
  } catch {
    return undefined;
  }
}

/** The SDK does not run a tool that was refused, so only the messages tell of that. */
function latestRefusal(call: AiSdkCall, approvalName: string) {
  const parts = partsOf(call);
  const latest = parts.findLast(
    ({ type, toolName }) =>
      type === 'tool-result' && toolName.replace(/_approval$/, '') + '_approval' === approvalName,
  );
  if (latest?.output?.type !== 'execution-denied') return undefined;
  const asked = parts.findLast(
    ({ type, toolCallId }) => type === 'tool-call' && toolCallId === latest.toolCallId,
  );
  return { input: asked?.input, reason: latest.output.reason as string | undefined };
}

/**
 * For the `tools` of generateText, streamText or an agent. If a script can pause, there is a second
 * tool, which needs the SDK's approval: its input is the very call that waits.
 */
export function aiSdkTools(tool: SandboxTool, options: AiSdkOptions): Record<string, any> {
  checkKeys(options ?? {}, ['conversation', 'shared', 'name'], 'option');
  const { conversation, shared = false, name = 'sandbox' } = options ?? {};
  if (shared === (conversation !== undefined)) {
    throw new TypeError('give either conversation, such as the id of the chat, or shared: true');
  }
  const approvalName = `${name}_approval`;

  async function open(call: AiSdkCall): Promise<SandboxTool> {
    if (conversation === undefined) return tool;
    const hasHistory = partsOf(call).some(
      ({ type, toolName }) => type === 'tool-result' && toolName === name,
    );
    const named = typeof conversation === 'function' ? conversation(call) : conversation;
    return tool.conversation(named, { hasHistory });
  }

  function toOutput({ sandbox }: SandboxTool, { text, attachments }: Reply): Output {
    if (sandbox.pending.length > 0) text += `\n[Call ${approvalName} with that, to ask the user.]`;
    return {
      text,
      files: attachments.map(({ mediaType, data }) => ({ mediaType, data: toBase64(data) })),
    };
  }

  const stepOptions = (call: AiSdkCall) => ({ signal: call.abortSignal, agentContext: call });

  const run = {
    description: tool.description,
    inputSchema: toSchema(tool.parameters),
    toModelOutput,
    async execute(input: unknown, call: AiSdkCall): Promise<Output> {
      const own = await open(call);
      const refusal = latestRefusal(call, approvalName);
      const refused = findRequest(own.sandbox, refusal?.input);
      let before = '';
      if (refused) {
        const result = await own.sandbox.decide(refused, false, {
          ...stepOptions(call),
          reason: refusal!.reason,
        });
        before = `[The earlier script went on, with its call refused:]\n${(await own.render(result)).text}\n[This script:]\n`;
      }
      const reply = await own.reply(input, stepOptions(call));
      return toOutput(own, { ...reply, text: before + reply.text });
    },
  };
  const approval = {
    description: `Asks the user about a call that ${name} says is waiting for approval. Copy its name and arguments exactly. If the user agrees, the script goes on.`,
    inputSchema: toSchema(REQUEST),
    needsApproval: true,
    toModelOutput,
    async execute(input: { method: string; params: string }, call: AiSdkCall): Promise<Output> {
      const own = await open(call);
      const request = findRequest(own.sandbox, input);
      if (!request) return { text: 'No such call is waiting, so nothing was done.', files: [] };
      return toOutput(
        own,
        await own.render(await own.sandbox.decide(request, true, stepOptions(call))),
      );
    },
  };
  return tool.sandbox.mayPause ? { [name]: run, [approvalName]: approval } : { [name]: run };
}

/** For the `sandbox` of bash-tool's createBashTool. */
export function bashToolSandbox(sandbox: Sandbox) {
  return {
    async executeCommand(command: string) {
      const { stdout, stderr, exitCode, pending } = await sandbox.run(command, {
        language: 'shell',
      });
      if (pending.length === 0) return { stdout, stderr, exitCode };
      sandbox.cancel();
      const why = `amla: ${pending[0]!.method} needs approval, which nobody can give here\n`;
      return { stdout, stderr: stderr + why, exitCode };
    },
    readFile: (path: string) => sandbox.fs.readText(path),
    async writeFiles(files: { path: string; content: string | Uint8Array }[]) {
      await Promise.all(files.map(({ path, content }) => sandbox.fs.write(path, content)));
    },
  };
}
