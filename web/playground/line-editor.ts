// The terminal's input line: CodeMirror, with the keys and the history of bash.
import * as commands from '@codemirror/commands';
import { EditorView, keymap, type Command, type KeyBinding } from '@codemirror/view';
import { LOOK, replaceText } from './editor.js';

const HISTORY_KEPT = 1000;

export class LineEditor {
  readonly view: EditorView;
  history: string[] = [];
  /** How many entries back the line is from, and the edits to those that have been visited. */
  #back = 0;
  readonly #edits = new Map<number, string>();
  /** What Ctrl-R looks for, until the line is edited. */
  #search: { text: string; found: string } | undefined;
  #killed = '';

  /** `keys` are the terminal's own. */
  constructor(parent: HTMLElement, keys: KeyBinding[]) {
    const kill = (command: Command) => () => this.#kill(command);
    const insert = (text = '') => (
      this.view.dispatch(this.view.state.replaceSelection(text)),
      true
    );
    const editing: Record<string, Command> = {
      ArrowUp: () => this.#recall(1),
      ArrowDown: () => this.#recall(-1),
      'Ctrl-p': () => this.#recall(1),
      'Ctrl-n': () => this.#recall(-1),
      'Ctrl-r': () => this.#searchBack(),
      'Ctrl-a': commands.cursorLineStart,
      'Ctrl-e': commands.cursorLineEnd,
      'Ctrl-b': commands.cursorCharLeft,
      'Ctrl-f': commands.cursorCharRight,
      'Ctrl-d': commands.deleteCharForward,
      'Ctrl-t': commands.transposeChars,
      'Alt-b': commands.cursorGroupLeft,
      'Alt-f': commands.cursorGroupRight,
      'Alt-d': kill(commands.deleteGroupForward),
      'Alt-Backspace': kill(commands.deleteGroupBackward),
      'Ctrl-w': kill(deleteWord),
      'Ctrl-u': kill(commands.deleteToLineStart),
      'Ctrl-k': kill(commands.deleteToLineEnd),
      'Ctrl-y': () => insert(this.#killed),
      'Alt-.': () => insert(this.history.at(-1)?.match(/\S+$/)?.[0]),
    };
    // The arrows fall through to move within a line of several rows.
    const bound = Object.entries(editing).map(([key, run]) => ({ key, run, preventDefault: true }));
    const extensions = [
      keymap.of([...keys, ...bound, ...commands.standardKeymap]),
      LOOK,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': 'Command', enterkeyhint: 'go' }),
    ];
    this.view = new EditorView({ parent, extensions });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Empties the line, and gives what it held. */
  take(): string {
    const { text } = this;
    replaceText(this.view, '');
    this.#back = 0;
    this.#edits.clear();
    this.#search = undefined;
    return text;
  }

  remember(entry: string): void {
    if (entry !== this.history.at(-1)) this.history = [...this.history, entry].slice(-HISTORY_KEPT);
  }

  #kill(command: Command): boolean {
    const before = this.text;
    command(this.view);
    const { head } = this.view.state.selection.main;
    this.#killed = before.slice(head, head + before.length - this.text.length) || this.#killed;
    return true;
  }

  #visit(back: number): void {
    this.#edits.set(this.#back, this.text);
    this.#back = back;
    replaceText(this.view, this.#edits.get(back) ?? this.history.at(-back)!);
  }

  #recall(step: 1 | -1): boolean {
    const { doc, selection } = this.view.state;
    const isAtEdge = doc.lineAt(selection.main.head).number === (step === 1 ? 1 : doc.lines);
    const isAsRecalled = this.#back > 0 && this.text === this.history.at(-this.#back);
    if (!isAtEdge && !isAsRecalled) return false;
    const back = this.#back + step;
    if (back >= 0 && back <= this.history.length) this.#visit(back);
    return true;
  }

  #searchBack(): boolean {
    const text = this.#search?.found === this.text ? this.#search.text : this.text;
    const earlier = this.history.slice(0, this.history.length - this.#back);
    const at = earlier.findLastIndex((entry) => entry.includes(text));
    if (at >= 0) this.#visit(this.history.length - at);
    this.#search = { text, found: this.text };
    return true;
  }
}

/** Back to the last space, where CodeMirror's own commands stop at punctuation. */
function deleteWord(view: EditorView): boolean {
  const to = view.state.selection.main.head;
  view.dispatch({ changes: { from: view.state.sliceDoc(0, to).search(/\S*\s*$/), to } });
  return true;
}
