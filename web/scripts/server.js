// A static file server on the loopback address, for the playground and the tests.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const PLAYGROUND = fileURLToPath(new URL('../../build/playground', import.meta.url));

/** @type {Record<string, string>} */
const TYPES = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};

/** These let a page share memory with its workers, so that a cancelled run keeps its changes. */
const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/**
 * @param {string} root
 * @param {{ port?: number, isolated?: boolean }} options
 */
export async function serve(root, { port = 0, isolated = true } = {}) {
  const server = createServer(async (request, response) => {
    try {
      // Parsing resolves each "..", and nothing is decoded after it.
      const { pathname } = new URL(request.url ?? '/', 'http://localhost');
      const path = join(root, pathname.endsWith('/') ? `${pathname}index.html` : pathname);
      const body = await readFile(path);
      const type = TYPES[extname(path)] ?? 'text/plain; charset=utf-8';
      response.writeHead(200, { 'Content-Type': type, ...(isolated && ISOLATION) }).end(body);
    } catch {
      response.writeHead(404).end('not found');
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const address = /** @type {import("node:net").AddressInfo} */ (server.address());
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${address.port}/`, close };
}
