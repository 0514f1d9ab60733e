// The host's C on the owner's thread, for what needs no sandbox and so runs no script.
import { decode, type Bytes } from './bytes.js';
import { Engine } from './engine.js';
import { HostFailure, toError } from './errors.js';
import { Host, type Argument, type Value } from './host.js';
import { loadModules } from './platform.js';

export class Library {
  static #loaded: Library | undefined;
  readonly #host: Host;

  private constructor(host: Host) {
    this.#host = host;
  }

  static async load(): Promise<Library> {
    const modules = await loadModules();
    return (Library.#loaded ??= new Library(new Host(new Engine(modules, false, () => undefined))));
  }

  call<Values extends Value[] | [] = []>(name: string, ...args: Argument[]): Values {
    try {
      return this.#host.call<Values>(name, ...args);
    } catch (error) {
      throw error instanceof HostFailure ? toError(error) : error;
    }
  }

  bytes(name: string, ...args: Argument[]): Bytes {
    return this.call<[Bytes]>(name, ...args)[0];
  }

  json(name: string, ...args: Argument[]): any {
    return JSON.parse(decode(this.bytes(name, ...args)));
  }

  /** Calls an export that takes tools and some JSON, and gives JSON. */
  withTools(name: string, definitions: string | null, json: string): string {
    const [tools] = definitions ? this.call<[number]>('toolsNew', definitions) : [0];
    try {
      return decode(this.bytes(name, tools, json));
    } finally {
      if (tools) this.call('toolsRelease', tools);
    }
  }
}
