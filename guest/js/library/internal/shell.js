// shell(script): works with `await` or without, and stands for its standard output.

const { Capture, shellWords } = require('internal/children');
const { invalidType } = require('internal/errors');
const loop = require('internal/loop');

const INSPECT = Symbol.for('nodejs.util.inspect.custom');
const OPTIONS = ['cwd', 'env', 'input', 'timeout'];

class ShellResult {
  toString() {
    return this.stdout;
  }

  [INSPECT]() {
    return this.stdout;
  }

  get length() {
    return this.stdout.length;
  }
}

for (const name of Object.getOwnPropertyNames(String.prototype)) {
  if (name in ShellResult.prototype) continue;
  const value = function (...args) {
    return this.stdout[name](...args);
  };
  Object.defineProperty(ShellResult.prototype, name, { value, writable: true, configurable: true });
}

class ShellRun extends ShellResult {
  #capture;
  #waiting;
  #timer;
  #result;
  #settlers = Promise.withResolvers();

  constructor(capture, timeout) {
    super();
    this.#capture = capture;
    if (capture.runNow(false)) {
      this.#finish();
      return;
    }
    this.#waiting = loop.whenReady(
      () => capture.isDone(),
      () => this.#finish(),
    );
    if (timeout > 0) this.#timer = setTimeout(() => capture.isDone(), timeout + 1);
  }

  #finish() {
    this.#waiting?.cancel();
    this.#timer?.close();
    const { status } = this.#capture;
    const [stdout, stderr] = this.#capture.takeOutput(true);
    this.#result = Object.assign(new ShellResult(), {
      stdout,
      stderr,
      exitCode: status < 0 ? 128 - status : status,
    });
    this.#settlers.resolve(this.#result);
  }

  #read() {
    if (this.#result) return this.#result;
    if (!this.#waiting.isPending)
      throw new Error('This shell() was still running when its run ended');
    if (!this.#capture.runNow(true)) {
      throw new Error(
        'This shell() is waiting for a tool, so it has no result yet: use `await shell(...)`',
      );
    }
    this.#finish();
    return this.#result;
  }

  get stdout() {
    return this.#read().stdout;
  }

  get stderr() {
    return this.#read().stderr;
  }

  get exitCode() {
    return this.#read().exitCode;
  }

  toJSON() {
    return { ...this.#read() };
  }

  then(onDone, onFailed) {
    return this.#settlers.promise.then(onDone, onFailed);
  }

  catch(onFailed) {
    return this.#settlers.promise.catch(onFailed);
  }

  finally(onSettled) {
    return this.#settlers.promise.finally(onSettled);
  }
}

function shell(script, options = {}) {
  if (typeof script !== 'string') throw invalidType('script', 'of type string', script);
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown)
    throw new TypeError(`shell() has no option "${unknown}"; it has ${OPTIONS.join(', ')}`);
  return new ShellRun(new Capture(shellWords(script), options), options.timeout);
}

module.exports = { shell };
