const { Buffer } = require('buffer');
const { TextDecoder } = require('internal/text');

async function buffer(stream) {
  return Buffer.concat(await Array.fromAsync(stream, (chunk) => Buffer.from(chunk)));
}

const text = async (stream) => new TextDecoder().decode(await buffer(stream));

module.exports = {
  buffer,
  text,
  json: async (stream) => JSON.parse(await text(stream)),
  arrayBuffer: async (stream) => (await buffer(stream)).buffer,
};
