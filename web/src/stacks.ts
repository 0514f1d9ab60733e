// Makes do with the small stack of a browser's worker.
//
// WebAssembly.promising runs a function on a new stack, and one that never suspends has finished
// when that call returns. So JavaScript's interpreter can move to a new stack whenever it has used
// its share of the last. The guest cannot tell, so it goes as deep as it does under wasmtime.
import { concat } from './bytes.js';
import { SandboxError } from './errors.js';
import { Binary, EMPTY, Kind, localGets, name, NOT_OURS, number, Op } from './wasm.js';
import { Section, signature, sized, Type } from './wasm.js';

type Callable = (...args: any[]) => any;
const { promising } = WebAssembly as { promising?: (exported: Callable) => Callable };

export const canChainStacks = promising !== undefined;

/**
 * How much of the guest's own stack fits one of the engine's: about 350 calls. A worker in Chromium
 * has 500 KiB, where a call can take twice as much as in the guest's.
 */
export const GUEST_BYTES_PER_STACK = 128 << 10;

/** No function of the kernel but QuickJS's JS_CallInternal has these. */
const INTERPRETER = [Type.i32, ...new Array<number>(6).fill(Type.i64)];
const STACK_POINTER = 0;

function findInterpreter(kernel: Binary): { type: number; position: number } {
  const types = kernel.read(Section.type).list((type) => {
    type.number();
    return `${type.sized()}>${type.sized()}`;
  });
  const type = types.indexOf(`${INTERPRETER}>${Type.i64}`);
  const functions = kernel.read(Section.function).list((reader) => reader.number());
  const position = functions.indexOf(type);
  if (position < 0 || position !== functions.lastIndexOf(type)) throw new SandboxError(NOT_OURS);
  return { type, position };
}

/**
 * Starts the interpreter with a check: if the guest's stack is below `floor`, the call goes to the
 * function in the table `deeper` instead. The kernel must still import only functions.
 */
export function addStackCheck(kernel: Binary): void {
  const { type, position } = findInterpreter(kernel);
  const floor = kernel.append(Section.global, [Type.i32, 1, Op.i32Const, 0, Op.end]);
  const table = kernel.append(Section.table, [Type.funcref, 0, 1]);
  const index = kernel.read(Section.import).number() + position;
  kernel.append(Section.export, [...name('floor'), Kind.global, floor]);
  kernel.append(Section.export, [...name('deeper'), Kind.table, table]);
  kernel.append(Section.export, [...name('interpret'), Kind.function, ...number(index)]);
  const check = [
    ...[Op.globalGet, STACK_POINTER, Op.globalGet, floor, Op.lessThan, Op.if, EMPTY],
    ...localGets(INTERPRETER.length),
    ...[Op.i32Const, 0, Op.callIndirect, ...number(type), table, Op.return, Op.end],
  ];

  const code = kernel.read(Section.code);
  code.number();
  for (let skipped = 0; skipped < position; skipped++) code.sized();
  const before = code.bytes.subarray(0, code.at);
  const size = number(code.number() + check.length);
  const start = code.at;
  code.list((locals) => [locals.number(), locals.number()]);
  const [locals, rest] = [code.bytes.subarray(start, code.at), code.bytes.subarray(code.at)];
  kernel.replace(Section.code, concat([before, size, locals, check, rest]));
}

/** A module whose `call` calls its import, and keeps the result where no promise is needed. */
function compileWrapper(parameters: number[], result: number): WebAssembly.Module {
  const binary = new Binary();
  const type = binary.append(Section.type, signature(parameters, [result]));
  const inner = binary.append(Section.import, [0, ...name('inner'), Kind.function, type]);
  const call = 1 + binary.append(Section.function, [type]);
  const zero = result === Type.i64 ? Op.i64Const : Op.i32Const;
  const kept = binary.append(Section.global, [result, 1, zero, 0, Op.end]);
  const flag = binary.append(Section.global, [Type.i32, 1, Op.i32Const, 0, Op.end]);
  binary.append(Section.export, [...name('call'), Kind.function, call]);
  binary.append(Section.export, [...name('inner'), Kind.function, inner]);
  binary.append(Section.export, [...name('result'), Kind.global, kept]);
  binary.append(Section.export, [...name('hasReturned'), Kind.global, flag]);
  const body = [
    ...[...localGets(parameters.length), Op.call, inner, Op.globalSet, kept],
    ...[Op.i32Const, 1, Op.globalSet, flag, Op.globalGet, kept, Op.end],
  ];
  binary.append(Section.code, sized([0, ...body]));
  return new WebAssembly.Module(binary.encode());
}

interface Wrapper {
  call: Callable;
  result: WebAssembly.Global;
  hasReturned: WebAssembly.Global;
  /** The import, as a function that a table can hold. */
  inner: Callable;
}

function wrapperFor(parameters: number[], result: number): (inner: Callable) => Wrapper {
  let module: WebAssembly.Module | undefined;
  return (inner) => {
    module ??= compileWrapper(parameters, result);
    return new WebAssembly.Instance(module, { '': { inner } }).exports as unknown as Wrapper;
  };
}

const wrapStep = wrapperFor([Type.i32], Type.i32);
const wrapInterpreter = wrapperFor(INTERPRETER, Type.i64);

/** Only the promise learns why a call did not return, so `fail` must throw in its place. */
function onNewStack({ call, result, hasReturned }: Wrapper, fail: () => never): Callable {
  const start = promising!(call);
  return (...args) => {
    const outcome = start(...args);
    if (!hasReturned.value) {
      outcome.catch(() => {});
      fail();
    }
    hasReturned.value = 0;
    return result.value;
  };
}

/** Connects an instance of a kernel that has the check. `top` is where its stack starts. */
export function chainStacks(exports: WebAssembly.Exports, top: number, fail: () => never): void {
  const floor = exports.floor as WebAssembly.Global;
  const interpret = onNewStack(wrapInterpreter(exports.interpret as Callable), fail);
  function deeper(...args: unknown[]): bigint {
    floor.value -= GUEST_BYTES_PER_STACK;
    try {
      return interpret(...args);
    } finally {
      floor.value += GUEST_BYTES_PER_STACK;
    }
  }
  floor.value = top - GUEST_BYTES_PER_STACK;
  (exports.deeper as WebAssembly.Table).set(0, wrapInterpreter(deeper).inner);
}

// A function's frame can be a third larger once the engine has optimised it, and a step that fitted
// must fit again when a roll-back replays it. Each of the next two sees to that, for the
// first stack of a chain.

/** For a replay's `handle` or `step`. In Chromium, a new stack is twice the size of a worker's. */
export function withLargerStack(step: Callable, fail: () => never): Callable {
  return onNewStack(wrapStep(step), fail);
}

let padding: number[] | undefined;

/** For the first time, where there are no new stacks: extra arguments take up 128 KiB. */
export function withSmallerStack(step: () => number): number {
  return Reflect.apply(step, null, (padding ??= new Array<number>(16 << 10).fill(0)));
}
