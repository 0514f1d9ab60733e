// The process that holds a run's SQLite connections. programs/sqlite3/node_server.h describes what
// the two say to each other.

const { Buffer } = require('buffer');
const { codedError } = require('internal/errors');
const { afterRun, oncePerRun } = require('internal/loop');
const descriptors = native('descriptors');
const tasks = native('tasks');

// Undefined for a value that SQLite has no type for.
function encode(value) {
  if (value === null) return 'n\0';
  if (typeof value === 'number') return Object.is(value, -0) ? 'f-0\0' : `f${value}\0`;
  if (typeof value === 'string') {
    return value.includes('\0') ? `h${Buffer.from(value).toString('hex')}\0` : `s${value}\0`;
  }
  if (typeof value === 'bigint') {
    if (BigInt.asIntN(64, value) === value) return `i${value}\0`;
    throw codedError(TypeError, 'ERR_INVALID_ARG_VALUE', 'BigInt value is too large to bind.');
  }
  if (!ArrayBuffer.isView(value)) return undefined;
  return `b${Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('hex')}\0`;
}

function decode(value, readBigInts) {
  if (typeof value !== 'object' || value === null) return value;
  const [type, text] = value;
  if (type === 'b') return new Uint8Array(Buffer.from(text, 'hex'));
  if (readBigInts) return BigInt(text);
  const message = `Value is too large to be represented as a JavaScript number: ${text}`;
  throw codedError(RangeError, 'ERR_OUT_OF_RANGE', message);
}

const sqliteError = (message, errcode, errstr) =>
  Object.assign(new Error(message), { code: 'ERR_SQLITE_ERROR', errcode, errstr });

class Server {
  isRunning = true;
  // What SQL can call, by number: (method, state, arguments) gives an encoded value, or ''.
  functions = new Map();
  #pid;
  #pipes;
  #chunk = Buffer.allocUnsafe(65536);

  constructor() {
    afterRun(() => (this.isRunning = false));
    ({ pid: this.#pid, pipes: this.#pipes } = require('internal/children').start(
      ['/usr/bin/sqlite3', '--serve-node'],
      { stdio: ['pipe', 'pipe', 'inherit'] },
    ));
  }

  #exchange(request) {
    descriptors.write(this.#pipes[0], `${request}\0`);
    const parts = [];
    for (;;) {
      tasks.advance(this.#pid, true);
      const size = descriptors.readInto(this.#pipes[1], this.#chunk, -1);
      if (size === undefined) continue;
      if (size === 0) throw codedError(Error, 'ERR_INVALID_STATE', 'the sqlite3 process has ended');
      const isLast = this.#chunk[size - 1] === 10;
      if (isLast && parts.length === 0) return JSON.parse(this.#chunk.toString('utf8', 0, size));
      parts.push(Buffer.from(this.#chunk.subarray(0, size)));
      if (isLast) return JSON.parse(Buffer.concat(parts).toString());
    }
  }

  // `fields` are encoded.
  ask(operation, fields) {
    const thrown = [];
    let reply = this.#exchange(`s${operation}\0${fields}`);
    while (reply.call) {
      const [number, method, state, ...values] = reply.call;
      let answer = 'sthrow\0';
      try {
        answer = `sreturn\0${this.functions.get(number)(method, state, values)}`;
      } catch (error) {
        thrown.push(error);
      }
      reply = this.#exchange(answer);
    }
    if (thrown.length > 0) throw thrown[0];
    if (reply.error) throw sqliteError(...reply.error);
    return reply.value;
  }
}

// The process ends with the run that started it.
const currentServer = oncePerRun(() => new Server());

module.exports = { currentServer, encode, decode, sqliteError };
