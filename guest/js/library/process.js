const { invalidType } = require('internal/errors');
const loop = require('internal/loop');
const EventEmitter = require('events');
const { now, startedAt, exit, setStatus } = native('loop');
const tasks = native('tasks');

const { oncePerRun } = loop;

const VERSION = '24.0.0';
const PROGRAM = '/usr/bin/node';

const exitState = oncePerRun(() => ({ code: undefined }));

function readEnvironment() {
  const variables = {};
  for (const entry of tasks.environment()) {
    const split = entry.indexOf('=');
    variables[entry.slice(0, split)] = entry.slice(split + 1);
  }
  return new Proxy(variables, {
    set(target, name, value) {
      if (name === 'TZ') native('zones').setLocal(`${value}`);
      return Reflect.set(target, name, `${value}`);
    },
    deleteProperty(target, name) {
      if (name === 'TZ') native('zones').setLocal('');
      return delete target[name];
    },
  });
}

function readArguments() {
  const operands = tasks.operands();
  if (tasks.kind() === 'script') operands.unshift(require('internal/modules').scriptFile);
  if (tasks.kind() === 'file') operands[0] = require('path').resolve(operands[0]);
  return [PROGRAM, ...operands];
}

const forgetListenersAfterRun = oncePerRun(() => {
  loop.afterRun(() => process.removeAllListeners());
  loop.listeningProcess = process;
  return true;
});

function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = now() - seconds * 1e6 - nanoseconds / 1000;
  return [Math.floor(elapsed / 1e6), (elapsed % 1e6) * 1000];
}
hrtime.bigint = () => BigInt(now()) * 1000n;

const process = Object.assign(new EventEmitter(), {
  title: 'node',
  version: `v${VERSION}`,
  versions: { node: VERSION },
  release: { name: 'node' },
  platform: 'linux',
  arch: 'wasm32',
  argv0: 'node',
  execArgv: [],
  execPath: PROGRAM,
  cwd: tasks.cwd,
  chdir: (folder) => native('paths').chdir(folder),
  umask: (mask) => tasks.umask(typeof mask === 'string' ? parseInt(mask, 8) : mask),
  getuid: () => 1000,
  getgid: () => 1000,
  hrtime,
  uptime: () => (now() - startedAt()) / 1e6,
  getBuiltinModule: (name) =>
    require('internal/resolve').builtinName(name) ? require(name) : undefined,

  memoryUsage() {
    const size = tasks.memoryInUse();
    return { rss: size, heapTotal: size, heapUsed: size, external: 0, arrayBuffers: 0 };
  },

  nextTick(callback, ...args) {
    if (typeof callback !== 'function') throw invalidType('callback', 'of type function', callback);
    loop.nextTick(callback, args);
  },

  exit(code) {
    if (code !== undefined) process.exitCode = code;
    loop.emitExit();
    exit();
  },

  kill(pid, signal = 'SIGTERM') {
    if (tasks.signal(pid, require('internal/children').signalNumber(signal))) return true;
    throw Object.assign(new Error('kill ESRCH'), { errno: -3, code: 'ESRCH', syscall: 'kill' });
  },

  emitWarning(warning, type = 'Warning') {
    const error =
      warning instanceof Error
        ? warning
        : Object.assign(new Error(warning), { name: type.type ?? type });
    loop.nextTick(() => {
      console.error(`(node:${process.pid}) ${error.name}: ${error.message}`);
      process.emit('warning', error);
    }, []);
  },
});

// Each run has its own of these, and may replace them.
const PER_RUN = {
  env: readEnvironment,
  argv: readArguments,
  pid: tasks.pid,
  stdin: () => require('internal/stdio').createInput(0),
  stdout: () => require('internal/stdio').createOutput(1),
  stderr: () => require('internal/stdio').createOutput(2),
};
for (const [name, create] of Object.entries(PER_RUN)) {
  const holder = oncePerRun(() => ({ value: create() }));
  const set = (value) => (holder().value = value);
  Object.defineProperty(process, name, {
    get: () => holder().value,
    set,
    enumerable: true,
    configurable: true,
  });
}

Object.defineProperty(process, 'exitCode', {
  enumerable: true,
  get: () => exitState().code,
  set(code) {
    if (
      code !== undefined &&
      code !== null &&
      (code === '' || !Number.isInteger(+code) || code === !!code)
    ) {
      throw invalidType('code', 'of type number', code);
    }
    exitState().code = typeof code === 'string' ? +code : code;
    setStatus(code);
  },
});

for (const method of ['on', 'addListener', 'prependListener', 'once', 'prependOnceListener']) {
  process[method] = (event, listener) => {
    forgetListenersAfterRun();
    return EventEmitter.prototype[method].call(process, event, listener);
  };
}

Object.defineProperty(process, Symbol.toStringTag, { value: 'process' });

module.exports = process;
