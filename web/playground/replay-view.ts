// Steps through a recording on a timeline.
import { byId, bytesOf, clip, count, download, make, messageOf, pickFiles } from './dom.js';
import { Output } from './output.js';
import { Playback, type Moment } from './playback.js';
import type { Recording } from './session.js';
import { FileTree } from './tree.js';
import type { Workbench } from './workbench.js';

const TEXT_SHOWN = 100_000;
const MARKS_SHOWN = 600;
const PLAYING = 'Playing up to here…';

function showText(id: string, text: string): void {
  const rest = text.length - TEXT_SHOWN;
  const note = rest > 0 ? [make('div', 'note', `Not shown: ${count(rest, 'more character')}`)] : [];
  byId(id).replaceChildren(text.slice(0, TEXT_SHOWN), ...note);
}

export class ReplayView {
  readonly #slider = byId<HTMLInputElement>('replay-position');
  readonly #source = byId<HTMLSelectElement>('replay-source');
  readonly #list = byId('replay-events');
  readonly #tree = new FileTree(byId('replay-files'));
  readonly #output = new Output(byId('replay-output'));
  readonly #workbench: Workbench;
  readonly #opened: Recording[] = [];
  /** Nothing stands for the sandbox as it is now. */
  #chosen: Recording | undefined;
  #playback: Playback | undefined;
  #opening = Promise.resolve();
  /** The playback that is being brought to the slider's position. */
  #catchingUp: Playback | undefined;

  constructor(workbench: Workbench) {
    this.#workbench = workbench;
    this.#slider.oninput = () => this.#goTo(this.#slider.valueAsNumber);
    this.#source.onchange = () => this.#open(this.#choices()[this.#source.selectedIndex]);
    byId('replay-back').onclick = () => this.#goTo(this.#slider.valueAsNumber - 1);
    byId('replay-forward').onclick = () => this.#goTo(this.#slider.valueAsNumber + 1);
    byId('replay-save').onclick = async () =>
      download('playground.amlarec', this.#chosen?.data ?? (await workbench.recording()));
    pickFiles('replay-open', 'replay-input', ([file]) => this.openFile(file!));
  }

  /** A recording that was chosen stays; the sandbox's own is brought up to date. */
  refresh(): void {
    const { hasRun, recordings } = this.#workbench.session;
    if (!this.#opened.includes(this.#chosen!)) this.#open(hasRun ? undefined : recordings[0]);
    this.#drawChoices();
  }

  openFile(file: File): void {
    this.#open({ title: file.name, data: file });
  }

  #choices(): (Recording | undefined)[] {
    return [undefined, ...this.#workbench.session.recordings, ...this.#opened];
  }

  #drawChoices(): void {
    const options = this.#choices().map(
      (choice) =>
        new Option(choice?.title ?? 'This sandbox, now', '', false, choice === this.#chosen),
    );
    this.#source.replaceChildren(...options);
  }

  #open(recording: Recording | undefined): void {
    const open = async () => {
      const data = await (recording ? bytesOf(recording.data) : this.#workbench.recording());
      const playback = await Playback.open(data);
      this.#playback?.close();
      this.#playback = playback;
      this.#chosen = recording;
      if (!this.#choices().includes(recording)) this.#opened.push(recording!);
      this.#drawMoments(playback.moments);
      this.#slider.max = String(playback.moments.length);
      this.#goTo(recording?.data instanceof File ? 0 : playback.moments.length);
    };
    this.#opening = this.#opening
      .then(open)
      .catch((error) => void (byId('replay-error').textContent = messageOf(error)))
      .then(() => this.#drawChoices());
  }

  #drawMoments(moments: Moment[]): void {
    const rows = document.createDocumentFragment();
    const marks = new Map<number, HTMLElement>();
    for (const [index, { tone, tag, summary }] of moments.entries()) {
      const row = make(
        'li',
        `row ${tone}`,
        make('b', 'tag', tag),
        make('span', '', clip(summary, 160)),
      );
      row.onclick = () => this.#goTo(index + 1);
      rows.append(row);
      // Where moments share a mark, a denial or a failure shows.
      const place = Math.round((MARKS_SHOWN * (index + 1)) / moments.length);
      if (marks.has(place) && tone !== 'bad') continue;
      const mark = make('i', tone);
      mark.style.left = `${(100 * place) / MARKS_SHOWN}%`;
      marks.set(place, mark);
    }
    this.#list.replaceChildren(rows);
    byId('replay-marks').replaceChildren(...marks.values());
  }

  #goTo(wanted: number): void {
    const playback = this.#playback;
    if (!playback) return;
    this.#slider.value = String(wanted);
    const position = this.#slider.valueAsNumber;
    const { moments } = playback;
    const moment = moments[position - 1];
    const start = moment && moments[moment.start]!.event;
    this.#list.querySelector('[aria-current]')?.removeAttribute('aria-current');
    const row = this.#list.children[position - 1] as HTMLElement | undefined;
    row?.setAttribute('aria-current', 'step');
    this.#reveal(row);
    byId('replay-where').textContent =
      this.#slider.ariaValueText = `event ${position} of ${moments.length}`;
    byId('replay-error').textContent = '';
    showText('replay-script', start?.type === 'start' ? start.script : '');
    showText('replay-detail', moment?.detail ?? 'A new sandbox.');
    this.#output.replace(playback.outputAt(position) ?? [[PLAYING, 'note']]);
    this.#tree.clear(PLAYING);
    if (this.#catchingUp !== playback) void this.#catchUp(playback);
  }

  /** Unlike scrollIntoView, this leaves the page where it is, with the slider under the finger. */
  #reveal(row: HTMLElement | undefined): void {
    const list = this.#list;
    if (!row) return list.scrollTo(0, 0);
    const least = row.offsetTop + row.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, least), row.offsetTop);
  }

  /** Goes to where the slider is by now, so that dragging it skips the places in between. */
  async #catchUp(playback: Playback): Promise<void> {
    this.#catchingUp = playback;
    const isAt = (position: number) => position === this.#slider.valueAsNumber;
    try {
      while (playback === this.#playback) {
        const position = this.#slider.valueAsNumber;
        const output = playback.outputAt(position);
        if (!output) {
          await playback.playNext();
          continue;
        }
        this.#output.replace(output);
        const fs = await playback.filesAt(position);
        if (isAt(position) && (await this.#tree.show(fs))) break;
      }
    } catch (error) {
      if (playback !== this.#playback) return;
      byId('replay-error').textContent = messageOf(error);
      this.#output.replace(playback.outputAt(this.#slider.valueAsNumber) ?? []);
      this.#tree.clear('');
    }
    if (this.#catchingUp === playback) this.#catchingUp = undefined;
  }
}
