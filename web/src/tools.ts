// Calling the owner's functions, and their arguments and results as JSON.
import { Failure, Outcome } from './abi.js';
import type { Bytes } from './bytes.js';
import { ToolDenial, ToolError } from './errors.js';

// The shape is the tool's own business: the host has checked it against the tool's schema.
export type Params = any;

export interface ToolContext {
  /** Aborted when the run ends, as it does at `toolTimeout`. */
  signal: AbortSignal;
  /** It names this call in every copy and process, so it can serve as an idempotency key. */
  key: string;
  /** What `run` or `decide` was given under that name. */
  agentContext?: unknown;
}

/** Gives a JSON value or a Uint8Array, or a promise of one. */
export type ToolFunction = (params: Params, context: ToolContext) => unknown;

export interface Tool {
  description?: string;
  /** A JSON Schema, or a Zod or AI SDK schema. Arguments are checked, and shell words read, by it. */
  parameters?: object;
  returns?: object;
  run: ToolFunction;
}

/** What a Standard Schema, such as Zod's, gives once it has checked a value. */
type Output<Schema> = Schema extends { '~standard': { types?: { output: infer Value } } }
  ? Value
  : Params;

/** Gives `run` the types of the tool's schema. */
export function defineTool<Schema extends object>(tool: {
  description?: string;
  parameters: Schema;
  returns?: object;
  run(params: Output<Schema>, context: ToolContext): unknown;
}): Tool {
  return tool;
}

/** A tool as the AI SDK's `tool()` makes it. */
export interface AiSdkTool {
  description?: unknown;
  inputSchema: object;
  outputSchema?: object;
  needsApproval?: boolean | ((input: any, options: any) => unknown);
  execute?: (input: any, options: any) => unknown;
}

/** The request that ends a call, without the call's id. */
export type Answer =
  ['answer', outcome: number, value: string | Bytes] | ['fail', failure: number, detail: string];

const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };
/** From this length on, a string crosses as it is, and not as JSON. */
const LONG_TEXT = 64 << 10;
const USUAL_DEPTH = 32;
const MAY_HOLD_LARGE_INTEGER = /\d{16}/;

/** The gate checked integers exactly, so a tool must not get a rounded one. */
export function parseParams(json: string): Params {
  if (!MAY_HOLD_LARGE_INTEGER.test(json)) return JSON.parse(json);
  return JSON.parse(json, (key, value: unknown, context?: { source?: string }) => {
    if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    if (context?.source === undefined) {
      throw new ToolError(`"${key}" is too large to pass on exactly; send it as a string`);
    }
    return /^-?\d+$/.test(context.source) ? BigInt(context.source) : value;
  });
}

/** Whether it holds only primitives, arrays and plain objects. A cycle ends at the depth. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint';
  if (depth === 0 || 'toJSON' in value) return false;
  if (Array.isArray(value)) return value.every((item) => isPlain(item, depth - 1));
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) if (!isPlain(value[key as never], depth - 1)) return false;
  return true;
}

/** Such as an Error, a Blob, a Response or an iterator, which JSON.stringify writes as {}. */
function isOpaque(value: object): boolean {
  if (value instanceof Error || Symbol.asyncIterator in value) return true;
  const kind = Object.prototype.toString.call(value);
  if (/^\[object (Object|Array|Number|String|Boolean)]$/.test(kind)) return false;
  return Object.keys(value).length === 0;
}

/** As JSON.stringify, but for what that would refuse or silently write as an object. */
export function stringify(whole: unknown, check?: (key: string, value: unknown) => void): string {
  // A replacer makes it about twice as slow.
  if (!check && isPlain(whole, USUAL_DEPTH)) return JSON.stringify(whole ?? null);
  return JSON.stringify(whole ?? null, (key, value: unknown) => {
    check?.(key, value);
    if (typeof value === 'bigint' && rawJSON) return rawJSON(String(value));
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set || ArrayBuffer.isView(value)) return [...(value as Iterable<unknown>)];
    if (value instanceof ArrayBuffer) throw new TypeError(`"${key}" is not a Uint8Array`);
    if (value instanceof Promise) throw new TypeError(`"${key}" is a promise that was not awaited`);
    if (isOpaque(value))
      throw new TypeError(`"${key}" is ${String(value)}, which JSON cannot hold`);
    return value;
  });
}

function isLongText(value: unknown): value is string {
  if (typeof value !== 'string' || value.length < LONG_TEXT) return false;
  // UTF-8 cannot hold half of a surrogate pair, and JSON can.
  return (value as { isWellFormed?(): boolean }).isWellFormed?.() ?? false;
}

/** For errors in the owner's code, which the script must not see. */
export function report(what: string, error: unknown): void {
  console.error(`amla-sandbox: ${what}:`, error);
}

function nameOf(error: unknown): string {
  return error instanceof Error ? String(error.name) : 'an error';
}

/** What a script is told when its arguments could not be converted. */
export function explainConversion(method: string, error: unknown): string {
  if (error instanceof ToolError) return error.message;
  report(`converting the arguments of ${method} failed`, error);
  return nameOf(error);
}

export async function callTool(
  method: string,
  run: () => unknown,
  signal: AbortSignal,
): Promise<Answer> {
  let value: unknown;
  try {
    value = await run();
  } catch (error) {
    if (error instanceof ToolDenial) return ['answer', Outcome.denied, error.message];
    if (error instanceof ToolError) return ['answer', Outcome.failed, error.message];
    if (!signal.aborted) report(`the tool ${method} failed`, error);
    return ['fail', Failure.raised, nameOf(error)];
  }
  if (value instanceof Uint8Array) return ['answer', Outcome.bytes, new Uint8Array(value)];
  if (isLongText(value)) return ['answer', Outcome.text, value];
  try {
    const text: string | undefined = stringify(value);
    if (text === undefined) throw new TypeError(`it is a ${typeof value}`);
    return ['answer', Outcome.json, text];
  } catch (error) {
    report(`the result of ${method} is not JSON`, error);
    return ['fail', Failure.notJson, ''];
  }
}
