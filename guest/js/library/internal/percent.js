// Percent-encoding.

const { decode, encode } = require('internal/encodings');

const escapeAll = (text) => decode(encode(text), 'hex').toUpperCase().replace(/../g, '%$&');

// `unsafe` is a global pattern that matches runs of what must be escaped.
const percentEncode = (text, unsafe) => text.replace(unsafe, escapeAll);

// Unlike decodeURIComponent, it leaves a stray % alone and never throws.
function percentDecode(text) {
  if (!text.includes('%')) return text;
  return text.replace(/(?:%[0-9a-fA-F]{2})+/g, (run) =>
    decode(encode(run.replaceAll('%', ''), 'hex')),
  );
}

module.exports = { percentEncode, percentDecode };
