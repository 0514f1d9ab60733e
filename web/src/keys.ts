/** A misspelt restriction would otherwise be no restriction. */
export function checkKeys(given: object, known: readonly string[], what: string): void {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw new TypeError(`expected an object with any of: ${known.join(', ')}`);
  }
  const unknown = Object.keys(given).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new TypeError(`unknown ${what} "${unknown}": use ${known.join(', ')}`);
  }
}
