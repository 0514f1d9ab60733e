// xterm.js with a line editor. The sandbox takes whole scripts, so a line is sent on Enter.
import { FitAddon } from '@xterm/addon-fit';
import { Terminal, type IMarker } from '@xterm/xterm';

const Style = { plain: '', prompt: '\x1b[1;32m', error: '\x1b[31m', note: '\x1b[90m' } as const;
const RESET = '\x1b[0m';
const SAVE_CURSOR = '\x1b7';
const RESTORE_CURSOR = '\x1b8';
const CONTROL_PICTURES = 0x2400;

/** Output cannot move the cursor, hide text or make links: control characters are shown. */
function asText(text: string): string {
  return text.replace(/\r(?=\n)|[\0-\x08\x0b-\x1f\x7f-\x9f]/g, (control, at: number) => {
    if (control === '\r' && text[at + 1] === '\n') return '';
    return control < ' ' ? String.fromCharCode(CONTROL_PICTURES + control.charCodeAt(0)) : '�';
  });
}

export class Console {
  readonly #terminal: Terminal;
  readonly #submit: (line: string) => Promise<void>;
  readonly #history: string[] = [];
  #historyAt = 0;
  /** The characters on each side of the cursor. */
  #before: string[] = [];
  #after: string[] = [];
  /** Where the prompt starts, while one is shown. */
  #promptRow: IMarker | undefined;
  #isAtLineStart = true;
  #isBusy = false;
  /** Keys are taken one at a time, since xterm.js moves its cursor some time after a write. */
  #keys = Promise.resolve();

  constructor(parent: HTMLElement, submit: (line: string) => Promise<void>, interrupt: () => void) {
    const css = (name: string) => getComputedStyle(parent).getPropertyValue(name);
    this.#submit = submit;
    this.#terminal = new Terminal({
      convertEol: true,
      fontFamily: css('--mono'),
      fontSize: 13,
      lineHeight: 1.2,
      theme: {
        background: css('--panel'),
        foreground: css('--text'),
        green: css('--green'),
        brightGreen: css('--green'),
        red: css('--red'),
        brightBlack: css('--dim'),
      },
    });
    const fit = new FitAddon();
    this.#terminal.loadAddon(fit);
    this.#terminal.open(parent);
    fit.fit();
    new ResizeObserver(() => parent.clientHeight > 0 && fit.fit()).observe(parent);
    this.#terminal.attachCustomKeyEventHandler((event) => !this.#isForBrowser(event));
    this.#terminal.onData((data) => {
      if (data === '\x03' && this.#isBusy) interrupt();
      else this.#keys = this.#keys.then(() => this.#take(data));
    });
  }

  write(text: string, style: keyof typeof Style = 'plain'): void {
    if (!text) return;
    this.#terminal.write(Style[style] + asText(text) + RESET);
    this.#isAtLineStart = text.endsWith('\n');
  }

  writeLine(text: string, style: keyof typeof Style): void {
    this.write(`${this.#isAtLineStart ? '' : '\n'}${text}\n`, style);
  }

  /** Gives `work` the screen, and then shows the prompt again with what had been typed. */
  occupy(work: () => Promise<void>): Promise<void> {
    const done = this.#keys.then(() => this.#occupy(work));
    this.#keys = done.catch(() => {});
    return done;
  }

  #isForBrowser({ key, ctrlKey }: KeyboardEvent): boolean {
    const isCopy = ctrlKey && key === 'c' && this.#terminal.hasSelection();
    return key === 'Tab' || isCopy || (ctrlKey && key === 'v');
  }

  async #occupy(work: () => Promise<void>): Promise<void> {
    await this.#erasePrompt();
    this.#isBusy = true;
    try {
      await work();
    } finally {
      this.#isBusy = false;
      await this.#send(this.#isAtLineStart ? '' : '\n');
      this.#isAtLineStart = true;
      await this.#drawPrompt();
    }
  }

  #send(data: string): Promise<void> {
    return new Promise((resolve) => this.#terminal.write(RESET + data, resolve));
  }

  async #erasePrompt(): Promise<void> {
    if (!this.#promptRow) return;
    const { baseY, cursorY } = this.#terminal.buffer.active;
    const rows = baseY + cursorY - this.#promptRow.line;
    this.#promptRow.dispose();
    this.#promptRow = undefined;
    await this.#send(`${rows > 0 ? `\x1b[${rows}A` : ''}\r\x1b[J`);
  }

  async #drawPrompt(): Promise<void> {
    this.#promptRow = this.#terminal.registerMarker();
    const [before, after] = [this.#before, this.#after].map((part) => asText(part.join('')));
    await this.#send(`${Style.prompt}$ ${RESET}${before}${SAVE_CURSOR}${after}${RESTORE_CURSOR}`);
  }

  #takeLine(): string {
    const line = [...this.#before, ...this.#after].join('');
    this.#before = [];
    this.#after = [];
    return line;
  }

  async #enter(isAbandoned: boolean): Promise<void> {
    const line = this.#takeLine();
    this.write('$ ', 'prompt');
    this.write(isAbandoned ? `${line}^C\n` : `${line}\n`);
    if (isAbandoned || !line.trim()) return;
    this.#historyAt = this.#history.push(line);
    if (line.trim() === 'clear') await this.#clear();
    else await this.#submit(line);
  }

  #clear(): Promise<void> {
    return this.#send('\x1b[2J\x1b[3J\x1b[H');
  }

  async #take(key: string): Promise<void> {
    if (key === '\r' || key === '\x03') return this.#occupy(() => this.#enter(key === '\x03'));
    if (key === '\x0c') return this.#occupy(() => this.#clear());
    await this.#erasePrompt();
    this.#edit(key);
    await this.#drawPrompt();
  }

  #recall(step: number): void {
    const at = this.#historyAt + step;
    if (at < 0 || at > this.#history.length) return;
    this.#historyAt = at;
    this.#before = [...(this.#history[at] ?? '')];
    this.#after = [];
  }

  #edit(key: string): void {
    switch (key) {
      case '\x7f': // Backspace
        return void this.#before.pop();
      case '\x1b[3~': // Delete
        return void this.#after.shift();
      case '\x1b[D':
        return void this.#after.unshift(...this.#before.splice(-1));
      case '\x1b[C':
        return void this.#before.push(...this.#after.splice(0, 1));
      case '\x1b[A':
        return this.#recall(-1);
      case '\x1b[B':
        return this.#recall(1);
      case '\x1b[H': // Home
      case '\x01':
        return void (this.#after = [...this.#takeLine()]);
      case '\x1b[F': // End
      case '\x05':
        return void (this.#before = [...this.#takeLine()]);
      case '\x15': // Ctrl-U
        return void (this.#before = []);
      case '\x0b': // Ctrl-K
        return void (this.#after = []);
      default:
        if (key.startsWith('\x1b') || (key.length === 1 && key < ' ')) return;
        this.#before = [...this.#before, ...key.replaceAll('\r', '\n')];
    }
  }
}
