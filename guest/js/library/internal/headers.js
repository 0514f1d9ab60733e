const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

function nameOf(given, method) {
  const name = `${given}`;
  if (!TOKEN.test(name)) {
    throw new TypeError(`Headers.${method}: "${name}" is an invalid header name.`);
  }
  return name.toLowerCase();
}

function valueOf(given, method) {
  const value = `${given}`.replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, '');
  if (/[\0\n\r\u0100-\uffff]/.test(value)) {
    throw new TypeError(`Headers.${method}: "${value}" is an invalid header value.`);
  }
  return value;
}

// What Headers and FormData have in common, given their `entries`.
class Pairs {
  *keys() {
    for (const [name] of this) yield name;
  }

  *values() {
    for (const [, value] of this) yield value;
  }

  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }
}

let received;

class Headers extends Pairs {
  #values = new Map();
  #isLocked = false;

  static {
    // A response's headers, which cannot be changed.
    received = (pairs) => {
      const headers = new Headers();
      for (const [name, value] of pairs) headers.#add(name.toLowerCase(), value);
      headers.#isLocked = true;
      return headers;
    };
  }

  constructor(init = {}) {
    super();
    for (const pair of Symbol.iterator in init ? init : Object.entries(init)) {
      if (pair.length !== 2) {
        throw new TypeError(
          `Headers constructor: expected name/value pair to be length 2, found ${pair.length}.`,
        );
      }
      this.append(...pair);
    }
  }

  #add(name, value) {
    this.#changeable().set(name, [...(this.#values.get(name) ?? []), value]);
  }

  #changeable() {
    if (this.#isLocked) throw new TypeError('immutable');
    return this.#values;
  }

  append(name, value) {
    this.#add(nameOf(name, 'append'), valueOf(value, 'append'));
  }

  set(name, value) {
    this.#changeable().set(nameOf(name, 'set'), [valueOf(value, 'set')]);
  }

  delete(name) {
    this.#changeable().delete(nameOf(name, 'delete'));
  }

  get(given) {
    const name = nameOf(given, 'get');
    return this.#values.get(name)?.join(name === 'cookie' ? '; ' : ', ') ?? null;
  }

  has(name) {
    return this.#values.has(nameOf(name, 'has'));
  }

  getSetCookie() {
    return [...(this.#values.get('set-cookie') ?? [])];
  }

  *entries() {
    for (const name of [...this.#values.keys()].sort()) {
      if (name !== 'set-cookie') yield [name, this.get(name)];
      else for (const value of this.getSetCookie()) yield [name, value];
    }
  }

  get [Symbol.toStringTag]() {
    return 'Headers';
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    const shown = [...this.#values.keys()].map((name) => [name, this.get(name)]);
    return `Headers ${inspect(Object.fromEntries(shown), options)}`;
  }
}

module.exports = { Headers, Pairs, received };
