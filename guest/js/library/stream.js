const { checkType, refuse } = require('internal/checks');
const { Stream, addAbortSignal, addMembers } = require('internal/stream_base');
const { Duplex, PassThrough, Transform } = require('internal/stream_duplex');
const { Readable } = require('internal/stream_readable');
const { Writable } = require('internal/stream_writable');
const promises = require('stream/promises');

// Makes a method that gives a new stream out of a generator over the old one.
const deriving = (generator) =>
  function (argument) {
    return Readable.from(generator(this, argument));
  };

addMembers(Readable, {
  map: deriving(async function* (source, convert) {
    for await (const item of source) yield convert(item);
  }),
  flatMap: deriving(async function* (source, convert) {
    for await (const item of source) yield* await convert(item);
  }),
  filter: deriving(async function* (source, test) {
    for await (const item of source) if (await test(item)) yield item;
  }),
  drop: deriving(async function* (source, count) {
    for await (const item of source) if (count-- <= 0) yield item;
  }),
  take: deriving(async function* (source, count) {
    for await (const item of source) {
      if (count > 0) yield item;
      if (--count <= 0) return;
    }
  }),
  toArray() {
    return Array.fromAsync(this);
  },
  async forEach(action) {
    for await (const item of this) await action(item);
  },
  async find(test) {
    return (await this.filter(test).take(1).toArray())[0];
  },
  async some(test) {
    return (await this.filter(test).take(1).toArray()).length > 0;
  },
  async every(test) {
    return !(await this.some(async (item) => !(await test(item))));
  },
  async reduce(combine, ...total) {
    for await (const item of this) total[0] = total.length ? await combine(total[0], item) : item;
    if (!total.length) throw new TypeError('Reduce of an empty stream requires an initial value');
    return total[0];
  },
});

function withCallback(action) {
  const wrapper = (...values) => {
    const callback = checkType(values.pop(), 'callback', 'function');
    action(...values).then(
      (result) => process.nextTick(callback, undefined, result),
      (error) => process.nextTick(callback, error),
    );
    return values.flat().at(-1);
  };
  wrapper[Symbol.for('nodejs.util.promisify.custom')] = action;
  return wrapper;
}

module.exports = Object.assign(Stream, {
  Stream,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  promises,
  addAbortSignal,
  pipeline: withCallback(promises.pipeline),
  finished: withCallback(promises.finished),
});
refuse(Stream, 'stream', 'compose', 'use pipeline');
refuse(Readable, 'Readable', 'fromWeb toWeb', 'there are no web streams');
refuse(Duplex, 'Duplex', 'from', 'use pipeline, which takes generator functions');
