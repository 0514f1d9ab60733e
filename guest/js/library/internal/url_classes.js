// URL and URLSearchParams.

const { codedError } = require('internal/errors');
const { percentDecode, percentEncode } = require('internal/percent');
const parser = require('internal/url_parser');

const custom = Symbol.for('nodejs.util.inspect.custom');
const formEncode = (text) =>
  /[^\w*.-]/.test(text) ? percentEncode(text, /[^\w*. -]+/g).replaceAll(' ', '+') : text;
const formDecode = (text) => percentDecode(text.replaceAll('+', ' '));
const withoutPrefix = (text, prefix) => (text[0] === prefix ? text.slice(1) : text);

function parsePairs(query) {
  return query
    .split('&')
    .filter(Boolean)
    .map((pair) => {
      const equals = pair.includes('=') ? pair.indexOf('=') : pair.length;
      return [formDecode(pair.slice(0, equals)), formDecode(pair.slice(equals + 1))];
    });
}

function toPair(entry) {
  const pair = typeof entry === 'object' && entry?.[Symbol.iterator] ? [...entry] : [];
  if (pair.length === 2) return [`${pair[0]}`, `${pair[1]}`];
  throw codedError(
    TypeError,
    'ERR_INVALID_TUPLE',
    'Each query pair must be an iterable [name, value] tuple',
  );
}

// Makes `params` show a URL's query, and call `onChange` when it is changed.
let attach;

class URLSearchParams {
  #pairs;
  #onChange;

  static {
    attach = (params, query, onChange) => {
      params.#pairs = parsePairs(query ?? '');
      params.#onChange = onChange;
      return params;
    };
  }

  constructor(source) {
    if (Object(source) !== source) this.#pairs = parsePairs(withoutPrefix(`${source ?? ''}`, '?'));
    else
      this.#pairs = Array.from(source[Symbol.iterator] ? source : Object.entries(source), toPair);
  }

  get size() {
    return this.#pairs.length;
  }

  #matcher(name, value) {
    const key = `${name}`;
    return (pair) => pair[0] === key && (value === undefined || pair[1] === `${value}`);
  }

  get(name) {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }

  getAll(name) {
    return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
  }

  has(name, value) {
    return this.#pairs.some(this.#matcher(name, value));
  }

  append(name, value) {
    this.#pairs.push([`${name}`, `${value}`]);
    this.#onChange?.();
  }

  delete(name, value) {
    const matches = this.#matcher(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#onChange?.();
  }

  set(name, value) {
    const matches = this.#matcher(name);
    const first = this.#pairs.find(matches);
    if (!first) return void this.append(name, value);
    first[1] = `${value}`;
    this.#pairs = this.#pairs.filter((pair) => pair === first || !matches(pair));
    this.#onChange?.();
  }

  sort() {
    this.#pairs.sort(([a], [b]) => (a > b) - (a < b));
    this.#onChange?.();
  }

  *entries() {
    for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
  }

  keys() {
    return this.entries().map((pair) => pair[0]);
  }

  values() {
    return this.entries().map((pair) => pair[1]);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }

  toString() {
    return this.#pairs.map((pair) => `${formEncode(pair[0])}=${formEncode(pair[1])}`).join('&');
  }

  get [Symbol.toStringTag]() {
    return 'URLSearchParams';
  }

  [custom](depth, options, inspect) {
    const entries = this.#pairs.map((pair) =>
      pair.map((text) => inspect(text, options)).join(' => '),
    );
    const line = entries.join(', ');
    if (line.length > options.breakLength) return `URLSearchParams {\n  ${entries.join(',\n  ')} }`;
    return line ? `URLSearchParams { ${line} }` : 'URLSearchParams {}';
  }
}

function parse(input, base) {
  const baseRecord = base === undefined ? undefined : parser.parseUrl(`${base}`);
  return baseRecord === null ? null : parser.parseUrl(`${input}`, baseRecord);
}

function parseOrThrow(input, base) {
  const record = parse(input, base);
  if (record) return record;
  const details =
    base === undefined ? { input: `${input}` } : { input: `${input}`, base: `${base}` };
  throw Object.assign(codedError(TypeError, 'ERR_INVALID_URL', 'Invalid URL'), details);
}

class URL {
  #record;
  #params;
  #paramsChanged = false;

  static canParse(input, base) {
    return parse(input, base) !== null;
  }

  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  constructor(input, base) {
    this.#record = parseOrThrow(input, base);
  }

  // The query is written out only when it is read, so that adding many parameters takes linear time.
  get #url() {
    if (this.#paramsChanged) this.#record.query = this.#params.toString() || null;
    this.#paramsChanged = false;
    return this.#record;
  }

  #showQueryIn(params) {
    this.#paramsChanged = false;
    this.#params = params && attach(params, this.#record.query, () => (this.#paramsChanged = true));
    return this.#params;
  }

  get #mayHaveUserOrPort() {
    return Boolean(this.#record.host) && this.#record.scheme !== 'file';
  }

  get href() {
    return parser.serialize(this.#url);
  }

  set href(text) {
    this.#record = parseOrThrow(text);
    this.#showQueryIn(this.#params);
  }

  get origin() {
    const url = this.#record;
    if (url.scheme === 'blob' && /^https?:/.test(url.path))
      return URL.parse(url.path)?.origin ?? 'null';
    return parser.isSpecial(url) && url.scheme !== 'file' ? `${url.scheme}://${this.host}` : 'null';
  }

  get protocol() {
    return `${this.#record.scheme}:`;
  }

  set protocol(text) {
    const url = this.#record;
    const scheme = /^[a-z][a-z\d+.-]*(?=:|$)/.exec(`${text}`.toLowerCase())?.[0];
    if (!scheme || parser.isSpecial({ scheme }) !== parser.isSpecial(url)) return;
    if (
      scheme === 'file'
        ? url.username || url.password || url.port
        : url.scheme === 'file' && !url.host
    )
      return;
    url.scheme = scheme;
    parser.setPort(url, url.port);
  }

  get username() {
    return this.#record.username;
  }

  set username(text) {
    if (this.#mayHaveUserOrPort) this.#record.username = parser.encodeUser(`${text}`);
  }

  get password() {
    return this.#record.password;
  }

  set password(text) {
    if (this.#mayHaveUserOrPort) this.#record.password = parser.encodeUser(`${text}`);
  }

  get host() {
    return parser.hostAndPort(this.#record);
  }

  set host(text) {
    const [host, port] = parser.splitPort(`${text}`.split(/[/?#\\]/)[0]);
    if (!parser.hasOpaquePath(this.#record) && parser.setHost(this.#record, host) && port)
      this.port = port;
  }

  get hostname() {
    return this.#record.host ?? '';
  }

  set hostname(text) {
    if (parser.splitPort(`${text}`).length === 1) this.host = text;
  }

  get port() {
    return this.#record.port;
  }

  set port(text) {
    const digits = /^\d+|^$/.exec(`${text}`);
    if (digits && this.#mayHaveUserOrPort) parser.setPort(this.#record, digits[0]);
  }

  get pathname() {
    return this.#record.path;
  }

  set pathname(text) {
    if (!parser.hasOpaquePath(this.#record)) parser.setPath(this.#record, `${text}`);
  }

  get search() {
    return this.#url.query ? `?${this.#record.query}` : '';
  }

  set search(text) {
    this.#record.query =
      text === '' ? null : parser.encodeQuery(withoutPrefix(`${text}`, '?'), this.#record);
    this.#showQueryIn(this.#params);
  }

  get searchParams() {
    return this.#params ?? this.#showQueryIn(new URLSearchParams());
  }

  get hash() {
    return this.#record.fragment ? `#${this.#record.fragment}` : '';
  }

  set hash(text) {
    this.#record.fragment =
      text === '' ? null : parser.encodeFragment(withoutPrefix(`${text}`, '#'));
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  get [Symbol.toStringTag]() {
    return 'URL';
  }

  [custom](depth, options, inspect) {
    if (depth < 0) return this.href;
    const keys =
      'href origin protocol username password host hostname port pathname search searchParams hash';
    const fields = Object.fromEntries(keys.split(' ').map((key) => [key, this[key]]));
    return `${this.constructor.name} ${inspect(fields, options)}`;
  }
}

module.exports = { URL, URLSearchParams };
