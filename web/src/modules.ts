// Compiles the modules. The host and the kernel are compiled once for the page or the process.
import { concat, encode, type Bytes } from './bytes.js';
import { SandboxError } from './errors.js';

/** The kernel, or a program. */
export interface GuestModule {
  module: WebAssembly.Module;
  /** The size of its ready image. */
  pages: number;
  /** Tells its builds apart. */
  build: bigint;
  /** That image, once it has been needed. */
  image?: Bytes;
}

export interface Modules {
  host: WebAssembly.Module;
  kernel: GuestModule;
}

const HEADER_SIZE = 8;
const Section = { import: 2, memory: 5 } as const;
const IMPORTS_MEMORY = 2;
const NOT_OURS = "a .wasm file is not one of the sandbox's modules";

function readNumber(bytes: Bytes, start: number): [value: number, end: number] {
  let value = 0;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at]!;
    value += (byte & 0x7f) * 128 ** (at - start);
    if (byte < 0x80) return [value, at + 1];
  }
  throw new SandboxError("one of the sandbox's modules is cut short");
}

function writeNumber(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...writeNumber(value >>> 7)];
}

function writeName(name: string): number[] {
  return [name.length, ...encode(name)];
}

function findSection(module: Bytes, id: number): { start: number; body: Bytes; end: number } {
  for (let start = HEADER_SIZE; start < module.length;) {
    const [size, bodyStart] = readNumber(module, start + 1);
    const end = bodyStart + size;
    if (module[start] === id) return { start, body: module.subarray(bodyStart, end), end };
    start = end;
  }
  throw new SandboxError(NOT_OURS);
}

/**
 * JavaScript can limit only a memory that it makes itself, so this moves the declaration of the
 * guest's memory to its imports. The code and the data stay as they are.
 */
function importMemory(module: Bytes): { bytes: Bytes; pages: number } {
  const imports = findSection(module, Section.import);
  const memory = findSection(module, Section.memory);
  const limits = memory.body.subarray(1);
  const [count, first] = readNumber(imports.body, 0);
  const body = concat([
    writeNumber(count + 1),
    imports.body.subarray(first),
    [...writeName('amla'), ...writeName('memory'), IMPORTS_MEMORY],
    limits,
  ]);
  const bytes = concat([
    module.subarray(0, imports.start),
    [Section.import, ...writeNumber(body.length)],
    body,
    module.subarray(imports.end, memory.start),
    module.subarray(memory.end),
  ]);
  return { bytes, pages: readNumber(limits, 1)[0] };
}

function describe(module: WebAssembly.Module, pages: number): GuestModule {
  const [build] = WebAssembly.Module.customSections(module, 'amla-build');
  if (!build) throw new SandboxError(NOT_OURS);
  return { module, pages, build: new DataView(build).getBigUint64(0, true) };
}

export async function compile(hostBytes: Bytes, kernelBytes: Bytes): Promise<Modules> {
  const { bytes, pages } = importMemory(kernelBytes);
  const [host, kernel] = await Promise.all([
    WebAssembly.compile(hostBytes),
    WebAssembly.compile(bytes),
  ]);
  return { host, kernel: describe(kernel, pages) };
}

/** Only for a worker, which may block. */
export function compileProgram(programBytes: Bytes): GuestModule {
  const { bytes, pages } = importMemory(programBytes);
  return describe(new WebAssembly.Module(bytes), pages);
}
