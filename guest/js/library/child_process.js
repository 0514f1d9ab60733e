const { Capture, start, shellWords, signalNumber, codeAndSignal } = require('internal/children');
const { abortError, codedError, invalidType } = require('internal/errors');
const loop = require('internal/loop');
const EventEmitter = require('events');
const tasks = native('tasks');

const SIGKILL = 9;

// Sorts out (file[, args][, options][, callback]).
function readCall(file, rest) {
  if (typeof file !== 'string') throw invalidType('file', 'of type string', file);
  const args = (rest.find(Array.isArray) ?? []).map(String);
  const options =
    rest.find((value) => value && typeof value === 'object' && !Array.isArray(value)) ?? {};
  const command = [file, ...args].join(' ');
  const words = options.shell ? shellWords(command) : [file, ...args];
  return {
    file,
    args,
    options,
    command,
    words,
    callback: rest.find((value) => typeof value === 'function'),
  };
}

function inShell(command, rest) {
  if (typeof command !== 'string') throw invalidType('command', 'of type string', command);
  const call = readCall(command, rest);
  return { ...call, words: shellWords(command) };
}

function spawnError(syscall, { file, args }, code, errno) {
  const fields = { errno, code, syscall: `${syscall} ${file}`, path: file, spawnargs: args };
  return Object.assign(new Error(`${syscall} ${file} ${code}`), fields);
}

const decode = (bytes, encoding) =>
  bytes && encoding && encoding !== 'buffer' ? bytes.toString(encoding) : bytes;

function runSync(call) {
  const { options } = call;
  let capture;
  try {
    capture = new Capture(call.words, options);
  } catch (cause) {
    if (cause.syscall !== 'spawn') throw cause;
    const error = spawnError('spawnSync', call, cause.code, cause.errno);
    return {
      error,
      status: null,
      signal: null,
      output: null,
      pid: 0,
      stdout: undefined,
      stderr: undefined,
    };
  }
  if (!capture.runNow(true)) {
    capture.kill(SIGKILL);
    capture.runNow(false);
    capture.takeOutput(true);
    throw new Error(
      `'${call.command}' needs a tool, which a synchronous call cannot wait for: use \`await shell(...)\``,
    );
  }
  const outputs = capture.takeOutput(false);
  const [stdout, stderr] = outputs.map((bytes) => decode(bytes, options.encoding));
  const [status, signal] = codeAndSignal(capture.status);
  const result = {
    status,
    signal,
    output: [null, stdout, stderr],
    pid: capture.pid,
    stdout,
    stderr,
  };
  if (capture.timedOut)
    return { error: spawnError('spawnSync', call, 'ETIMEDOUT', -110), ...result };
  const isTooLong = outputs.some((bytes) => bytes?.length > options.maxBuffer);
  return isTooLong ? { error: spawnError('spawnSync', call, 'ENOBUFS', -105), ...result } : result;
}

function outputOrThrow(call) {
  const { error, ...result } = runSync(call);
  if (!call.options.stdio && result.stderr?.length > 0)
    native('descriptors').write(2, result.stderr);
  if (!error && result.status === 0) return result.stdout;
  const detail = result.stderr?.length > 0 ? `\n${result.stderr}` : '';
  throw Object.assign(error ?? new Error(`Command failed: ${call.command}${detail}`), result);
}

class ChildProcess extends EventEmitter {
  exitCode = null;
  signalCode = null;
  killed = false;
  stdout = null;
  stderr = null;
  #stdin = null;
  #usesStdin = false;
  #waiting;
  #unfinished = 1;

  constructor(call) {
    super();
    this.spawnfile = call.words[0];
    this.spawnargs = call.words;
    try {
      const { pid, pipes } = start(call.words, call.options);
      this.pid = pid;
      this.#connect(pipes);
      this.#watch(call.options);
    } catch (cause) {
      if (cause.syscall !== 'spawn') throw cause;
      this.#fail(spawnError('spawn', call, cause.code, cause.errno));
    }
  }

  get stdin() {
    this.#usesStdin = true;
    return this.#stdin;
  }

  get stdio() {
    return [this.stdin, this.stdout, this.stderr];
  }

  #connect([input, output, errors]) {
    const { createInput, createPipeOutput } = require('internal/stdio');
    if (input !== undefined) this.#stdin = createPipeOutput(input);
    if (output !== undefined) this.stdout = createInput(output, true);
    if (errors !== undefined) this.stderr = createInput(errors, true);
    for (const stream of [this.stdout, this.stderr]) {
      if (!stream) continue;
      this.#unfinished++;
      stream.once('close', () => this.#finishOne());
    }
    loop.nextTick(() => this.emit('spawn'), []);
    // `node` reads a pipe to its end before it starts, so it would wait for ever on one left open.
    loop.complete(() => this.#usesStdin || this.#closeUnusedStdin());
  }

  #closeUnusedStdin() {
    if (!this.#stdin) return;
    const end = this.#stdin.destroy().end;
    const refuse = () => {
      throw new Error(
        "The child's input has been closed: take child.stdin right after spawning it",
      );
    };
    this.#stdin.write = refuse;
    this.#stdin.end = (data, ...rest) =>
      data?.length > 0 && typeof data !== 'function'
        ? refuse()
        : end.call(this.#stdin, data, ...rest);
  }

  #watch({ timeout, killSignal, signal }) {
    const timer = timeout > 0 ? setTimeout(() => this.kill(killSignal), timeout) : undefined;
    const abort = () => this.kill(killSignal) && this.emit('error', abortError(signal));
    if (signal?.aborted) loop.nextTick(abort, []);
    signal?.addEventListener('abort', abort, { once: true });
    let status;
    const hasEnded = () => (status ??= tasks.reap(this.pid)) !== undefined;
    this.#waiting = loop.whenReady(hasEnded, () => {
      clearTimeout(timer);
      [this.exitCode, this.signalCode] = codeAndSignal(status);
      this.#stdin?.destroy();
      this.emit('exit', this.exitCode, this.signalCode);
      for (const stream of [this.stdout, this.stderr]) {
        if (stream?.readableFlowing === null) stream.resume();
      }
      this.#finishOne();
    });
  }

  #fail(error) {
    const { Readable, Writable } = require('stream');
    this.#stdin = new Writable({ write: (chunk, encoding, done) => done() });
    this.stdout = Readable.from([]);
    this.stderr = Readable.from([]);
    loop.nextTick(() => {
      this.exitCode = error.errno;
      this.emit('error', error);
      this.#finishOne();
    }, []);
  }

  #finishOne() {
    if (--this.#unfinished === 0) this.emit('close', this.exitCode, this.signalCode);
  }

  kill(signal = 'SIGTERM') {
    if (!this.#waiting?.isPending || !tasks.signal(this.pid, signalNumber(signal))) return false;
    this.killed = true;
    return true;
  }

  ref() {
    this.#waiting?.setReferenced(true);
  }

  unref() {
    this.#waiting?.setReferenced(false);
  }
}

function collect(call) {
  const child = new ChildProcess({ ...call, options: { ...call.options, stdio: 'pipe' } });
  const { encoding = 'utf8' } = call.options;
  const chunks = [child.stdout, child.stderr].map((stream) => {
    const list = [];
    stream.on('data', (chunk) => list.push(Buffer.from(chunk)));
    return list;
  });
  let error = null;
  child.on('error', (failure) => (error = failure));
  child.on('close', (code, signal) => {
    const outputs = chunks.map((list) => Buffer.concat(list));
    const [stdout, stderr] = outputs.map((bytes) => decode(bytes, encoding));
    const tooLong = ['stdout', 'stderr'].find((_, i) => outputs[i].length > call.options.maxBuffer);
    if (tooLong) {
      const message = `${tooLong} maxBuffer length exceeded`;
      error ??= codedError(RangeError, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER', message);
    }
    if (!error && code !== 0) {
      error = Object.assign(new Error(`Command failed: ${call.command}\n${stderr}`), {
        code,
        killed: child.killed,
        signal,
      });
    }
    if (error) error.cmd = call.command;
    call.callback?.(error, stdout, stderr);
  });
  return child;
}

function withPromiseForm(run) {
  run[Symbol.for('nodejs.util.promisify.custom')] = (...args) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    promise.child = run(...args, (error, stdout, stderr) => {
      if (error) reject(Object.assign(error, { stdout, stderr }));
      else resolve({ stdout, stderr });
    });
    return promise;
  };
  return run;
}

module.exports = {
  ChildProcess,
  spawn: (file, ...rest) => new ChildProcess(readCall(file, rest)),
  exec: withPromiseForm((command, ...rest) => collect(inShell(command, rest))),
  execFile: withPromiseForm((file, ...rest) => collect(readCall(file, rest))),
  spawnSync: (file, ...rest) => runSync(readCall(file, rest)),
  execSync: (command, ...rest) => outputOrThrow(inShell(command, rest)),
  execFileSync: (file, ...rest) => outputOrThrow(readCall(file, rest)),
  fork() {
    throw codedError(
      Error,
      'ERR_NOT_SUPPORTED',
      "fork is not supported in this sandbox; use spawn('node', [file])",
    );
  },
};
