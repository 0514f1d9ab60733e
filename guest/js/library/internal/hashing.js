// Hashes, HMAC and the derivation of keys, on plain bytes.

const { bytesOf, encode, joinBytes } = require('internal/encodings');
const { invalidType } = require('internal/errors');
const digest = native('digest');

const HASHES = ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'];

function toBytes(value, name, encoding) {
  const bytes = bytesOf(typeof value === 'string' ? encode(value, encoding) : value);
  if (!bytes)
    throw invalidType(
      name,
      'of type string or an instance of Buffer, TypedArray, or DataView',
      value,
    );
  return bytes;
}

function startHash(algorithm) {
  const state = digest.create(algorithm);
  if (!state)
    throw new Error(`Digest method not supported: ${algorithm}; there are ${HASHES.join(', ')}`);
  return state;
}

// Leaves `start` as it was.
function finishWith(start, data) {
  const state = start.slice();
  digest.update(state, data);
  return new Uint8Array(digest.finish(state));
}

const hashOf = (algorithm, data) => finishWith(startHash(algorithm), data);

// The two states of HMAC, with the key taken in.
function startHmac(algorithm, key) {
  const block = new Uint8Array(digest.blockSize(startHash(algorithm)));
  block.set(key.length > block.length ? hashOf(algorithm, key) : key);
  const [inner, outer] = [0x36, 0x5c].map((mask) => {
    const state = startHash(algorithm);
    digest.update(
      state,
      block.map((byte) => byte ^ mask),
    );
    return state;
  });
  return { inner, outer };
}

function signer(algorithm, key) {
  const { inner, outer } = startHmac(algorithm, key);
  return (data) => finishWith(outer, finishWith(inner, data));
}

function pbkdf2(algorithm, password, salt, iterations, size) {
  const sign = signer(algorithm, password);
  const key = new Uint8Array(size);
  for (let done = 0, number = 1; done < size; number++) {
    let round = sign(
      joinBytes([salt, Uint8Array.of(number >> 24, number >> 16, number >> 8, number)]),
    );
    const block = key.subarray(done, done + round.length);
    block.set(round.subarray(0, block.length));
    for (let i = 1; i < iterations; i++) {
      round = sign(round);
      for (let j = 0; j < block.length; j++) block[j] ^= round[j];
    }
    done += block.length;
  }
  return key;
}

module.exports = { HASHES, toBytes, startHash, startHmac, finishWith, hashOf, signer, pbkdf2 };
