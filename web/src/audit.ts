// The audit trail lives with the owner, so that it outlasts any worker.
import { report } from './tools.js';

export interface AuditEntry {
  sequence: number;
  /** Seconds since 1970. */
  timestamp: number;
  /** "run_start", "tool_call", "tool_result", "run_end" and so on. */
  type: string;
  /** It tells a process's sandboxes apart. */
  sandbox: number;
  /** The ids of the links of its authority. */
  chain: string[];
  account?: string;
  context?: Record<string, any>;
  data: Record<string, any>;
}

/** Past this, the oldest entries go. */
const KEPT_CHARACTERS = 8 << 20;

function reportFailure(error: unknown): false {
  report('an audit entry could not be written', error);
  return false;
}

const HEAD = /^\{"sequence":\d+,(.*?),"sandbox":\d+/;

/** A sandbox shares it with its forks and delegates. */
export class AuditTrail {
  readonly #onEntry: ((entry: AuditEntry, json: string) => unknown) | undefined;
  /** Appends to the log. */
  log: ((entry: string) => void) | undefined;
  /** As text until they are asked for, since many small objects slow the garbage collector. */
  #kept: { json: string; sequence: number; sandbox: number; entry?: AuditEntry }[] = [];
  #size = 0;
  #sequence = 0;

  constructor(onEntry: ((entry: AuditEntry, json: string) => unknown) | undefined) {
    this.#onEntry = onEntry;
  }

  get entries(): AuditEntry[] {
    return this.#kept.map((kept) => {
      const { json, sequence, sandbox } = kept;
      return (kept.entry ??= { ...(JSON.parse(json) as AuditEntry), sequence, sandbox });
    });
  }

  /** Gives nothing if the entry is stored, or else a promise of whether it will be. */
  add(entry: AuditEntry, json: string): Promise<boolean> | undefined {
    entry.sequence = this.#sequence++;
    if (this.#size > KEPT_CHARACTERS) this.#dropOlderHalf();
    this.#kept.push({ json, sequence: entry.sequence, sandbox: entry.sandbox });
    this.#size += json.length;
    return this.#pass(entry, json);
  }

  #pass(entry: AuditEntry, json: string): Promise<boolean> | undefined {
    if (!this.log && !this.#onEntry) return undefined;
    try {
      // From the host's own text, where large integers are exact.
      const exact = json.replace(
        HEAD,
        `{"sequence":${entry.sequence},$1,"sandbox":${entry.sandbox}`,
      );
      this.log?.(exact);
      const outcome = this.#onEntry?.(entry, exact) as Partial<Promise<unknown>> | undefined;
      if (typeof outcome?.then !== 'function') return undefined;
      return Promise.resolve(outcome).then(() => true, reportFailure);
    } catch (error) {
      return Promise.resolve(reportFailure(error));
    }
  }

  #dropOlderHalf(): void {
    let dropped = 0;
    while (this.#size > KEPT_CHARACTERS / 2) this.#size -= this.#kept[dropped++]!.json.length;
    this.#kept = this.#kept.slice(dropped);
  }
}

let sandboxCount = 0;

/** One sandbox's part in a trail. */
export class Auditor {
  readonly number = ++sandboxCount;
  /** The highest number that a call has had. */
  lastCallId = 0;
  /** The entries of the allowed calls that have no outcome yet. */
  readonly #open = new Map<number, AuditEntry>();
  /** For such calls, whether their entries were stored, if that was not known at once. */
  readonly #doubts = new Map<number, Promise<boolean>>();

  constructor(readonly trail: AuditTrail) {}

  take(json: string): AuditEntry {
    const entry = JSON.parse(json) as AuditEntry;
    entry.sandbox = this.number;
    const { type, data } = entry;
    const { call } = data;
    const isAllowedCall = type === 'tool_call' && data.allowed;
    if (isAllowedCall) {
      this.#open.set(call, entry);
    } else if (type === 'tool_result' || type === 'tool_call') {
      this.#open.delete(call);
      this.#doubts.delete(call);
    }
    this.lastCallId = Math.max(this.lastCallId, call ?? 0);
    const doubt = this.trail.add(entry, json);
    if (doubt && isAllowedCall) this.#doubts.set(call, doubt);
    return entry;
  }

  /** Nothing if the call's entry is stored, or else a promise of whether it will be. */
  doubtAbout(call: number): Promise<boolean> | undefined {
    return this.#doubts.get(call);
  }

  /** Writes what a worker that was ended no longer can. */
  abandonCalls(): void {
    for (const [call, entry] of this.#open) {
      const { method, key } = entry.data;
      const data = { call, method, key, outcome: 'abandoned', size: 0 };
      this.take(
        JSON.stringify({ ...entry, timestamp: Date.now() / 1000, type: 'tool_result', data }),
      );
    }
  }
}
