export type Bytes = Uint8Array<ArrayBuffer>;

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function encode(text: string): Bytes {
  return encoder.encode(text) as Bytes;
}

/** `to` must have three bytes for each of the text's units. Gives how many it took. */
export function encodeInto(text: string, to: Bytes): number {
  return encoder.encodeInto(text, to).written;
}

export function decode(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

/** Always a copy: the caller may change theirs, and a small view can hold a large buffer. */
export function toBytes(data: string | Uint8Array, what: string): Bytes {
  if (typeof data === 'string') return encode(data);
  if (data instanceof Uint8Array) return new Uint8Array(data);
  throw new TypeError(`${what} must be a string or a Uint8Array`);
}

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

export function toHex(bytes: Uint8Array): string {
  let text = '';
  for (const byte of bytes) text += HEX[byte];
  return text;
}

export function toBase64(bytes: Uint8Array): string {
  let text = '';
  for (let at = 0; at < bytes.length; at += 8192) {
    text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  }
  return btoa(text);
}

export function fromBase64(text: string): Bytes {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

export function concat(parts: readonly ArrayLike<number>[]): Bytes {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
