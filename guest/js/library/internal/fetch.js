// fetch, over the http tool. Each redirect is a call of its own, and so passes the gate.

const { decode, encode } = require('internal/encodings');
const { ToolError, codedError } = require('internal/errors');
const { Headers } = require('internal/headers');
const { REDIRECT_STATUSES, Request, responseOf, takeContent } = require('internal/messages');
const { TOOLS_ADVICE } = require('internal/tools');
const { abandon } = native('tools');

const REDIRECTS_MAX = 20;
const DEFAULT_HEADERS = { accept: '*/*', 'accept-encoding': 'gzip, deflate', 'user-agent': 'node' };
const BODY_HEADERS = ['content-encoding', 'content-language', 'content-location', 'content-type'];
const CREDENTIALS = ['authorization', 'cookie', 'host'];

// Node's message has no reason, and so would cost a model a turn.
const failure = (cause) => new TypeError(`fetch failed: ${cause.message}`, { cause });

function explain(error) {
  if (error instanceof ReferenceError) {
    return new TypeError(
      `fetch is not available: ${TOOLS_ADVICE}. The operator can allow URLs with ` +
        'http_tool([URL]) or --allow-url URL',
    );
  }
  if (!(error instanceof ToolError)) return error;
  const [, code, message] = /^(?:(E[A-Z]+): )?(.*)/s.exec(error.message);
  return failure(code ? codedError(Error, code, message) : error);
}

async function callUntilAborted(call, signal) {
  signal.throwIfAborted();
  const { promise, resolve, reject } = Promise.withResolvers();
  const answer = callTool('http', call);
  answer.then(resolve, (error) => reject(explain(error)));
  const abort = () => {
    abandon(answer);
    reject(signal.reason);
  };
  signal.addEventListener('abort', abort);
  return promise.finally(() => signal.removeEventListener('abort', abort));
}

async function exchange(method, url, headers, content, signal) {
  const call = { method, url, headers: { ...DEFAULT_HEADERS, ...Object.fromEntries(headers) } };
  if (typeof content === 'string') call.body = content;
  else if (content) call.body_base64 = decode(content, 'base64');
  const result = await callUntilAborted(call, signal);
  if (Array.isArray(result?.raw_headers)) return result;
  throw failure(new Error('the tool called http is not the one that http_tool makes'));
}

function readDataUrl(url) {
  const [, type, isBase64, text] = /^data:(.*?)(;base64)?,(.*)/i.exec(url) ?? [];
  if (text === undefined) throw failure(new Error('failed to fetch the data URL'));
  const bytes = text.replace(/%[\da-f]{2}/gi, unescape);
  const headers = [['content-type', type || 'text/plain;charset=US-ASCII']];
  const digits = isBase64 ? bytes : decode(encode(bytes, 'latin1'), 'base64');
  return { status: 200, reason: 'OK', raw_headers: headers, body_base64: digits };
}

async function fetch(input, init) {
  if (typeof input === 'string' && input[0] === '/') {
    throw new TypeError(`Failed to parse URL from ${input}: it has no host, and ${TOOLS_ADVICE}`);
  }
  const request = new Request(input, init);
  const headers = new Headers(request.headers);
  const content = request.body && (await takeContent(request));
  let { method } = request;
  let url = new URL(request.url);
  for (let redirects = 0, body = content; ; redirects++) {
    url.hash = '';
    if (url.protocol === 'data:' && !redirects) {
      return responseOf(readDataUrl(url.href), method, url.href, false);
    }
    if (!/^https?:$/.test(url.protocol)) throw failure(new Error('unknown scheme'));
    const result = await exchange(method, url.href, headers, body, request.signal);
    const response = responseOf(result, method, url.href, redirects > 0);
    const { status } = response;
    const location = REDIRECT_STATUSES.includes(status) ? response.headers.get('location') : null;
    if (location === null || request.redirect === 'manual') return response;
    if (request.redirect === 'error') throw failure(new Error('unexpected redirect'));
    if (redirects === REDIRECTS_MAX) throw failure(new Error('redirect count exceeded'));
    if (!URL.canParse(location, url)) throw failure(new Error('invalid redirect URL'));
    const next = new URL(location, url);
    if (next.origin !== url.origin) for (const name of CREDENTIALS) headers.delete(name);
    if (status === 303 ? method !== 'HEAD' : status < 303 && method === 'POST') {
      [method, body] = ['GET', null];
      for (const name of BODY_HEADERS) headers.delete(name);
    }
    url = next;
  }
}

module.exports = { fetch };
