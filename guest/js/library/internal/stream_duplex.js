const base = require('internal/stream_base');
const { Readable } = require('internal/stream_readable');
const { Writable, members } = require('internal/stream_writable');

function Duplex(options = {}) {
  if (!(this instanceof Duplex)) return new Duplex(options);
  Readable.call(this, options);
  Writable.call(this, options);
  this.allowHalfOpen = options.allowHalfOpen !== false;
}
base.inherit(Duplex, Readable, members);

function Transform(options) {
  if (!(this instanceof Transform)) return new Transform(options);
  Duplex.call(this, options);
  this._readableState.hasFlowed = true;
}

base.inherit(Transform, Duplex, {
  _transform() {
    throw base.notImplemented('_transform');
  },

  // While the output is full, the write stays open until _read.
  _write(chunk, encoding, done) {
    const state = this._readableState;
    this._transform(chunk, encoding, (error, value) => {
      if (!error && value != null) this.push(value);
      if (error || state.ended || state.length === 0 || state.length < state.highWaterMark)
        done(error);
      else state.releaseWriter = done;
    });
  },

  _read() {
    const state = this._readableState;
    const done = state.releaseWriter;
    state.releaseWriter = undefined;
    done?.();
  },

  _final(done) {
    const finish = (error, value) => {
      if (!error && value != null) this.push(value);
      if (!error) this.push(null);
      done(error);
    };
    if (this._flush) this._flush(finish);
    else finish();
  },
});

function PassThrough(options) {
  if (!(this instanceof PassThrough)) return new PassThrough(options);
  Transform.call(this, options);
}

base.inherit(PassThrough, Transform, {
  _transform(chunk, encoding, done) {
    done(null, chunk);
  },
});

module.exports = { Duplex, Transform, PassThrough };
