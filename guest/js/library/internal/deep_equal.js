// Comparison of values by their contents.

const { bytesOf } = require('internal/encodings');
const { classOf, namedKeys, proxyTarget } = native('values');
const { compare } = native('bytes');

const isObject = (value) => typeof value === 'object' && value !== null;
const isEnumerable = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key);
const kindOf = (value) => classOf(proxyTarget(value));

class Comparison {
  #open = new Map(); // the pairs being compared, which a cycle takes as equal

  // `partial`: the second value may leave out some of what the first has.
  constructor(strict, partial) {
    this.strict = strict;
    this.partial = partial;
  }

  equal(a, b) {
    if (!isObject(a) || !isObject(b)) {
      return Object.is(a, b) || (!this.strict && !isObject(a) && !isObject(b) && a == b);
    }
    if (a === b || this.#open.get(a)?.includes(b)) return true;
    const kind = kindOf(a);
    if (kind !== kindOf(b)) return false;
    if (this.strict && !this.partial && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b))
      return false;
    if (!this.#open.has(a)) this.#open.set(a, []);
    this.#open.get(a).push(b);
    const result = this.#contents(a, b, kind) && this.#properties(a, b, kind);
    this.#open.get(a).pop();
    return result;
  }

  #sizes(a, b) {
    return this.partial ? a >= b : a === b;
  }

  #contents(a, b, kind) {
    switch (kind) {
      case 'Object':
        if (a[Symbol.toStringTag] === 'Blob') return a.size === b.size && a.type === b.type;
        return a[Symbol.toStringTag] !== 'URL' || a.href === b.href;
      case 'Array':
        return this.#sizes(a.length, b.length) && this.#lists(a, b);
      case 'Map':
        return this.#sizes(a.size, b.size) && this.#maps(a, b);
      case 'Set':
        return this.#sizes(a.size, b.size) && this.#sets(a, b);
      case 'RegExp':
        return String(a) === String(b) && a.lastIndex === b.lastIndex;
      case 'Error':
        return ['name', 'message', 'cause', 'errors'].every(
          (key) => (this.partial && !b[key]) || this.equal(a[key], b[key]),
        );
      case 'WeakMap':
      case 'WeakSet':
      case 'Promise':
        return false;
      default:
        return bytesOf(a)
          ? compare(a, b) === 0
          : a.valueOf() === a || Object.is(a.valueOf(), b.valueOf());
    }
  }

  #lists(a, b) {
    if (this.partial)
      return (
        a.reduce((found, item) => found + (found < b.length && this.equal(item, b[found])), 0) ===
        b.length
      );
    for (let i = 0; i < a.length; i++) {
      if (!this.equal(a[i], b[i]) || (a[i] === undefined && i in a !== i in b)) return false;
    }
    return true;
  }

  // Whether each of `wanted` has a match of its own among `candidates`.
  #pairUp(candidates, wanted) {
    return wanted.every((item) => {
      const index = candidates.findIndex((candidate) => this.equal(candidate, item));
      return index >= 0 && candidates.splice(index, 1);
    });
  }

  #sets(a, b) {
    return this.#pairUp(
      [...a].filter((item) => !b.has(item)),
      [...b].filter((item) => !a.has(item)),
    );
  }

  #maps(a, b) {
    const settled = new Set(
      [...b.keys()].filter((key) => a.has(key) && this.equal(a.get(key), b.get(key))),
    );
    const rest = (map) => [...map].filter(([key]) => !settled.has(key));
    return this.#pairUp(rest(a), rest(b));
  }

  #keys(object, kind) {
    if (kind.endsWith('Array'))
      return namedKeys(proxyTarget(object), false).filter(
        (key) => this.strict || typeof key === 'string',
      );
    const keys = Object.keys(object);
    if (this.strict)
      keys.push(...Object.getOwnPropertySymbols(object).filter((key) => isEnumerable(object, key)));
    return keys;
  }

  #properties(a, b, kind) {
    const keys = this.#keys(b, kind);
    return (
      this.#sizes(this.#keys(a, kind).length, keys.length) &&
      keys.every((key) => isEnumerable(a, key) && this.equal(a[key], b[key]))
    );
  }
}

module.exports = {
  isDeepEqual: (a, b) => new Comparison(false, false).equal(a, b),
  isDeepStrictEqual: (a, b) => new Comparison(true, false).equal(a, b),
  isPartialDeepEqual: (a, b) => new Comparison(true, true).equal(a, b),
};
