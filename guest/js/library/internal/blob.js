const { bytesOf, decode, encode, joinBytes } = require('internal/encodings');

let dataOf;

class Blob {
  #data;
  #type;

  static {
    dataOf = (blob) => blob.#data;
  }

  constructor(parts = [], { type = '' } = {}) {
    const toBytes = (part) =>
      part instanceof Blob ? part.#data : (bytesOf(part) ?? bytesOf(encode(`${part}`)));
    this.#data = joinBytes([...parts].map(toBytes));
    this.#type = /[^ -~]/.test(type) ? '' : `${type}`.toLowerCase();
  }

  get size() {
    return this.#data.length;
  }

  get type() {
    return this.#type;
  }

  get [Symbol.toStringTag]() {
    return 'Blob';
  }

  slice(start, end, type) {
    return new Blob([this.#data.subarray(start, end)], { type });
  }

  async bytes() {
    return this.#data.slice();
  }

  async arrayBuffer() {
    return this.#data.slice().buffer;
  }

  async text() {
    return decode(this.#data);
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    return `Blob ${inspect({ size: this.size, type: this.type }, options)}`;
  }
}

module.exports = { Blob, dataOf };
