// A sandbox's options, checked and made ready for the host.
import { ID_SIZE } from './abi.js';
import type { AuditEntry } from './audit.js';
import type { Setup } from './protocol.js';
import { readSchema, type Converter } from './schemas.js';
import { stringify, type Params, type Tool, type ToolContext, type ToolFunction } from './tools.js';

/** Seconds, bytes or counts. docs/limits.md has the defaults. */
export interface Limits {
  timeout?: number;
  toolTimeout?: number;
  memory?: number;
  disk?: number;
  files?: number;
  output?: number;
  toolCalls?: number;
  arguments?: number;
  recording?: number;
}

type Comparison = 'lt' | 'lte' | 'gt' | 'gte' | 'eq' | 'ne';
type Match = 'in' | 'not_in' | 'starts_with' | 'ends_with' | 'contains';

export type Constraint =
  | { param: string; op: Comparison | Match; value: unknown }
  | { param: string; op: 'exists' | 'not_exists' }
  | { all: Constraint[] }
  | { any: Constraint[] };

/** In the JSON form that every host reads, so one policy file serves them all. */
export interface Capability {
  method: string;
  constraints?: Constraint[];
  max_calls?: number;
}

export interface SandboxOptions {
  tools?: Record<string, Tool | ToolFunction>;
  /** `[]` denies everything. Without it, just the registered tools are allowed. */
  capabilities?: Capability[];
  /** Gets the allowed calls of names that are not among `tools`. */
  toolHandler?: (method: string, params: Params, context: ToolContext) => unknown;
  /** Asked after the gate and before the tool. Anything but `true` refuses, at no cost. */
  approve?: (request: { method: string; params: Params }) => boolean | Promise<boolean>;
  limits?: Limits;
  env?: Record<string, string>;
  /** Keep every input, for `recording()`. */
  record?: boolean;
  /** Parameters whose values stay out of the audit trail. */
  redact?: string[];
  /** May be async. A tool runs only once this has taken its call's entry without failing. */
  onAudit?: (entry: AuditEntry) => unknown;
}

const OPTIONS: (keyof SandboxOptions)[] = [
  'tools',
  'capabilities',
  'toolHandler',
  'approve',
  'limits',
  'env',
  'record',
  'redact',
  'onAudit',
];
/** In the order of web_set_limits. */
const LIMITS: (keyof Limits)[] = [
  'timeout',
  'toolTimeout',
  'memory',
  'disk',
  'files',
  'output',
  'toolCalls',
  'arguments',
  'recording',
];
const DEFAULT_LIMIT = -1;
/** Other libraries' tools have these, and their owners would count on them. */
const IGNORED_SAFEGUARDS = ['inputSchema', 'input_schema', 'schema', 'needsApproval'];

/** A misspelt restriction would otherwise be no restriction. */
export function checkKeys(given: object, known: readonly string[], what: string): void {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw new TypeError(`expected an object with any of: ${known.join(', ')}`);
  }
  const unknown = Object.keys(given).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new TypeError(`unknown ${what} "${unknown}": use ${known.join(', ')}`);
  }
}

function encodeLimits(limits: Limits): number[] {
  checkKeys(limits, LIMITS, 'limit');
  return LIMITS.map((name) => {
    const value = limits[name];
    if (value === undefined) return DEFAULT_LIMIT;
    if (typeof value === 'number' && value >= 0) return value;
    throw new TypeError(`limits.${name} must be a number, 0 or more`);
  });
}

function encodeEnv(env: Record<string, string>): string {
  const entries = Object.entries(env).map(([name, value]) => {
    if (typeof value === 'string' && /^[^=\0]+$/.test(name) && !value.includes('\0')) {
      return `${name}=${value}\0`;
    }
    throw new TypeError(`env needs names without "=" and strings without NULs, but has "${name}"`);
  });
  return entries.join('');
}

/** JSON would write NaN as null. */
function encodePolicy(capabilities: Capability[]): string {
  return stringify(capabilities, (key, value) => {
    if (typeof value === 'number' && !Number.isFinite(value)) {
      throw new TypeError(`a policy cannot hold ${value}, but "${key}" does`);
    }
  });
}

export interface ReadyTool {
  /** For amla_tools_new. */
  definition: object;
  convert: Converter | undefined;
  run: ToolFunction;
}

function readTool(name: string, given: Tool | ToolFunction): ReadyTool {
  const tool = typeof given === 'function' ? { run: given } : given;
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
  const { description } = tool;
  const definition = { name, description, parameters: json, returns, converts: Boolean(convert) };
  return { definition, convert, run: (params, context) => tool.run(params, context) };
}

export function readTools(tools: SandboxOptions['tools'] = {}): ReadyTool[] {
  if (Array.isArray(tools)) throw new TypeError('tools must be an object, as in { get_weather }');
  return Object.entries(tools).map(([name, given]) => readTool(name, given));
}

export function makeSetup(options: SandboxOptions, tools: ReadyTool[] = []): Setup {
  checkKeys(options, OPTIONS, 'option');
  const canShare =
    typeof SharedArrayBuffer === 'function' && globalThis.crossOriginIsolated !== false;
  return {
    limits: encodeLimits(options.limits ?? {}),
    tools: tools.length > 0 ? JSON.stringify(tools.map((tool) => tool.definition)) : null,
    policy: options.capabilities === undefined ? null : encodePolicy(options.capabilities),
    grantId: crypto.getRandomValues(new Uint8Array(ID_SIZE)),
    env: encodeEnv(options.env ?? {}),
    redact: options.redact ? JSON.stringify(options.redact) : null,
    hasHandler: options.toolHandler !== undefined,
    needsApproval: options.approve !== undefined,
    record: Boolean(options.record),
    cancelled: canShare ? new Int32Array(new SharedArrayBuffer(4)) : null,
  };
}
