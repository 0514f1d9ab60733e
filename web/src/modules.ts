// Compiles the modules. The host and the kernel are compiled once for the page or the process.
import type { Bytes } from './bytes.js';
import { SandboxError } from './errors.js';
import { addStackCheck } from './stacks.js';
import { Binary, Kind, name, NOT_OURS, Section } from './wasm.js';

/** The kernel, or a program. */
export interface GuestModule {
  module: WebAssembly.Module;
  /** The size of its ready image. */
  pages: number;
  /** Tells its builds apart. */
  build: bigint;
}

export interface Modules {
  host: WebAssembly.Module;
  kernel: GuestModule;
}

/**
 * JavaScript can limit only a memory that it makes itself, so this moves the declaration of the
 * guest's memory to its imports. The code and the data stay as they are.
 */
function importMemory(binary: Binary): { bytes: Bytes; pages: number } {
  const memory = binary.read(Section.memory);
  const limits = memory.bytes.subarray(1);
  binary.append(Section.import, [...name('amla'), ...name('memory'), Kind.memory, ...limits]);
  binary.remove(Section.memory);
  // That follows the count of memories, and a flag.
  memory.at = 2;
  return { bytes: binary.encode(), pages: memory.number() };
}

function describe(module: WebAssembly.Module, pages: number): GuestModule {
  const [build] = WebAssembly.Module.customSections(module, 'amla-build');
  if (!build) throw new SandboxError(NOT_OURS);
  return { module, pages, build: new DataView(build).getBigUint64(0, true) };
}

export async function compile(
  hostBytes: Bytes,
  kernelBytes: Bytes,
  chainsStacks: boolean,
): Promise<Modules> {
  const binary = new Binary(kernelBytes);
  if (chainsStacks) addStackCheck(binary);
  const { bytes, pages } = importMemory(binary);
  const [host, kernel] = await Promise.all([
    WebAssembly.compile(hostBytes),
    WebAssembly.compile(bytes),
  ]);
  return { host, kernel: describe(kernel, pages) };
}

/** Only for a worker, which may block. */
export function compileProgram(programBytes: Bytes): GuestModule {
  const { bytes, pages } = importMemory(new Binary(programBytes));
  return describe(new WebAssembly.Module(bytes), pages);
}
