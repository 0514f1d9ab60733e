// The audit trail: one row for each call, with its outcome.
import type { AuditEntry } from 'amla-sandbox';
import { formatValue, parseExactly, summarize } from './calls.js';
import { byId, clip, download, follow, formatSize, make, type Tone } from './dom.js';
import { store } from './store.js';

interface Call {
  row: HTMLLIElement;
  /** The data of all its entries, the later over the earlier. */
  data: Record<string, any>;
  /** What the filter looks in. */
  text: string;
}

function outcomeOf(data: Call['data']): [tag: string, tone: Tone] {
  if (data.allowed === false) return ['denied', 'bad'];
  if (data.outcome === 'ok') return ['ok', 'good'];
  if (data.outcome) return [data.outcome, 'ask'];
  return [data.allowed ? 'running' : 'asked', 'info'];
}

/** The trail has only the start of large arguments that no tool was given. */
function startOf({ params_start, omitted_bytes }: Call['data']): string {
  if (!params_start) return '';
  return `${clip(params_start, 160)} (${formatSize(omitted_bytes)}, of which the trail has the start)`;
}

export class AuditView {
  readonly #list = byId('audit');
  readonly #filter = byId<HTMLInputElement>('audit-filter');
  readonly #grown = follow(this.#list);
  /** Each entry as the host wrote it. */
  readonly #entries: string[] = [];
  readonly #calls = new Map<string, Call>();
  readonly #counts = { allowed: 0, denied: 0 };

  constructor(stored: string[] = []) {
    this.#filter.oninput = () => this.#calls.forEach((call) => this.#sift(call));
    byId('audit-export').onclick = () =>
      download('audit.jsonl', this.#entries.map((json) => `${json}\n`).join(''));
    for (const json of stored) this.#take(json);
  }

  add(json: string): void {
    this.#take(json);
    store.put('audit', () => this.#entries);
  }

  #take(json: string): void {
    this.#entries.push(json);
    const { type, data } = parseExactly(json) as AuditEntry;
    if (type === 'tool_call') this.#counts[data.allowed ? 'allowed' : 'denied']++;
    const { allowed, denied } = this.#counts;
    byId('audit-counts').textContent = `${allowed} allowed · ${denied} denied`;
    if (data.key) {
      this.#update(data);
    } else if (type === 'run_end' && data.limit) {
      const text = `${data.limit}${data.rolled_back ? ": the run's changes were undone" : ''}`;
      this.#list.append(make('li', 'ask', make('div', 'row', make('b', 'tag', 'stopped'), text)));
    }
    this.#grown();
  }

  #update(news: Call['data']): void {
    let call = this.#calls.get(news.key);
    if (!call) {
      call = { row: this.#list.appendChild(make('li', '')), data: {}, text: '' };
      this.#calls.set(news.key, call);
    }
    const data = Object.assign(call.data, news);
    const [tag, tone] = outcomeOf(data);
    const params = data.params ? summarize(data.params) : startOf(data);
    const note = data.rule ?? data.error ?? (data.approved ? 'you allowed it' : '');
    const summary = make(
      'summary',
      'row',
      make('b', 'tag', tag),
      make('span', '', `${data.method} ${params}`),
    );
    if (note) summary.append(make('span', 'note', clip(note, 300)));
    const whole = make('pre', '');
    const details = make('details', '', summary, whole);
    details.ontoggle = () => (whole.textContent = formatValue(data, 2));
    details.open = call.row.querySelector('details')?.open ?? false;
    call.row.className = tone;
    call.row.replaceChildren(details);
    call.text =
      `${tag} ${data.method} ${formatValue(data.params ?? data.params_start)} ${note}`.toLowerCase();
    this.#sift(call);
  }

  #sift({ row, text }: Call): void {
    const words = this.#filter.value.toLowerCase().split(/\s+/);
    row.hidden = !words.every((word) => text.includes(word));
  }
}
