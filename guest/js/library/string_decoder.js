const { bytesOf, decode, joinBytes, plainName, unfinishedSize } = require('internal/encodings');
const { invalidType } = require('internal/errors');

class StringDecoder {
  #held = new Uint8Array(0);

  constructor(encoding) {
    this.encoding = plainName(encoding);
  }

  write(chunk) {
    if (typeof chunk === 'string') return chunk;
    let data = bytesOf(chunk);
    if (!data) throw invalidType('buf', 'an instance of Buffer, TypedArray, or DataView', chunk);
    if (this.#held.length) data = joinBytes([this.#held, data]);
    const whole = data.length - unfinishedSize(data, this.encoding);
    this.#held = data.slice(whole);
    return decode(data.subarray(0, whole), this.encoding);
  }

  end(chunk) {
    const text = (chunk === undefined ? '' : this.write(chunk)) + decode(this.#held, this.encoding);
    this.#held = new Uint8Array(0);
    return text;
  }
}

module.exports = { StringDecoder };
