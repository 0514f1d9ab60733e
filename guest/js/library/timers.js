const { invalidType } = require('internal/errors');
const { Entry, startTimer, startImmediate, oncePerRun } = require('internal/loop');

const DELAY_MAX = 2 ** 31 - 1;

// The timers that a script has turned into numbers.
const numbered = oncePerRun(() => new Map());
let lastNumber = 0;

function checkCallback(callback) {
  if (typeof callback !== 'function') throw invalidType('callback', 'of type function', callback);
}

let entryOf;

class Handle {
  #entry;

  static {
    entryOf = (handle) => handle.#entry;
  }

  constructor(run) {
    this.#entry = new Entry(run);
  }

  ref() {
    this.#entry.setReferenced(true);
    return this;
  }

  unref() {
    this.#entry.setReferenced(false);
    return this;
  }

  hasRef() {
    return this.#entry.isReferenced;
  }

  [Symbol.dispose]() {
    this.close();
  }

  close() {
    this.#entry.cancel();
    return this;
  }
}

class Timeout extends Handle {
  #delay;
  #number;
  #isClosed = false;

  constructor(callback, delay, args, repeats) {
    checkCallback(callback);
    super(() => {
      if (repeats) this.refresh();
      Reflect.apply(callback, this, args);
    });
    delay *= 1;
    this.#delay = delay >= 1 && delay <= DELAY_MAX ? Math.trunc(delay) : 1;
    this.refresh();
  }

  refresh() {
    if (!this.#isClosed) startTimer(entryOf(this), this.#delay);
    return this;
  }

  close() {
    this.#isClosed = true;
    if (this.#number) numbered().delete(this.#number);
    return super.close();
  }

  [Symbol.toPrimitive]() {
    this.#number ??= ++lastNumber;
    numbered().set(this.#number, this);
    return this.#number;
  }
}

class Immediate extends Handle {
  constructor(callback, args) {
    checkCallback(callback);
    super(() => Reflect.apply(callback, this, args));
    startImmediate(entryOf(this));
  }
}

function setTimeout(callback, delay, ...args) {
  return new Timeout(callback, delay, args, false);
}

function setInterval(callback, delay, ...args) {
  return new Timeout(callback, delay, args, true);
}

function setImmediate(callback, ...args) {
  return new Immediate(callback, args);
}

function clearTimeout(timer) {
  if (timer instanceof Timeout) timer.close();
  else if (typeof timer === 'number' || typeof timer === 'string') numbered().get(+timer)?.close();
}

function clearImmediate(immediate) {
  if (immediate instanceof Immediate) immediate.close();
}

for (const start of [setTimeout, setImmediate]) {
  Object.defineProperty(start, Symbol.for('nodejs.util.promisify.custom'), {
    get: () => require('timers/promises')[start.name],
  });
}

module.exports = {
  setTimeout,
  setInterval,
  setImmediate,
  clearTimeout,
  clearInterval: clearTimeout,
  clearImmediate,
  get promises() {
    return require('timers/promises');
  },
};
