const { checkType } = require('internal/checks');
const { codedError } = require('internal/errors');

const errorMonitor = Symbol('events.errorMonitor');

// A plain function, so that `EventEmitter.call(this)` works. A list of listeners is only ever added
// to at its end, or else replaced, so `emit` needs no copy.
function EventEmitter(options) {
  if (!Object.hasOwn(this, '_events')) this._events = Object.create(null);
  if (options?.captureRejections) this._captureRejections = true;
}

const listenersOf = (emitter, name) => emitter._events?.[name] ?? [];
const unwrap = (listener) => listener.listener ?? listener;

function add(emitter, name, listener, first) {
  checkType(listener, 'listener', 'function');
  emitter._events ??= Object.create(null);
  if (emitter._events.newListener) emitter.emit('newListener', name, unwrap(listener));
  const listeners = listenersOf(emitter, name);
  if (!first) listeners.push(listener);
  emitter._events[name] = first ? [listener, ...listeners] : listeners;
  return emitter;
}

function forOneCall(emitter, name, listener) {
  let called = false;
  function wrapper(...values) {
    if (called) return undefined;
    called = true;
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, values);
  }
  wrapper.listener = checkType(listener, 'listener', 'function');
  return wrapper;
}

function unhandled(error) {
  if (error instanceof Error) return error;
  const message = `Unhandled error. (${require('internal/inspect').inspect(error)})`;
  return Object.assign(codedError(Error, 'ERR_UNHANDLED_ERROR', message), { context: error });
}

const methods = {
  on(name, listener) {
    return add(this, name, listener, false);
  },
  prependListener(name, listener) {
    return add(this, name, listener, true);
  },
  once(name, listener) {
    return this.on(name, forOneCall(this, name, listener));
  },
  prependOnceListener(name, listener) {
    return this.prependListener(name, forOneCall(this, name, listener));
  },
  removeListener(name, listener) {
    checkType(listener, 'listener', 'function');
    const listeners = listenersOf(this, name);
    // The wrapper that `once` made is there at most once, and usually first.
    const index = listener.listener
      ? listeners.indexOf(listener)
      : listeners.findLastIndex((each) => each === listener || each.listener === listener);
    if (index < 0) return this;
    if (listeners.length === 1) delete this._events[name];
    else this._events[name] = listeners.toSpliced(index, 1);
    if (this._events.removeListener) this.emit('removeListener', name, unwrap(listener));
    return this;
  },
  removeAllListeners(name) {
    for (const each of name === undefined ? this.eventNames() : [name]) {
      if (!this._events?.removeListener) delete this._events?.[each];
      for (const listener of listenersOf(this, each).toReversed())
        this.removeListener(each, listener);
    }
    return this;
  },
  emit(name, ...values) {
    if (name === 'error') this.emit(errorMonitor, ...values);
    const listeners = this._events?.[name];
    if (!listeners) {
      if (name === 'error') throw unhandled(values[0]);
      return false;
    }
    for (let i = 0, count = listeners.length; i < count; i++) {
      const result = listeners[i].apply(this, values);
      if (this._captureRejections && name !== 'error')
        result?.then?.(undefined, (error) => this.emit('error', error));
    }
    return true;
  },
  listeners(name) {
    return listenersOf(this, name).map(unwrap);
  },
  rawListeners(name) {
    return [...listenersOf(this, name)];
  },
  listenerCount(name, listener) {
    const listeners = listenersOf(this, name);
    return listener
      ? listeners.filter((each) => unwrap(each) === listener).length
      : listeners.length;
  },
  eventNames() {
    return Reflect.ownKeys(this._events ?? {});
  },
  setMaxListeners(count) {
    this._maxListeners = count;
    return this;
  },
  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
};
Object.assign(EventEmitter.prototype, methods, {
  addListener: methods.on,
  off: methods.removeListener,
});

// Listens to an emitter or an EventTarget, for the event and for failure. Returns a function that stops.
function subscribe(source, name, options, onEvent, onError) {
  const { whenAborted } = require('internal/event_target');
  const isEmitter = typeof source.on === 'function';
  const pairs = [[name, (...values) => onEvent(values)]];
  if (isEmitter && name !== 'error') pairs.push(['error', onError]);
  for (const pair of pairs) source[isEmitter ? 'on' : 'addEventListener'](...pair);
  const ignoreSignal = whenAborted(options?.signal, onError);
  return () => {
    ignoreSignal();
    for (const pair of pairs) source[isEmitter ? 'removeListener' : 'removeEventListener'](...pair);
  };
}

function once(source, name, options) {
  return new Promise((resolve, reject) => {
    let stop;
    const settle = (finish) => (result) => {
      stop?.();
      finish(result);
    };
    stop = subscribe(source, name, options, settle(resolve), settle(reject));
  });
}

function on(source, name, options) {
  let queue = [];
  let ending;
  let wake;
  const onEvent = (values) => {
    if (!ending) queue.push(values);
    wake?.();
  };
  const end = (outcome) => {
    ending ??= outcome;
    wake?.();
  };
  const stop = subscribe(source, name, options, onEvent, (error) => end({ error }));
  for (const closing of options?.close ?? []) source.once(closing, () => end({}));
  return (async function* () {
    try {
      while (queue.length || !ending) {
        if (!queue.length) await new Promise((resolve) => (wake = resolve));
        const batch = queue;
        queue = [];
        yield* batch;
      }
      if ('error' in ending) throw ending.error;
    } finally {
      stop();
    }
  })();
}

module.exports = Object.assign(EventEmitter, {
  EventEmitter,
  errorMonitor,
  once,
  on,
  defaultMaxListeners: 10,
  listenerCount: (emitter, name) => emitter.listenerCount(name),
  getEventListeners: (emitter, name) => emitter.listeners(name),
  setMaxListeners(count, ...emitters) {
    if (!emitters.length) EventEmitter.defaultMaxListeners = count;
    for (const emitter of emitters) emitter.setMaxListeners?.(count);
  },
});
