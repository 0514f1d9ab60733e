// A tree of /workspace. A folder is listed when it is opened, and a file's button shows it.
import type { FileSystem } from 'amla-sandbox';
import { formatSize, make, messageOf, setStatus } from './dom.js';
import { showFile } from './viewer.js';

const NAMES_SHOWN = 300;

export class FileTree {
  readonly #parent: HTMLElement;
  readonly #opened = new Set<string>();
  #version = 0;

  constructor(parent: HTMLElement) {
    this.#parent = parent;
  }

  clear(note: string): void {
    this.#version++;
    this.#parent.replaceChildren(make('p', 'hint', note));
  }

  /** False if it was told to show something else meanwhile. */
  async show(fs: FileSystem): Promise<boolean> {
    const version = ++this.#version;
    const list = await this.#list(fs, '/workspace');
    if (version === this.#version) this.#parent.replaceChildren(list);
    return version === this.#version;
  }

  async #list(fs: FileSystem, folder: string): Promise<HTMLElement> {
    const note = (text: string) => make('li', 'hint', text);
    try {
      const names = await fs.list(folder);
      const shown = names.slice(0, NAMES_SHOWN).map((name) => this.#item(fs, folder, name));
      const list = make('ul', '', ...(await Promise.all(shown)));
      if (names.length === 0) list.append(note('empty'));
      if (names.length > NAMES_SHOWN) list.append(note(`and ${names.length - NAMES_SHOWN} more`));
      return list;
    } catch (error) {
      return make('ul', '', note(messageOf(error)));
    }
  }

  async #item(fs: FileSystem, folder: string, name: string): Promise<HTMLElement> {
    const path = `${folder}/${name}`;
    // A link may lead nowhere.
    const stat = await fs.stat(path).catch(() => undefined);
    if (stat?.isDirectory) return make('li', '', await this.#folder(fs, path, name));
    const size = make('span', 'hint', stat ? formatSize(stat.size) : '?');
    const button = make('button', '', make('span', '', name), size);
    button.ariaLabel = button.title = `Open ${name}`;
    button.onclick = () =>
      fs.read(path).then(
        (data) => showFile(name, data),
        (error) => setStatus(messageOf(error), true),
      );
    return make('li', '', button);
  }

  async #folder(fs: FileSystem, path: string, name: string): Promise<HTMLElement> {
    const details = make('details', '', make('summary', '', name));
    let filling: Promise<void> | undefined;
    const fill = () => (filling ??= this.#list(fs, path).then((list) => details.append(list)));
    details.open = this.#opened.has(path);
    if (details.open) await fill();
    details.ontoggle = () => {
      if (!details.open) return this.#opened.delete(path);
      this.#opened.add(path);
      return fill();
    };
    return details;
  }
}
