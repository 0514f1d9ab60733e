import { existsSync, readFileSync } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import { askFolder } from './folder-node.js';
import { serve } from './serve.js';

function readProgram(name: string, location?: string) {
  const url = location ?? new URL(`./${name}.wasm`, import.meta.url);
  return existsSync(url) ? new Uint8Array(readFileSync(url)) : undefined;
}

const port = parentPort!;
const handle = serve(
  (message, transfer) => port.postMessage(message, transfer),
  readProgram,
  askFolder,
);
port.on('message', handle);
