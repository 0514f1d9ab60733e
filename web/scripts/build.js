// Builds the package into web/dist and the playground into build/playground. `make web` runs this,
// after building the two WebAssembly modules.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, writeFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const SITE = '../build/playground';
const XTERM = 'node_modules/@xterm';

/** @param {string} project */
function compile(project) {
  execFileSync('node_modules/.bin/tsc', ['-p', project], { stdio: 'inherit' });
}

/** @param {Record<string, string>} sources by their destinations */
function copy(sources) {
  for (const [to, from] of Object.entries(sources)) cpSync(from, to, { recursive: true });
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
for (const folder of ['dist', SITE]) rmSync(folder, { recursive: true, force: true });

compile('.');
copy({ dist: '../build/wasm/web', 'dist/LICENSE': '../LICENSE', 'dist/web.md': '../docs/web.md' });

const programs = readdirSync('dist')
  .flatMap((file) => file.match(/^(?!host\.|guest\.).+(?=\.wasm$)/) ?? [])
  .map((name) => `  ['${name}', new URL('./${name}.wasm', import.meta.url)],\n`);
writeFileSync('dist/programs.js', `export const PROGRAMS = new Map([\n${programs.join('')}]);\n`);

compile('playground');
copy({
  [`${SITE}/index.html`]: 'playground/index.html',
  [`${SITE}/style.css`]: 'playground/style.css',
  [`${SITE}/amla-sandbox`]: 'dist',
  [`${SITE}/vendor/xterm.js`]: `${XTERM}/xterm/lib/xterm.mjs`,
  [`${SITE}/vendor/xterm.css`]: `${XTERM}/xterm/css/xterm.css`,
  [`${SITE}/vendor/xterm.LICENSE`]: `${XTERM}/xterm/LICENSE`,
  [`${SITE}/vendor/addon-fit.js`]: `${XTERM}/addon-fit/lib/addon-fit.mjs`,
  [`${SITE}/vendor/addon-fit.LICENSE`]: `${XTERM}/addon-fit/LICENSE`,
});
