// Node's modules that the sandbox lacks. Scripts often import more than they use, so importing one
// works, and calling into it fails.

const { refuse } = require('internal/checks');
const { TOOLS_ADVICE } = require('internal/tools');

const NO_NETWORK = `there is no network but fetch(), and ${TOOLS_ADVICE}`;
const NO_THREADS = 'use promises, or child_process';
const HTTP = 'Agent Server createServer get request';
const DNS =
  'Resolver getServers lookup lookupService resolve resolve4 resolve6 resolveAny resolveCname ' +
  'resolveMx resolveNs resolvePtr resolveSoa resolveSrv resolveTxt reverse setDefaultResultOrder ' +
  'setServers';

// The functions and classes of each module, and what to do instead.
const MODULES = {
  __proto__: null,
  async_hooks: ['AsyncLocalStorage AsyncResource createHook executionAsyncId triggerAsyncId'],
  cluster: ['disconnect fork on setupPrimary', NO_THREADS],
  dgram: ['Socket createSocket', NO_NETWORK],
  diagnostics_channel: ['channel hasSubscribers subscribe tracingChannel unsubscribe'],
  dns: [DNS, NO_NETWORK],
  'dns/promises': [DNS, NO_NETWORK],
  domain: ['Domain create'],
  http: [`${HTTP} ClientRequest IncomingMessage OutgoingMessage ServerResponse`, NO_NETWORK],
  http2: ['connect createSecureServer createServer', NO_NETWORK],
  https: [HTTP, NO_NETWORK],
  inspector: ['Session close open url'],
  net: ['BlockList Server Socket SocketAddress connect createConnection createServer', NO_NETWORK],
  punycode: ['decode encode toASCII toUnicode', 'use URL'],
  repl: ['REPLServer start'],
  'stream/web': [
    'CompressionStream DecompressionStream ReadableStream TextDecoderStream TextEncoderStream ' +
      'TransformStream WritableStream',
    'use node:stream',
  ],
  tls: ['Server TLSSocket connect createSecureContext createServer', NO_NETWORK],
  v8: ['deserialize getHeapStatistics serialize setFlagsFromString writeHeapSnapshot'],
  vm: [
    'Script compileFunction createContext isContext runInContext runInNewContext runInThisContext',
    'use new Function()',
  ],
  worker_threads: ['BroadcastChannel MessageChannel MessagePort Worker', NO_THREADS],
};

const isIPv4 = (text) => /^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.(?!$)|$)){4}$/.test(text);

function isIPv6(text) {
  const address = /^([\da-f:.]+)(%[\da-z.:-]+)?$/i.exec(text)?.[1];
  return Boolean(address && require('internal/url_host').parseHost(`[${address}]`));
}

// What needs no network and no thread is real.
const WORKING = {
  cluster: () => ({ isMaster: true, isPrimary: true, isWorker: false }),
  dns: () => ({ promises: load('dns/promises') }),
  net: () => ({ isIP: (text) => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0), isIPv4, isIPv6 }),
  worker_threads: () => ({ isMainThread: true, parentPort: null, threadId: 0, workerData: null }),
};

const loaded = new Map();

function load(name) {
  if (loaded.has(name)) return loaded.get(name);
  const [functions, advice] = MODULES[name];
  const exports = WORKING[name]?.() ?? {};
  refuse(exports, name, functions, advice);
  loaded.set(name, exports);
  return exports;
}

module.exports = { has: (name) => name in MODULES, load };
