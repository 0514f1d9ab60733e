// The tool behind curl, wget, fetch and urllib. host/gate/http has its rules, and Node the client.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { pipeline, type Readable } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { isUtf8 } from 'node:buffer';
import { decode, type Bytes } from './bytes.js';
import { ToolDenial, ToolError } from './errors.js';
import { checkKeys } from './keys.js';
import { Library } from './library.js';
import { stringify, type Params, type Tool } from './tools.js';
import { DEFINITION } from './toolset.js';

export interface HttpOptions {
  /** By default GET and HEAD. */
  methods?: string[];
  /** Added by the host, and kept from scripts. It may map each URL to its own. */
  headers?: Record<string, string> | Record<string, Record<string, string>>;
  /** Networks such as "10.0.0.0/8" that names may lead to, or all private ones. */
  allowPrivate?: boolean | string[];
  /** Seconds for a whole request. */
  timeout?: number;
  /** Bytes in a response's body. */
  maxSize?: number;
  /** From `tls.createSecureContext`, for your own authority or a client's certificate. */
  secureContext?: { context: any };
}

const HEADER_SIZE_MAX = 64 << 10;
/** Servers commonly close a connection that has been idle for five seconds. */
const CONNECTIONS = { keepAlive: true, maxFreeSockets: 100, timeout: 4000 };
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;
const unused = new FinalizationRegistry<() => void>((free) => free());

function readBody({ body, body_base64: encoded }: Params): Buffer | undefined {
  if (typeof encoded !== 'string') return typeof body === 'string' ? Buffer.from(body) : undefined;
  if (typeof body === 'string') throw new ToolError('give body or body_base64, but not both');
  if (!BASE64.test(encoded)) throw new ToolError('body_base64 must be bytes, or base 64');
  return Buffer.from(encoded, 'base64');
}

function decompress(response: http.IncomingMessage): Readable {
  const coding = response.headers['content-encoding']?.toLowerCase() ?? 'identity';
  if (coding === 'identity') return response;
  // Any other coding fails here, so no secret passes unseen.
  return pipeline(response, coding === 'br' ? createBrotliDecompress() : createUnzip(), () => {});
}

/** In words of our own, since Node's may quote headers. Scripts' clients read the code. */
function explain(error: any, { hostname, port, protocol }: URL): ToolError {
  if (error instanceof ToolError) return error;
  const place = `${hostname} port ${port || (protocol === 'https:' ? 443 : 80)}`;
  const code = String(error.code);
  const kinds: [RegExp, string][] = [
    [/ABORT/, `ETIMEDOUT: ${place} took longer than the limit`],
    [/ENOTFOUND|EAI_/, `ENOTFOUND: could not resolve ${hostname}`],
    [/CERT|SIGNATURE/, `ECERT: the certificate of ${place} was refused: ${code}`],
    [/SSL|TLS|EPROTO/, `ETLS: no secure connection could be made to ${place}`],
    [/REFUSED|UNREACH|ETIMEDOUT/, `ECONNREFUSED: could not connect to ${place}`],
    [/^HPE_|^Z_|^ERR__|PREMATURE/, `EPROTO: the response from ${place} is cut short or not valid`],
    [/^ERR_INVALID/, 'EINVAL: the request is not valid'],
  ];
  const reset = `ECONNRESET: ${place} closed the connection without a whole response`;
  return new ToolError(kinds.find(([pattern]) => pattern.test(code))?.[1] ?? reset);
}

/** One tool, to be named `http`, that makes requests under the URLs. "*" is every public one. */
export async function httpTool(urls: string[], options: HttpOptions = {}): Promise<Tool> {
  checkKeys(
    options,
    ['methods', 'headers', 'allowPrivate', 'timeout', 'maxSize', 'secureContext'],
    'option',
  );
  const { methods = ['GET', 'HEAD'], headers, allowPrivate = false } = options;
  const { timeout = 60, maxSize = 64 << 20, secureContext } = options;
  if (!(timeout > 0 && maxSize > 0)) throw new RangeError('timeout and maxSize must be above 0');
  const library = await Library.load();
  const settings = {
    urls,
    methods: methods.map((method) => method.toUpperCase()),
    headers,
    allow_private: allowPrivate,
  };
  const [rules] = library.call<[number]>('httpNew', stringify(settings));
  const scrub = (data: Uint8Array) =>
    library.call<[Bytes] | []>('httpScrub', rules, data)[0] ?? data;

  /** Node connects only to what this gives, so the address that was checked is the one used. */
  async function resolve(prefix: string, hostname: string) {
    let refusal;
    const allowed = (await lookup(hostname, { all: true })).filter(({ address }) => {
      try {
        return library.call('httpMayConnect', rules, prefix, address);
      } catch (error) {
        refusal = (error as Error).message;
        return false;
      }
    });
    if (allowed.length === 0) throw new ToolDenial(`http was denied: ${refusal}`);
    return allowed;
  }

  /** Each prefix has its own connections, since what a name may lead to depends on the prefix. */
  const agents = new Map<string, http.Agent>();

  function agentFor(prefix: string, protocol: string): http.Agent {
    const key = `${protocol} ${prefix}`;
    const known = agents.get(key);
    if (known) return known;
    const lookup: LookupFunction = (hostname, { all }, give) =>
      void resolve(prefix, hostname).then(
        (found) => (all ? give(null, found) : give(null, found[0]!.address, found[0]!.family)),
        (error) => give(error, []),
      );
    const agent =
      protocol === 'https:'
        ? new https.Agent({ ...CONNECTIONS, lookup, secureContext, rejectUnauthorized: true })
        : new http.Agent({ ...CONNECTIONS, lookup });
    agents.set(key, agent);
    return agent;
  }

  async function exchange(
    method: string,
    call: any,
    body: Buffer | undefined,
    signal: AbortSignal,
  ): Promise<object> {
    const url = new URL(call.url);
    const target = urlToHttpOptions(url);
    // Node looks up only names.
    if (isIP(target.hostname!)) await resolve(call.prefix, target.hostname!);
    const request = (url.protocol === 'https:' ? https : http).request({
      ...target,
      // The gate has judged this very text, which URL might rewrite.
      path: call.url.replace(/^\w+:\/\/[^/?]*\/?/, '/'),
      method,
      signal,
      agent: agentFor(call.prefix, url.protocol),
      maxHeaderSize: HEADER_SIZE_MAX,
    });
    request.on('error', () => {});
    let response: http.IncomingMessage | undefined;
    try {
      for (const [name, value] of call.headers)
        request.appendHeader(name, Buffer.from(value).toString('latin1'));
      if (!request.hasHeader('user-agent')) request.setHeader('User-Agent', 'amla-sandbox');
      // Node sends a GET's or a DELETE's body with no length, as if it were another request.
      if (body) request.setHeader('Content-Length', body.length);
      request.end(body);
      [response] = (await once(request, 'response')) as [http.IncomingMessage];
      const hasBody = method !== 'HEAD' && response.statusCode !== 304;
      const chunks = [];
      let size = 0;
      for await (const chunk of hasBody && call.decodes ? decompress(response) : response) {
        chunks.push(chunk);
        if ((size += chunk.length) > maxSize) {
          throw new ToolError(`EFBIG: the response is larger than the limit of ${maxSize} bytes`);
        }
      }
      const data = Buffer.from(scrub(Buffer.concat(chunks)));
      const fields = Buffer.from(response.rawHeaders.map((text) => `${text}\n`).join(''), 'latin1');
      return {
        status: response.statusCode,
        reason: decode(scrub(Buffer.from(response.statusMessage ?? '', 'latin1'))),
        version: response.httpVersion,
        url: call.url,
        ...library.json('httpHeaders', rules, fields, hasBody ? data.length : -1, call.decodes),
        ...(isUtf8(data) ? { body: data.toString() } : { body_base64: data.toString('base64') }),
      };
    } catch (error: any) {
      // The server may have closed a kept connection just as it was used again.
      const wasStale = request.reusedSocket && !response && /ECONNRESET|EPIPE/.test(error.code);
      if (!wasStale || (method !== 'GET' && method !== 'HEAD')) throw error;
      return exchange(method, call, body, signal);
    } finally {
      // This spares a connection whose response was read to its end.
      request.destroy();
    }
  }

  const run: Tool['run'] = async (params, { signal }) => {
    const { method = 'GET', url } = params;
    const body = readBody(params);
    let call, target;
    try {
      call = library.json(
        'httpPrepare',
        rules,
        stringify({ method, url, headers: params.headers ?? {} }),
      );
      target = new URL(call.url);
    } catch (error) {
      throw new ToolError(`EINVAL: ${(error as Error).message}`);
    }
    const stop = AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(timeout * 1000))]);
    return exchange(method, call, body, stop).catch((error) => {
      throw explain(stop.aborted ? { code: 'ABORT' } : error, target);
    });
  };
  unused.register(run, library.call.bind(library, 'httpFree', rules));
  const definition = library.json('httpDefinition', rules);
  const { description, parameters, returns } = definition;
  return { description, parameters, returns, run, ...{ [DEFINITION]: definition } };
}
