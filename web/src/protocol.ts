// What a sandbox's worker and the thread that owns it say to each other.
import type { Bytes } from './bytes.js';
import type { HostFailure } from './errors.js';
import type { Modules } from './modules.js';
import type { Session } from './session.js';

/** One link of authority. With no policy, it allows just the tools. */
export interface Grant {
  policy: string | null;
  /** Null until a save has said which it is. */
  id: Bytes | null;
}

export interface MountSetup {
  /** Null for a folder of packages, which the host finds a place for. */
  path: string | null;
  folder: string;
  exclude: string;
  readOnly: boolean;
}

export interface Setup {
  /** In the order of web_limits_new. */
  limits: number[];
  tools: string | null;
  /** The same tools, taking no parameters but those that they name: for finding misspelt ones. */
  closedTools: string | null;
  token: { bytes: Bytes; trusted: Bytes } | null;
  grants: Grant[];
  mounts: MountSetup[];
  env: string;
  redact: string | null;
  account: string | null;
  context: string | null;
  hasHandler: boolean;
  needsApproval: boolean;
  record: boolean;
  repeatsAreHarmless: boolean;
  /** Whether its ledger is the owner's own, whose commits can fail. */
  hasLedger: boolean;
}

/** The 32-bit words of the memory that a worker shares with the owner, where a page allows it. */
export const Signal = { cancelledRun: 0, ledgerState: 1, ledgerCount: 2, size: 4 } as const;
export const LedgerState = { waiting: 0, done: 1, failed: 2 } as const;
export type Counts = Map<string, bigint>;

/** What other sandboxes have changed since this one last heard. */
export interface News {
  labels: string[];
  /** Only for a worker that shares no memory, and so cannot wait for an answer. */
  ledger?: { counts: Counts; edition: number };
}

export interface Decision {
  allow: boolean;
  by?: string;
  reason?: string;
}

export interface Script {
  number: number;
  language: number;
  code: string;
  lenient: boolean;
}

export type RawResult = [
  out: Bytes,
  err: Bytes,
  exitCode: number,
  limit: Bytes,
  denied: number,
  rolledBack: number,
  // The name, media type, data and obstacle of each.
  ...attachments: Bytes[],
];

export type RawMoment = [
  kind: number,
  run: number,
  id: number,
  code: number,
  time: number,
  name: Bytes,
  data: Bytes,
];

/** All that a new worker needs to take over. */
export interface Mirror {
  /** What amla_checkpoint has given. */
  checkpoints: Bytes[];
  history?: Bytes;
  /** A save of the latest pause, which takes the place of both until the run ends. */
  paused?: Bytes;
}

export interface Loaded {
  ids: Bytes[];
  lost: string;
  labels: string[];
  result: RawResult;
  waiting: (Call & { given: string })[];
}

/** What amla_progress gives, in two parts. The second is left out if it has not changed. */
export type Progress = [count: Bytes] | [count: Bytes, list: Bytes];

/** A run whose worker was ended. */
export interface LostRun {
  script: Script;
  limit: number;
  out: Bytes;
  err: Bytes;
  /** What amla_progress last gave. */
  progress: Bytes;
  lastCallId: number;
}

export interface Call {
  id: number;
  /** Its index among the registered tools, or -1. */
  tool: number;
  method: string;
  params: string;
  key: string;
  /** A JSON list of the rules that ask about it, or nothing. */
  reasons: string;
  /** That of the ledger's copy which it was checked against. */
  edition: number;
}

export type Notice =
  | { type: 'output'; stream: number; data: Bytes }
  | { type: 'audit'; entry: string }
  | { type: 'read'; key: string }
  | { type: 'commit'; reads: Counts; writes: Counts; edition: number }
  | { type: 'mayAsk' }
  | { type: 'history'; history: Bytes }
  | { type: 'saved'; saved: Bytes | undefined }
  /** The run can do nothing until a call is decided. */
  | { type: 'stalled' }
  | { type: 'checkpoint'; part: Bytes; isWhole: boolean }
  | { type: 'call'; call: Call; progress: Progress }
  | { type: 'approve' | 'ask' | 'convert'; call: Call }
  | { type: 'done'; result: RawResult };

export type Report =
  | Notice
  /** The worker will be heard from within this time, unless the guest is stuck. */
  | { type: 'busy'; seconds: number; isRun: boolean }
  | { type: 'idle' }
  /** The host was cut off, and the worker is good for nothing. */
  | { type: 'broken'; limit: number; cause: string }
  /** The same, because the page had no room for a new sandbox. */
  | { type: 'full' }
  | { type: 'reply'; value: unknown }
  | { type: 'failure'; failure: HostFailure };

export type Method = Exclude<keyof Session, 'advance' | 'learn' | 'free'>;

/** Requests are answered in order. */
export interface Request {
  method: Method;
  args: unknown[];
  news?: News;
}

/** `seat` tells a worker's sandboxes apart. The first request for one makes it. */
export type ToWorker =
  | {
      type: 'boot';
      modules: Modules;
      hasSmallStack: boolean;
      pandas: string | undefined;
      signals: Int32Array | null;
      ring: SharedArrayBuffer | null;
    }
  | { type: 'request'; seat: number; request: Request }
  | { type: 'drop'; seat: number };

export type FromWorker = { type: 'ready' } | { type: 'reports'; seat: number; reports: Report[] };

/** A message costs more than a short run does, so reports go together. */
export interface Outbox {
  /** The report's `moved` parts are handed over, not copied. */
  add(report: Report, ...moved: Bytes[]): void;
  /** Must come before the guest runs, since it may never return. */
  send(): void;
  /** Sends, and then watches for a moment for the owner's answer, where that may pay. */
  ask(isAnswered: () => boolean): void;
}
