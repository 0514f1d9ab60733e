// As much of WebAssembly's binary format as it takes to adapt a module while it is loaded.
import { concat, encode, type Bytes } from './bytes.js';
import { SandboxError } from './errors.js';

export const Section = {
  type: 1,
  import: 2,
  function: 3,
  table: 4,
  memory: 5,
  global: 6,
  export: 7,
  code: 10,
} as const;
export const Kind = { function: 0, table: 1, memory: 2, global: 3 } as const;
export const Type = { i32: 0x7f, i64: 0x7e, funcref: 0x70, function: 0x60 } as const;
export const Op = {
  if: 0x04,
  end: 0x0b,
  return: 0x0f,
  call: 0x10,
  callIndirect: 0x11,
  localGet: 0x20,
  globalGet: 0x23,
  globalSet: 0x24,
  i32Const: 0x41,
  i64Const: 0x42,
  lessThan: 0x48,
} as const;
/** The type of a block that leaves nothing. */
export const EMPTY = 0x40;
export const NOT_OURS = "a .wasm file is not one of the sandbox's modules";

const HEADER = [0, ...encode('asm'), 1, 0, 0, 0];

export class Reader {
  at = 0;

  constructor(readonly bytes: Bytes) {}

  number(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      if (byte === undefined) throw new SandboxError("one of the sandbox's modules is cut short");
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  /** Bytes that follow their count. */
  sized(): Bytes {
    const size = this.number();
    return this.bytes.subarray(this.at, (this.at += size));
  }

  list<Item>(read: (reader: Reader) => Item): Item[] {
    return Array.from({ length: this.number() }, () => read(this));
  }
}

export function number(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...number(value >>> 7)];
}

export function sized(bytes: Iterable<number> & { length: number }): number[] {
  return [...number(bytes.length), ...bytes];
}

export function name(text: string): number[] {
  return sized(encode(text));
}

export function signature(parameters: number[], results: number[]): number[] {
  return [Type.function, ...sized(parameters), ...sized(results)];
}

export function localGets(count: number): number[] {
  return Array.from({ length: count }, (_, index) => [Op.localGet, index]).flat();
}

/** A module as its sections, in order. */
export class Binary {
  #sections: { id: number; body: Bytes }[] = [];

  constructor(bytes?: Bytes) {
    if (!bytes) return;
    if (HEADER.some((byte, at) => bytes[at] !== byte)) throw new SandboxError(NOT_OURS);
    const reader = new Reader(bytes.subarray(HEADER.length));
    while (reader.at < reader.bytes.length) {
      this.#sections.push({ id: reader.number(), body: reader.sized() });
    }
  }

  read(id: number): Reader {
    return new Reader(this.#find(id).body);
  }

  replace(id: number, body: Bytes): void {
    this.#find(id).body = body;
  }

  remove(id: number): void {
    this.#sections = this.#sections.filter((section) => section.id !== id);
  }

  /** Adds to a section that is a list, and gives the item's index. A new section goes last. */
  append(id: number, item: number[]): number {
    if (!this.#sections.some((section) => section.id === id)) {
      this.#sections.push({ id, body: Uint8Array.of(0) });
    }
    const reader = this.read(id);
    const count = reader.number();
    this.replace(id, concat([number(count + 1), reader.bytes.subarray(reader.at), item]));
    return count;
  }

  encode(): Bytes {
    const parts = this.#sections.flatMap(({ id, body }) => [[id, ...number(body.length)], body]);
    return concat([HEADER, ...parts]);
  }

  #find(id: number) {
    const section = this.#sections.find((section) => section.id === id);
    if (!section) throw new SandboxError(NOT_OURS);
    return section;
  }
}
