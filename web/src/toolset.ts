// The owner's tools, in whichever form they were given, made ready for the host.
import { readSchema, type Converter } from './schemas.js';
import type { AiSdkTool, Params, Tool, ToolContext, ToolFunction } from './tools.js';

export type Tools = Record<string, Tool | AiSdkTool | ToolFunction>;

export interface ReadyTool {
  /** For amla_tools_new. */
  definition: { parameters?: object; [member: string]: unknown };
  convert: Converter | undefined;
  run: ToolFunction;
  needsApproval?: (params: Params, context: ToolContext) => unknown;
}

/** On a tool of this package: more members for its definition. */
export const DEFINITION = Symbol('definition');

/** Other libraries' tools have these, and their owners would count on them. */
const IGNORED_SAFEGUARDS = ['inputSchema', 'input_schema', 'schema', 'needsApproval'];

function sdkOptions({ key, signal, agentContext }: ToolContext) {
  return { messages: [], ...(agentContext as object), toolCallId: key, abortSignal: signal };
}

/** Such a tool may yield results as it goes, of which the last counts. */
async function lastValue(outcome: any): Promise<unknown> {
  if (!outcome?.[Symbol.asyncIterator]) return outcome;
  let last;
  for await (last of outcome);
  return last;
}

function fromAiSdk(name: string, tool: AiSdkTool): ReadyTool {
  const { description, inputSchema, outputSchema, needsApproval } = tool;
  const ready = readTool(name, {
    description: typeof description === 'string' ? description : undefined,
    parameters: inputSchema,
    returns: outputSchema,
    run: (params, context) => lastValue(tool.execute!(params, sdkOptions(context))),
  });
  if (needsApproval) {
    ready.needsApproval = (params, context) =>
      typeof needsApproval !== 'function' || needsApproval(params, sdkOptions(context));
  }
  return ready;
}

function readTool(name: string, given: Tools[string]): ReadyTool {
  if (typeof (given as AiSdkTool)?.execute === 'function' && 'inputSchema' in given) {
    return fromAiSdk(name, given);
  }
  const tool = (typeof given === 'function' ? { run: given } : given) as Tool;
  if (typeof tool?.run !== 'function') {
    throw new TypeError(`the tool "${name}" must be a function, or have one called run`);
  }
  const ignored = IGNORED_SAFEGUARDS.find((key) => (tool as never)[key]);
  if (ignored) {
    const instead = ignored === 'needsApproval' ? 'the option approve' : 'parameters';
    throw new TypeError(`the tool "${name}" has ${ignored}, which is not read: use ${instead}`);
  }
  const { json, convert } = readSchema(tool.parameters, 'input', `${name}.parameters`);
  const returns = readSchema(tool.returns, 'output', `${name}.returns`).json;
  const { description, [DEFINITION]: more } = tool as Tool & { [DEFINITION]?: object };
  const definition = {
    ...more,
    name,
    description,
    parameters: json,
    returns,
    converts: Boolean(convert),
  };
  return { definition, convert, run: (params, context) => tool.run(params, context) };
}

export function readTools(tools: Tools = {}): ReadyTool[] {
  if (Array.isArray(tools)) throw new TypeError('tools must be an object, as in { get_weather }');
  return Object.entries(tools).map(([name, given]) => readTool(name, given));
}

export function encodeTools(tools: ReadyTool[]): string | null {
  return tools.length > 0 ? JSON.stringify(tools.map((tool) => tool.definition)) : null;
}

/** As if each tool that names its parameters took no others, as a Python function does. */
export function encodeClosed(tools: ReadyTool[]): string | null {
  return encodeTools(
    tools.map((tool) => {
      const { parameters = {} } = tool.definition;
      if (!('properties' in parameters)) return tool;
      const closed = { additionalProperties: false, ...parameters };
      return { ...tool, definition: { ...tool.definition, parameters: closed } };
    }),
  );
}
