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

export class AuditTrail {
  readonly #onEntry: ((entry: AuditEntry) => void) | undefined;
  #kept: { entry: AuditEntry; size: number }[] = [];
  #size = 0;
  #sequence = 0;
  /** The methods of the allowed calls that have no outcome yet. */
  readonly #open = new Map<number, string>();
  /** The highest number that a call has had. */
  lastCallId = 0;

  constructor(onEntry: ((entry: AuditEntry) => void) | undefined) {
    this.#onEntry = onEntry;
  }

  get entries(): AuditEntry[] {
    return this.#kept.map(({ entry }) => entry);
  }

  take(json: string): void {
    const { timestamp, type, data } = JSON.parse(json) as AuditEntry;
    if (type === 'tool_call' && data.allowed) this.#open.set(data.call, data.method);
    if (type === 'tool_result') this.#open.delete(data.call);
    this.lastCallId = Math.max(this.lastCallId, data.call ?? 0);
    const entry = { sequence: this.#sequence++, timestamp, type, data };
    if (this.#size > KEPT_CHARACTERS) this.#dropOlderHalf();
    this.#kept.push({ entry, size: json.length });
    this.#size += json.length;
    try {
      this.#onEntry?.(entry);
    } catch (error) {
      report('onAudit failed', error);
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
