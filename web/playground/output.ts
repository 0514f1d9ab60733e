// A pane of output, for the terminal and for replays.
import { count, follow, make } from './dom.js';

export type Style = 'stdout' | 'stderr' | 'prompt' | 'note';
export type Piece = [text: string, style: Style];

const CHARACTERS_SHOWN = 200_000;
const PIECES_SHOWN = 5000;
const CONTROL_PICTURES = 0x2400;

/** Control characters are shown, and not obeyed. */
function asText(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, (control) => {
    return control < ' ' ? String.fromCharCode(CONTROL_PICTURES + control.charCodeAt(0)) : '�';
  });
}

export class Output {
  readonly #notice = make('div', 'note');
  readonly #text = make('div', '');
  readonly #grown: () => void;
  #size = 0;
  #dropped = 0;
  isAtLineStart = true;

  /** It goes before whatever the pane has already. */
  constructor(pane: HTMLElement) {
    pane.prepend(this.#notice, this.#text);
    this.#grown = follow(pane);
  }

  get pieces(): Piece[] {
    return [...this.#text.children].map((span) => [span.textContent, span.className as Style]);
  }

  write(text: string, style: Style): void {
    if (!text) return;
    const shown = asText(text.slice(-CHARACTERS_SHOWN));
    this.#dropped += Math.max(0, text.length - CHARACTERS_SHOWN);
    this.#text.append(make('span', style, shown));
    this.#size += shown.length;
    while (this.#size > CHARACTERS_SHOWN || this.#text.childNodes.length > PIECES_SHOWN) {
      const oldest = this.#text.firstChild!;
      const excess = this.#size > CHARACTERS_SHOWN ? this.#size - CHARACTERS_SHOWN : Infinity;
      const size = Math.min(excess, oldest.textContent!.length);
      oldest.textContent = oldest.textContent!.slice(size);
      if (!oldest.textContent) oldest.remove();
      this.#size -= size;
      this.#dropped += size;
    }
    if (this.#dropped > 0) {
      this.#notice.textContent = `Not shown: the first ${count(this.#dropped, 'character')}`;
    }
    this.isAtLineStart = text.endsWith('\n');
    this.#grown();
  }

  writeLine(text: string, style: Style): void {
    this.write(`${this.isAtLineStart ? '' : '\n'}${text}\n`, style);
  }

  replace(pieces: Piece[]): void {
    this.#text.replaceChildren();
    this.#notice.replaceChildren();
    this.#size = this.#dropped = 0;
    this.isAtLineStart = true;
    for (const piece of pieces) this.write(...piece);
  }
}
