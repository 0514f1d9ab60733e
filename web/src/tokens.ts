// Signed authority, which a holder can narrow offline and nobody can widen.
import { KEY_SIZE, REVOKED_PREFIX } from './abi.js';
import { concat, encode, fromBase64, toBase64, toHex, type Bytes } from './bytes.js';
import { checkKeys } from './keys.js';
import { processLedger, setCount, type Ledger } from './ledger.js';
import { Library } from './library.js';
import { encodeLink, type Authorization } from './policy.js';

export interface TokenOptions extends Authorization {
  /** Seconds, or null for never. */
  expiresIn?: number | null;
}

export interface TokenLink {
  id: string;
  policy: unknown;
  expiresAt: Date | null;
}

const KEY_HEADER = encode('AMLK\x01\0\0\0');
const LONGEST_LIFE = 1000 * 365 * 86400;

function encodeOptions(options: TokenOptions, usualLife: number | null): [string, number] {
  checkKeys(options, ['capabilities', 'rules', 'policy', 'expiresIn'], 'option');
  const { expiresIn = usualLife } = options;
  if (expiresIn === null) return [encodeLink(options), 0];
  if (typeof expiresIn !== 'number' || !(Math.abs(expiresIn) < LONGEST_LIFE)) {
    throw new RangeError(`expiresIn is out of range: ${expiresIn}; null means never`);
  }
  return [encodeLink(options), Math.max(1, (Date.now() + expiresIn * 1000) * 1000)];
}

function bytesOf(token: Token | Uint8Array | string): Bytes {
  if (token instanceof Token) return token.toBytes();
  if (token instanceof Uint8Array) return new Uint8Array(token);
  try {
    return fromBase64(token.replace(/\s/g, '').replaceAll('-', '+').replaceAll('_', '/'));
  } catch {
    throw new TypeError("not a token's text, or only a part of one");
  }
}

/** A chain of signed policies. Its bytes hold a private key, so keep them secret. */
export class Token {
  readonly #bytes: Bytes;
  /** The public key of its authority, in hexadecimal. */
  readonly authority: string;
  readonly links: TokenLink[];

  private constructor(bytes: Bytes, { root, links }: { root: string; links: any[] }) {
    this.#bytes = bytes;
    this.authority = root;
    this.links = links.map(({ id, policy, expires }) => ({
      id,
      policy,
      expiresAt: expires ? new Date(expires / 1000) : null,
    }));
  }

  /** Checks the signatures. Whether its authority is trusted is for a sandbox to decide. */
  static async from(data: Uint8Array | string): Promise<Token> {
    const bytes = bytesOf(data);
    return new Token(bytes, (await Library.load()).json('tokenDescribe', bytes));
  }

  /** The last link's id, which is no secret. */
  get id(): string {
    return this.links.at(-1)!.id;
  }

  toBytes(): Uint8Array<ArrayBuffer> {
    return this.#bytes.slice();
  }

  /** The bytes in URL-safe base 64. */
  toText(): string {
    return toBase64(this.#bytes).replaceAll('+', '-').replaceAll('/', '_');
  }

  /** A token that allows only what both this one and the options do. */
  async attenuate(options: TokenOptions): Promise<Token> {
    const library = await Library.load();
    return Token.from(
      library.bytes('tokenAttenuate', this.#bytes, ...encodeOptions(options, null)),
    );
  }
}

/** An Ed25519 key that issues tokens. Sandboxes trust it by its `publicKey`. */
export class Authority {
  readonly #seed: Bytes;
  readonly publicKey: Uint8Array;

  private constructor(seed: Bytes, library: Library) {
    this.#seed = seed;
    this.publicKey = library.bytes('publicKey', seed);
  }

  static async generate(): Promise<Authority> {
    return new Authority(crypto.getRandomValues(new Uint8Array(KEY_SIZE)), await Library.load());
  }

  static async from(data: Uint8Array): Promise<Authority> {
    const seed = new Uint8Array(data.subarray(KEY_HEADER.length, KEY_HEADER.length + KEY_SIZE));
    const authority = seed.length === KEY_SIZE && new Authority(seed, await Library.load());
    if (authority && toHex(authority.toBytes()) === toHex(data)) return authority;
    throw new TypeError("not an authority's private key, or damaged, or from a newer release");
  }

  /** The private key. Keep it secret. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return concat([KEY_HEADER, this.#seed, this.publicKey]);
  }

  /** By default it expires in an hour. */
  async issue(options: TokenOptions): Promise<Token> {
    const encoded = encodeOptions(options, 3600);
    if (!options.capabilities && !options.policy) throw new TypeError('a token needs capabilities');
    return Token.from((await Library.load()).bytes('tokenIssue', this.#seed, ...encoded));
  }
}

/**
 * Denies all further calls under a token, or the link with this id, and all that derive from it.
 * It holds for this process, and for every sandbox that uses the ledger.
 */
export async function revoke(token: Token | string, ledger?: Ledger): Promise<void> {
  const id = token instanceof Token ? token.id : String(token).toLowerCase();
  if (!/^[0-9a-f]{32}$/.test(id)) {
    throw new TypeError("revoke takes a Token, or a link's id of 32 hexadecimal digits");
  }
  await setCount(processLedger, REVOKED_PREFIX + id, 1n);
  if (ledger) await setCount(ledger, REVOKED_PREFIX + id, 1n);
}

function readPublicKey(key: Uint8Array | string): ArrayLike<number> {
  if (key instanceof Uint8Array && key.length === KEY_SIZE) return key;
  if (typeof key === 'string' && /^\s*[0-9a-f]{64}\s*$/i.test(key)) {
    return key.match(/\w\w/g)!.map((digits) => parseInt(digits, 16));
  }
  throw new TypeError('a trusted authority is a public key: 32 bytes, or 64 hexadecimal digits');
}

export function readTrust(
  token: Token | Uint8Array | string | undefined,
  keys?: (Uint8Array | string)[],
) {
  if (token === undefined && keys === undefined) return null;
  if (token === undefined) throw new TypeError('trustedAuthorities is given, but no token as pca');
  if (!Array.isArray(keys) || keys.length === 0) {
    throw new TypeError(
      'a token needs trustedAuthorities, the public keys that may have issued it',
    );
  }
  return { bytes: bytesOf(token), trusted: concat(keys.map(readPublicKey)) };
}
