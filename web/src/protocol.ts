// What a sandbox's worker and the thread that owns it say to each other.
import type { Bytes } from './bytes.js';
import type { HostFailure } from './errors.js';
import type { Modules } from './modules.js';
import type { Session } from './session.js';

export interface Setup {
  /** In the order of web_limits_new. */
  limits: number[];
  tools: string | null;
  policy: string | null;
  grantId: Bytes;
  env: string;
  redact: string | null;
  hasHandler: boolean;
  needsApproval: boolean;
  record: boolean;
  /** Holds the number of the run to cancel. Only some pages can share memory with a worker. */
  cancelled: Int32Array | null;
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
  budgets: Map<string, number>;
}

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
}

export type Notice =
  | { type: 'output'; stream: number; data: Bytes }
  | { type: 'audit'; entry: string }
  | { type: 'budget'; key: string; count: number }
  | { type: 'checkpoint'; part: Bytes; isWhole: boolean }
  | { type: 'call'; call: Call; progress: Bytes }
  | { type: 'approve' | 'convert'; call: Call }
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

export type Method = Exclude<keyof Session, 'advance'>;

/** Requests are answered in order. */
export interface Request {
  method: Method;
  args: unknown[];
}

/** `seat` tells a worker's sandboxes apart. The first request for one makes it. */
export type ToWorker =
  | { type: 'boot'; modules: Modules; jsStack: number }
  | { type: 'request'; seat: number; request: Request }
  | { type: 'drop'; seat: number };

export type FromWorker = { type: 'ready' } | { type: 'reports'; seat: number; reports: Report[] };

/** A message costs more than a short run does, so reports go together. */
export interface Outbox {
  /** The report's `moved` parts are handed over, not copied. */
  add(report: Report, ...moved: Bytes[]): void;
  /** Must come before the guest runs, since it may never return. */
  send(): void;
}
