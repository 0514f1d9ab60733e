// Steps through a recording on a timeline.
import { Replay, type ReplayEvent } from 'amla-sandbox';
import { byId, clip, download, formatSize, make, makeRow, messageOf, pickFiles } from './dom.js';
import type { Row } from './dom.js';
import { FileTree } from './tree.js';

const TEXT_SHOWN = 100_000;
/** Events listed on each side of the present one, and marks on the timeline. */
const ROWS_AROUND = 150;
const MARKS_SHOWN = 600;

function detailOf(event: ReplayEvent): string {
  switch (event.type) {
    case 'start':
      return event.script;
    case 'call':
      return `${event.method} ${event.params}`;
    case 'answer':
      if (event.outcome === 'bytes') return formatSize(event.value.length);
      return new TextDecoder().decode(event.value.subarray(0, TEXT_SHOWN));
    case 'file':
      return event.action === 'write' ? `${event.path}, ${formatSize(event.size)}` : event.path;
    case 'end':
      return `exit code ${event.exitCode}${event.limit ? `, stopped by ${event.limit}` : ''}`;
    case 'step':
      return 'the script computed';
    case 'load':
      return 'a saved sandbox was loaded';
  }
}

function rowOf(event: ReplayEvent): Row {
  const text = clip(detailOf(event), 90);
  switch (event.type) {
    case 'start':
      return { tone: 'info', tag: `run ${event.run + 1}`, text };
    case 'call':
      return { tone: 'ask', tag: 'call', text };
    case 'answer':
      if (['json', 'text', 'bytes'].includes(event.outcome)) {
        return { tone: 'good', tag: 'answer', text };
      }
      return { tone: 'bad', tag: event.outcome === 'denied' ? 'denied' : 'error', text };
    case 'end':
      return { tone: event.exitCode === 0 ? 'info' : 'bad', tag: 'end', text };
    default:
      return { tone: '', tag: event.type === 'file' ? event.action : event.type, text };
  }
}

export class ReplayView {
  readonly #slider = byId<HTMLInputElement>('replay-position');
  readonly #tree = new FileTree(byId('replay-files'));
  readonly #ownRecording: () => Promise<Uint8Array<ArrayBuffer>>;
  #replay: Replay | undefined;
  #isFromFile = false;
  #work = Promise.resolve();
  #shown = -1;

  constructor(ownRecording: () => Promise<Uint8Array<ArrayBuffer>>) {
    this.#ownRecording = ownRecording;
    this.#slider.oninput = () => this.#goTo(this.#slider.valueAsNumber);
    byId('replay-back').onclick = () => this.#goTo(this.#slider.valueAsNumber - 1);
    byId('replay-forward').onclick = () => this.#goTo(this.#slider.valueAsNumber + 1);
    byId('replay-own').onclick = () => this.#open(ownRecording, false);
    byId('replay-save').onclick = () =>
      this.#queue(async () => download('playground.amlarec', await ownRecording()));
    pickFiles('replay-open', 'replay-input', ([file]) => this.openFile(file!));
  }

  /** A recording that was opened stays; the sandbox's own is brought up to date. */
  refresh(): void {
    if (!this.#isFromFile) this.#open(this.#ownRecording, false);
  }

  openFile(file: File): void {
    this.#open(async () => new Uint8Array(await file.arrayBuffer()), true);
  }

  #queue(work: () => Promise<void>): void {
    const error = byId('replay-error');
    this.#work = this.#work
      .then(work)
      .catch((cause) => void (error.textContent = messageOf(cause)));
  }

  #open(read: () => Promise<Uint8Array>, isFromFile: boolean): void {
    this.#queue(async () => {
      const replay = await Replay.open(await read());
      this.#replay?.close();
      this.#replay = replay;
      this.#isFromFile = isFromFile;
      this.#shown = -1;
      this.#drawMarks(replay.events);
      this.#slider.max = String(replay.events.length);
      this.#slider.value = isFromFile ? '0' : this.#slider.max;
      await this.#show();
    });
  }

  #drawMarks(events: readonly ReplayEvent[]): void {
    const stride = Math.ceil(events.length / MARKS_SHOWN);
    const marks = events.flatMap((event, index) => {
      if (index % stride !== 0) return [];
      const mark = make('i', rowOf(event).tone);
      mark.style.left = `${(100 * (index + 1)) / events.length}%`;
      return mark;
    });
    byId('replay-marks').replaceChildren(...marks);
  }

  #goTo(position: number): void {
    this.#slider.value = String(position);
    this.#queue(() => this.#show());
  }

  /** Shows where the slider is by now, so that dragging it skips the places in between. */
  async #show(): Promise<void> {
    const replay = this.#replay;
    const position = this.#slider.valueAsNumber;
    if (!replay || position === this.#shown) return;
    this.#shown = position;
    const event = replay.events[position - 1];
    const output = byId('replay-output');
    this.#drawEvents(replay.events, position);
    byId('replay-error').textContent = '';
    byId('replay-detail').textContent = event
      ? clip(detailOf(event), TEXT_SHOWN)
      : 'A new sandbox.';
    try {
      const { stdout, stderr } = await replay.seek(position);
      const errors = make('span', 'stderr', clip(stderr, TEXT_SHOWN));
      output.replaceChildren(clip(stdout, TEXT_SHOWN), errors);
      await this.#tree.show(replay.fs);
    } catch (error) {
      output.replaceChildren();
      byId('replay-files').replaceChildren();
      throw error;
    } finally {
      const where = `event ${position} of ${replay.events.length}`;
      byId('replay-where').textContent = this.#slider.ariaValueText = where;
    }
  }

  #drawEvents(events: readonly ReplayEvent[], position: number): void {
    const first = Math.max(0, position - ROWS_AROUND);
    const rows = events.slice(first, position + ROWS_AROUND).map((event, index) => {
      const row = makeRow(rowOf(event));
      row.onclick = () => this.#goTo(first + index + 1);
      return row;
    });
    byId('replay-events').replaceChildren(...rows);
    const current = rows[position - first - 1];
    current?.setAttribute('aria-current', 'step');
    current?.scrollIntoView({ block: 'nearest' });
  }
}
