const { Buffer } = require('buffer');
const { codedError, invalidType } = require('internal/errors');
const base = require('internal/stream_base');

const { Stream } = base;

function Readable(options = {}) {
  if (!(this instanceof Readable)) return new Readable(options);
  Stream.call(this, options);
  this._readableState = {
    ...base.sideState(options, 'readable'),
    flowing: null,
    reading: false, // _read was called and has not pushed yet
    inRead: false,
    scheduled: false,
    changed: false, // since the last 'readable'
    endEmitted: false,
    decoder: null,
    pipes: new Map(), // from each destination to the function that detaches it
  };
  if (options.encoding) this.setEncoding(options.encoding);
  if (!this._life.constructed) this.once(base.constructed, () => schedule(this));
}

// Asks the source for more. Returns whether it answered at once.
function pull(stream) {
  const state = stream._readableState;
  if (state.reading || state.ended || stream.destroyed || !stream._life.constructed) return false;
  state.reading = state.inRead = true;
  try {
    stream._read(state.highWaterMark);
  } catch (error) {
    stream.destroy(error);
  }
  state.inRead = false;
  return !state.reading;
}

function advance(stream) {
  const state = stream._readableState;
  state.scheduled = false;
  if (state.flowing === null || stream.destroyed) return;
  while (state.flowing && stream.read() !== null);
  const hasRoom = () => state.length === 0 || state.length < state.highWaterMark;
  while (!state.flowing && hasRoom() && pull(stream));
  if (state.changed && stream.listenerCount('readable')) {
    state.changed = false;
    stream.emit('readable');
  }
}

function schedule(stream) {
  if (stream._readableState.scheduled) return;
  stream._readableState.scheduled = true;
  process.nextTick(advance, stream);
}

function endSoon(stream) {
  const state = stream._readableState;
  process.nextTick(() => {
    if (state.endEmitted || state.length || stream.destroyed) return;
    state.endEmitted = true;
    stream.emit('end');
    if (stream.allowHalfOpen === false) stream.end();
    base.destroyIfDone(stream);
  });
}

function toChunk(state, value, encoding) {
  if (state.objectMode) return value;
  if (value === undefined) return '';
  if (typeof value === 'string' && state.decoder && (encoding ?? 'utf8') === state.decoder.encoding)
    return value;
  if (typeof value !== 'string' && !(value instanceof Uint8Array)) {
    throw invalidType(
      'chunk',
      'of type string or an instance of Buffer, TypedArray, or DataView',
      value,
    );
  }
  const bytes = value instanceof Buffer ? value : Buffer.from(value, encoding);
  return state.decoder ? state.decoder.write(bytes) : bytes;
}

const sizeOf = (state, chunk) => (state.objectMode ? 1 : chunk.length);

function store(state, chunk, method) {
  if (sizeOf(state, chunk) === 0) return;
  state.queue[method](chunk);
  state.length += sizeOf(state, chunk);
}

function take(state, size) {
  const parts = [];
  let taken = 0;
  do {
    parts.push(state.queue.shift());
    taken += sizeOf(state, parts.at(-1));
  } while (taken < size);
  state.length -= taken;
  let whole = parts[0];
  if (parts.length > 1) whole = state.decoder ? parts.join('') : Buffer.concat(parts);
  if (size === 0 || taken === size) return whole;
  store(state, whole.slice(size), 'unshift');
  return whole.slice(0, size);
}

base.inherit(Readable, Stream, {
  get readable() {
    return !this.destroyed && !this._readableState.endEmitted;
  },
  get readableEnded() {
    return this._readableState.endEmitted;
  },
  get readableFlowing() {
    return this._readableState.flowing;
  },
  get readableLength() {
    return this._readableState.length;
  },
  get readableObjectMode() {
    return this._readableState.objectMode;
  },
  get readableHighWaterMark() {
    return this._readableState.highWaterMark;
  },
  get readableEncoding() {
    return this._readableState.decoder?.encoding ?? null;
  },

  _read() {
    throw base.notImplemented('_read');
  },

  push(value, encoding) {
    const state = this._readableState;
    state.reading = false;
    state.changed = true;
    if (value === null) {
      if (state.decoder && !state.ended) store(state, state.decoder.end(), 'push');
      state.ended = true;
    } else if (state.ended) {
      this.destroy(codedError(Error, 'ERR_STREAM_PUSH_AFTER_EOF', 'stream.push() after EOF'));
    } else if (!this.destroyed) {
      const chunk = toChunk(state, value, encoding);
      const isDirect = state.flowing && state.length === 0 && !state.inRead && state.hasFlowed;
      if (!isDirect) store(state, chunk, 'push');
      else if (sizeOf(state, chunk)) this.emit('data', chunk);
    }
    schedule(this);
    return !state.ended && (state.length === 0 || state.length < state.highWaterMark);
  },

  unshift(value, encoding) {
    store(this._readableState, toChunk(this._readableState, value, encoding), 'unshift');
    this._readableState.changed = true;
    schedule(this);
  },

  read(size) {
    const state = this._readableState;
    state.hasFlowed = true;
    const needed = state.objectMode ? 1 : size || 1;
    while (state.length < needed && pull(this));
    let chunk = null;
    if (size !== 0 && !this.destroyed && state.length >= (state.ended ? 1 : needed)) {
      // A flowing stream keeps its chunks as they were pushed.
      chunk = take(
        state,
        state.objectMode ? 0 : Math.min(size ?? (state.flowing ? 0 : Infinity), state.length),
      );
    }
    if (state.ended && state.length === 0) endSoon(this);
    if (chunk !== null) this.emit('data', chunk);
    return chunk;
  },

  setEncoding(encoding) {
    const state = this._readableState;
    const waiting = state.length && !state.objectMode ? take(state, state.length) : '';
    state.decoder = new (require('string_decoder').StringDecoder)(encoding);
    if (waiting) store(state, state.decoder.write(waiting), 'push');
    return this;
  },

  on(name, listener) {
    const state = this._readableState;
    Stream.prototype.on.call(this, name, listener);
    if (name === 'data' && state.flowing !== false) this.resume();
    if (name === 'readable') {
      state.flowing = false;
      schedule(this);
    }
    return this;
  },
  addListener(name, listener) {
    return this.on(name, listener);
  },

  resume() {
    const state = this._readableState;
    if (!state.flowing) process.nextTick(() => this.emit('resume'));
    state.flowing = this.listenerCount('readable') === 0;
    schedule(this);
    return this;
  },
  pause() {
    const wasPaused = this.isPaused();
    this._readableState.flowing = false;
    if (!wasPaused) this.emit('pause');
    return this;
  },
  isPaused() {
    return this._readableState.flowing === false;
  },

  pipe(destination, options) {
    const state = this._readableState;
    const blocked = (state.blocked ??= new Set());
    const onData = (chunk) => {
      if (destination.write(chunk) !== false) return;
      blocked.add(destination);
      this.pause();
    };
    const onDrain = () => {
      if (blocked.delete(destination) && blocked.size === 0 && state.pipes.size) this.resume();
    };
    const onEnd = () => {
      if (options?.end !== false && !base.isStandardOutput(destination)) destination.end();
    };
    const onClose = () => this.unpipe(destination);
    const links = [
      [this, 'data', onData],
      [this, 'end', onEnd],
      [destination, 'drain', onDrain],
      [destination, 'close', onClose],
    ];
    for (const [emitter, name, listener] of links) emitter.on(name, listener);
    state.pipes.set(destination, () => {
      for (const [emitter, name, listener] of links) emitter.removeListener(name, listener);
      onDrain();
    });
    if (state.endEmitted) process.nextTick(onEnd);
    destination.emit('pipe', this);
    this.resume();
    return destination;
  },

  unpipe(only) {
    const { pipes } = this._readableState;
    for (const [destination, detach] of pipes) {
      if (only && destination !== only) continue;
      pipes.delete(destination);
      detach();
      if (pipes.size === 0) this.pause();
      destination.emit('unpipe', this);
    }
    return this;
  },

  async *[Symbol.asyncIterator]() {
    let wake;
    for (const name of ['readable', 'end', 'error', 'close']) this.on(name, () => wake?.());
    try {
      for (;;) {
        const chunk = this.read();
        if (chunk !== null) yield chunk;
        else if (this.readableEnded) return;
        else if (this.destroyed) throw this.errored ?? base.prematureClose();
        else await new Promise((resolve) => (wake = resolve));
      }
    } finally {
      if (this.readableEnded) base.destroyIfDone(this);
      else this.destroy();
    }
  },
});

Readable.from = function from(source, options) {
  const iterable = typeof source === 'string' || source instanceof Buffer ? [source] : source;
  const iterator = (iterable?.[Symbol.asyncIterator] ?? iterable?.[Symbol.iterator])?.call(
    iterable,
  );
  if (!iterator) throw invalidType('iterable', 'an instance of Iterable', source);
  return new Readable({
    objectMode: true,
    highWaterMark: 1,
    ...options,
    async read() {
      try {
        const { value, done } = await iterator.next();
        const item = done ? null : await value;
        if (item === null && !done)
          throw codedError(
            TypeError,
            'ERR_STREAM_NULL_VALUES',
            'May not write null values to stream',
          );
        this.push(item);
      } catch (error) {
        this.destroy(error);
      }
    },
    destroy(error, done) {
      Promise.resolve(iterator.return?.()).then(() => done(error), done);
    },
  });
};

module.exports = { Readable };
