// The web's conversions between text and bytes.

const { bytesOf, decode, encode, joinBytes, unfinishedSize } = require('internal/encodings');
const { codedError, invalidType } = require('internal/errors');
const { isUtf8 } = native('bytes');

const LABELS = {
  'utf-8': ['utf8', 'unicode-1-1-utf-8'],
  'utf-16le': ['utf-16', 'ucs-2', 'unicode'],
  'utf-16be': [],
  'windows-1252': ['latin1', 'iso-8859-1', 'iso8859-1', 'l1', 'ascii', 'us-ascii', 'cp1252'],
};
// Where windows-1252 differs from Latin-1: from 0x80 on.
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

class TextEncoder {
  get encoding() {
    return 'utf-8';
  }

  encode(text = '') {
    return new Uint8Array(encode(`${text}`));
  }

  encodeInto(text, target) {
    const head = this.encode(text.slice(0, target.length + 1)).subarray(0, target.length);
    const written = head.length - unfinishedSize(head, 'utf8');
    target.set(head.subarray(0, written));
    return { read: decode(head.subarray(0, written)).length, written };
  }
}

class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  #held = new Uint8Array(0);
  #started = false;

  constructor(label = 'utf-8', options) {
    const name = `${label}`.trim().toLowerCase();
    this.#encoding = Object.keys(LABELS).find((key) => key === name || LABELS[key].includes(name));
    if (!this.#encoding) {
      const message = `The "${label}" encoding is not supported; there are ${Object.keys(LABELS).join(', ')}`;
      throw codedError(RangeError, 'ERR_ENCODING_NOT_SUPPORTED', message);
    }
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  #check(isValid) {
    if (isValid) return;
    const message = `The encoded data was not valid for encoding ${this.#encoding}`;
    throw codedError(TypeError, 'ERR_ENCODING_INVALID_ENCODED_DATA', message);
  }

  #decodeUnicode(data, isLast) {
    const encoding = this.#encoding === 'utf-8' ? 'utf8' : 'utf16le';
    const ordered = this.#encoding === 'utf-16be' ? data.map((_, i) => data[i ^ 1]) : data;
    const whole = ordered.subarray(
      0,
      data.length - (isLast ? 0 : unfinishedSize(ordered, encoding)),
    );
    this.#held = data.slice(whole.length);
    const text = decode(whole, encoding);
    if (encoding === 'utf8') {
      this.#check(!this.#fatal || isUtf8(whole));
      return text;
    }
    const isOdd = whole.length % 2 === 1;
    this.#check(!this.#fatal || (text.isWellFormed() && !isOdd));
    return text.toWellFormed() + (isOdd ? '\ufffd' : '');
  }

  decode(input = new Uint8Array(0), options) {
    let data = bytesOf(input);
    if (!data)
      throw invalidType(
        'input',
        'an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView',
        input,
      );
    if (this.#encoding === 'windows-1252') {
      return decode(data, 'latin1').replace(
        /[\x80-\x9f]/g,
        (c) => WINDOWS_1252[c.charCodeAt(0) - 0x80],
      );
    }
    if (this.#held.length) data = joinBytes([this.#held, data]);
    const isLast = !options?.stream;
    const text = this.#decodeUnicode(data, isLast);
    const hasMark = !this.#started && !this.#ignoreBOM && text[0] === '\ufeff';
    this.#started = !isLast && (this.#started || text !== '');
    return hasMark ? text.slice(1) : text;
  }
}

function btoa(value) {
  const text = `${value}`;
  const data = encode(text, 'latin1');
  if (decode(data, 'latin1') !== text)
    throw new DOMException('Invalid character', 'InvalidCharacterError');
  return decode(data, 'base64');
}

function atob(value) {
  let text = `${value}`.replace(/[\t\n\f\r ]+/g, '');
  if (text.length % 4 === 0) text = text.slice(0, -2) + text.slice(-2).replace(/=+$/, '');
  if (/[^A-Za-z0-9+/]/.test(text))
    throw new DOMException('Invalid character', 'InvalidCharacterError');
  if (text.length % 4 === 1) {
    throw new DOMException(
      'The string to be decoded is not correctly encoded.',
      'InvalidCharacterError',
    );
  }
  return decode(encode(text, 'base64'), 'latin1');
}

module.exports = { TextEncoder, TextDecoder, atob, btoa };
