// Numbers from abi/abi.h, host/include/amla.h and host/engine/engine.h.

export const STACK_SIZE = 4 << 20;
export const PAGE_SIZE = 64 << 10;
export const ID_SIZE = 16;

export const Message = { write: 6, read: 7, list: 8, stat: 9, mkdir: 10, remove: 11 } as const;
export const Outcome = { json: 0, bytes: 1, failed: 3, text: 6 } as const;
export const OUTCOMES = [
  'json',
  'bytes',
  'denied',
  'failed',
  'bad_arguments',
  'unknown_tool',
  'text',
] as const;
export const LANGUAGES = [null, 'shell', 'javascript'] as const;
export const Limit = { recursion: 1, timeout: 5, cancelled: 11, crash: 12 } as const;
export const EventKind = { done: 0, call: 1, approve: 3, wait: 4, paused: 5 } as const;
export const MOMENTS = ['load', 'file', 'start', 'step', 'call', 'answer', 'end'] as const;
export const ErrorKind = { engine: 3, file: 4, replay: 5 } as const;
export const Fault = { stack: 2, crash: 4 } as const;
