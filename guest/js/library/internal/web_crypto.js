// The global `crypto`.

const { refuse, unsupported } = require('internal/checks');
const { decode } = require('internal/encodings');
const { hashOf, pbkdf2, signer, toBytes } = require('internal/hashing');
const { compare } = native('bytes');
const { fillRandom } = native('digest');

const secrets = new WeakMap();
const nameOf = (algorithm) => String(algorithm?.name ?? algorithm).toUpperCase();

function hashName(algorithm) {
  const name = nameOf(algorithm);
  if (!/^SHA-(1|256|384|512)$/.test(name))
    throw new DOMException('Unrecognized algorithm name', 'NotSupportedError');
  return name;
}

function secretFor(key, algorithm, usage) {
  if (key.algorithm.name !== nameOf(algorithm) || !key.usages.includes(usage)) {
    throw new DOMException(`Unable to use this key to ${usage}`, 'InvalidAccessError');
  }
  return secrets.get(key);
}

const signature = (algorithm, key, data, usage) =>
  signer(key.algorithm.hash?.name, secretFor(key, algorithm, usage))(toBytes(data, 'data'));

const subtle = {
  async digest(algorithm, data) {
    return hashOf(hashName(algorithm), toBytes(data, 'data')).buffer;
  },
  async importKey(format, data, algorithm, extractable, usages) {
    const name = nameOf(algorithm);
    if (format !== 'raw' || (name !== 'HMAC' && name !== 'PBKDF2')) {
      throw unsupported(`A ${format} ${name} key`, 'there are raw keys for HMAC and PBKDF2');
    }
    const key = { type: 'secret', extractable, algorithm: { name }, usages };
    if (name === 'HMAC') key.algorithm.hash = { name: hashName(algorithm.hash) };
    secrets.set(key, toBytes(data, 'keyData').slice());
    return key;
  },
  async sign(algorithm, key, data) {
    return signature(algorithm, key, data, 'sign').buffer;
  },
  async verify(algorithm, key, claimed, data) {
    return compare(signature(algorithm, key, data, 'verify'), claimed) === 0;
  },
  async deriveBits(algorithm, key, bits) {
    const { hash, salt, iterations } = algorithm;
    if (bits % 8 !== 0 || !(iterations >= 1))
      throw new DOMException('Invalid length or iterations', 'OperationError');
    return pbkdf2(
      hashName(hash),
      secretFor(key, algorithm, 'deriveBits'),
      toBytes(salt, 'salt'),
      iterations,
      bits / 8,
    ).buffer;
  },
};
refuse(
  subtle,
  'crypto.subtle',
  'encrypt decrypt generateKey deriveKey exportKey wrapKey unwrapKey',
  'there are hashes, HMAC and PBKDF2',
);

module.exports = {
  subtle,
  getRandomValues(array) {
    if (!ArrayBuffer.isView(array) || !/int/i.test(array[Symbol.toStringTag])) {
      throw new DOMException(
        'The data argument must be an integer-type TypedArray',
        'TypeMismatchError',
      );
    }
    return fillRandom(array);
  },
  randomUUID() {
    const bytes = fillRandom(new Uint8Array(16));
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    const hex = decode(bytes, 'hex');
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
  },
};
