const { Buffer } = require('buffer');
const { codedError, invalidType } = require('internal/errors');
const base = require('internal/stream_base');

const { Stream } = base;

function Writable(options = {}) {
  if (!(this instanceof Writable) && !this?._readableState) return new Writable(options);
  Stream.call(this, options);
  this._writableState = {
    ...base.sideState(options, 'writable'),
    decodeStrings: options.decodeStrings !== false,
    defaultEncoding: options.defaultEncoding ?? 'utf8',
    corked: 0,
    writing: false,
    inLoop: false,
    needDrain: false,
    finishing: false,
    finished: false,
  };
  if (!this._life.constructed) this.once(base.constructed, () => advance(this));
}

function finish(stream) {
  const state = stream._writableState;
  state.finishing = true;
  const done = (error) => {
    if (error) stream.destroy(error);
    process.nextTick(() => {
      if (stream.destroyed) return;
      state.finished = true;
      stream.emit('finish');
      base.destroyIfDone(stream);
    });
  };
  try {
    if (stream._final) stream._final(done);
    else done();
  } catch (error) {
    done(error);
  }
}

function drain(stream) {
  const state = stream._writableState;
  if (!state.needDrain || state.length || state.ended || stream.destroyed) return;
  state.needDrain = false;
  stream.emit('drain');
}

function writeNext(stream) {
  const state = stream._writableState;
  const batch = [state.queue.shift()];
  while (stream._writev && state.queue.length) batch.push(state.queue.shift());
  let isDone = false;
  const done = (error) => {
    if (isDone)
      error = codedError(Error, 'ERR_MULTIPLE_CALLBACK', 'Callback called multiple times');
    isDone = true;
    state.writing = false;
    for (const { size, callback } of batch.splice(0)) {
      state.length -= size;
      if (callback) process.nextTick(callback, error ?? null);
    }
    if (error) stream.destroy(error);
    if (state.needDrain && state.length === 0) process.nextTick(drain, stream);
    advance(stream);
  };
  state.writing = true;
  if (batch.length === 1 && stream._write) stream._write(batch[0].chunk, batch[0].encoding, done);
  else if (stream._writev)
    stream._writev(
      batch.map(({ chunk, encoding }) => ({ chunk, encoding })),
      done,
    );
  else throw base.notImplemented('_write');
}

// A loop, and not recursion, serves writes that complete at once.
function advance(stream) {
  const state = stream._writableState;
  if (state.inLoop || !stream._life.constructed) return;
  const isFree = () => !state.writing && !state.corked && !stream.destroyed;
  state.inLoop = true;
  try {
    while (state.queue.length && isFree()) writeNext(stream);
  } finally {
    state.inLoop = false;
  }
  if (state.ended && !state.finishing && isFree()) finish(stream);
}

function toRequest(state, value, encoding, callback) {
  if (value === null)
    throw codedError(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
  if (state.objectMode) return { chunk: value, encoding, size: 1, callback };
  if (typeof value !== 'string' && !(value instanceof Uint8Array)) {
    throw invalidType(
      'chunk',
      'of type string or an instance of Buffer, TypedArray, or DataView',
      value,
    );
  }
  if (typeof value === 'string' && !state.decodeStrings)
    return { chunk: value, encoding, size: value.length, callback };
  const chunk = value instanceof Buffer ? value : Buffer.from(value, encoding);
  return { chunk, encoding: 'buffer', size: chunk.length, callback };
}

const members = {
  get writable() {
    return !this.destroyed && !this._writableState.ended;
  },
  get writableEnded() {
    return this._writableState.ended;
  },
  get writableFinished() {
    return this._writableState.finished;
  },
  get writableLength() {
    return this._writableState.length;
  },
  get writableNeedDrain() {
    return this._writableState.needDrain;
  },
  get writableObjectMode() {
    return this._writableState.objectMode;
  },
  get writableHighWaterMark() {
    return this._writableState.highWaterMark;
  },

  write(value, encoding, callback) {
    const state = this._writableState;
    if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
    const request = toRequest(state, value, encoding ?? state.defaultEncoding, callback);
    if (!this.writable) {
      const error = state.ended
        ? codedError(Error, 'ERR_STREAM_WRITE_AFTER_END', 'write after end')
        : codedError(
            Error,
            'ERR_STREAM_DESTROYED',
            'Cannot call write after a stream was destroyed',
          );
      if (callback) process.nextTick(callback, error);
      this.destroy(error);
      return false;
    }
    state.queue.push(request);
    state.length += request.size;
    advance(this);
    const hasRoom = state.length === 0 || state.length < state.highWaterMark;
    if (!hasRoom) state.needDrain = true;
    return hasRoom && !this.destroyed;
  },

  end(...values) {
    const state = this._writableState;
    const callback = typeof values.at(-1) === 'function' ? values.pop() : undefined;
    if (values[0] != null) this.write(...values);
    if (callback && (state.finished || this.destroyed)) process.nextTick(callback, this.errored);
    else if (callback)
      this.once('finish', () => callback(null)).once(
        'close',
        () => state.finished || callback(this.errored),
      );
    state.ended = true;
    state.corked = 0;
    advance(this);
    return this;
  },

  cork() {
    this._writableState.corked++;
  },
  uncork() {
    this._writableState.corked = Math.max(this._writableState.corked - 1, 0);
    advance(this);
  },
  setDefaultEncoding(encoding) {
    this._writableState.defaultEncoding = encoding;
    return this;
  },
};
base.inherit(Writable, Stream, members);

// A Duplex is a Writable too.
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(object) {
    return (
      this.prototype.isPrototypeOf(object) || (this === Writable && Boolean(object?._writableState))
    );
  },
});

module.exports = { Writable, members };
