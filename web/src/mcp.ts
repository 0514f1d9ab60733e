// An MCP server's tools, through a client of the MCP SDK that the owner has connected.
import { ToolError } from './errors.js';
import { checkKeys } from './keys.js';
import { parseParams, type Tool } from './tools.js';
import { DEFINITION } from './toolset.js';

export interface McpClient {
  listTools(params?: { cursor?: string }): Promise<{ tools: any[]; nextCursor?: string }>;
  callTool(params: any, schema?: any, options?: any): Promise<any>;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Servers with no output schema send JSON as text. Other text, even "1.10", stays text. */
function readBlock(block: { text?: string }): unknown {
  const { text } = block;
  if (text === undefined) return block;
  try {
    return /^\s*[[{]/.test(text) ? parseParams(text) : text;
  } catch {
    return text;
  }
}

function readResult({ content = [], structuredContent, isError }: any): unknown {
  if (isError) {
    throw new ToolError(
      content.flatMap((block: any) => block.text ?? []).join('\n') || 'it failed',
    );
  }
  return (
    structuredContent ?? (content.length > 1 ? content.map(readBlock) : content.map(readBlock)[0])
  );
}

/** The tools that the server lists now, each named `prefix/name` if there is a prefix. */
export async function fromMcp(
  client: McpClient,
  options: { prefix?: string } = {},
): Promise<Record<string, Tool>> {
  checkKeys(options, ['prefix'], 'option');
  const tools: [string, Tool][] = [];
  const cursors = new Set<string | undefined>();
  for (let cursor: string | undefined; !cursors.has(cursor);) {
    cursors.add(cursor);
    const page = await client.listTools({ cursor });
    for (const { name, description, inputSchema, outputSchema } of page.tools) {
      const tool: Tool = {
        description,
        parameters: inputSchema,
        returns: outputSchema,
        // The sandbox's toolTimeout is the limit, not the client's own minute.
        run: async (params, { signal }) =>
          readResult(
            await client.callTool({ name, arguments: params }, undefined, {
              signal,
              timeout: LONGEST_TIMER_MS,
            }),
          ),
        ...{ [DEFINITION]: { may_collide: true } },
      };
      tools.push([options.prefix ? `${options.prefix}/${name}` : name, tool]);
    }
    cursor = page.nextCursor;
  }
  return Object.fromEntries(tools);
}
