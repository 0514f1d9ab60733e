// util.parseArgs.

const { codedError } = require('internal/errors');

const fail = (code, message) => codedError(TypeError, `ERR_PARSE_ARGS_${code}`, message);
const looksLikeOption = (argument) => argument.length > 1 && argument[0] === '-';

function tokenize(args, options) {
  const tokens = [];
  let index = 0;
  const nameOf = (letter) =>
    Object.keys(options).find((name) => options[name].short === letter) ?? letter;
  const needsValue = (name) => Object.hasOwn(options, name) && options[name].type === 'string';
  const addOption = (name, rawName, attached) => {
    const token = { kind: 'option', name, rawName, index, value: attached, inlineValue: undefined };
    if (attached !== undefined) token.inlineValue = true;
    else if (needsValue(name) && index + 1 < args.length)
      Object.assign(token, { value: args[++index], inlineValue: false });
    tokens.push(token);
  };

  for (let ended = false; index < args.length; index++) {
    const argument = args[index];
    if (ended || !looksLikeOption(argument)) {
      tokens.push({ kind: 'positional', index, value: argument });
    } else if (argument === '--') {
      ended = true;
      tokens.push({ kind: 'option-terminator', index });
    } else if (argument[1] === '-') {
      const [, name, value] = /^--(.[^=]*)(?:=(.*))?$/s.exec(argument);
      addOption(name, `--${name}`, value);
    } else {
      for (let i = 1; i < argument.length; i++) {
        const name = nameOf(argument[i]);
        addOption(
          name,
          `-${argument[i]}`,
          (needsValue(name) && argument.slice(i + 1)) || undefined,
        );
        if (needsValue(name)) break;
      }
    }
  }
  return tokens;
}

function checkOption({ name, rawName, value, inlineValue }, option, allowPositionals) {
  if (!option) {
    const advice = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- "${rawName}"`;
    throw fail('UNKNOWN_OPTION', `Unknown option '${rawName}'${allowPositionals ? advice : ''}`);
  }
  const label = `${option.short ? `-${option.short}, ` : ''}--${name}`;
  if (option.type !== 'string') {
    if (value !== undefined)
      throw fail('INVALID_OPTION_VALUE', `Option '${label}' does not take an argument`);
  } else if (value === undefined) {
    throw fail('INVALID_OPTION_VALUE', `Option '${label} <value>' argument missing`);
  } else if (!inlineValue && looksLikeOption(value)) {
    throw fail(
      'INVALID_OPTION_VALUE',
      `Option '${rawName}' argument is ambiguous; write '--${name}=${value}' if that is its value`,
    );
  }
}

exports.parseArgs = function parseArgs(config = {}) {
  const {
    args = process.argv.slice(2),
    strict = true,
    allowPositionals = !strict,
    allowNegative,
  } = config;
  const options = { __proto__: null, ...config.options };
  const tokens = tokenize(args, options);
  const values = Object.create(null);
  const positionals = [];
  for (const token of tokens) {
    if (token.kind === 'positional') {
      if (!allowPositionals) {
        throw fail(
          'UNEXPECTED_POSITIONAL',
          `Unexpected argument '${token.value}'. This command does not take positional arguments`,
        );
      }
      positionals.push(token.value);
    } else if (token.kind === 'option') {
      const negated = allowNegative && token.value === undefined && token.name.startsWith('no-');
      if (negated) token.name = token.name.slice(3);
      if (strict) checkOption(token, options[token.name], allowPositionals);
      const value = token.value ?? !negated;
      if (options[token.name]?.multiple) (values[token.name] ??= []).push(value);
      else values[token.name] = value;
    }
  }
  for (const [name, option] of Object.entries(options)) {
    if (option.default !== undefined) values[name] ??= option.default;
  }
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
};
