// An instance's memory, with views that last until it grows.
import { decode, type Bytes } from './bytes.js';

/** A loop moves this many bytes in less time than it takes to make a view of them. */
const SHORT = 64;

/** Addresses and sizes may be signed, as WebAssembly gives them. The host has checked them. */
export class MemoryView {
  readonly #memory: WebAssembly.Memory;
  #bytes: Bytes;
  #words: Int32Array;

  constructor(memory: WebAssembly.Memory) {
    this.#memory = memory;
    this.#bytes = new Uint8Array(memory.buffer);
    this.#words = new Int32Array(memory.buffer);
  }

  get bytes(): Bytes {
    // A memory that grows leaves its old views empty.
    if (this.#bytes.length === 0) {
      this.#bytes = new Uint8Array(this.#memory.buffer);
      this.#words = new Int32Array(this.#memory.buffer);
    }
    return this.#bytes;
  }

  get size(): number {
    return this.bytes.length;
  }

  grow(pages: number): void {
    this.#memory.grow(pages);
  }

  view(address: number, size: number): Bytes {
    return this.bytes.subarray(address >>> 0, (address >>> 0) + (size >>> 0));
  }

  slice(address: number, size: number): Bytes {
    return this.bytes.slice(address >>> 0, (address >>> 0) + (size >>> 0));
  }

  text(address: number, size: number): string {
    return decode(this.view(address, size));
  }

  words(address: number, count: number): number[] {
    void this.bytes;
    const words = [];
    for (let i = 0; i < count; i++) words.push(this.#words[(address >>> 2) + i] ?? 0);
    return words;
  }

  copy(address: number, source: MemoryView, from: number, size: number): void {
    if (size >>> 0 > SHORT) return this.bytes.set(source.view(from, size), address >>> 0);
    const { bytes } = this;
    const theirs = source.bytes;
    for (let i = 0; i < size; i++) bytes[(address >>> 0) + i] = theirs[(from >>> 0) + i]!;
  }
}
