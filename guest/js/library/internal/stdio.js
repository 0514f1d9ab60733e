// Streams over descriptors: the process's own, and the pipes to its children.

const { nextTick, whenReady } = require('internal/loop');
const { Readable, Writable } = require('stream');
const { available, readInto, write, close } = native('descriptors');

const CHUNK_SIZE = 64 * 1024;

// With `isOwned`, the descriptor is closed with the stream.
function createInput(fd, isOwned = false) {
  let waiting;
  const stream = new Readable({
    read() {
      waiting = whenReady(() => available(fd) >= 0, deliver);
    },
    destroy(error, done) {
      waiting?.cancel();
      if (isOwned) close(fd);
      done(error);
    },
  });
  function deliver() {
    const chunk = Buffer.allocUnsafe(Math.min(Math.max(available(fd), 1), CHUNK_SIZE));
    let size;
    try {
      size = readInto(fd, chunk, -1);
    } catch (error) {
      return stream.destroy(error);
    }
    if (size === undefined) return stream._read();
    return stream.push(size > 0 ? chunk : null);
  }
  return Object.assign(stream, { fd });
}

function createPipeOutput(fd) {
  return new Writable({
    write(chunk, encoding, done) {
      try {
        write(fd, chunk);
      } catch (error) {
        return done(error);
      }
      return done();
    },
    destroy(error, done) {
      close(fd);
      done(error);
    },
  });
}

// The process's outputs never wait and never close, so a write skips the stream's machinery.
function createOutput(fd) {
  const stream = new Writable();
  stream.fd = fd;
  stream.write = (chunk, encoding, done) => {
    if (typeof encoding === 'function') [encoding, done] = [undefined, encoding];
    write(
      fd,
      typeof chunk === 'string' && !encoding
        ? chunk
        : require('internal/files').toData(chunk, encoding, 'chunk'),
    );
    if (done) nextTick(done, []);
    return true;
  };
  stream._write = stream.write;
  return stream;
}

module.exports = { createInput, createOutput, createPipeOutput };
