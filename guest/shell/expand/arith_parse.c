// Compiles arithmetic, by precedence climbing.
#include "shell/expand/arith.h"
#include "shell/syntax/parser.h"

typedef struct {
  Program *program;
  const char *text; // ends in a NUL
  size_t at, len;
  size_t operands, operands_read;
  VEC(ArithStep) steps;
  ArithError error;
  int depth;
} Reader;

typedef struct {
  char symbol[3];
  uint8_t code, precedence;
  bool assignable;
} Operator;

enum { PRECEDENCE_POWER = 11 };

// Longer symbols come first.
static const Operator operators[] = {
    {"**", CALC_POWER, PRECEDENCE_POWER, false},
    {"<<", CALC_SHIFT_LEFT, 8, true},
    {">>", CALC_SHIFT_RIGHT, 8, true},
    {"<=", CALC_LESS_EQUAL, 7, false},
    {">=", CALC_GREATER_EQUAL, 7, false},
    {"==", CALC_EQUAL, 6, false},
    {"!=", CALC_NOT_EQUAL, 6, false},
    {"&&", CALC_AND, 2, false},
    {"||", CALC_OR, 1, false},
    {"+", CALC_ADD, 9, true},
    {"-", CALC_SUBTRACT, 9, true},
    {"*", CALC_MULTIPLY, 10, true},
    {"/", CALC_DIVIDE, 10, true},
    {"%", CALC_REMAINDER, 10, true},
    {"<", CALC_LESS, 7, false},
    {">", CALC_GREATER, 7, false},
    {"&", CALC_BIT_AND, 5, true},
    {"^", CALC_BIT_XOR, 4, true},
    {"|", CALC_BIT_OR, 3, true},
};

static void read_sequence(Reader *reader);
static void read_assignment(Reader *reader);

static void fail(Reader *reader, const char *message) {
  if (!reader->error.message) reader->error = (ArithError){message, reader->at};
  reader->at = reader->len;
}

// The next character that is not white space.
static char next(Reader *reader) {
  while (ascii_is_space(reader->text[reader->at])) reader->at++;
  return reader->text[reader->at];
}

static bool take(Reader *reader, char c) {
  if (next(reader) != c) return false;
  reader->at++;
  return true;
}

static size_t add(Reader *reader, ArithStep step) {
  vec_push(&sh_heap, &reader->steps, step);
  return reader->steps.count - 1;
}

static void land_jump(Reader *reader, size_t jump) {
  reader->steps.items[jump].number = (int64_t)reader->steps.count;
}

// The caller lowers `depth` again.
static bool descend(Reader *reader) {
  if (++reader->depth > 2 * NESTING_MAX) fail(reader, "expression recursion level exceeded");
  return !reader->error.message;
}

static const Operator *next_operator(Reader *reader, size_t *len) {
  char c = next(reader);
  for (size_t i = 0; c && c != ')' && i < COUNT_OF(operators); i++) {
    const char *symbol = operators[i].symbol;
    *len = symbol[1] ? 2 : 1;
    if (symbol[0] == c && (*len == 1 || symbol[1] == reader->text[reader->at + 1]))
      return &operators[i];
  }
  return NULL;
}

static unsigned digit_value(char c, uint64_t base) {
  if (ascii_is_digit(c)) return (unsigned)(c - '0');
  if (c >= 'a' && c <= 'z') return (unsigned)(c - 'a' + 10);
  if (c >= 'A' && c <= 'Z') return (unsigned)(c - 'A' + (base <= 36 ? 10 : 36));
  return c == '@' ? 62 : 63;
}

// digits | "0" octal | "0x" hexadecimal | base "#" digits
static void read_number(Reader *reader) {
  const char *digit = reader->text + reader->at;
  uint64_t base = 10, value = 0;
  bool has_base = *digit == '0';
  if (has_base) base = (*++digit | 32) == 'x' ? 16 : 8;
  if (base == 16) digit++;
  for (; ascii_is_word(*digit) || *digit == '@' || *digit == '#'; digit++) {
    if (*digit != '#') {
      if (digit_value(*digit, base) >= base) fail(reader, "value too great for base");
      value = value * base + digit_value(*digit, base);
      continue;
    }
    if (has_base) fail(reader, "invalid number");
    if (value < 2 || value > 64) fail(reader, "invalid arithmetic base");
    if (!ascii_is_word(digit[1]) && digit[1] != '@') fail(reader, "invalid integer constant");
    base = value;
    value = 0;
    has_base = true;
  }
  if (!reader->error.message) reader->at = (size_t)(digit - reader->text);
  add(reader, (ArithStep){.code = CALC_NUMBER, .number = (int64_t)value});
}

// name ["[" subscript "]"]
static ArithStep read_variable(Reader *reader) {
  Str rest = {reader->text + reader->at, reader->len - reader->at};
  size_t len = sh_name_length(rest);
  ArithStep step = {.code = CALC_LOAD,
                    .name = sh_program_text(reader->program, str_take(rest, len))};
  if (rest.data[len] == '[') {
    size_t close = sh_find_closing(rest, len);
    if (close <= len + 1) {
      fail(reader, "bad array subscript");
      return step;
    }
    step.subscript = sh_program_text(reader->program, str_drop(str_take(rest, close), len + 1));
    step.expands = sh_has_any(text_view(step.subscript), EXPANDING);
    len = close + 1;
  }
  reader->at += len;
  return step;
}

static bool starts_name(char c) { return ascii_is_alpha(c) || c == '_'; }

// 1 for ++, -1 for --, or 0.
static int next_increment(Reader *reader) {
  char c = next(reader);
  if ((c != '+' && c != '-') || reader->text[reader->at + 1] != c) return 0;
  return c == '+' ? 1 : -1;
}

static bool read_pre_increment(Reader *reader) {
  int increment = next_increment(reader);
  if (!increment) return false;
  size_t start = reader->at;
  reader->at += 2;
  if (!starts_name(next(reader))) {
    reader->at = start;
    return false;
  }
  ArithStep step = read_variable(reader);
  step.code = CALC_PRE_STEP;
  step.number = increment;
  add(reader, step);
  return true;
}

// {"!" | "~" | "-" | "+"} (number | ["++" | "--"] variable ["++" | "--"] | "(" sequence ")")
static void read_unary(Reader *reader) {
  char c = next(reader);
  if (ascii_is_digit(c)) {
    read_number(reader);
  } else if (reader->operands && take(reader, ARITH_OPERAND)) {
    add(reader, (ArithStep){.code = CALC_OPERAND, .number = (int64_t)reader->operands_read++});
  } else if (starts_name(c)) {
    ArithStep step = read_variable(reader);
    if ((step.number = next_increment(reader))) {
      step.code = CALC_POST_STEP;
      reader->at += 2;
    }
    add(reader, step);
  } else if (take(reader, '(')) {
    read_sequence(reader);
    if (!take(reader, ')')) fail(reader, "missing `)'");
  } else if (!is_one_of(c, "!~-+")) {
    fail(reader, "syntax error: operand expected");
  } else if (!read_pre_increment(reader)) {
    reader->at++;
    if (descend(reader)) read_unary(reader);
    reader->depth--;
    if (c != '+')
      add(reader, (ArithStep){.code = c == '!' ? CALC_NOT : c == '~' ? CALC_INVERT : CALC_NEGATE});
  }
}

static void read_binary(Reader *reader, int lowest) {
  if (descend(reader)) read_unary(reader);
  size_t len;
  for (const Operator *op; (op = next_operator(reader, &len)) && op->precedence >= lowest;) {
    if (op->assignable && reader->text[reader->at + len] == '=') break;
    reader->at += len;
    next(reader);
    ArithStep step = {.code = op->code, .at = (uint32_t)reader->at};
    bool lazy = op->code == CALC_AND || op->code == CALC_OR;
    size_t jump = lazy ? add(reader, step) : 0;
    read_binary(reader, op->precedence + (op->precedence != PRECEDENCE_POWER));
    if (lazy) land_jump(reader, jump);
    add(reader, lazy ? (ArithStep){.code = CALC_TRUTH} : step);
  }
  reader->depth--;
}

// binary ["?" sequence ":" conditional]
static void read_conditional(Reader *reader) {
  read_binary(reader, 1);
  if (!take(reader, '?')) return;
  size_t otherwise = add(reader, (ArithStep){.code = CALC_JUMP_IF_ZERO});
  if (descend(reader)) read_sequence(reader);
  if (!take(reader, ':')) fail(reader, "`:' expected for conditional expression");
  size_t done = add(reader, (ArithStep){.code = CALC_JUMP});
  land_jump(reader, otherwise);
  if (!reader->error.message) read_conditional(reader);
  land_jump(reader, done);
  reader->depth--;
}

// variable [operator] "=" assignment | conditional
static void read_assignment(Reader *reader) {
  size_t first = reader->steps.count, len = 0;
  bool is_variable = starts_name(next(reader));
  read_conditional(reader);
  const Operator *op = next_operator(reader, &len);
  if (!op && next(reader) != '=') return;
  if (!is_variable || reader->steps.count != first + 1 ||
      reader->steps.items[first].code != CALC_LOAD) {
    fail(reader, "attempted assignment to non-variable");
    return;
  }
  reader->at += (op ? len : 0) + 1;
  next(reader);
  ArithStep store = reader->steps.items[first];
  store.code = CALC_STORE;
  store.at = (uint32_t)reader->at;
  // A subscript must be evaluated only once, so there the store does the combining.
  bool loads_first = op && !store.subscript;
  if (!loads_first) reader->steps.count--;
  if (op && !loads_first) store.combine = op->code;
  if (descend(reader)) read_assignment(reader);
  reader->depth--;
  if (loads_first) add(reader, (ArithStep){.code = op->code, .at = store.at});
  add(reader, store);
}

// assignment {"," assignment}
static void read_sequence(Reader *reader) {
  for (read_assignment(reader); take(reader, ','); read_assignment(reader))
    add(reader, (ArithStep){.code = CALC_DROP});
}

const Arith *sh_arith_compile(Program *program, Str source, size_t operands, ArithError *error) {
  Text text = sh_program_text(program, source);
  Reader reader = {.program = program, .text = text, .len = source.len, .operands = operands};
  if (next(&reader)) {
    read_sequence(&reader);
  } else {
    add(&reader, (ArithStep){.code = CALC_NUMBER});
  }
  char stray = next(&reader);
  if (stray) {
    fail(&reader, ascii_is_word(stray) || is_one_of(stray, "():!~")
                      ? "syntax error in expression"
                      : "syntax error: invalid arithmetic operator");
  }
  Arith *arith = NULL;
  if (!reader.error.message && reader.operands_read == operands) {
    size_t size = reader.steps.count * sizeof(ArithStep);
    arith = sh_program_alloc(program, sizeof *arith + size);
    arith->source = text;
    arith->operands = operands;
    arith->count = reader.steps.count;
    memcpy(arith->steps, reader.steps.items, size);
  }
  if (error) *error = reader.error;
  vec_free(&sh_heap, &reader.steps);
  return arith;
}
