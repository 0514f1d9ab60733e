// The package's entry in Node.
import { AsyncResource } from 'node:async_hooks';
import { realpathSync, statSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { openLog } from './log-node.js';
import { usePlatform } from './platform.js';

export { httpTool, type HttpOptions } from './http-node.js';
export * from './index.js';
export { SQLiteLedger } from './ledger-node.js';

/** Enough for JavaScript to go as deep as it does under wasmtime. Only what is used takes memory. */
const THREAD_STACK_MB = 192;

const read = async (name: string) => new Uint8Array(await readFile(new URL(name, import.meta.url)));

usePlatform({
  hasSmallStack: false,
  mayBlock: true,
  cores: availableParallelism(),
  mostResident: Infinity,
  findFolder(path) {
    if (!statSync(path).isDirectory()) throw new TypeError(`cannot mount ${path}: not a folder`);
    return realpathSync(path);
  },
  openLog,
  findModule: (location) => realpath(location),
  readHost: () => read('./host.wasm'),
  readGuest: () => read('./guest.wasm'),
  captureContext() {
    const resource = new AsyncResource('amla-sandbox');
    return (work) => resource.runInAsyncScope(work);
  },
  setAlarm: (callback, milliseconds) => setTimeout(callback, milliseconds).unref(),
  defer: setImmediate,
  spawn(onMessage, onError) {
    const worker = new Worker(new URL('./worker-node.js', import.meta.url), {
      // Some of the main thread's flags, such as --input-type, would stop a worker from starting.
      execArgv: [],
      resourceLimits: { stackSizeMb: THREAD_STACK_MB },
    });
    worker.on('message', onMessage);
    worker.on('error', (error) => onError(String(error)));
    return {
      post: (message) => worker.postMessage(message),
      terminate: () => void worker.terminate(),
      keepAlive: (isNeeded) => (isNeeded ? worker.ref() : worker.unref()),
    };
  },
});
