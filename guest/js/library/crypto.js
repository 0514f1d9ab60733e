const { Buffer } = require('buffer');
const { withCallback } = require('internal/callback');
const { checkInteger, checkType, outOfRange, refuse, unsupported } = require('internal/checks');
const { bytesOf, decode, isEncoding } = require('internal/encodings');
const { codedError } = require('internal/errors');
const hashing = require('internal/hashing');
const webcrypto = require('internal/web_crypto');
const { compare } = native('bytes');
const { fillRandom, finish, update } = native('digest');

const { toBytes } = hashing;
const RANDOM_RANGE = 2 ** 48;

const output = (bytes, encoding) =>
  isEncoding(encoding) ? decode(bytes, encoding) : Buffer.from(bytes);

// With `outer`, it is an HMAC.
class Hash {
  #state;
  #outer;

  constructor(state, outer) {
    this.#state = state;
    this.#outer = outer;
  }

  get #open() {
    if (!this.#state) throw codedError(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');
    return this.#state;
  }

  update(data, encoding) {
    update(
      this.#open,
      typeof data === 'string' && !encoding ? data : toBytes(data, 'data', encoding),
    );
    return this;
  }

  digest(encoding) {
    const inner = finish(this.#open);
    this.#state = undefined;
    return output(this.#outer ? hashing.finishWith(this.#outer, inner) : inner, encoding);
  }

  copy() {
    return new Hash(this.#open.slice(), this.#outer);
  }

  _transform(chunk, encoding, done) {
    this.update(chunk);
    done();
  }

  _flush(done) {
    done(null, this.#state && this.copy().digest());
  }
}

// A hash is also a stream, but few are used as one, so each becomes one only when asked to.
for (const name of 'on once emit write end read pipe setEncoding destroy'
  .split(' ')
  .concat(Symbol.asyncIterator)) {
  Hash.prototype[name] = function (...values) {
    const { Transform } = require('stream');
    const { update, digest, copy, _transform, _flush } = Hash.prototype;
    Object.setPrototypeOf(this, Transform.prototype);
    Transform.call(Object.assign(this, { update, digest, copy, _transform, _flush }));
    return this[name](...values);
  };
}

function createHash(algorithm, options) {
  if (options?.outputLength !== undefined) throw unsupported("createHash's outputLength");
  return new Hash(hashing.startHash(checkType(algorithm, 'algorithm', 'string')));
}

function createHmac(algorithm, key) {
  const { inner, outer } = hashing.startHmac(
    checkType(algorithm, 'hmac', 'string'),
    toBytes(key, 'key'),
  );
  return new Hash(inner, outer);
}

function randomInt(...bounds) {
  const [low, high] = bounds.length === 1 ? [0, bounds[0]] : bounds;
  checkInteger(low, 'min', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
  checkInteger(high, 'max', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
  if (high <= low) throw outOfRange('max', `greater than the value of "min" (${low})`, high);
  const range = checkInteger(high - low, 'max - min', 1, RANDOM_RANGE - 1);
  for (;;) {
    const value = fillRandom(Buffer.alloc(6)).readUIntBE(0, 6);
    if (value < RANDOM_RANGE - (RANDOM_RANGE % range)) return low + (value % range);
  }
}

function randomFillSync(target, offset = 0, size = Infinity) {
  const unit = target.BYTES_PER_ELEMENT ?? 1;
  fillRandom(bytesOf(target).subarray(offset * unit, (offset + size) * unit));
  return target;
}

function pbkdf2Sync(password, salt, iterations, size, algorithm) {
  checkInteger(iterations, 'iterations', 1, 2 ** 31 - 1);
  checkInteger(size, 'keylen', 0, 2 ** 31 - 1);
  return output(
    hashing.pbkdf2(
      checkType(algorithm, 'digest', 'string'),
      toBytes(password, 'password'),
      toBytes(salt, 'salt'),
      iterations,
      size,
    ),
  );
}

const withOptionalCallback =
  (action) =>
  (...values) =>
    (typeof values.at(-1) === 'function' ? withCallback(action) : action)(...values);

Object.assign(exports, webcrypto, {
  webcrypto,
  Hash,
  createHash,
  createHmac,
  randomFillSync,
  pbkdf2Sync,
  pbkdf2: withCallback(pbkdf2Sync),
  randomFill: withCallback(randomFillSync),
  randomInt: withOptionalCallback(randomInt),
  randomBytes: withOptionalCallback((size) => fillRandom(Buffer.alloc(size))),
  hash: (algorithm, data, encoding = 'hex') => createHash(algorithm).update(data).digest(encoding),
  getHashes: () => [...hashing.HASHES],
  timingSafeEqual(a, b) {
    if (a.byteLength === b.byteLength) return compare(a, b) === 0;
    throw codedError(
      RangeError,
      'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH',
      'Input buffers must have the same byte length',
    );
  },
});
refuse(
  exports,
  'crypto',
  'createCipheriv createDecipheriv createSign createVerify sign verify generateKeyPair generateKeyPairSync ' +
    'createPublicKey createPrivateKey createSecretKey publicEncrypt privateDecrypt scrypt scryptSync hkdf hkdfSync',
  'there are hashes, HMAC, PBKDF2 and random values',
);
