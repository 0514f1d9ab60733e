const { Buffer } = require('buffer');
const { withCallback } = require('internal/callback');
const { checkInteger, refuse, unsupported } = require('internal/checks');
const { toBytes } = require('internal/hashing');
const { compress, decompress } = native('deflate');
const { crc32 } = native('digest');

// As DeflateFormat in lib/codec/deflate.h.
const [RAW, ZLIB, GZIP, DETECT] = [0, 1, 2, 3];
const DEFAULT_LEVEL = 6;
const MAX_OUTPUT = 2 ** 31 - 1;

const constants = {
  Z_NO_COMPRESSION: 0,
  Z_BEST_SPEED: 1,
  Z_BEST_COMPRESSION: 9,
  Z_DEFAULT_COMPRESSION: -1,
  Z_DEFAULT_STRATEGY: 0,
  Z_OK: 0,
  Z_DATA_ERROR: -3,
  Z_BUF_ERROR: -5,
};

function checkOptions(options) {
  const name = ['dictionary', 'strategy', 'finishFlush', 'info'].find((key) => options[key]);
  if (name || (options.windowBits ?? 15) !== 15)
    throw unsupported(`zlib's option ${name ?? 'windowBits'}`);
  return options;
}

const compressor =
  (format) =>
  (data, options = {}) => {
    const level = checkInteger(checkOptions(options).level ?? -1, 'options.level', -1, 9);
    return compress(toBytes(data, 'buffer'), format, level < 0 ? DEFAULT_LEVEL : level);
  };

const decompressor =
  (format) =>
  (data, options = {}) => {
    const limit = Math.min(checkOptions(options).maxOutputLength ?? MAX_OUTPUT, MAX_OUTPUT);
    try {
      return decompress(toBytes(data, 'buffer'), format, limit);
    } catch (error) {
      if (error.code in constants) error.errno = constants[error.code];
      throw error;
    }
  };

// It gives its output once its input has ended.
const streamClass = (convert) =>
  class extends require('stream').Transform {
    #chunks = [];
    #options;
    constructor(options) {
      super();
      this.#options = options;
    }
    _transform(chunk, encoding, done) {
      this.#chunks.push(chunk);
      done();
    }
    _flush(done) {
      withCallback(convert)(Buffer.concat(this.#chunks.splice(0)), this.#options, done);
    }
  };

const converters = {
  gzip: compressor(GZIP),
  deflate: compressor(ZLIB),
  deflateRaw: compressor(RAW),
  gunzip: decompressor(GZIP),
  inflate: decompressor(ZLIB),
  inflateRaw: decompressor(RAW),
  unzip: decompressor(DETECT),
};
for (const [name, convert] of Object.entries(converters)) {
  exports[name] = withCallback(convert);
  exports[`${name}Sync`] = convert;
  const upper = name[0].toUpperCase() + name.slice(1);
  let Class;
  const get = () => (Class ??= streamClass(convert));
  Object.defineProperty(exports, upper, { get, enumerable: true });
  exports[`create${upper}`] = (options) => new (get())(options);
}

exports.constants = constants;
exports.crc32 = (data, previous = 0) => crc32(toBytes(data, 'data'), previous);
for (const [lower, upper] of [
  ['brotli', 'Brotli'],
  ['zstd', 'Zstd'],
]) {
  for (const verb of ['Compress', 'Decompress']) {
    refuse(
      exports,
      'zlib',
      `${lower}${verb} ${lower}${verb}Sync create${upper}${verb}`,
      'use gzip or deflate',
    );
  }
}
