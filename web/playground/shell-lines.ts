// What the terminal must know about the shell: when an entry is whole, and how a word may end.
import { Sandbox, type FileSystem } from 'amla-sandbox';
import { TOOLS } from './samples.js';

const UNFINISHED =
  /^bash: line \d+: (syntax error: unexpected end|unexpected EOF|warning: here-document)/m;

let parser: Promise<Sandbox> | undefined;

/** In a sandbox of its own, so that the visitor's recording holds only what they ran. */
async function askShell(script: string, stdin = '') {
  return (await (parser ??= Sandbox.create())).run(script, { language: 'shell', stdin });
}

export async function isUnfinished(entry: string): Promise<boolean> {
  if (/(?<!\\)(\\\\)*\\$/.test(entry)) return true;
  return UNFINISHED.test((await askShell('bash -n', `${entry}\n`)).stderr);
}

export interface Completion {
  /** What all the candidates go on with. */
  insert: string;
  candidates: string[];
}

function commonPrefix([first = '', ...others]: string[]): string {
  let prefix = [...first];
  for (const other of others)
    while (!other.startsWith(prefix.join(''))) prefix = prefix.slice(0, -1);
  return prefix.join('');
}

async function namesIn(fs: FileSystem, folder: string, start: string): Promise<string[]> {
  const names = (await fs.list(folder).catch(() => [])).filter(
    (name) => name.startsWith(start) && (start !== '' || !name.startsWith('.')),
  );
  const isFolder = async (name: string) =>
    (await fs.stat(`${folder}/${name}`).catch(() => undefined))?.isDirectory;
  return Promise.all(names.map(async (name) => ((await isFolder(name)) ? `${name}/` : name)));
}

/** `line` is the text before the cursor. */
export async function complete(line: string, fs: FileSystem, current: string): Promise<Completion> {
  const typed = line.match(/(\\.|[^\s\\|&;<>()'"=])*$/)![0];
  const before = line.slice(0, line.length - typed.length);
  let start = typed.replace(/\\(.)/g, '$1');
  let names: string[];
  if (/\btool\s+$/.test(before)) {
    names = Object.keys(TOOLS);
  } else if (start && !start.includes('/') && /(^|[|&;(\n])\s*$/.test(before)) {
    names = (await askShell('compgen -c')).stdout.split('\n');
  } else {
    const folder = start.slice(0, start.lastIndexOf('/') + 1);
    start = start.slice(folder.length);
    names = await namesIn(fs, folder.startsWith('/') ? folder : `${current}/${folder}`, start);
  }
  const candidates = [...new Set(names)].filter((name) => name.startsWith(start)).sort();
  const rest = commonPrefix(candidates).slice(start.length);
  const quote = before.match(/['"]$/)?.[0];
  const isWhole = candidates.length === 1 && !candidates[0]!.endsWith('/');
  const quoted = quote ? rest : rest.replace(/[^\p{L}\p{N}_./@%+,:-]/gu, '\\$&');
  return { insert: isWhole ? `${quoted}${quote ?? ''} ` : quoted, candidates };
}
