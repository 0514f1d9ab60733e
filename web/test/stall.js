// Loaded first in a worker, this makes any guest hang when it writes the line STALL. The guest
// heeds a stop nearly everywhere, so no script could be relied on to do that.
const { Instance } = WebAssembly;

/** @param {WebAssembly.Module} module @param {any} imports */
function stallingInstance(module, imports) {
  const { memory, output } = imports.amla ?? {};
  if (output) {
    /** @param {number} stream @param {number} address @param {number} size */
    imports.amla.output = (stream, address, size) => {
      const result = output(stream, address, size);
      const text = new TextDecoder().decode(new Uint8Array(memory.buffer, address, size));
      while (text.endsWith('STALL\n'));
      return result;
    };
  }
  return new Instance(module, imports);
}

Object.assign(WebAssembly, { Instance: stallingInstance });
