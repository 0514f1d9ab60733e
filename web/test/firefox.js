// Firefox as a host. Playwright drives only its own build, so the page asks a server for its trials.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, extname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { DIST, temporaryFolder, whenDone } from './hosts.js';

const PAGE = `<script type="module">
  import * as amla from '/browser.js';
  for (let body = '{}'; ; ) {
    const trial = await (await fetch('/next', { method: 'POST', body })).text();
    const outcome = await eval(trial).then((value) => ({ value }), (error) => ({ error: String(error) }));
    body = JSON.stringify(outcome);
  }
</script>`;
/** @type {Record<string, string>} */
const TYPES = { '': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };
// With no names to look up, it reaches only the test's server.
const PREFERENCES = 'user_pref("network.dns.disabled", true);';

const folders = (process.env.PATH ?? '').split(delimiter);
const program = folders
  .map((folder) => join(folder, 'firefox-esr'))
  .find((path) => existsSync(path));

/** @returns {import("./hosts.js").Host[]} One, or none if Debian's firefox-esr is not installed. */
export function inFirefox() {
  if (!program) return [];
  const page = new EventEmitter();
  const server = createServer(async (request, response) => {
    const { url = '/' } = request;
    if (url === '/next') return void page.emit('ready', response, JSON.parse(await text(request)));
    const path = join(DIST, url);
    response.writeHead(existsSync(path) ? 200 : 404, {
      'content-type': TYPES[extname(url)] ?? 'text/plain',
      'cross-origin-opener-policy': 'same-origin',
      'cross-origin-embedder-policy': 'require-corp',
    });
    response.end(url === '/' ? PAGE : existsSync(path) ? readFileSync(path) : '');
  });

  async function open() {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
    const profile = temporaryFolder();
    writeFileSync(join(profile, 'user.js'), PREFERENCES);
    const words = ['--headless', '--no-remote', '--profile', profile, `http://127.0.0.1:${port}/`];
    const browser = spawn(String(program), words, { stdio: 'ignore' });
    const ended = once(browser, 'exit');
    whenDone(async () => {
      browser.kill();
      await ended;
      server.close().closeAllConnections();
    });
    return once(page, 'ready');
  }

  /** @type {Promise<any[]> | undefined} */
  let ready;
  /** @type {import("./hosts.js").Host["run"]} */
  async function run(trial, argument) {
    const [response] = await (ready ??= open());
    ready = once(page, 'ready');
    response.end(`(${trial})(amla, ${JSON.stringify(argument)})`);
    const [, { value, error }] = await ready;
    if (error) throw new Error(error);
    return value;
  }
  return [{ name: 'Firefox', run }];
}
