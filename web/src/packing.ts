// Messages as 16-bit units in shared memory. Each value is a tag, and then what that tag needs.

const Tag = {
  undefined: 0,
  null: 1,
  false: 2,
  true: 3,
  number: 4,
  count: 5,
  string: 6,
  bytes: 7,
  array: 8,
  object: 9,
  map: 10,
  newWord: 11,
  word: 12,
  /** This and those above it are themselves, less this. */
  small: 16,
} as const;
const UNIT_MAX = 0xffff;
/** The most that a value takes before its contents. */
const HEAD_UNITS = 5;

/** Keys and names repeat, so each is spelt out once, and then goes by its number. */
const WORD = /^[A-Za-z]+$/;
const LONGEST_WORD = 24;
const MOST_WORDS = 1024;

/** What it packs must be unpacked, all and in order, by one other. */
export class Packing {
  readonly #units: Uint16Array;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  readonly #wordsSent = new Map<string, number>();
  readonly #wordsRead: string[] = [];
  #at = 0;
  #end = 0;

  constructor(memory: SharedArrayBuffer) {
    this.#units = new Uint16Array(memory);
    this.#bytes = new Uint8Array(memory);
    this.#view = new DataView(memory);
  }

  /** False if it does not fit in `size` bytes, which must be under 64 KiB, or is not plain data. */
  pack(value: unknown, address: number, size: number): boolean {
    this.#at = address / 2;
    this.#end = (address + size) / 2 - HEAD_UNITS;
    const known = this.#wordsSent.size;
    if (this.#write(value)) return true;
    for (const [word, index] of this.#wordsSent) if (index >= known) this.#wordsSent.delete(word);
    return false;
  }

  unpack(address: number): unknown {
    this.#at = address / 2;
    return this.#read();
  }

  #put(unit: number): true {
    this.#units[this.#at++] = unit;
    return true;
  }

  #write(value: unknown): boolean {
    if (this.#at > this.#end) return false;
    if (typeof value === 'string') return this.#writeString(value);
    if (typeof value === 'number') return this.#writeNumber(value);
    if (typeof value === 'boolean') return this.#put(value ? Tag.true : Tag.false);
    if (typeof value === 'object') return value ? this.#writeObject(value) : this.#put(Tag.null);
    if (typeof value !== 'bigint') return value === undefined && this.#put(Tag.undefined);
    this.#put(Tag.count);
    this.#view.setBigUint64(2 * this.#skip(4), value);
    return value === BigInt.asUintN(64, value);
  }

  #writeNumber(value: number): boolean {
    if (Object.is(value, value & UNIT_MAX) && Tag.small + value <= UNIT_MAX) {
      return this.#put(Tag.small + value);
    }
    this.#put(Tag.number);
    this.#view.setFloat64(2 * this.#skip(4), value);
    return true;
  }

  #writeString(text: string): boolean {
    const { length } = text;
    const words = length <= LONGEST_WORD ? this.#wordsSent : undefined;
    const index = words?.get(text);
    if (index !== undefined) return this.#put(Tag.word) && this.#put(index);
    if (this.#at + length > this.#end) return false;
    const isWord = words && words.size < MOST_WORDS && WORD.test(text);
    if (isWord) words.set(text, words.size);
    this.#put(isWord ? Tag.newWord : Tag.string);
    this.#put(length);
    const units = this.#units;
    const start = this.#skip(length);
    for (let i = 0; i < length; i++) units[start + i] = text.charCodeAt(i);
    return true;
  }

  #writeObject(value: object): boolean {
    if (value instanceof Uint8Array) {
      if (this.#at + value.length / 2 > this.#end) return false;
      this.#put(Tag.bytes);
      this.#put(value.length);
      this.#bytes.set(value, 2 * this.#skip((value.length + 1) >> 1));
      return true;
    }
    if (Array.isArray(value)) {
      this.#put(Tag.array);
      this.#put(value.length);
      for (const item of value) if (!this.#write(item)) return false;
      return true;
    }
    if (value instanceof Map) return this.#put(Tag.map) && this.#write([...value]);
    if (value.constructor !== Object) return false;
    this.#put(Tag.object);
    const countAt = this.#skip(1);
    let count = 0;
    for (const key in value) {
      if (!this.#write(key) || !this.#write(value[key as never])) return false;
      count++;
    }
    this.#units[countAt] = count;
    return true;
  }

  /** Gives where those units start. */
  #skip(count: number): number {
    return (this.#at += count) - count;
  }

  #take(): number {
    return this.#units[this.#at++]!;
  }

  #read(): unknown {
    const tag = this.#take();
    switch (tag) {
      case Tag.undefined:
        return undefined;
      case Tag.null:
        return null;
      case Tag.false:
      case Tag.true:
        return tag === Tag.true;
      case Tag.number:
        return this.#view.getFloat64(2 * this.#skip(4));
      case Tag.count:
        return this.#view.getBigUint64(2 * this.#skip(4));
      case Tag.string:
        return this.#readString(this.#take());
      case Tag.newWord:
        this.#wordsRead.push(this.#readString(this.#take()));
        return this.#wordsRead.at(-1);
      case Tag.word:
        return this.#wordsRead[this.#take()];
      case Tag.bytes:
        return this.#readBytes(this.#take());
      case Tag.array: {
        const items = [];
        for (let left = this.#take(); left > 0; left--) items.push(this.#read());
        return items;
      }
      case Tag.object: {
        const members: Record<string, unknown> = {};
        for (let left = this.#take(); left > 0; left--)
          members[this.#read() as string] = this.#read();
        return members;
      }
      case Tag.map:
        return new Map(this.#read() as [unknown, unknown][]);
      default:
        return tag - Tag.small;
    }
  }

  #readBytes(size: number): Uint8Array {
    const shared = this.#bytes;
    const start = 2 * this.#skip((size + 1) >> 1);
    // Node's `slice` is several times slower on shared memory.
    const bytes = new Uint8Array(size);
    for (let i = 0; i < size; i++) bytes[i] = shared[start + i]!;
    return bytes;
  }

  #readString(length: number): string {
    const units = this.#units;
    const start = this.#skip(length);
    // Arguments are spread from a plain array several times quicker than from a typed one.
    const codes = new Array<number>(length);
    for (let i = 0; i < length; i++) codes[i] = units[start + i]!;
    return Reflect.apply(String.fromCharCode, null, codes);
  }
}
