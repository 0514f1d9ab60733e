// Starting other programs, and collecting what they print.

const { codedError } = require('internal/errors');
const descriptors = native('descriptors');
const tasks = native('tasks');
const { now } = native('loop');

const SHELL = '/usr/bin/bash';

function signalNumber(signal) {
  const number = tasks.signalNumber(signal);
  if (number < 0) throw codedError(TypeError, 'ERR_UNKNOWN_SIGNAL', `Unknown signal: ${signal}`);
  return number;
}

// As Node gives it: [code, null] or [null, "SIGTERM"].
function codeAndSignal(status) {
  if (status >= 0) return [status, null];
  return [null, `SIG${tasks.signalName(-status)}`];
}

const shellWords = (script) => [SHELL, '-c', '--', script];

// Starts `words` on the three descriptors, and gives its pid.
function launch(words, options, fds) {
  const entries = Object.entries(options.env ?? process.env).filter(
    ([, value]) => value !== undefined,
  );
  const folder = options.cwd ? require('internal/files').toPath(options.cwd, 'options.cwd') : '';
  const deadline = options.timeout > 0 ? now() + options.timeout * 1000 : 0;
  return tasks.spawn(
    [folder, ...words],
    entries.map(([name, value]) => `${name}=${value}`),
    deadline,
    ...fds,
  );
}

// Opens what one of `stdio` asks for: the child's descriptor, ours if it is a pipe, and whether the
// child's is to be closed once it has started.
function openStream(choice, fd) {
  if (choice === 'inherit') return { theirs: fd };
  if (typeof (choice?.fd ?? choice) === 'number') return { theirs: choice.fd ?? choice };
  if (choice === 'ignore') {
    return {
      theirs: descriptors.open('/dev/null', descriptors.READ | descriptors.WRITE, 0),
      isOwned: true,
    };
  }
  if (choice !== undefined && choice !== null && choice !== 'pipe' && choice !== 'overlapped') {
    const message = "stdio takes 'pipe', 'inherit', 'ignore' or an open descriptor in this sandbox";
    throw codedError(TypeError, 'ERR_INVALID_ARG_VALUE', message);
  }
  const [reader, writer] = descriptors.pipe();
  return fd === 0
    ? { theirs: reader, ours: writer, isOwned: true }
    : { theirs: writer, ours: reader, isOwned: true };
}

// Gives the pid, and our end of each pipe. With `input`, a piped standard input holds just that.
function start(words, options, input) {
  const { stdio } = options;
  const streams = [];
  try {
    for (const fd of [0, 1, 2]) {
      const choice = Array.isArray(stdio) ? stdio[fd] : stdio;
      const readsInput =
        fd === 0 && input !== undefined && (input.length > 0 || (choice ?? 'pipe') === 'pipe');
      streams.push(
        readsInput
          ? { theirs: descriptors.openBytes(input), isOwned: true }
          : openStream(choice, fd),
      );
    }
    const pid = launch(
      words,
      options,
      streams.map((stream) => stream.theirs),
    );
    return { pid, pipes: streams.map((stream) => stream.ours) };
  } catch (error) {
    for (const { ours } of streams) if (ours !== undefined) descriptors.close(ours);
    throw error;
  } finally {
    for (const { theirs, isOwned } of streams) if (isOwned) descriptors.close(theirs);
  }
}

// A child whose output is wanted whole.
class Capture {
  status;
  timedOut = false;
  #pipes;
  #deadline;
  #killSignal;

  constructor(words, options) {
    const encoding = options.encoding === 'buffer' ? undefined : options.encoding;
    const input = require('internal/files').toData(options.input ?? '', encoding, 'options.input');
    this.#killSignal = signalNumber(options.killSignal ?? 'SIGTERM');
    this.#deadline = options.timeout > 0 ? now() + options.timeout * 1000 : 0;
    ({ pid: this.pid, pipes: this.#pipes } = start(words, options, input));
  }

  kill(signal = this.#killSignal) {
    tasks.signal(this.pid, signal);
  }

  isDone() {
    if (this.#deadline && this.status === undefined && now() >= this.#deadline) {
      this.#deadline = 0;
      this.timedOut = true;
      this.kill();
    }
    this.status ??= tasks.reap(this.pid);
    // Asking for all of a pipe also lets it grow, so ask each one.
    const open = this.#pipes.filter(
      (fd) => fd !== undefined && descriptors.available(fd, true) < 0,
    );
    return this.status !== undefined && open.length === 0;
  }

  // Runs the child in place. False if it needs the host: for a tool, or unless `patient` a sleep.
  runNow(patient) {
    while (!this.isDone()) {
      if (!tasks.advance(this.pid, patient)) return false;
    }
    return true;
  }

  // Standard output and standard error, or null for one that was not piped.
  takeOutput(asText) {
    return this.#pipes.slice(1).map((fd) => {
      if (fd === undefined) return null;
      const output = descriptors.readAll(fd, asText);
      descriptors.close(fd);
      return output;
    });
  }
}

module.exports = { Capture, start, shellWords, signalNumber, codeAndSignal };
