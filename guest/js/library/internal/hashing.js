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
  const [inner, outer] = [startHash(algorithm), startHash(algorithm)];
  const block = new Uint8Array(digest.blockSize(inner));
  block.set(key.length > block.length ? hashOf(algorithm, key) : key);
  const words = new Int32Array(block.buffer);
  const takeIn = (state, mask) => {
    for (let i = 0; i < words.length; i++) words[i] ^= mask;
    digest.update(state, block);
  };
  takeIn(inner, 0x36363636);
  takeIn(outer, 0x36363636 ^ 0x5c5c5c5c);
  return { inner, outer };
}

function signer(algorithm, key) {
  const { inner, outer } = startHmac(algorithm, key);
  return (data) => finishWith(outer, finishWith(inner, data));
}

function pbkdf2(algorithm, password, salt, iterations, size) {
  const { inner, outer } = startHmac(algorithm, password);
  const key = new Uint8Array(size);
  for (let done = 0, number = 1; done < size; number++) {
    const suffix = Uint8Array.of(number >> 24, number >> 16, number >> 8, number);
    const block = digest.stretch(inner, outer, joinBytes([salt, suffix]), iterations);
    key.set(block.subarray(0, size - done), done);
    done += block.length;
  }
  return key;
}

module.exports = { HASHES, toBytes, startHash, startHmac, finishWith, hashOf, signer, pbkdf2 };
