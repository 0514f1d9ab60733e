// The terminal. The sandbox takes whole scripts, so lines are gathered until they make one.
import { byId, messageOf } from './dom.js';
import { LineEditor } from './line-editor.js';
import { Output } from './output.js';
import { isUnfinished, type Completion } from './shell-lines.js';
import { store, type Stored } from './store.js';

export interface Shell {
  run(entry: string, signal: AbortSignal): Promise<void>;
  interrupt(): void;
  complete(line: string): Promise<Completion>;
}

export class Terminal {
  readonly output = new Output(byId('terminal'));
  readonly #line: LineEditor;
  readonly #shell: Shell;
  /** The lines of an entry that is not yet whole. */
  #held: string[] = [];
  #folder = '';
  /** Lines wait here for those before them, and Ctrl-C drops them. */
  #queue = Promise.resolve();
  #waiting = new AbortController();
  #completing: Promise<void> | undefined;

  constructor(shell: Shell, stored: Stored['terminal'] | undefined) {
    this.#shell = shell;
    const bind = (key: string, act: () => unknown) => ({ key, run: () => (act(), true) });
    this.#line = new LineEditor(byId('command'), [
      bind('Enter', () => this.#completing?.then(() => this.#enter()) ?? this.#enter()),
      bind('Tab', () => (this.#completing ??= this.#complete())),
      bind('Ctrl-l', () => this.output.replace([])),
    ]);
    this.#line.history = stored?.history ?? [];
    this.output.replace(
      stored?.pieces ?? [['Try: tool get_weather --city Oslo | jq .temp\n', 'note']],
    );
    const pane = byId('terminal');
    pane.onclick = () => getSelection()?.isCollapsed && this.#line.view.focus();
    pane.onkeydown = (event) => {
      if (event.key !== 'c' || !event.ctrlKey) return;
      // A selection is copied, but a run that is going on is stopped too.
      if (!getSelection()?.isCollapsed && pane.ariaBusy !== 'true') return;
      this.interrupt();
    };
  }

  setBusy(isBusy: boolean): void {
    byId('terminal').ariaBusy = String(isBusy);
    if (!isBusy) this.#save();
  }

  setFolder(folder: string): void {
    this.#folder = folder;
    this.#drawPrompt();
  }

  interrupt(): void {
    this.#waiting.abort();
    this.#waiting = new AbortController();
    this.#shell.interrupt();
    const line = this.#line.take();
    if (byId('terminal').ariaBusy === 'true') this.output.write('^C\n', 'note');
    else this.#echo(`${line}^C`);
    this.#held = [];
    this.#drawPrompt();
  }

  get #prompt(): string {
    return this.#held.length > 0 ? '> ' : `${this.#folder}$ `;
  }

  #drawPrompt(): void {
    byId('prompt').textContent = this.#prompt;
  }

  #save(): void {
    store.put('terminal', () => ({ history: this.#line.history, pieces: this.output.pieces }));
  }

  #echo(line: string): void {
    this.output.write(`${this.output.isAtLineStart ? '' : '\n'}${this.#prompt}`, 'prompt');
    this.output.write(`${line}\n`, 'stdout');
    byId('terminal').scrollTop = byId('terminal').scrollHeight;
  }

  #enter(): void {
    const line = this.#line.take();
    const { signal } = this.#waiting;
    this.#queue = this.#queue
      .then(() => (signal.aborted ? undefined : this.#takeLine(line, signal)))
      .catch((error) => this.output.writeLine(messageOf(error), 'stderr'));
  }

  async #takeLine(line: string, signal: AbortSignal): Promise<void> {
    this.#echo(line);
    const entry = [...this.#held, line].join('\n');
    if (!entry.trim()) return;
    const goesOn = await isUnfinished(entry);
    if (signal.aborted) return;
    this.#held = goesOn ? [...this.#held, line] : [];
    this.#drawPrompt();
    if (goesOn) return;
    this.#line.remember(entry);
    if (entry.trim() === 'clear') this.output.replace([]);
    else await this.#shell.run(`${entry}\n`, signal);
    this.#save();
  }

  async #complete(): Promise<void> {
    const { view } = this.#line;
    const at = view.state.selection.main.head;
    const line = view.state.sliceDoc(0, at);
    try {
      const { insert, candidates } = await this.#shell.complete(line);
      if (view.state.sliceDoc(0, at) !== line) return;
      const changes = view.state.changes({ from: at, insert });
      view.dispatch({ changes, selection: view.state.selection.map(changes, 1) });
      if (insert || candidates.length < 2) return;
      this.#echo(this.#line.text);
      this.output.writeLine(candidates.join('  '), 'stdout');
    } finally {
      this.#completing = undefined;
    }
  }
}
