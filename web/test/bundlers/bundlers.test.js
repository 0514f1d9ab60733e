// The packed package, under each bundler, with the settings that docs/web.md gives.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { DIST, newPage, ROOT } from '../hosts.js';

// Inside this folder, so that the project finds the bundlers and React.
const here = dirname(fileURLToPath(import.meta.url));
const project = join(here, 'project');
const bin = (name) => join(here, 'node_modules/.bin', name);
const env = { ...process.env, NEXT_TELEMETRY_DISABLED: '1' };
const run = (program, ...words) =>
  execFileSync(program, words, { cwd: project, env, encoding: 'utf8' });

function write(files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), text);
  }
}

const script = existsSync(join(DIST, 'python.wasm')) ? 'python3 -c "print(6 * 7)"' : 'echo 42';
after(() => rmSync(project, { recursive: true }));
write({
  'package.json': '{"type": "module"}',
  'answer.js': `import { createSandboxTool } from 'amla-sandbox';
    export const answer = async () => (await createSandboxTool()).run('${script}');`,
  'main.js': `import { answer } from './answer.js';
    answer().then((text) => console.log(text.trim()), console.log);`,
  'index.html': '<script type="module" src="./main.js"></script>',
});
const archive = run('npm', 'pack', '--silent', join(ROOT, 'web')).trim();
run('npm', 'install', '--silent', '--offline', '--no-audit', `./${archive}`);

async function printedBy(folder) {
  const { page, url } = await newPage(join(project, folder));
  const printed = page.waitForEvent('console', {
    predicate: (line) => line.type() === 'log',
    timeout: 90_000,
  });
  await page.goto(`${url}index.html`);
  return (await printed).text();
}

test('esbuild, for Node', () => {
  const settings = ['--bundle', '--platform=node', '--format=esm', '--external:amla-sandbox'];
  run(bin('esbuild'), 'main.js', ...settings, '--outfile=esbuild/main.js', '--log-level=error');
  assert.equal(run('node', 'esbuild/main.js'), '42\n');
});

test('esbuild, for a page', async () => {
  const dist = 'node_modules/amla-sandbox/dist';
  const entries = ['main.js', `${dist}/worker-browser.js`, `${dist}/*.wasm`];
  const settings = ['--bundle', '--format=esm', '--loader:.wasm=copy', '--entry-names=[name]'];
  run(bin('esbuild'), ...entries, ...settings, '--outdir=esbuild-page', '--log-level=error');
  write({ 'esbuild-page/index.html': '<script type="module" src="main.js"></script>' });
  assert.equal(await printedBy('esbuild-page'), '42');
});

test('Vite, for a page', async () => {
  run(bin('vite'), 'build', '--outDir=vite');
  assert.equal(await printedBy('vite'), '42');
});

test('webpack, for a page', async () => {
  const { default: webpack } = await import('webpack');
  const settings = {
    mode: 'production',
    context: project,
    entry: './main.js',
    output: { path: join(project, 'webpack') },
  };
  const stats = await new Promise((resolve) => webpack(settings, (_, made) => resolve(made)));
  assert.deepEqual(stats.compilation.errors, []);
  write({ 'webpack/index.html': '<script src="main.js"></script>' });
  assert.equal(await printedBy('webpack'), '42');
});

test('Next.js, in a route', async (context) => {
  write({
    'next.config.js': `export default { serverExternalPackages: ['amla-sandbox'],
      turbopack: { root: ${JSON.stringify(here)} } };`,
    'app/route.js': `import { answer } from '../answer.js';
      export const POST = async () => new Response(await answer());`,
  });
  run(bin('next'), 'build');
  const server = spawn(bin('next'), ['start', '-H', '127.0.0.1', '-p', '0'], { cwd: project, env });
  context.after(() => server.kill());
  let said = '';
  while (!said.includes('Ready')) said += await once(server.stdout, 'data');
  const response = await fetch(said.match(/http:\/\/127\.0\.0\.1:\d+/)[0], { method: 'POST' });
  assert.equal(await response.text(), '42\n');
});
