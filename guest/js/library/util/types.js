const { classOf } = native('values');

const isOneOf =
  (...kinds) =>
  (value) =>
    kinds.includes(classOf(value));

const KINDS = `Date RegExp Map Set WeakMap WeakSet Promise Proxy ArrayBuffer SharedArrayBuffer DataView Int8Array
  Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array Float16Array Float32Array
  Float64Array BigInt64Array BigUint64Array`;
const BOXES = ['Number', 'String', 'Boolean', 'Symbol', 'BigInt'];

for (const kind of KINDS.split(/\s+/)) exports[`is${kind}`] = isOneOf(kind);
for (const kind of [...BOXES, 'Arguments']) exports[`is${kind}Object`] = isOneOf(kind);

Object.assign(exports, {
  isNativeError: isOneOf('Error'),
  isBoxedPrimitive: isOneOf(...BOXES),
  isAnyArrayBuffer: isOneOf('ArrayBuffer', 'SharedArrayBuffer'),
  isAsyncFunction: isOneOf('AsyncFunction', 'AsyncGeneratorFunction'),
  isGeneratorFunction: isOneOf('GeneratorFunction', 'AsyncGeneratorFunction'),
  isGeneratorObject: isOneOf('Generator', 'AsyncGenerator'),
  isMapIterator: isOneOf('Map Iterator'),
  isSetIterator: isOneOf('Set Iterator'),
  isArrayBufferView: (value) => ArrayBuffer.isView(value),
  isTypedArray: (value) => ArrayBuffer.isView(value) && classOf(value) !== 'DataView',
});
