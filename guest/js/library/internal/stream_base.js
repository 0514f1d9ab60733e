// What all streams share: their options, and how they end.

const EventEmitter = require('events');
const { codedError } = require('internal/errors');

const BYTES_HIGH_WATER = 65536;
const OBJECTS_HIGH_WATER = 16;

// Streams are plain functions, so that `Readable.call(this)` works and Duplex can be both kinds.
function inherit(Class, Parent, members) {
  Object.setPrototypeOf(Class, Parent);
  Object.setPrototypeOf(Class.prototype, Parent.prototype);
  addMembers(Class, members);
}

function addMembers(Class, members) {
  Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(members));
}

// A queue whose `shift` takes constant time.
class Queue {
  #items = [];
  #head = 0;

  get length() {
    return this.#items.length - this.#head;
  }

  push(item) {
    this.#items.push(item);
  }

  unshift(item) {
    if (this.#head) this.#items[--this.#head] = item;
    else this.#items.unshift(item);
  }

  shift() {
    const item = this.#items[this.#head];
    this.#items[this.#head++] = undefined;
    if (this.#head * 2 >= this.#items.length) {
      this.#items = this.#items.slice(this.#head);
      this.#head = 0;
    }
    return item;
  }
}

// `side` is "readable" or "writable".
function sideState(options, side) {
  const objectMode = Boolean(options.objectMode || options[`${side}ObjectMode`]);
  const highWaterMark =
    options.highWaterMark ??
    options[`${side}HighWaterMark`] ??
    (objectMode ? OBJECTS_HIGH_WATER : BYTES_HIGH_WATER);
  return { objectMode, highWaterMark, queue: new Queue(), length: 0, ended: false };
}

function Stream(options = {}) {
  EventEmitter.call(this);
  if (this._life) return;
  const { autoDestroy = true, emitClose = true, signal } = options;
  this._life = {
    autoDestroy,
    emitClose,
    constructed: true,
    destroyed: false,
    closed: false,
    error: null,
  };
  for (const name of [
    'construct',
    'read',
    'write',
    'writev',
    'final',
    'transform',
    'flush',
    'destroy',
  ]) {
    if (typeof options[name] === 'function') this[`_${name}`] = options[name];
  }
  if (signal) addAbortSignal(signal, this);
  if (!this._construct) return;
  this._life.constructed = false;
  process.nextTick(() =>
    this._construct((error) => {
      this._life.constructed = true;
      if (error) this.destroy(error);
      else process.nextTick(() => this.emit(constructed));
    }),
  );
}

const constructed = Symbol('constructed');

inherit(Stream, EventEmitter, {
  get destroyed() {
    return this._life.destroyed;
  },
  get closed() {
    return this._life.closed;
  },
  get errored() {
    return this._life.error;
  },
  _destroy(error, done) {
    done(error);
  },
  destroy(reason) {
    const life = this._life;
    if (life.destroyed) return this;
    life.destroyed = true;
    life.error = reason ?? null;
    this._destroy(life.error, (error) =>
      process.nextTick(() => {
        life.closed = true;
        if (error) this.emit('error', (life.error = error));
        if (life.emitClose) this.emit('close');
      }),
    );
    return this;
  },
});

function addAbortSignal(signal, stream) {
  stream.once(
    'close',
    require('internal/event_target').whenAborted(signal, (error) => stream.destroy(error)),
  );
  return stream;
}

function destroyIfDone(stream) {
  const isDone =
    stream._readableState?.endEmitted !== false && stream._writableState?.finished !== false;
  if (isDone && stream._life.autoDestroy) stream.destroy();
}

const notImplemented = (method) =>
  codedError(Error, 'ERR_METHOD_NOT_IMPLEMENTED', `The ${method}() method is not implemented`);
const prematureClose = () => codedError(Error, 'ERR_STREAM_PREMATURE_CLOSE', 'Premature close');
const isStandardOutput = (stream) => stream === process.stdout || stream === process.stderr;

module.exports = {
  Stream,
  inherit,
  addMembers,
  sideState,
  constructed,
  addAbortSignal,
  destroyIfDone,
  notImplemented,
  prematureClose,
  isStandardOutput,
};
