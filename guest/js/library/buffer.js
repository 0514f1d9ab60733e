const { checkInteger, checkType, outOfRange } = require('internal/checks');
const { bytesOf, decode, encode, isEncoding, joinBytes, plainName } = require('internal/encodings');
const { codedError, invalidType } = require('internal/errors');
const { compare, find, isAscii, isUtf8, utf8Size } = native('bytes');

const MAX_LENGTH = 2 ** 31 - 1;
const INSPECT_MAX_BYTES = 50;
// How many values an integer of each size in bytes can have.
const SPANS = [0, 1, 2, 3, 4, 5, 6].map((size) => 256 ** size);
const BYTES = 'an instance of Buffer or Uint8Array';

function checkBytes(value, name) {
  if (!(value instanceof Uint8Array)) throw invalidType(name, BYTES, value);
  return value;
}

function needleOf(value, encoding) {
  if (typeof value === 'string') return new Uint8Array(encode(value, encoding));
  return typeof value === 'number' ? Uint8Array.of(value) : checkBytes(value, 'value');
}

// Where a search starts. `offset` may count from the end, or be the encoding.
function searchStart(buffer, offset, fallback) {
  const start = typeof offset === 'string' ? NaN : Math.trunc(offset);
  if (Number.isNaN(start)) return fallback;
  return start < 0 ? start + buffer.length : Math.min(start, buffer.length);
}

function swap(buffer, size) {
  if (buffer.length % size) {
    throw codedError(
      RangeError,
      'ERR_INVALID_BUFFER_SIZE',
      `Buffer size must be a multiple of ${size * 8}-bits`,
    );
  }
  for (let i = 0; i < buffer.length; i += size) buffer.subarray(i, i + size).reverse();
  return buffer;
}

// Buffer itself can be called without `new`, and on a string, so it is not this class.
class Bytes extends Uint8Array {
  subarray(start = 0, end = this.length) {
    const from = clampIndex(start, this.length);
    return new Bytes(
      this.buffer,
      this.byteOffset + from,
      Math.max(clampIndex(end, this.length) - from, 0),
    );
  }

  slice(start, end) {
    return this.subarray(start, end);
  }

  toString(encoding, start, end) {
    if (start === undefined && end === undefined) return decode(this, encoding);
    const within = (index) => (index > 0 ? Math.min(index, this.length) : 0);
    return decode(this, encoding, within(start), end === undefined ? this.length : within(end));
  }

  toJSON() {
    return { type: 'Buffer', data: Array.from(this) };
  }

  equals(other) {
    return compare(this, checkBytes(other, 'otherBuffer')) === 0;
  }

  compare(target, targetStart, targetEnd, start, end) {
    return compare(
      this.subarray(start, end),
      checkBytes(target, 'target').subarray(targetStart, targetEnd),
    );
  }

  copy(target, targetStart = 0, start = 0, end = this.length) {
    checkBytes(target, 'target');
    checkInteger(targetStart, 'targetStart', 0, Infinity);
    checkInteger(start, 'sourceStart', 0, this.length);
    checkInteger(end, 'sourceEnd', 0, Infinity);
    if (targetStart >= target.length) return 0;
    const part = this.subarray(start, Math.min(end, start + target.length - targetStart));
    target.set(part, targetStart);
    return part.length;
  }

  write(text, ...rest) {
    checkType(text, 'string', 'string');
    const encoding = plainName(rest.find((argument) => typeof argument === 'string'));
    const [offset = 0, limit = Infinity] = rest.filter((argument) => typeof argument !== 'string');
    checkInteger(offset, 'offset', 0, this.length);
    const data = new Uint8Array(encode(text, encoding));
    let size = Math.min(data.length, limit, this.length - offset);
    if (encoding === 'utf16le') size -= size % 2;
    while (encoding === 'utf8' && (data[size] & 0xc0) === 0x80) size--;
    this.set(data.subarray(0, size), offset);
    return size;
  }

  fill(value, ...rest) {
    const [start = 0, end = this.length] = rest.filter((argument) => typeof argument !== 'string');
    checkInteger(start, 'offset', 0, MAX_LENGTH);
    checkInteger(end, 'end', 0, this.length);
    if (value === '' || (typeof value !== 'string' && !(value instanceof Uint8Array))) {
      return super.fill(value, start, end);
    }
    const pattern = needleOf(
      value,
      rest.find((argument) => typeof argument === 'string'),
    );
    if (!pattern.length)
      throw codedError(TypeError, 'ERR_INVALID_ARG_VALUE', "The argument 'value' is invalid");
    const area = this.subarray(start, end);
    area.set(pattern.subarray(0, area.length));
    for (let done = pattern.length; done < area.length; done *= 2) area.copyWithin(done, 0, done);
    return this;
  }

  indexOf(value, offset, encoding) {
    const needle = needleOf(value, typeof offset === 'string' ? offset : encoding);
    return find(this, needle, Math.max(searchStart(this, offset, 0), 0));
  }

  lastIndexOf(value, offset, encoding) {
    const needle = needleOf(value, typeof offset === 'string' ? offset : encoding);
    let at = Math.min(searchStart(this, offset, this.length), this.length - needle.length);
    if (needle.length === 0) return Math.max(at, 0);
    for (; at >= 0 && (at = super.lastIndexOf(needle[0], at)) >= 0; at--) {
      if (compare(this.subarray(at, at + needle.length), needle) === 0) return at;
    }
    return -1;
  }

  includes(value, offset, encoding) {
    return this.indexOf(value, offset, encoding) !== -1;
  }

  swap16() {
    return swap(this, 2);
  }

  swap32() {
    return swap(this, 4);
  }

  swap64() {
    return swap(this, 8);
  }

  [Symbol.for('nodejs.util.inspect.custom')]() {
    return `<Buffer ${require('internal/shapes').hexBytes(this, INSPECT_MAX_BYTES)}>`;
  }
}

function clampIndex(index, length) {
  const whole = Math.trunc(index) || 0;
  return whole < 0 ? Math.max(whole + length, 0) : Math.min(whole, length);
}

function checkOffset(buffer, offset, size) {
  if (offset >>> 0 === offset && offset + size <= buffer.length) return;
  if (buffer.length < size) {
    throw codedError(
      RangeError,
      'ERR_BUFFER_OUT_OF_BOUNDS',
      'Attempt to access memory outside buffer bounds',
    );
  }
  checkInteger(offset, 'offset', 0, buffer.length - size);
}

function readInteger(buffer, offset, size, signed, littleEndian) {
  checkOffset(buffer, offset, size);
  let value = 0;
  for (let i = 0; i < size; i++)
    value = value * 256 + buffer[offset + (littleEndian ? size - 1 - i : i)];
  return signed && value >= SPANS[size] / 2 ? value - SPANS[size] : value;
}

function writeInteger(buffer, value, offset, size, signed, littleEndian) {
  const low = signed ? -SPANS[size] / 2 : 0;
  const high = low + SPANS[size] - 1;
  if (value < low || value > high) throw outOfRange('value', `>= ${low} and <= ${high}`, value);
  checkOffset(buffer, offset, size);
  let rest = Math.trunc(value);
  for (let i = 0; i < size; i++, rest = Math.floor(rest / 256)) {
    buffer[offset + (littleEndian ? i : size - 1 - i)] = rest;
  }
  return offset + size;
}

function defineAccessors(name, read, write) {
  for (const spelling of [name, name.replace('UInt', 'Uint')]) {
    Bytes.prototype[`read${spelling}`] = read;
    Bytes.prototype[`write${spelling}`] = write;
  }
}

// Without a `size`, the caller gives it.
function defineInteger(name, size, signed, littleEndian) {
  const sizeOf = (given) => size ?? checkInteger(given, 'byteLength', 1, 6);
  defineAccessors(
    name,
    function (offset = 0, given) {
      return readInteger(this, offset, sizeOf(given), signed, littleEndian);
    },
    function (value, offset = 0, given) {
      return writeInteger(this, value, offset, sizeOf(given), signed, littleEndian);
    },
  );
}

function defineThroughView(name, type, size, littleEndian) {
  const viewAt = (buffer, offset) => {
    checkOffset(buffer, offset, size);
    return new DataView(buffer.buffer, buffer.byteOffset + offset, size);
  };
  const wrap = { BigInt64: BigInt.asIntN, BigUint64: BigInt.asUintN }[type];
  defineAccessors(
    name,
    function (offset = 0) {
      return viewAt(this, offset)[`get${type}`](0, littleEndian);
    },
    function (value, offset = 0) {
      if (wrap && wrap(64, value) !== value) throw outOfRange('value', `a ${type}`, `${value}n`);
      viewAt(this, offset)[`set${type}`](0, value, littleEndian);
      return offset + size;
    },
  );
}

defineInteger('Int8', 1, true);
defineInteger('UInt8', 1, false);
for (const order of ['BE', 'LE']) {
  for (const [bits, size] of [['16', 2], ['32', 4], ['']]) {
    defineInteger(`Int${bits}${order}`, size, true, order === 'LE');
    defineInteger(`UInt${bits}${order}`, size, false, order === 'LE');
  }
  defineThroughView(`Float${order}`, 'Float32', 4, order === 'LE');
  defineThroughView(`Double${order}`, 'Float64', 8, order === 'LE');
  defineThroughView(`BigInt64${order}`, 'BigInt64', 8, order === 'LE');
  defineThroughView(`BigUInt64${order}`, 'BigUint64', 8, order === 'LE');
}

function from(value, encodingOrOffset, length) {
  if (typeof value === 'string') {
    return new Bytes(
      encode(value, typeof encodingOrOffset === 'string' ? encodingOrOffset : 'utf8'),
    );
  }
  if (typeof value === 'object' && value !== null) {
    if (value instanceof ArrayBuffer || value instanceof SharedArrayBuffer) {
      return new Bytes(value, encodingOrOffset, length);
    }
    const primitive = value[Symbol.toPrimitive]?.('string') ?? value.valueOf?.();
    if (typeof primitive === 'string') return from(primitive, encodingOrOffset);
    if (typeof value.length === 'number') return new Bytes(value);
    if (value.type === 'Buffer' && Array.isArray(value.data)) return new Bytes(value.data);
  }
  const expected =
    'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object';
  throw invalidType('first argument', expected, value);
}

function alloc(size, fill, encoding) {
  if (!(checkType(size, 'size', 'number') >= 0 && size <= MAX_LENGTH)) {
    throw outOfRange('size', `>= 0 && <= ${MAX_LENGTH}`, size);
  }
  const buffer = new Bytes(size);
  return fill === undefined ? buffer : buffer.fill(fill, 0, buffer.length, encoding);
}

function Buffer(value, encodingOrOffset, length) {
  return typeof value === 'number' ? alloc(value) : from(value, encodingOrOffset, length);
}

Buffer.prototype = Bytes.prototype;
Object.setPrototypeOf(Buffer, Uint8Array);
Object.defineProperty(Buffer, Symbol.species, { value: Bytes });
Bytes.prototype.constructor = Buffer;
Bytes.prototype.toLocaleString = Bytes.prototype.toString;

Object.assign(Buffer, {
  from,
  alloc,
  isEncoding,
  poolSize: 8192,
  allocUnsafe: (size) => alloc(size),
  allocUnsafeSlow: (size) => alloc(size),
  of: (...values) => new Bytes(values),
  isBuffer: (value) => value instanceof Buffer,
  compare: (a, b) => compare(checkBytes(a, 'buf1'), checkBytes(b, 'buf2')),
  byteLength(value, encoding) {
    if (typeof value === 'string') {
      return isEncoding(encoding) ? encode(value, encoding).byteLength : utf8Size(value);
    }
    if (bytesOf(value)) return value.byteLength;
    throw invalidType('string', 'of type string or an instance of Buffer or ArrayBuffer', value);
  },
  concat(list, size) {
    if (!Array.isArray(list)) throw invalidType('list', 'an instance of Array', list);
    list.forEach((part, i) => part instanceof Uint8Array || checkBytes(part, `list[${i}]`));
    return joinBytes(list, Bytes, size);
  },
});

module.exports = {
  Buffer,
  isAscii,
  isUtf8,
  INSPECT_MAX_BYTES,
  kMaxLength: MAX_LENGTH,
  constants: { MAX_LENGTH, MAX_STRING_LENGTH: 2 ** 30 - 1 },
  get File() {
    return require('internal/form_data').File;
  },
  get Blob() {
    return require('internal/blob').Blob;
  },
  get atob() {
    return require('internal/text').atob;
  },
  get btoa() {
    return require('internal/text').btoa;
  },
};
