// Calling the owner's functions, and their arguments and results as JSON.
import { Outcome } from './abi.js';
import type { Bytes } from './bytes.js';
import { ToolError } from './errors.js';

// The shape is the tool's own business: the host has checked it against the tool's schema.
export type Params = any;

export interface ToolContext {
  /** Aborted when the run ends, as it does at `toolTimeout`. */
  signal: AbortSignal;
}

/** Gives a JSON value or a Uint8Array, or a promise of one. */
export type ToolFunction = (params: Params, context: ToolContext) => unknown;

export interface Tool {
  description?: string;
  /** A JSON Schema. The host checks arguments by it, and converts shell words. */
  parameters?: object;
  returns?: object;
  run: ToolFunction;
}

export type Answer = [outcome: number, value: string | Bytes];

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

export async function callTool(
  method: string,
  json: string,
  run: ToolFunction,
  signal: AbortSignal,
): Promise<Answer> {
  let value: unknown;
  try {
    value = await run(parseParams(json), { signal });
  } catch (error) {
    if (error instanceof ToolError) return [Outcome.failed, error.message];
    if (!signal.aborted) report(`the tool ${method} failed`, error);
    return [Outcome.failed, `${method} raised ${error instanceof Error ? error.name : 'an error'}`];
  }
  if (value instanceof Uint8Array) return [Outcome.bytes, new Uint8Array(value)];
  if (isLongText(value)) return [Outcome.text, value];
  try {
    const text: string | undefined = stringify(value);
    if (text === undefined) throw new TypeError(`it is a ${typeof value}`);
    return [Outcome.json, text];
  } catch (error) {
    report(`the result of ${method} is not JSON`, error);
    return [Outcome.failed, `${method} ran, but its result cannot be written as JSON`];
  }
}
