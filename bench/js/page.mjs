// Opens a page in Chromium that can import our package, the peers and this folder.
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { launchChromium } from '../../web/scripts/chromium.js';
import { serve } from '../../web/scripts/server.js';

// just-bash leaves these to a bundler. Its commands that need zlib do not work in a page.
const PAGE = `<!doctype html>
<script type="importmap">{"imports": {
  "diff": "/just-bash/diff/libesm/index.js",
  "turndown": "/just-bash/turndown/lib/turndown.browser.es.js",
  "sprintf-js": "data:text/javascript,export const { sprintf } = globalThis",
  "node:zlib": "data:text/javascript,export let constants = {}, gunzipSync, gzipSync"
}}</script>
<script src="/just-bash/sprintf-js/src/sprintf.js"></script>`;

/** Files put in `site` are served too. */
export async function openPage(peers, { isolated = true } = {}) {
  const site = mkdtempSync(join(tmpdir(), 'amla-bench-'));
  const folders = {
    amla: fileURLToPath(new URL('../../web/dist', import.meta.url)),
    bench: fileURLToPath(new URL('.', import.meta.url)),
    'just-bash': join(peers, 'just-bash/node_modules'),
    'bashkit-wasm': join(peers, 'bashkit-wasm/node_modules/@everruns/bashkit-wasm'),
  };
  for (const [name, folder] of Object.entries(folders)) symlinkSync(folder, join(site, name));
  writeFileSync(join(site, 'index.html'), PAGE);
  const browser = await launchChromium();
  const server = await serve(site, { isolated });
  const page = await browser.newPage();
  await page.goto(server.url);
  async function close() {
    await browser.close();
    server.close();
    rmSync(site, { recursive: true });
  }
  return { page, site, close };
}
