// A sandbox's options, checked and made ready for the host.
import { ID_SIZE } from './abi.js';
import type { AuditEntry } from './audit.js';
import { checkKeys } from './keys.js';
import type { Ledger } from './ledger.js';
import { canShareMemory, platform } from './platform.js';
import { encodePolicies, type Authorization } from './policy.js';
import type { Decision, Grant, MountSetup, Setup } from './protocol.js';
import type { ToolRequest } from './result.js';
import { readTrust, type Token } from './tokens.js';
import { stringify, type Params, type ToolContext } from './tools.js';
import { encodeClosed, encodeTools, type ReadyTool, type Tools } from './toolset.js';

/** From `approve` or `onAsk`: hold the run at this call until `decide`. */
export const PAUSE = Symbol.for('amla-sandbox.pause');

export type Verdict = boolean | Decision | typeof PAUSE;
export type Approver = (request: ToolRequest) => Verdict | Promise<Verdict>;

export interface Mount {
  folder: string;
  /** Scripts cannot change its files even in the sandbox. */
  readOnly?: boolean;
  /** What scripts cannot see, as in .gitignore. */
  exclude?: string[];
  /** One that the sandbox has from its start. */
  label?: string;
}

export interface Identity {
  /** On one ledger, sandboxes with the same account share their budgets. */
  account?: string;
  /** JSON data, such as a thread's id, that each audit entry carries. */
  context?: Record<string, unknown>;
}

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

export interface SandboxOptions extends Authorization, Identity {
  tools?: Tools;
  /** What it starts with, by path. */
  files?: Record<string, string | Uint8Array>;
  /** In Node: folders to read, by where they appear. Changes stay in the sandbox. */
  mounts?: Record<string, string | Mount>;
  /** In Node: folders that pip or npm has filled, for scripts to import from. */
  packages?: string[];
  /** A token that calls must pass too, and the public keys that may have issued it. */
  pca?: Token | Uint8Array | string;
  trustedAuthorities?: (Uint8Array | string)[];
  /** Where budgets and decisions are kept; by default in this process's memory. */
  ledger?: Ledger;
  /** Let a loaded call be decided even if the ledger that it was saved with is out of reach. */
  repeatsAreHarmless?: boolean;
  /** In Node: a hash-chained log. If it cannot be written, no tool runs. */
  auditPath?: string;
  /** Gets the allowed calls of names that are not among `tools`. */
  toolHandler?: (method: string, params: Params, context: ToolContext) => unknown;
  /** Asked after the gate and before the tool. Anything but a yes or PAUSE refuses, at no cost. */
  approve?: Approver;
  /** The same, for the calls that an `Ask` rule stops. Without it, they pause. */
  onAsk?: Approver;
  limits?: Limits;
  env?: Record<string, string>;
  /** Keep every input, for `recording()`. */
  record?: boolean;
  /** Parameters whose values stay out of the audit trail. */
  redact?: string[];
  /** May be async. A tool runs only once this has taken its call's entry without failing. */
  onAudit?: (entry: AuditEntry, json: string) => unknown;
}

const OPTIONS: (keyof SandboxOptions)[] = [
  'tools',
  'files',
  'mounts',
  'packages',
  'capabilities',
  'rules',
  'policy',
  'pca',
  'trustedAuthorities',
  'ledger',
  'account',
  'context',
  'repeatsAreHarmless',
  'auditPath',
  'onAsk',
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

function encodePackages(folders: string[]): MountSetup[] {
  if (!Array.isArray(folders)) throw new TypeError('packages is a list of folders');
  return folders.map((folder) => ({ ...encodeMount(['', folder]), path: null }));
}

function encodeMount([at, given]: [string, string | Mount]): MountSetup {
  if (!platform.findFolder) throw new TypeError('only Node has folders to mount');
  const mount = typeof given === 'string' ? { folder: given } : given;
  checkKeys(mount, ['folder', 'readOnly', 'exclude', 'label'], "mount's option");
  const { folder, readOnly = false, exclude = [] } = mount;
  if (!Array.isArray(exclude)) throw new TypeError("a mount's exclude is a list of patterns");
  return {
    path: (at.startsWith('/') ? at : `/workspace/${at}`).replace(/\/\.?$/, ''),
    folder: platform.findFolder(folder),
    exclude: exclude.map((pattern) => `${pattern}\0`).join(''),
    readOnly: Boolean(readOnly),
  };
}

export function encodeIdentity({ account, context }: Identity) {
  if (account !== undefined && typeof account !== 'string') {
    throw new TypeError(`an account is a string, not ${account}`);
  }
  return { account: account ?? null, context: context === undefined ? null : stringify(context) };
}

export function newGrant(policy: string | null): Grant {
  return { policy, id: crypto.getRandomValues(new Uint8Array(ID_SIZE)) };
}

export function makeSetup(options: SandboxOptions, tools: ReadyTool[] = []): Setup {
  checkKeys(options, OPTIONS, 'option');
  if (options.ledger !== undefined && typeof options.ledger?.begin !== 'function') {
    throw new TypeError('ledger must be a Ledger, such as new SQLiteLedger(path)');
  }
  if (options.ledger && !canShareMemory) {
    throw new TypeError('a ledger of your own needs a cross-origin isolated page');
  }
  const token = readTrust(options.pca, options.trustedAuthorities);
  const policies = encodePolicies(options);
  const hasHandler = options.toolHandler !== undefined;
  return {
    limits: encodeLimits(options.limits ?? {}),
    tools: encodeTools(tools),
    closedTools: policies.length > 0 && !hasHandler ? encodeClosed(tools) : null,
    token,
    grants: token || policies.length > 0 ? policies.map(newGrant) : [newGrant(null)],
    mounts: [
      ...Object.entries(options.mounts ?? {}).map(encodeMount),
      ...encodePackages(options.packages ?? []),
    ],
    env: encodeEnv(options.env ?? {}),
    redact: options.redact ? JSON.stringify(options.redact) : null,
    ...encodeIdentity(options),
    hasHandler,
    needsApproval: options.approve !== undefined || tools.some((tool) => tool.needsApproval),
    record: Boolean(options.record),
    repeatsAreHarmless: options.repeatsAreHarmless === true,
    hasLedger: options.ledger !== undefined,
  };
}
