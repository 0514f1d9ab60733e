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
  if (step->subscript) ref->subscript = sh_expand_subscript(sh, text_view(step->subscript));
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
    if (problem) return report(sh, arith->source, problem, step->at);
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

// The top of the stack is kept in `top`.
static bool run_steps(Shell *sh, const Arith *arith, int64_t *result) {
  int64_t top = 0;
  for (size_t i = 0; i < arith->count;) {
    const ArithStep *step = &arith->steps[i++];
    switch ((ArithCode)step->code) {
    case CALC_NUMBER:
      vec_push(sh->heap, &sh->numbers, top);
      top = step->number;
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
      if (problem) return report(sh, arith->source, problem, step->at);
      top = left;
    }
    }
  }
  *result = top;
  return true;
}

bool sh_arith_run(Shell *sh, const Arith *arith, int64_t *result) {
  size_t height = sh->numbers.count;
  bool done = !work_interrupted((uint32_t)arith->count) && run_steps(sh, arith, result);
  sh->numbers.count = height;
  return done;
}

static bool compile_and_run(Shell *sh, Text source, int64_t *result) {
  if (is_name(text_view(source))) return evaluate_value(sh, source, sh_get(sh, source), result);
  Program *program = sh_program_create();
  ArithError error;
  const Arith *arith = sh_arith_compile(program, source, &error);
  bool done = arith ? sh_arith_run(sh, arith, result) : report(sh, source, error.message, error.at);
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
