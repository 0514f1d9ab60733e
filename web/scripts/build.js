// Builds the package into web/dist and the playground into build/playground. `make web` runs this,
// after building the two WebAssembly modules.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

const SITE = '../build/playground';

/** @param {string} project */
function compile(project) {
  execFileSync('node_modules/.bin/tsc', ['-p', project], { stdio: 'inherit' });
}

/** @param {Record<string, string>} sources by their destinations */
function copy(sources) {
  for (const [to, from] of Object.entries(sources)) cpSync(from, to, { recursive: true });
}

/** The package stays apart, so that the page uses it just as it is published. */
function bundlePlayground() {
  const { metafile } = buildSync({
    absWorkingDir: process.cwd(),
    entryPoints: ['playground/main.ts'],
    outdir: SITE,
    bundle: true,
    format: 'esm',
    minify: true,
    sourcemap: true,
    external: ['amla-sandbox'],
    metafile: true,
  });
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  /** @param {string} folder */
  const notice = (folder) => {
    const name = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${folder}\n\n${readFileSync(`${folder}/${name}`, 'utf8')}`;
  };
  writeFileSync(`${SITE}/LICENSES.txt`, [...new Set(folders)].map(notice).join('\n\n'));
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
bundlePlayground();
copy({
  [`${SITE}/index.html`]: 'playground/index.html',
  [`${SITE}/style.css`]: 'playground/style.css',
  [`${SITE}/README.txt`]: '../README.md',
  [`${SITE}/amla-sandbox`]: 'dist',
});
