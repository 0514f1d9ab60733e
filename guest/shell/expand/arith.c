// Evaluates arithmetic.
#include "shell/expand/arith.h"

#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

static bool report(Shell *sh, Text source, const char *message, size_t at) {
  Str text = text_view(source);
  if (at == text.len)
    while (at > 0 && ascii_is_space(source[--at])) continue;
  size_t start = 0;
  while (start < at && ascii_is_space(source[start])) start++;
  sh_error(sh, "%.400s: %s (error token is \"%.400s\")", source + start, message, source + at);
  return false;
}

static const Text *operands_of(const Shell *sh, const Arith *arith) {
  return sh->values.items + sh->values.count - arith->operands;
}

// The first `len` bytes of the source, with the operands in place.
static Text fill_in(Shell *sh, const Arith *arith, size_t len) {
  Buf text = {.heap = sh->heap};
  for (size_t i = 0, next = 0; i < len; i++) {
    if (arith->operands && arith->source[i] == ARITH_OPERAND) {
      buf_str(&text, text_view(operands_of(sh, arith)[next++]));
    } else {
      buf_byte(&text, arith->source[i]);
    }
  }
  return sh_text_take(&text);
}

Text sh_arith_source(Shell *sh, const Arith *arith) {
  return fill_in(sh, arith, text_len(arith->source));
}

static bool report_step(Shell *sh, const Arith *arith, const ArithStep *step, const char *message) {
  Text source = sh_arith_source(sh, arith), before = fill_in(sh, arith, step->at);
  report(sh, source, message, text_len(before));
  text_release(source);
  text_release(before);
  return false;
}

// Decimal digits, perhaps after a minus, that need no compiling.
static bool read_plain_number(const char *text, int64_t *result) {
  bool negative = *text == '-';
  text += negative;
  if (!*text || (text[0] == '0' && text[1])) return false;
  uint64_t value = 0;
  for (; ascii_is_digit(*text); text++) value = value * 10 + (uint64_t)(*text - '0');
  *result = (int64_t)(negative ? -value : value);
  return !*text;
}

static bool evaluate_value(Shell *sh, const char *name, Text value, int64_t *result) {
  *result = 0;
  if (value) return read_plain_number(value, result) || sh_arith_text(sh, value, result);
  if (sh->divert) return false;
  return !name || !option_on(sh, SET_NOUNSET) || sh_unbound(sh, name);
}

static bool load_ref(Shell *sh, const Ref *ref, int64_t *result) {
  const Var *var = table_get(sh->state.vars, ref->name);
  const char *required = var && (var->array || var->value) ? NULL : ref->name;
  return evaluate_value(sh, required, sh_ref_get(sh, ref), result);
}

// Evaluates the subscript, so that the reference can be used twice.
static bool resolve(Shell *sh, const ArithStep *step, Ref *ref) {
  *ref = (Ref){.name = text_retain(step->name)};
  ref->subscript = step->expands ? sh_expand_subscript(sh, text_view(step->subscript))
                                 : text_retain(step->subscript);
  if (sh->divert || !sh_ref_follow(sh, ref)) return false;
  const Var *var = table_get(sh->state.vars, ref->name);
  if (!ref->subscript || (var && var->flags & VAR_ASSOC) || step->code == CALC_LOAD) return true;
  int64_t index;
  if (!sh_arith_text(sh, ref->subscript, &index)) return false;
  text_replace(&ref->subscript, sh_text_int(index));
  return true;
}

static int64_t power(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent; exponent >>= 1, base *= base)
    if (exponent & 1) result *= base;
  return (int64_t)result;
}

// Gives a message if there is no result.
static inline const char *combine(ArithCode code, int64_t *left, int64_t b) {
  int64_t a = *left;
  switch (code) {
  case CALC_POWER:
    if (b < 0) return "exponent less than 0";
    *left = power((uint64_t)a, (uint64_t)b);
    break;
  case CALC_DIVIDE:
  case CALC_REMAINDER:
    if (b == 0) return "division by 0";
    if (code == CALC_DIVIDE) *left = b == -1 ? (int64_t)-(uint64_t)a : a / b;
    if (code == CALC_REMAINDER) *left = b == -1 ? 0 : a % b;
    break;
  case CALC_MULTIPLY: *left = (int64_t)((uint64_t)a * (uint64_t)b); break;
  case CALC_ADD: *left = (int64_t)((uint64_t)a + (uint64_t)b); break;
  case CALC_SUBTRACT: *left = (int64_t)((uint64_t)a - (uint64_t)b); break;
  case CALC_SHIFT_LEFT: *left = (int64_t)((uint64_t)a << (b & 63)); break;
  case CALC_SHIFT_RIGHT: *left = a >> (b & 63); break;
  case CALC_LESS: *left = a < b; break;
  case CALC_LESS_EQUAL: *left = a <= b; break;
  case CALC_GREATER: *left = a > b; break;
  case CALC_GREATER_EQUAL: *left = a >= b; break;
  case CALC_EQUAL: *left = a == b; break;
  case CALC_NOT_EQUAL: *left = a != b; break;
  case CALC_BIT_AND: *left = a & b; break;
  case CALC_BIT_XOR: *left = a ^ b; break;
  default: *left = a | b;
  }
  return NULL;
}

static bool load(Shell *sh, const Ref *ref, int64_t *value) {
  if (ref->subscript) return load_ref(sh, ref, value);
  Text plain = var_plain_value(table_probe(sh->state.vars, ref->name)->value);
  if (LIKELY(plain && read_plain_number(plain, value))) return true;
  return evaluate_value(sh, ref->name, sh_get(sh, ref->name), value);
}

// `value` holds what a store assigns, and gets the step's result.
static bool change(Shell *sh, const Arith *arith, const ArithStep *step, const Ref *ref,
                   int64_t *value) {
  int64_t old = 0, stored = *value;
  bool is_store = step->code == CALC_STORE;
  if (!is_store || step->combine) {
    if (!load(sh, ref, &old)) return false;
    stored = old;
    const char *problem =
        combine(is_store ? step->combine : CALC_ADD, &stored, is_store ? *value : step->number);
    if (problem) return report_step(sh, arith, step, problem);
  }
  *value = step->code == CALC_POST_STEP ? old : stored;
  Text text = sh_text_int(stored);
  bool done = sh_assign(sh, ref->name, ref->subscript, text, 0);
  text_release(text);
  return done;
}

static bool use_variable(Shell *sh, const Arith *arith, const ArithStep *step, int64_t *value) {
  Ref ref = {.name = step->name};
  bool done =
      (!step->subscript || resolve(sh, step, &ref)) &&
      (step->code == CALC_LOAD ? load(sh, &ref, value) : change(sh, arith, step, &ref, value));
  if (step->subscript) ref_release(&ref);
  return done;
}

// The top of the stack is kept in `top`. It starts with the operands' values.
static bool run_steps(Shell *sh, const Arith *arith, int64_t *result) {
  size_t base = sh->numbers.count - arith->operands;
  int64_t top = 0;
  for (size_t i = 0; i < arith->count;) {
    const ArithStep *step = &arith->steps[i++];
    switch ((ArithCode)step->code) {
    case CALC_NUMBER:
      vec_push(sh->heap, &sh->numbers, top);
      top = step->number;
      break;
    case CALC_OPERAND:
      vec_push(sh->heap, &sh->numbers, top);
      top = sh->numbers.items[base + (size_t)step->number];
      break;
    case CALC_LOAD:
    case CALC_PRE_STEP:
    case CALC_POST_STEP:
    case CALC_STORE: {
      if (step->code != CALC_STORE) vec_push(sh->heap, &sh->numbers, top);
      int64_t value = top;
      if (!use_variable(sh, arith, step, &value)) return false;
      top = value;
      break;
    }
    case CALC_JUMP: i = (size_t)step->number; break;
    case CALC_JUMP_IF_ZERO:
    case CALC_DROP:
      if (step->code == CALC_JUMP_IF_ZERO && top == 0) i = (size_t)step->number;
      top = vec_pop(&sh->numbers);
      break;
    case CALC_AND:
    case CALC_OR:
      if ((top != 0) == (step->code == CALC_OR)) {
        i = (size_t)step->number;
      } else {
        top = vec_pop(&sh->numbers);
      }
      break;
    case CALC_TRUTH: top = top != 0; break;
    case CALC_NOT: top = !top; break;
    case CALC_NEGATE: top = (int64_t)-(uint64_t)top; break;
    case CALC_INVERT: top = ~top; break;
    default: {
      int64_t left = vec_pop(&sh->numbers);
      const char *problem = combine(step->code, &left, top);
      if (problem) return report_step(sh, arith, step, problem);
      top = left;
    }
    }
  }
  *result = top;
  return true;
}

// False unless each is a number that reads the same wherever it stands.
static bool push_operands(Shell *sh, const Arith *arith) {
  for (size_t i = 0; i < arith->operands; i++) {
    Text operand = operands_of(sh, arith)[i];
    int64_t number;
    if (operand[0] == '-' || !read_plain_number(operand, &number)) return false;
    vec_push(sh->heap, &sh->numbers, number);
  }
  return true;
}

bool sh_arith_run(Shell *sh, const Arith *arith, int64_t *result) {
  size_t height = sh->numbers.count;
  bool done;
  if (push_operands(sh, arith)) {
    done = !work_interrupted((uint32_t)arith->count) && run_steps(sh, arith, result);
  } else {
    Text source = sh_arith_source(sh, arith);
    done = sh_arith_text(sh, source, result);
    text_release(source);
  }
  sh->numbers.count = height;
  return done;
}

static bool compile_and_run(Shell *sh, Text source, int64_t *result) {
  if (is_name(text_view(source))) return evaluate_value(sh, source, sh_get(sh, source), result);
  Cached *cached = sh_cache_entry(sh->heap, &sh->cache, CACHED_ARITH, 0, source);
  if (!cached->arith) {
    ArithError error;
    sh_program_release(cached->program);
    cached->program = sh_program_create();
    cached->arith = sh_arith_compile(cached->program, text_view(source), 0, &error);
    work_spend((uint32_t)(text_len(source) / 2));
    if (!cached->arith) return report(sh, source, error.message, error.at);
  }
  Program *program = program_retain(cached->program);
  bool done = sh_arith_run(sh, cached->arith, result);
  sh_program_release(program);
  return done;
}

bool sh_arith_text(Shell *sh, Text source, int64_t *result) {
  if (read_plain_number(source, result)) return true;
  if (sh->nesting >= EVALUATION_DEPTH_MAX)
    return report(sh, source, "expression recursion level exceeded", 0);
  // Evaluating it may assign to the variable that holds it.
  text_retain(source);
  sh->nesting++;
  bool done = compile_and_run(sh, source, result);
  sh->nesting--;
  text_release(source);
  return done;
}
