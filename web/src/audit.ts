// The audit trail lives with the owner, so that it outlasts any worker.
import { report } from './tools.js';

export interface AuditEntry {
  sequence: number;
  /** Seconds since 1970. */
  timestamp: number;
  /** "run_start", "tool_call", "tool_result", "run_end" and so on. */
  type: string;
  data: Record<string, any>;
}

/** Past this, the oldest entries go. */
const KEPT_CHARACTERS = 8 << 20;

function reportFailure(error: unknown): false {
  report('onAudit failed', error);
  return false;
}

export class AuditTrail {
  readonly #onEntry: ((entry: AuditEntry) => unknown) | undefined;
  #kept: { entry: AuditEntry; size: number }[] = [];
  #size = 0;
  #sequence = 0;
  /** The methods of the allowed calls that have no outcome yet. */
  readonly #open = new Map<number, string>();
  /** For such calls, whether `onAudit` took their entries, if it has not simply returned. */
  readonly #doubts = new Map<number, Promise<boolean>>();
  /** The highest number that a call has had. */
  lastCallId = 0;

  constructor(onEntry: ((entry: AuditEntry) => unknown) | undefined) {
    this.#onEntry = onEntry;
  }

  get entries(): AuditEntry[] {
    return this.#kept.map(({ entry }) => entry);
  }

  take(json: string): void {
    const { timestamp, type, data } = JSON.parse(json) as AuditEntry;
    const { call } = data;
    const isAllowedCall = type === 'tool_call' && data.allowed;
    if (isAllowedCall) {
      this.#open.set(call, data.method);
    } else if (type === 'tool_result' || type === 'tool_call') {
      this.#open.delete(call);
      this.#doubts.delete(call);
    }
    this.lastCallId = Math.max(this.lastCallId, call ?? 0);
    const entry = { sequence: this.#sequence++, timestamp, type, data };
    if (this.#size > KEPT_CHARACTERS) this.#dropOlderHalf();
    this.#kept.push({ entry, size: json.length });
    this.#size += json.length;
    const doubt = this.#pass(entry);
    if (doubt && isAllowedCall) this.#doubts.set(call, doubt);
  }

  /** Nothing if the call's entry is stored, or else a promise of whether it will be. */
  doubtAbout(call: number): Promise<boolean> | undefined {
    return this.#doubts.get(call);
  }

  #pass(entry: AuditEntry): Promise<boolean> | undefined {
    try {
      const outcome = this.#onEntry?.(entry) as Partial<Promise<unknown>> | undefined;
      if (typeof outcome?.then !== 'function') return undefined;
      return Promise.resolve(outcome).then(() => true, reportFailure);
    } catch (error) {
      return Promise.resolve(reportFailure(error));
    }
  }

  /** Writes what a worker that was ended no longer can. */
  abandonCalls(): void {
    for (const [call, method] of this.#open) {
      const data = { call, method, outcome: 'abandoned', size: 0 };
      this.take(JSON.stringify({ timestamp: Date.now() / 1000, type: 'tool_result', data }));
    }
  }

  #dropOlderHalf(): void {
    let dropped = 0;
    while (this.#size > KEPT_CHARACTERS / 2) this.#size -= this.#kept[dropped++]!.size;
    this.#kept = this.#kept.slice(dropped);
  }
}
