const { checkType } = require('internal/checks');
const { codedError } = require('internal/errors');
const { percentEncode } = require('internal/percent');
const { URL, URLSearchParams } = require('internal/url_classes');
const { parseHost } = require('internal/url_host');
const { splitPort } = require('internal/url_parser');
const path = require('path');
const querystring = require('querystring');

const SLASHED = /^(https?|ftp|gopher|file|wss?):$/;

function fileURLToPath(location) {
  const url = new URL(location);
  if (url.protocol !== 'file:')
    throw codedError(TypeError, 'ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
  if (url.host)
    throw codedError(
      TypeError,
      'ERR_INVALID_FILE_URL_HOST',
      'File URL host must be "localhost" or empty',
    );
  if (/%2f/i.test(url.pathname)) {
    throw codedError(
      TypeError,
      'ERR_INVALID_FILE_URL_PATH',
      'File URL path must not include encoded / characters',
    );
  }
  return decodeURIComponent(url.pathname);
}

function pathToFileURL(file) {
  const whole = path.join(path.resolve(file), file.endsWith('/') ? '/' : '');
  return new URL(`file://${percentEncode(whole, /[\0- #%?[\\\]|~]+/g)}`);
}

// What the old url.parse gives.
class Url {
  protocol = null;
  slashes = null;
  auth = null;
  host = null;
  port = null;
  hostname = null;
  hash = null;
  search = null;
  query = null;
  pathname = null;
  path = null;
  href = null;
}

function readAuthority(url, authority) {
  const at = authority.lastIndexOf('@');
  const [host, port] = splitPort(authority.slice(at + 1).toLowerCase());
  url.slashes = true;
  url.auth = at < 0 ? null : decodeURIComponent(authority.slice(0, at));
  url.host = port ? `${host}:${port}` : host;
  url.port = port || null;
  url.hostname = host.replace(/^\[|\]$/g, '');
}

function parse(text, parseQuery, slashesDenoteHost) {
  const url = new Url();
  const escaped = percentEncode(checkType(text, 'url', 'string').trim(), /[\t\n\r "'<>^`{|}]+/g);
  let [, protocol, rest, search, hash] = /^([a-z\d.+-]+:)?([^?#]*)(\?[^#]*)?(#.*)?$/is.exec(
    escaped,
  );
  url.protocol = protocol?.toLowerCase() ?? null;
  rest = rest.replaceAll('\\', '/');
  const hasSlashes = rest.startsWith('//') && (protocol || slashesDenoteHost);
  if (hasSlashes || (protocol && !SLASHED.test(url.protocol) && url.protocol !== 'javascript:')) {
    const [, authority, pathname] = /^(?:\/\/)?([^/]*)(.*)$/s.exec(rest);
    readAuthority(url, authority);
    if (!hasSlashes) url.slashes = null;
    rest = pathname || (SLASHED.test(url.protocol) ? '/' : '');
  }
  url.hash = hash ?? null;
  url.search = search ?? null;
  url.query = parseQuery ? querystring.parse(search?.slice(1)) : (search?.slice(1) ?? null);
  url.pathname = rest || null;
  url.path = rest + (search ?? '') || null;
  url.href = format(url);
  return url;
}

function formatWithout(original, { auth = true, fragment = true, search = true } = {}) {
  const url = new URL(original);
  if (!auth) url.username = url.password = '';
  if (!fragment) url.hash = '';
  if (!search) url.search = '';
  return url.href;
}

function format(url, options) {
  if (typeof url === 'string') return parse(url).href;
  if (url instanceof URL) return formatWithout(url, options);
  const prefixed = (text, mark) => (text && text[0] !== mark ? mark + text : (text ?? ''));
  const protocol = url.protocol ? url.protocol.replace(/:?$/, ':') : '';
  const hostname = url.hostname?.includes(':') ? `[${url.hostname}]` : (url.hostname ?? '');
  const host = url.host || hostname + (hostname && url.port ? `:${url.port}` : '');
  const auth = url.auth && host ? `${encodeURIComponent(url.auth).replaceAll('%3A', ':')}@` : '';
  const slashes =
    url.slashes || (SLASHED.test(protocol) && (host || protocol === 'file:')) ? '//' : '';
  const pathname = percentEncode(url.pathname ?? '', /[#?]+/g);
  const search = prefixed(url.search || querystring.stringify(url.query), '?').replaceAll(
    '#',
    '%23',
  );
  return (
    protocol +
    slashes +
    auth +
    host +
    (slashes ? prefixed(pathname, '/') : pathname) +
    search +
    prefixed(url.hash, '#')
  );
}

function resolve(from, to) {
  const url = new URL(to, new URL(from, 'relative:///'));
  if (url.protocol !== 'relative:') return url.href;
  const isRooted = from[0] === '/' || to[0] === '/';
  return url.pathname.slice(isRooted ? 0 : 1) + url.search + url.hash;
}

module.exports = {
  URL,
  URLSearchParams,
  Url,
  fileURLToPath,
  pathToFileURL,
  parse,
  format,
  resolve,
  domainToASCII: (domain) => parseHost(`${domain}`, true) ?? '',
};
