const { checkType, refuse } = require('internal/checks');

const UNTIDY = /\/\/|(?:^|\/)\.\.?(?:\/|$)/;

const checkPath = (value, name = 'path') =>
  typeof value === 'string' ? value : checkType(value, name, 'string');
const isAbsolute = (text) => checkPath(text).startsWith('/');

// The path's names, with . and .. worked out.
function segments(text) {
  const names = [];
  for (const name of text.split('/')) {
    if (name === '' || name === '.') continue;
    if (name !== '..') names.push(name);
    else if (names.length && names.at(-1) !== '..') names.pop();
    else if (text[0] !== '/') names.push(name);
  }
  return names;
}

function normalize(text) {
  if (checkPath(text) !== '' && !UNTIDY.test(text)) return text;
  const root = isAbsolute(text) ? '/' : '';
  const body = segments(text).join('/');
  if (root && !body) return root;
  return root + (body || '.') + (text.endsWith('/') ? '/' : '');
}

function resolve(...parts) {
  const last = parts.at(-1);
  const isRooted = typeof last === 'string' && last[0] === '/';
  if (isRooted && !last.endsWith('/') && !UNTIDY.test(last)) return last;
  let text = '';
  for (let i = parts.length - 1; i >= 0 && text[0] !== '/'; i--) {
    if (checkPath(parts[i], `paths[${i}]`)) text = `${parts[i]}/${text}`;
  }
  return `/${segments(text[0] === '/' ? text : `${process.cwd()}/${text}`).join('/')}`;
}

function relative(from, to) {
  const namesIn = (text) => (text === '/' ? [] : text.slice(1).split('/'));
  const source = namesIn(resolve(checkPath(from, 'from')));
  const target = namesIn(resolve(checkPath(to, 'to')));
  let shared = 0;
  while (shared < source.length && source[shared] === target[shared]) shared++;
  return [...source.slice(shared).fill('..'), ...target.slice(shared)].join('/');
}

// Where the last name starts and ends.
function lastName(text) {
  let end = checkPath(text).length;
  while (text[end - 1] === '/') end--;
  return { start: end && text.lastIndexOf('/', end - 1) + 1, end };
}

function dirname(text) {
  const { start } = lastName(text);
  if (start <= 1) return text[0] === '/' ? '/' : '.';
  return start === 2 && text[0] === '/' ? '//' : text.slice(0, start - 1);
}

function basename(text, suffix = '') {
  const { start, end } = lastName(text);
  const name = text.slice(start, end);
  if (checkPath(suffix, 'suffix') === text) return '';
  return suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

function extname(text) {
  const name = basename(text);
  const dot = name.lastIndexOf('.');
  return dot > 0 && name !== '..' ? name.slice(dot) : '';
}

function parse(text) {
  const { start, end } = lastName(text);
  const root = text[0] === '/' ? '/' : '';
  const base = text.slice(start, end);
  const ext = extname(base);
  const dir = start > 1 ? text.slice(0, start - 1) : root;
  return { root, dir, base, ext, name: base.slice(0, base.length - ext.length) };
}

function format(parts) {
  const { root, dir, base, name, ext } = checkType(parts, 'pathObject', 'object');
  const dot = ext && ext[0] !== '.' ? '.' : '';
  const file = base || `${name || ''}${dot}${ext || ''}`;
  return dir && dir !== root ? `${dir}/${file}` : `${root || ''}${file}`;
}

const join = (...parts) => normalize(parts.filter((part) => checkPath(part)).join('/'));

Object.assign(exports, {
  resolve,
  normalize,
  isAbsolute,
  join,
  relative,
  dirname,
  basename,
  extname,
  parse,
  format,
  toNamespacedPath: (text) => text,
  sep: '/',
  delimiter: ':',
  posix: exports,
});
refuse(exports, 'path', 'matchesGlob', 'use fs.globSync');
// Packages import it whatever the platform.
exports.win32 = { sep: '\\', delimiter: ';' };
const functions = Object.keys(exports).filter((name) => typeof exports[name] === 'function');
refuse(exports.win32, 'path.win32', functions.join(' '), 'paths here are POSIX paths');
