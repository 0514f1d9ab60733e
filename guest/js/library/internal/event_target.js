// The web's events, and the signals that abort work.

const { abortError, invalidType } = require('internal/errors');

const custom = Symbol.for('nodejs.util.inspect.custom');
let stateOf;

class Event {
  #state;

  static {
    stateOf = (event) => event.#state;
  }

  constructor(type, options) {
    this.#state = {
      type: `${type}`,
      bubbles: Boolean(options?.bubbles),
      cancelable: Boolean(options?.cancelable),
      composed: Boolean(options?.composed),
      defaultPrevented: false,
      target: null,
      currentTarget: null,
      timeStamp: performance.now(),
    };
  }

  preventDefault() {
    this.#state.defaultPrevented = this.#state.cancelable;
  }

  // Targets have no parents here, so an event never propagates.
  stopPropagation() {}

  stopImmediatePropagation() {
    this.#state.stopped = true;
  }

  [custom](depth, options, inspect) {
    const { type, defaultPrevented, cancelable, timeStamp } = this;
    return `${this.constructor.name} ${inspect({ type, defaultPrevented, cancelable, timeStamp }, options)}`;
  }
}

for (const key of 'type bubbles cancelable composed defaultPrevented target currentTarget timeStamp'.split(
  ' ',
)) {
  Object.defineProperty(Event.prototype, key, {
    configurable: true,
    get() {
      return stateOf(this)[key];
    },
  });
}

class CustomEvent extends Event {
  #detail;

  constructor(type, options) {
    super(type, options);
    this.#detail = options?.detail ?? null;
  }

  get detail() {
    return this.#detail;
  }
}

class EventTarget {
  #listeners = new Map(); // from a type to a Map from each listener to its options

  addEventListener(type, listener, options) {
    if (!listener || options?.signal?.aborted) return;
    if (!this.#listeners.has(type)) this.#listeners.set(type, new Map());
    const listeners = this.#listeners.get(type);
    if (!listeners.has(listener)) listeners.set(listener, options);
    options?.signal?.addEventListener('abort', () => listeners.delete(listener));
  }

  removeEventListener(type, listener) {
    this.#listeners.get(type)?.delete(listener);
  }

  dispatchEvent(event) {
    if (!(event instanceof Event)) throw invalidType('event', 'an instance of Event', event);
    const state = Object.assign(stateOf(event), {
      target: this,
      currentTarget: this,
      stopped: false,
    });
    const listeners = this.#listeners.get(state.type);
    for (const [listener, options] of [...(listeners ?? [])]) {
      if (state.stopped || !listeners.has(listener)) continue;
      if (options?.once) listeners.delete(listener);
      try {
        if (typeof listener === 'function') listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        process.nextTick(() => {
          throw error;
        });
      }
    }
    state.currentTarget = null;
    return !state.defaultPrevented;
  }
}

let abort;

class AbortSignal extends EventTarget {
  #aborted = false;
  #reason;
  #handler = null;

  static {
    abort = (signal, reason = new DOMException('This operation was aborted', 'AbortError')) => {
      if (!signal.#aborted) {
        signal.#aborted = true;
        signal.#reason = reason;
        signal.dispatchEvent(new Event('abort'));
      }
      return signal;
    };
  }

  static abort(reason) {
    return abort(new AbortSignal(), reason);
  }

  static timeout(milliseconds) {
    const signal = new AbortSignal();
    const expire = () =>
      abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
    setTimeout(expire, milliseconds).unref();
    return signal;
  }

  static any(sources) {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener('abort', () => abort(signal, source.reason));
    }
    return signal;
  }

  get aborted() {
    return this.#aborted;
  }

  get reason() {
    return this.#reason;
  }

  get onabort() {
    return this.#handler;
  }

  set onabort(handler) {
    this.removeEventListener('abort', this.#handler);
    this.addEventListener('abort', handler);
    this.#handler = handler;
  }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason;
  }

  [custom](depth, options, inspect) {
    return `AbortSignal ${inspect({ aborted: this.#aborted }, options)}`;
  }
}

class AbortController {
  #signal = new AbortSignal();

  get signal() {
    return this.#signal;
  }

  abort(reason) {
    abort(this.#signal, reason);
  }

  [custom](depth, options, inspect) {
    return `AbortController ${inspect({ signal: this.#signal }, options)}`;
  }
}

for (const Class of [Event, CustomEvent, EventTarget, AbortSignal, AbortController]) {
  Object.defineProperty(Class.prototype, Symbol.toStringTag, {
    value: Class.name,
    configurable: true,
  });
}

// Calls `listener` with an AbortError, at once if need be. Returns a function that stops listening.
function whenAborted(signal, listener) {
  const notify = () => listener(abortError(signal));
  if (signal?.aborted) notify();
  else signal?.addEventListener('abort', notify);
  return () => signal?.removeEventListener('abort', notify);
}

module.exports = { Event, CustomEvent, EventTarget, AbortSignal, AbortController, whenAborted };
