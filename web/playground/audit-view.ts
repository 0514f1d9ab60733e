import type { AuditEntry } from 'amla-sandbox';
import { byId, makeRow, type Row } from './dom.js';

const ROWS_KEPT = 500;

function describe({ type, data }: AuditEntry): Row | undefined {
  if (type === 'tool_call') {
    const text = `${data.method} ${JSON.stringify(data.params)}`;
    if (data.allowed) return { tone: 'good', tag: 'allowed', text };
    return { tone: 'bad', tag: 'denied', text, note: data.rule };
  }
  if (type === 'tool_result' && data.outcome !== 'ok') {
    return { tone: 'ask', tag: data.outcome, text: data.method, note: data.error };
  }
  if (type === 'run_end' && data.limit) {
    const note = data.rolled_back ? "the run's changes were undone" : undefined;
    return { tone: 'ask', tag: 'stopped', text: data.limit, note };
  }
  return undefined;
}

export class AuditView {
  readonly #list = byId('audit');
  #allowed = 0;
  #denied = 0;
  #frame = 0;

  add(entry: AuditEntry): void {
    if (entry.type === 'tool_call' && entry.data.allowed) this.#allowed++;
    if (entry.type === 'tool_call' && !entry.data.allowed) this.#denied++;
    byId('audit-counts').textContent = `${this.#allowed} allowed · ${this.#denied} denied`;
    const row = describe(entry);
    if (row) this.addRow(row);
  }

  addRow(row: Row): void {
    this.#list.append(makeRow(row));
    if (this.#list.childElementCount > ROWS_KEPT) this.#list.firstElementChild!.remove();
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => (this.#list.scrollTop = this.#list.scrollHeight));
  }
}
