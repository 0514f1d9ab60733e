const { toOptions } = require('internal/files');
const sync = require('internal/fs_sync');
const { complete } = require('internal/loop');
const { Readable, Writable } = require('stream');

// Calls back with the operation's error, if it throws one.
function attempt(operation, done) {
  try {
    operation();
  } catch (error) {
    return done(error);
  }
  return done();
}

// What the two kinds of stream share.
const withFile = (Stream, defaultFlags) =>
  class extends Stream {
    #options;

    constructor(path, options, streamOptions) {
      super({
        ...streamOptions,
        signal: options.signal,
        emitClose: options.emitClose,
        autoDestroy: options.autoClose,
      });
      this.#options = options;
      this.path = path ?? undefined;
      this.fd = options.fd?.fd ?? options.fd ?? null;
    }

    get pending() {
      return this.fd === null;
    }

    _construct(done) {
      if (!this.pending) return done();
      const open = () =>
        (this.fd = sync.open(this.path, this.#options.flags ?? defaultFlags, this.#options.mode));
      return attempt(open, (error) =>
        complete(() => {
          done(error);
          if (error) return;
          this.emit('open', this.fd);
          this.emit('ready');
        }),
      );
    }

    _destroy(error, done) {
      const { fd } = this;
      this.fd = null;
      const close = () =>
        this.#options.fd?.close ? this.#options.fd.close() : fd === null || sync.close(fd);
      attempt(close, (closeError) => complete(() => done(error ?? closeError)));
    }
  };

class ReadStream extends withFile(Readable, 'r') {
  bytesRead = 0;
  #start;
  #size;

  constructor(path, options) {
    options = toOptions(options);
    super(path, options, {
      highWaterMark: options.highWaterMark ?? 64 * 1024,
      encoding: options.encoding,
    });
    this.#start = options.start;
    this.#size = (options.end ?? Infinity) + 1 - (options.start ?? 0);
  }

  _read(wanted) {
    const chunk = Buffer.allocUnsafe(Math.min(wanted, this.#size - this.bytesRead));
    const position = this.#start === undefined ? null : this.#start + this.bytesRead;
    let size;
    const read = () =>
      (this.bytesRead += size = sync.read(this.fd, chunk, 0, chunk.length, position));
    attempt(read, (error) =>
      complete(() =>
        error ? this.destroy(error) : this.push(size > 0 ? chunk.subarray(0, size) : null),
      ),
    );
  }

  close(done) {
    if (done) this.once('close', done);
    this.destroy();
  }
}

class WriteStream extends withFile(Writable, 'w') {
  bytesWritten = 0;
  #start;

  constructor(path, options) {
    options = toOptions(options);
    super(path, options, {
      highWaterMark: options.highWaterMark,
      defaultEncoding: options.encoding,
    });
    this.#start = options.start;
  }

  #put(chunk) {
    const position = this.#start === undefined ? null : this.#start + this.bytesWritten;
    this.bytesWritten += sync.write(this.fd, chunk, 0, chunk.length, position);
  }

  _write(chunk, encoding, done) {
    attempt(() => this.#put(chunk), done);
  }

  close(done) {
    if (done) this.once('close', done);
    this.end();
  }
}

module.exports = { ReadStream, WriteStream };
