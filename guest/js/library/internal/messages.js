// Request and Response. A body is whole before a script sees it, so its stream has one chunk.

const { Blob, dataOf } = require('internal/blob');
const { unsupported } = require('internal/checks');
const { bytesOf, decode, encode } = require('internal/encodings');
const { Headers, received } = require('internal/headers');

const INSPECT = Symbol.for('nodejs.util.inspect.custom');
const NULL_BODY_STATUSES = [101, 204, 205, 304];
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

const toBytes = (data) => (typeof data === 'string' ? bytesOf(encode(data)) : data);

// The content, and its media type. Content is text, bytes, or an async iterable of either.
function extract(body) {
  if (body instanceof Blob) return [dataOf(body), body.type];
  if (bytesOf(body)) return [bytesOf(body).slice()];
  if (body[Symbol.asyncIterator]) return [body];
  const kind = body[Symbol.toStringTag];
  if (kind === 'FormData') return require('internal/form_data').writeMultipart(body);
  const type = kind === 'URLSearchParams' ? 'application/x-www-form-urlencoded' : 'text/plain';
  return [`${body}`.toWellFormed(), `${type};charset=UTF-8`];
}

// As much of a ReadableStream as is needed to read one.
function streamOf(take) {
  let chunks;
  const stream = {
    locked: false,
    async *[Symbol.asyncIterator]() {
      const data = toBytes(await take());
      if (data.length > 0) yield data.slice();
    },
    getReader() {
      stream.locked = true;
      chunks ??= stream[Symbol.asyncIterator]();
      const releaseLock = () => void (stream.locked = false);
      return { read: () => chunks.next(), cancel: async () => void chunks.return(), releaseLock };
    },
    cancel: async () => void (await take()),
  };
  for (const name of ['pipeThrough', 'pipeTo', 'tee']) {
    stream[name] = () => {
      throw unsupported(`body.${name}`, 'use `for await`, text() or bytes()');
    };
  }
  return stream;
}

let takeContent, copyContent;

class Body {
  #headers;
  #content = null;
  #isUsed = false;
  #stream;

  static {
    takeContent = (body) => body.#take();
    copyContent = (from, to) => {
      if (from.#isUsed) throw new TypeError('Body has already been consumed.');
      to.#content = from.#content;
      return to;
    };
  }

  constructor(headers, content, type) {
    this.#headers = headers;
    if (type && !headers.has('content-type')) headers.set('content-type', type);
    if (content === undefined) return;
    // It is read once, by whichever copy asks first.
    let whole;
    const gather = async () => dataOf(new Blob(await Array.fromAsync(content)));
    this.#content = content[Symbol.asyncIterator] ? () => (whole ??= gather()) : () => content;
  }

  // Null if there is no body.
  async #take() {
    if (this.#isUsed) throw new TypeError('Body is unusable: Body has already been read');
    this.#isUsed = this.#content !== null;
    return this.#content && this.#content();
  }

  get headers() {
    return this.#headers;
  }

  get body() {
    return this.#content && (this.#stream ??= streamOf(() => this.#take()));
  }

  get bodyUsed() {
    return this.#isUsed;
  }

  async text() {
    const data = (await this.#take()) ?? '';
    const text = typeof data === 'string' ? data : decode(data);
    return text[0] === '\ufeff' ? text.slice(1) : text;
  }

  async json() {
    return JSON.parse(await this.text());
  }

  async bytes() {
    return toBytes((await this.#take()) ?? '').slice();
  }

  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }

  async blob() {
    return new Blob([await this.bytes()], { type: this.#headers.get('content-type') ?? '' });
  }

  async formData() {
    const type = this.#headers.get('content-type') ?? '';
    return require('internal/form_data').readForm(await this.bytes(), type);
  }
}

function show(message, names, options, inspect) {
  const members = Object.fromEntries(names.split(' ').map((name) => [name, message[name]]));
  if (members.body) members.body = { [INSPECT]: () => 'ReadableStream' };
  return `${message[Symbol.toStringTag]} ${inspect(members, options)}`;
}

function parseUrl(input) {
  try {
    return new URL(`${input}`);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${input}`, { cause });
  }
}

function methodOf(given) {
  const method = `${given}`;
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(method)) {
    throw new TypeError(`'${method}' is not a valid HTTP method.`);
  }
  return /^(delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method;
}

class Request extends Body {
  #url;
  #method;
  #redirect;
  #signal;

  constructor(input, init) {
    const base = input instanceof Request ? input : {};
    const { method = base.method ?? 'GET', redirect = base.redirect ?? 'follow' } = init ?? {};
    const { headers = base.headers, body = null, signal = base.signal } = init ?? {};
    super(new Headers(headers), ...(body === null ? [] : extract(body)));
    const url = parseUrl(base.url ?? input);
    if (url.username || url.password) {
      throw new TypeError(
        `Request cannot be constructed from a URL that includes credentials: ${input}`,
      );
    }
    if (!['follow', 'manual', 'error'].includes(redirect)) {
      throw new TypeError(`Request constructor: ${redirect} is not an accepted type.`);
    }
    this.#url = url.href;
    this.#method = methodOf(method);
    this.#redirect = redirect;
    this.#signal = signal;
    if (body === null && base.body) copyContent(base, this);
    if (this.body && ['GET', 'HEAD'].includes(this.#method)) {
      throw new TypeError('Request with GET/HEAD method cannot have body.');
    }
  }

  get url() {
    return this.#url;
  }

  get method() {
    return this.#method;
  }

  get redirect() {
    return this.#redirect;
  }

  get signal() {
    return (this.#signal ??= new AbortController().signal);
  }

  clone() {
    return new Request(this);
  }

  get [Symbol.toStringTag]() {
    return 'Request';
  }

  [INSPECT](depth, options, inspect) {
    return show(this, 'method url headers redirect', options, inspect);
  }
}

// In place of a body, it tells the constructor that nothing is to be checked.
const UNCHECKED = Symbol();

class Response extends Body {
  #facts;

  constructor(body = null, init = {}) {
    if (body === UNCHECKED) {
      super(init.headers, init.content);
      this.#facts = init;
      return;
    }
    super(new Headers(init.headers), ...(body === null ? [] : extract(body)));
    const status = Number(init.status ?? 200);
    if (!(status >= 200 && status <= 599)) {
      throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    }
    if (body !== null && NULL_BODY_STATUSES.includes(status)) {
      throw new TypeError(`Response constructor: Invalid response status code ${status}`);
    }
    this.#facts = { status, statusText: `${init.statusText ?? ''}` };
  }

  static json(data, init = {}) {
    const text = JSON.stringify(data);
    if (text === undefined) throw new TypeError('Value is not JSON serializable');
    return new Response(new Blob([text], { type: 'application/json' }), init);
  }

  static redirect(url, status = 302) {
    if (!REDIRECT_STATUSES.includes(status)) throw new RangeError(`Invalid status code ${status}`);
    return new Response(null, { status, headers: { location: parseUrl(url) } });
  }

  static error() {
    const headers = received([]);
    return new Response(UNCHECKED, { headers, status: 0, statusText: '', type: 'error' });
  }

  get status() {
    return this.#facts.status;
  }

  get statusText() {
    return this.#facts.statusText;
  }

  get ok() {
    return this.status >= 200 && this.status < 300;
  }

  get url() {
    return this.#facts.url ?? '';
  }

  get redirected() {
    return this.#facts.redirected ?? false;
  }

  get type() {
    return this.#facts.type ?? 'default';
  }

  clone() {
    const headers = this.type === 'default' ? new Headers(this.headers) : this.headers;
    return copyContent(this, new Response(UNCHECKED, { ...this.#facts, headers }));
  }

  get [Symbol.toStringTag]() {
    return 'Response';
  }

  [INSPECT](depth, options, inspect) {
    const names = 'status statusText headers body bodyUsed ok redirected type url';
    return show(this, names, options, inspect);
  }
}

// From a result of the http tool.
function responseOf(result, method, url, redirected) {
  const { status, reason: statusText, body, body_base64: digits } = result;
  const hasBody = method !== 'HEAD' && !NULL_BODY_STATUSES.includes(status);
  const content = hasBody ? (body ?? bytesOf(encode(digits, 'base64'))) : undefined;
  const headers = received(result.raw_headers);
  const facts = { status, statusText, headers, content, url, redirected, type: 'basic' };
  return new Response(UNCHECKED, facts);
}

module.exports = { REDIRECT_STATUSES, Request, Response, responseOf, takeContent };
