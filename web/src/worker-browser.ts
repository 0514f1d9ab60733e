import { PROGRAMS } from './programs.js';
import { serve } from './serve.js';

// A program can be needed in the middle of a step, a replay or a roll-back, none of which can wait.
function readProgram(name: string, location?: string) {
  const url = location ?? PROGRAMS.get(name);
  if (!url) return undefined;
  const request = new XMLHttpRequest();
  request.open('GET', url, false);
  request.responseType = 'arraybuffer';
  request.send();
  if (request.status === 404) return undefined;
  if (request.status !== 200) throw new Error(`cannot load ${name}.wasm: status ${request.status}`);
  return new Uint8Array(request.response as ArrayBuffer);
}

const handle = serve((message, transfer) => self.postMessage(message, { transfer }), readProgram);
self.onmessage = (event: MessageEvent) => handle(event.data);
