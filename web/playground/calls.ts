// A tool call's arguments as text, with every digit of their numbers.
import { clip } from './dom.js';

const VALUE_SHOWN = 60;

const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };

/** What a double cannot hold stays as its text, for JSON.stringify. */
export function parseExactly(json: string): any {
  return JSON.parse(json, (_, value, context?: { source?: string }) => {
    const isInexact = typeof value === 'number' && String(value) !== context?.source;
    return isInexact && rawJSON ? rawJSON(context!.source!) : value;
  });
}

export function formatValue(value: unknown, indent?: number): string {
  const replace = (_: string, part: unknown) =>
    typeof part === 'bigint' ? (rawJSON?.(String(part)) ?? String(part)) : part;
  return JSON.stringify(value, replace, indent);
}

/** Each value is shortened by itself, so that a long one hides no other. */
export function summarize(params: object): string {
  return Object.entries(params)
    .map(([name, value]) => `${clip(name, VALUE_SHOWN)}=${clip(formatValue(value), VALUE_SHOWN)}`)
    .join(' ');
}
