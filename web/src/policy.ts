// Policies, in the JSON that every host reads, and functions that write it. The host checks them.
import { checkKeys } from './keys.js';
import { Library } from './library.js';
import { stringify } from './tools.js';
import { encodeClosed, readTools, type Tools } from './toolset.js';

type Comparison = 'lt' | 'lte' | 'gt' | 'gte' | 'eq' | 'ne' | 'between' | 'max_length';
type Match = 'in' | 'not_in' | 'starts_with' | 'ends_with' | 'contains' | 'matches';
type Place = 'email_at' | 'url_under' | 'path_under' | 'came_from';

export type Constraint =
  | { param: string; op: Comparison | Match | Place; value: unknown }
  | { param: string; op: 'exists' | 'not_exists' | 'stated' }
  | { all: Constraint[] }
  | { any: Constraint[] };

export interface Capability {
  method: string;
  constraints?: Constraint[];
  max_calls?: number;
}

export interface Condition {
  /** Calls for which it holds pass. */
  unless?: Constraint;
  /** The rule applies only once the sandbox has this label, or all of these. */
  after?: string | string[];
  /** Your own words, for the model and the audit trail. */
  reason?: string;
}

export interface Allowance {
  calls?: number;
  /** For each parameter, the most that its values may add up to. */
  total?: Record<string, number>;
  /** The seconds of a sliding window. */
  per?: number;
}

export type Rule =
  | ({ deny: string } & Condition)
  | ({ ask: string } & Condition)
  | ({ budget: string } & Allowance)
  | { label: string; as: string | string[] };

export interface Policy {
  version: number;
  capabilities?: Capability[];
  rules?: Rule[];
}

export interface Authorization {
  /** `[]` denies everything. Without it, just the registered tools are allowed. */
  capabilities?: Capability[];
  rules?: Rule[];
  /** In place of `capabilities`: a policy file's JSON, as text or as data. */
  policy?: Policy | Capability[] | string;
}

export const Deny = (pattern: string, condition?: Condition): Rule => ({
  deny: pattern,
  ...condition,
});
export const Ask = (pattern: string, condition?: Condition): Rule => ({
  ask: pattern,
  ...condition,
});
export const Budget = (pattern: string, allowance: Allowance): Rule => ({
  budget: pattern,
  ...allowance,
});
export const Label = (pattern: string, label: string | string[]): Rule => ({
  label: pattern,
  as: label,
});
export const anyOf = (...any: Constraint[]): Constraint => ({ any });
export const allOf = (...all: Constraint[]): Constraint => ({ all });

/** The constraints on a parameter, such as "amount" or "user/role". */
export function Param(param: string) {
  const test =
    (op: Comparison | Match | Place) =>
    (value: unknown): Constraint => ({ param, op, value });
  return {
    lt: test('lt'),
    lte: test('lte'),
    gt: test('gt'),
    gte: test('gte'),
    eq: test('eq'),
    ne: test('ne'),
    isIn: test('in'),
    notIn: test('not_in'),
    startsWith: test('starts_with'),
    endsWith: test('ends_with'),
    contains: test('contains'),
    matches: (pattern: string) => test('matches')(pattern),
    maxLength: (length: number) => test('max_length')(length),
    between: (low: unknown, high: unknown) => test('between')([low, high]),
    emailAt: (...domains: string[]) => test('email_at')(domains),
    urlUnder: (...prefixes: string[]) => test('url_under')(prefixes),
    pathUnder: (...folders: string[]) => test('path_under')(folders),
    cameFrom: (pattern: string, path = '') => test('came_from')([pattern, path]),
    stated: (): Constraint => ({ param, op: 'stated' }),
    exists: (): Constraint => ({ param, op: 'exists' }),
    notExists: (): Constraint => ({ param, op: 'not_exists' }),
  };
}

/** JSON would write NaN as null, and leave out a function or an undefined limit. */
export function encodeStrictly(policy: unknown): string {
  return stringify(policy, (key, value) => {
    const isBadNumber = typeof value === 'number' && !Number.isFinite(value);
    if (isBadNumber || ['function', 'symbol', 'undefined'].includes(typeof value)) {
      throw new TypeError(
        `a policy cannot hold ${isBadNumber ? value : typeof value}, but "${key}" does`,
      );
    }
  });
}

/** One for each link of authority. Text goes to the host as it is, but for an editor's BOM. */
export function encodePolicies({ policy, capabilities, rules }: Authorization): string[] {
  if (policy !== undefined) {
    if (capabilities !== undefined) throw new TypeError('give either policy or capabilities');
    const text =
      typeof policy === 'string' ? policy.replace(/^\uFEFF/, '') : encodeStrictly(policy);
    return [text, ...encodePolicies({ rules })];
  }
  if (rules === undefined) return capabilities === undefined ? [] : [encodeStrictly(capabilities)];
  return [
    encodeStrictly({ version: 2, ...(capabilities !== undefined && { capabilities }), rules }),
  ];
}

/** For a delegate or a token, which add one link. */
export function encodeLink(authorization: Authorization): string {
  const [policy = '{"version":2,"rules":[]}', another] = encodePolicies(authorization);
  if (another) throw new TypeError('give either policy, or capabilities and rules');
  return policy;
}

/** The report of `amla policy check --json`. */
export async function checkPolicy(
  policy: NonNullable<Authorization['policy']>,
  options: { tools?: Tools } = {},
): Promise<Record<string, any>> {
  checkKeys(options, ['tools'], 'option');
  const tools = encodeClosed(readTools(options.tools));
  return JSON.parse((await Library.load()).withTools('policyCheck', tools, encodeLink({ policy })));
}
