// Node's encodings of text, by name.

const { codedError } = require('internal/errors');
const bytes = native('bytes');

// In the order of natives/bytes.c.
const NAMES = ['utf8', 'utf16le', 'latin1', 'ascii', 'hex', 'base64', 'base64url'];
const numbers = { __proto__: null, 'utf-8': 0, 'utf-16le': 1, ucs2: 1, 'ucs-2': 1, binary: 2 };
NAMES.forEach((name, i) => (numbers[name] = i));

const isEncoding = (name) => typeof name === 'string' && name.toLowerCase() in numbers;

function numberOf(name) {
  const number = name ? (numbers[name] ?? numbers[String(name).toLowerCase()]) : 0;
  if (number === undefined)
    throw codedError(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`);
  return number;
}

// The bytes of any view or ArrayBuffer, shared. Undefined for anything else.
function bytesOf(source) {
  if (ArrayBuffer.isView(source))
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  const isBuffer = source instanceof ArrayBuffer || source instanceof SharedArrayBuffer;
  return isBuffer ? new Uint8Array(source) : undefined;
}

function joinBytes(
  parts,
  Class = Uint8Array,
  size = parts.reduce((sum, part) => sum + part.length, 0),
) {
  const joined = new Class(size);
  let offset = 0;
  for (const part of parts) {
    if (offset + part.length > size) {
      joined.set(part.subarray(0, size - offset), offset);
      break;
    }
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

// How many of the last bytes begin a character of UTF-8 without ending it.
function unfinishedUtf8(data) {
  for (let count = 1; count <= Math.min(3, data.length); count++) {
    const byte = data[data.length - count];
    if (byte < 0x80 || byte > 0xf4) break;
    if (byte >= 0xc0) return count < Math.clz32(~byte << 24) ? count : 0;
  }
  return 0;
}

// How many of the last bytes cannot be decoded until more arrive.
function unfinishedSize(data, encoding) {
  if (encoding === 'utf8') return unfinishedUtf8(data);
  if (encoding.startsWith('base64')) return data.length % 3;
  if (encoding !== 'utf16le') return 0;
  const odd = data.length % 2;
  const endsInHighSurrogate = (data[data.length - odd - 1] & 0xfc) === 0xd8;
  return endsInHighSurrogate ? odd + 2 : odd;
}

module.exports = {
  isEncoding,
  bytesOf,
  joinBytes,
  unfinishedSize,
  plainName: (name) => NAMES[numberOf(name)],
  encode: (text, name) => bytes.encode(text, numberOf(name)),
  decode: (data, name, start = 0, end = -1) => bytes.decode(data, numberOf(name), start, end),
};
