// The package's entry in a browser.
import { SandboxError } from './errors.js';
import { usePlatform } from './platform.js';

export * from './index.js';

async function request(url: string | URL, method = 'GET') {
  const response = await fetch(url, { method });
  if (!response.ok) throw new SandboxError(`cannot load ${url}: status ${response.status}`);
  return response;
}

const download = async (url: URL) => new Uint8Array(await (await request(url)).arrayBuffer());

let loop: MessageChannel | undefined;

/** A timer would wait for milliseconds. Only one callback waits at a time. */
function defer(callback: () => void): void {
  loop ??= new MessageChannel();
  loop.port1.onmessage = callback;
  loop.port2.postMessage(null);
}

// Bundlers find the files by these very expressions.
usePlatform({
  hasSmallStack: true,
  mayBlock: false,
  cores: globalThis.navigator?.hardwareConcurrency ?? 1,
  // Chromium has room for about 120 WebAssembly memories in a page, and a sandbox takes two.
  mostResident: 24,
  findModule: async (location) => (await request(location, 'HEAD')).url,
  readHost: () => download(new URL('./host.wasm', import.meta.url)),
  readGuest: () => download(new URL('./guest.wasm', import.meta.url)),
  setAlarm: (callback, milliseconds) => setTimeout(callback, milliseconds),
  defer,
  spawn(onMessage, onError) {
    const worker = new Worker(new URL('./worker-browser.js', import.meta.url), { type: 'module' });
    worker.onmessage = (event) => onMessage(event.data);
    worker.onerror = (event) => onError(event.message ?? 'its script could not be loaded');
    return {
      post: (message) => worker.postMessage(message),
      terminate: () => worker.terminate(),
      keepAlive() {},
    };
  },
});
