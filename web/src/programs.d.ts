/** Each program's module, by name. scripts/build.js writes them out, for bundlers to find. */
export const PROGRAMS: Map<string, URL>;
