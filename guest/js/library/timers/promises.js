const { abortError } = require('internal/errors');
const timers = require('timers');

function wait(start, value, { signal, ref = true } = {}) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw abortError(signal);
    const handle = start(() => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    });
    function abort() {
      handle.close();
      reject(abortError(signal));
    }
    if (!ref) handle.unref();
    signal?.addEventListener('abort', abort, { once: true });
  });
}

const setTimeout = (delay, value, options) =>
  wait((done) => timers.setTimeout(done, delay), value, options);
const setImmediate = (value, options) => wait(timers.setImmediate, value, options);

async function* setInterval(delay, value, options) {
  for (let due = performance.now() + delay; ; due += delay) {
    yield setTimeout(due - performance.now(), value, options);
  }
}

const scheduler = {
  wait: (delay, options) => setTimeout(delay, undefined, options),
  yield: () => setImmediate(),
};

module.exports = { setTimeout, setImmediate, setInterval, scheduler };
