// A tool's schemas, in whichever form its owner gave them.
import { ToolError } from './errors.js';

/** Gives the arguments as the tool takes them, or throws a ToolError that says what is wrong. */
export type Converter = (params: unknown) => Promise<unknown>;

export interface Schema {
  json: object | undefined;
  /** A library's own check, which knows refinements and transforms that JSON Schema cannot say. */
  convert?: Converter;
}

interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
}

/** What Zod, ArkType and others have under "~standard". */
interface Standard {
  vendor: string;
  validate(value: unknown): Promise<{ value?: unknown; issues?: readonly Issue[] }>;
  jsonSchema?: Record<Side, (options: object) => object>;
}

interface AiSdkSchema {
  jsonSchema: object;
  validate?(value: unknown): Promise<{ success: boolean; value?: unknown; error?: unknown }>;
}

type Side = 'input' | 'output';

const AI_SDK_MARK = Symbol.for('vercel.ai.schema');
/** A schema of parameters that has none of these describes no parameter. */
const SHAPING_KEYWORDS = /^(type|required|\$ref|(all|any|one)Of|not|if|\w*[pP]ropert(ies|yNames))$/;

function explain(issues: readonly Issue[]): string {
  const lines = issues.map(({ message, path = [] }) => {
    const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('/');
    return place ? `${place}: ${message}` : message;
  });
  return lines.join('; ');
}

function fromStandard(standard: Standard, side: Side, what: string): Schema {
  if (!standard.jsonSchema) {
    throw new TypeError(
      `${what} is a ${standard.vendor} schema that cannot give its JSON Schema. Use Zod 4.2 or ` +
        "later, wrap it in the AI SDK's zodSchema(), or give a JSON Schema",
    );
  }
  // Zod would otherwise refuse types such as dates, which its own check still covers.
  const options = { target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any' } };
  const json = standard.jsonSchema[side](options);
  // Zod drops names that it does not know, so a misspelt argument would be lost in silence.
  const dropsNames = standard.vendor === 'zod' && 'properties' in json;
  return {
    json: dropsNames ? { additionalProperties: false, ...json } : json,
    async convert(params) {
      const { value, issues } = await standard.validate(params);
      if (issues) throw new ToolError(explain(issues));
      return value;
    },
  };
}

function fromAiSdk(schema: AiSdkSchema, what: string): Schema {
  const json = checkIsJson(schema.jsonSchema, what);
  if (!schema.validate) return { json };
  return {
    json,
    async convert(params) {
      const { success, value, error } = await schema.validate!(params);
      if (success) return value;
      const { issues, message } = (error ?? {}) as { issues?: Issue[]; message?: string };
      throw new ToolError(issues ? explain(issues) : (message ?? 'the arguments are not valid'));
    },
  };
}

/** JSON.stringify would turn a library's object into a schema that allows anything. */
function checkIsJson(schema: object, what: string): object {
  JSON.stringify(schema, function (this: Record<string, unknown>, key, written: unknown) {
    const value = this[key];
    const isObject = typeof value === 'object' && value !== null;
    const isForeign = isObject && ('~standard' in value || AI_SDK_MARK in value);
    if (isForeign || typeof value === 'function' || value instanceof Promise) {
      const place = key ? `, because of "${key}"` : '';
      throw new TypeError(`${what} must be a JSON Schema, or one Zod or AI SDK schema${place}`);
    }
    return written;
  });
  return schema;
}

export function readSchema(given: object | undefined, side: Side, what: string): Schema {
  if (given === undefined || given === null) return { json: undefined };
  if (Object(given) !== given) throw new TypeError(`${what} must be a schema, not ${given}`);
  // The AI SDK's lazy schemas are functions that give one.
  const made = typeof given === 'function' && !('~standard' in given) && given();
  if (made && AI_SDK_MARK in made) return fromAiSdk(made, what);
  if (AI_SDK_MARK in given) return fromAiSdk(given as unknown as AiSdkSchema, what);
  if ('~standard' in given) return fromStandard(given['~standard'] as Standard, side, what);
  const keys = Object.keys(checkIsJson(given, what));
  if (side === 'input' && keys.length > 0 && !keys.some((key) => SHAPING_KEYWORDS.test(key))) {
    throw new TypeError(`${what} checks nothing: write { type: "object", properties: { ... } }`);
  }
  return { json: given };
}
