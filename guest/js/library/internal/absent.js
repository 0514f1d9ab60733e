// Node's modules that the sandbox lacks. Scripts often import more than they use, so importing one
// works, and calling into it fails.

const { refuse } = require('internal/checks');
const { TOOLS_ADVICE } = require('internal/tools');

const NO_NETWORK = `there is no network but fetch(), and ${TOOLS_ADVICE}`;
const NO_THREADS = 'use promises, or child_process';
const HTTP = 'Server createServer get request';
const DNS =
  'Resolver getServers lookup lookupService resolve resolve4 resolve6 resolveAny resolveCname ' +
  'resolveMx resolveNs resolvePtr resolveSoa resolveSrv resolveTxt reverse setDefaultResultOrder ' +
  'setServers';

// The functions and classes of each module, and what to do instead.
const MODULES = {
  __proto__: null,
  async_hooks: ['AsyncLocalStorage createHook executionAsyncId triggerAsyncId'],
  cluster: ['disconnect fork on setupPrimary', NO_THREADS],
  dgram: ['Socket createSocket', NO_NETWORK],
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

// With no hooks, there is no context for it to carry.
class AsyncResource {
  runInAsyncScope(run, self, ...rest) {
    return run.apply(self, rest);
  }
  emitDestroy() {
    return this;
  }
}

// Packages make one, or extend it, as they load.
function Agent(options) {
  this.options = { ...options };
}

// What needs no network and no thread is real.
const WORKING = {
  async_hooks: () => ({ AsyncResource }),
  http: () => ({ Agent, maxHeaderSize: 16384 }),
  http2: () => ({ constants: {} }),
  https: () => ({ Agent }),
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

const IN_PYTHON = 'write the script in Python, which has';
// What does the job of the packages that scripts most often ask for.
const PACKAGES = {
  'axios node-fetch undici got ws': NO_NETWORK,
  'js-yaml yaml': `${IN_PYTHON} yaml`,
  'cheerio jsdom node-html-parser': `${IN_PYTHON} bs4`,
  'xml2js fast-xml-parser': `${IN_PYTHON} xml.etree`,
  'csv csv-parse csv-parser csv-stringify papaparse': `${IN_PYTHON} csv`,
  'xlsx exceljs': `${IN_PYTHON} openpyxl`,
  'pdf-parse pdf-lib pdfjs-dist': `${IN_PYTHON} pypdf`,
  'marked markdown-it': `${IN_PYTHON} markdown`,
  'sqlite3 better-sqlite3': 'use node:sqlite',
  'moment dayjs date-fns luxon': `use Date and Intl, or ${IN_PYTHON} dateutil`,
  uuid: 'use crypto.randomUUID()',
  'glob fast-glob': 'use fs.globSync',
};

function adviceForPackage(specifier) {
  const [name] = specifier.split('/');
  const names = Object.keys(PACKAGES).find((each) => each.split(' ').includes(name));
  return (
    PACKAGES[names] ??
    "nothing can be installed here, but Node's own modules work. The operator can add npm " +
      'packages with Sandbox(packages=[PATH]) or --package PATH'
  );
}

module.exports = {
  has: (name) => name in MODULES,
  load,
  adviceForPackage,
  // These are globals too, which packages name as they load.
  ReadableStream: load('stream/web').ReadableStream,
  MessagePort: load('worker_threads').MessagePort,
};
