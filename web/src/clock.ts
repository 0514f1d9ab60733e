/** Milliseconds on a steady clock. Node's global is slow to look up, and tests may fake it. */
export const now: () => number = performance.now.bind(performance);
