const sync = require('internal/fs_sync');
const promises = require('fs/promises');

class FileHandle {
  #path;

  constructor(fd, path) {
    this.fd = fd;
    this.#path = path;
  }

  async read(buffer, ...where) {
    if (!ArrayBuffer.isView(buffer))
      [buffer, where] = [buffer?.buffer ?? Buffer.alloc(16384), [buffer]];
    return { __proto__: null, bytesRead: sync.read(this.fd, buffer, ...where), buffer };
  }

  async write(buffer, ...where) {
    return { __proto__: null, bytesWritten: sync.write(this.fd, buffer, ...where), buffer };
  }

  readFile(options) {
    return promises.readFile(this, options);
  }

  writeFile(data, options) {
    return promises.writeFile(this, data, options);
  }

  appendFile(data, options) {
    return promises.appendFile(this, data, options);
  }

  async stat(options) {
    return sync.fstat(this.fd, options);
  }

  async truncate(size) {
    sync.ftruncate(this.fd, size);
  }

  async sync() {
    sync.fsync(this.fd);
  }

  datasync() {
    return this.sync();
  }

  chmod(mode) {
    return promises.chmod(this.#path, mode);
  }

  utimes(atime, mtime) {
    return promises.utimes(this.#path, atime, mtime);
  }

  createReadStream(options) {
    return require('fs').createReadStream(null, { ...options, fd: this });
  }

  createWriteStream(options) {
    return require('fs').createWriteStream(null, { ...options, fd: this });
  }

  readLines(options) {
    return require('readline').createInterface({ input: this.createReadStream(options) });
  }

  async close() {
    if (this.fd >= 0) sync.close(this.fd);
    this.fd = -1;
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

module.exports = { FileHandle };
