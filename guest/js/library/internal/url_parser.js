// The URL standard's parser. A URL's record has a scheme, username, password, host, port, path,
// query and fragment, all as they are written out. The host, query and fragment may be null.

const { percentEncode } = require('internal/percent');
const { parseHost } = require('internal/url_host');

const DEFAULT_PORTS = {
  __proto__: null,
  http: '80',
  https: '443',
  ws: '80',
  wss: '443',
  ftp: '21',
  file: '',
};

const isSpecial = (url) => url.scheme in DEFAULT_PORTS;
// As in "mailto:someone".
const hasOpaquePath = (url) => url.host === null && url.path[0] !== '/';

const encodeUser = (text) => percentEncode(text, /[^!$-.\w~]+/g);
const encodeFragment = (text) => percentEncode(text, /(?:[^!-~]|["<>`])+/g);
const encodeQuery = (text, url) =>
  percentEncode(text, isSpecial(url) ? /[^!$-&(-;=?-~]+/g : /[^!$-;=?-~]+/g);

function setPath(url, text) {
  const path = percentEncode(
    isSpecial(url) ? text.replaceAll('\\', '/') : text,
    /[^!$-;=@-\]_a-z|~]+/g,
  );
  if (path === '' && !isSpecial(url)) {
    url.path = '';
    return;
  }
  if (path[0] === '/' && !/\/(?:\.|%2e)/i.test(path)) {
    url.path = path;
    return;
  }
  const names = path.split('/').slice(path[0] === '/' ? 1 : 0);
  const kept = [];
  names.forEach((name, i) => {
    const dots = name.length <= 6 && name.includes('%') ? name.replace(/%2e/gi, '.') : name;
    if (dots === '..') kept.pop();
    if (dots !== '.' && dots !== '..') kept.push(name);
    else if (i === names.length - 1) kept.push('');
  });
  url.path = `/${kept.join('/')}`;
}

// These two return false, and change nothing, if the text is invalid.
function setPort(url, text) {
  if (!/^\d*$/.test(text) || Number(text) > 65535) return false;
  const port = text && String(Number(text));
  url.port = port === DEFAULT_PORTS[url.scheme] ? '' : port;
  return true;
}

function setHost(url, text) {
  const host = text === '' && url.scheme === 'file' ? '' : parseHost(text, isSpecial(url));
  if (host === null) return false;
  url.host = host === 'localhost' && url.scheme === 'file' ? '' : host;
  return true;
}

function splitPort(text) {
  const colon = text.indexOf(':', text[0] === '[' ? text.indexOf(']') : 0);
  return colon < 0 ? [text] : [text.slice(0, colon), text.slice(colon + 1)];
}

// authority: [username [':' password] '@'] host [':' port]
function setAuthority(url, text) {
  if (url.scheme === 'file') return setHost(url, text);
  const at = text.lastIndexOf('@');
  if (at >= 0) {
    const [username, ...password] = text.slice(0, at).split(':');
    url.username = encodeUser(username);
    url.password = encodeUser(password.join(':'));
  }
  const [host, port = ''] = splitPort(text.slice(at + 1));
  return (host !== '' || text === '') && setHost(url, host) && setPort(url, port);
}

function setAuthorityAndPath(url, text) {
  let start = 2;
  if (isSpecial(url) && url.scheme !== 'file') start = /^\/*/.exec(text)[0].length;
  const slash = text.indexOf('/', start);
  const end = slash < 0 ? text.length : slash;
  setPath(url, text.slice(end));
  return setAuthority(url, text.slice(start, end));
}

function resolvePath(url, text, base) {
  const { username, password, host, port, path, query } = base;
  Object.assign(url, { username, password, host, port, path });
  if (text === '') url.query ??= query;
  else setPath(url, text[0] === '/' ? text : `${path.slice(0, path.lastIndexOf('/'))}/${text}`);
}

function clean(input) {
  if (!/[\0- ]/.test(input)) return input;
  let end = input.length;
  while (input[end - 1] <= ' ') end--;
  return input.slice(0, end).replace(/^[\0- ]+|[\t\n\r]/g, '');
}

// Null if the text is not a URL.
function parseUrl(input, base) {
  const [, name, body, query, fragment] =
    /^(?:([a-z][a-z\d+.-]*):)?([^?#]*)(?:\?([^#]*))?(?:#([^]*))?$/i.exec(clean(input));
  const scheme = name?.toLowerCase() ?? base?.scheme;
  if (scheme === undefined) return null;
  const url = {
    scheme,
    username: '',
    password: '',
    host: null,
    port: '',
    path: '',
    query: null,
    fragment: null,
  };
  if (query !== undefined) url.query = encodeQuery(query, url);
  if (fragment !== undefined) url.fragment = encodeFragment(fragment);

  const text = isSpecial(url) ? body.replaceAll('\\', '/') : body;
  const isRelative = name === undefined || (isSpecial(url) && scheme === base?.scheme);
  if (isRelative && hasOpaquePath(base) && (text || query !== undefined || fragment === undefined))
    return null;
  if (text.startsWith('//') || (!isRelative && isSpecial(url) && scheme !== 'file')) {
    return setAuthorityAndPath(url, text) ? url : null;
  }
  if (isRelative) {
    resolvePath(url, text, base);
  } else if (scheme === 'file' || text[0] === '/') {
    if (scheme === 'file') url.host = '';
    setPath(url, text);
  } else {
    url.path = percentEncode(text, /[^ -~]+| $/g);
  }
  return url;
}

const hostAndPort = (url) => (url.host ?? '') + (url.port && `:${url.port}`);

function serialize(url) {
  const credentials = url.username + (url.password && `:${url.password}`);
  let text = `${url.scheme}:`;
  if (url.host !== null) text += `//${credentials && `${credentials}@`}${hostAndPort(url)}`;
  else if (url.path.startsWith('//')) text += '/.';
  text += url.path;
  if (url.query !== null) text += `?${url.query}`;
  return url.fragment === null ? text : `${text}#${url.fragment}`;
}

module.exports = {
  parseUrl,
  serialize,
  isSpecial,
  hasOpaquePath,
  hostAndPort,
  splitPort,
  setHost,
  setPort,
  setPath,
  encodeUser,
  encodeQuery,
  encodeFragment,
};
