// Runs bc's bytecode. A local hides the variable of its name until its function returns.
#include "commands/bc/bc.h"

enum { CALL_DEPTH_MAX = 100000, INDEX_MAX = 16777215, IBASE_MAX = 36 };

PRINTF_LIKE(3, 4) static void report(Bc *bc, bool is_error, const char *format, ...) {
  if (bc->failed) return;
  Buf message = {.heap = bc->heap};
  va_list arguments;
  va_start(arguments, format);
  buf_vprintf(&message, format, arguments);
  va_end(arguments);
  err_printf(bc->task, "Runtime %s (func=%s): %s\n", is_error ? "error" : "warning",
             vec_last(&bc->frames).function->name, buf_cstr(&message));
  buf_free(&message);
  bc->failed = is_error;
}

static void push(Bc *bc, Decimal *number) {
  vec_push(bc->heap, &bc->stack, (BcValue){number, NULL});
}
static void push_int(Bc *bc, int64_t value) { push(bc, decimal_from_int(bc->heap, value)); }
static Decimal *pop(Bc *bc) { return vec_pop(&bc->stack).number; }

static BcArray *array_of(Bc *bc, BcSymbol *symbol) {
  if (!symbol->array) symbol->array = HEAP_NEW(bc->heap, BcArray);
  return symbol->array;
}

// Takes any index from the stack. NULL after an error.
static Decimal **place_of(Bc *bc, const BcInstruction *instruction) {
  if (!instruction->indexed) return &instruction->symbol->value;
  Decimal *subscript = pop(bc);
  int64_t index = decimal_to_int(bc->heap, subscript);
  decimal_release(bc->heap, subscript);
  if (index < 0 || index > INDEX_MAX) {
    report(bc, true, "Array %s subscript out of bounds.", instruction->symbol->name);
    return NULL;
  }
  BcArray *array = array_of(bc, instruction->symbol);
  for (; array->elements.count <= (size_t)index; work.left--)
    vec_push(bc->heap, &array->elements, NULL);
  return &array->elements.items[index];
}

static int64_t set_limited(Bc *bc, BcSymbol *symbol, int64_t least, int64_t most) {
  int64_t wanted = decimal_to_int(bc->heap, symbol->value), value = MAX(MIN(wanted, most), least);
  if (value != wanted)
    report(bc, false, "%s too %s, set to %d", symbol->name, wanted < least ? "small" : "large",
           (int)value);
  decimal_replace(bc->heap, &symbol->value, decimal_from_int(bc->heap, value));
  return value;
}

static void store(Bc *bc, Decimal **place, Decimal *value) {
  decimal_replace(bc->heap, place, value);
  if (place == &bc->scale_symbol->value)
    bc->scale = set_limited(bc, bc->scale_symbol, 0, INT32_MAX);
  if (place == &bc->ibase_symbol->value)
    bc->ibase = set_limited(bc, bc->ibase_symbol, 2, IBASE_MAX);
  if (place == &bc->obase_symbol->value)
    bc->obase = set_limited(bc, bc->obase_symbol, 2, INT32_MAX);
}

static void access_place(Bc *bc, const BcInstruction *instruction) {
  Decimal *value = instruction->op == BC_STORE ? pop(bc) : NULL,
          **place = place_of(bc, instruction);
  if (!place) {
    decimal_release(bc->heap, value);
  } else if (value) {
    push(bc, decimal_retain(value));
    store(bc, place, value);
  } else {
    push(bc, *place ? decimal_retain(*place) : decimal_from_int(bc->heap, 0));
    if (instruction->op != BC_STEP) return;
    Decimal *step = decimal_from_int(bc->heap, instruction->arg);
    store(bc, place, decimal_add(bc->heap, vec_last(&bc->stack).number, step));
    decimal_release(bc->heap, step);
  }
}

// Takes over the count of `number`.
static Decimal *cut_to(Bc *bc, Decimal *number, size_t scale) {
  if (number->scale > scale)
    decimal_replace(bc->heap, &number, decimal_rescale(bc->heap, number, scale));
  return number;
}

static Decimal *raise_to(Bc *bc, Decimal *base, Decimal *power) {
  if (power->scale > 0) report(bc, false, "non-zero scale in exponent");
  int64_t exponent = decimal_to_int(bc->heap, power);
  uint64_t size = (uint64_t)(exponent < 0 ? -exponent : exponent);
  if (size > INT32_MAX) report(bc, true, "exponent too large in raise");
  if (exponent < 0 && base->count == 0) report(bc, true, "Divide by zero");
  if (bc->failed) return NULL;
  Decimal *result = decimal_power(bc->heap, base, size);
  if (exponent >= 0) return cut_to(bc, result, MAX((size_t)bc->scale, base->scale));
  Decimal *one = decimal_from_int(bc->heap, 1);
  decimal_replace(bc->heap, &result, decimal_divide(bc->heap, one, result, (size_t)bc->scale));
  decimal_release(bc->heap, one);
  return result;
}

static bool holds(int relation, int order) {
  switch (relation) {
  case '<': return order < 0;
  case '>': return order > 0;
  case BC_AT_MOST: return order <= 0;
  case BC_AT_LEAST: return order >= 0;
  default: return (order == 0) == (relation == BC_EQUAL);
  }
}

static Decimal *calculate(Bc *bc, int operation, Decimal *a, Decimal *b) {
  Heap *heap = bc->heap;
  size_t scale = (size_t)bc->scale;
  switch (operation) {
  case '+': return decimal_add(heap, a, b);
  case '-': return decimal_subtract(heap, a, b);
  case '*': return cut_to(bc, decimal_multiply(heap, a, b), MAX(scale, MAX(a->scale, b->scale)));
  case '^': return raise_to(bc, a, b);
  case '/':
  case '%':
    if (b->count > 0)
      return (operation == '/' ? decimal_divide : decimal_remainder)(heap, a, b, scale);
    report(bc, true, "%s by zero", operation == '/' ? "Divide" : "Modulo");
    return NULL;
  default: return decimal_from_int(heap, holds(operation, decimal_compare(heap, a, b)));
  }
}

static Decimal *square_root(Bc *bc, Decimal *number) {
  if (number->negative) {
    report(bc, true, "Square root of a negative number");
    return NULL;
  }
  Decimal *root = decimal_from_int(bc->heap, number->count > 0);
  if (decimal_compare(bc->heap, number, root) != 0)
    decimal_replace(bc->heap, &root,
                    decimal_sqrt(bc->heap, number, MAX((size_t)bc->scale, number->scale)));
  return root;
}

// The instructions that take one value from the stack.
static void use_value(Bc *bc, const BcInstruction *instruction, Decimal *value) {
  switch (instruction->op) {
  case BC_DUPLICATE:
    push(bc, decimal_retain(value));
    push(bc, decimal_retain(value));
    break;
  case BC_BINARY: {
    Decimal **left = &vec_last(&bc->stack).number;
    decimal_replace(bc->heap, left, calculate(bc, instruction->arg, *left, value));
    break;
  }
  case BC_NEGATE: push(bc, decimal_negate(bc->heap, value)); break;
  case BC_NOT: push_int(bc, value->count == 0); break;
  case BC_LENGTH:
    push_int(bc, (int64_t)MAX(MAX(decimal_digit_count(value), value->scale), 1));
    break;
  case BC_SCALE: push_int(bc, (int64_t)value->scale); break;
  case BC_SQRT: push(bc, square_root(bc, value)); break;
  case BC_JUMP_IF_ZERO:
    if (value->count == 0) vec_last(&bc->frames).next = (size_t)instruction->arg;
    break;
  case BC_SHOW_CALL:
  case BC_PRINT:
    if (instruction->op == BC_SHOW_CALL && instruction[-1].symbol->function->is_void) break;
    bc_write_number(bc, value);
    if (instruction->arg) bc_write(bc, STR("\n"));
    decimal_replace(bc->heap, &bc->last_symbol->value, decimal_retain(value));
    break;
  default: break;
  }
}

static BcArray *copy_array(Bc *bc, const BcArray *array) {
  BcArray *copy = HEAP_NEW(bc->heap, BcArray);
  work_spend(array->elements.count);
  for (size_t i = 0; i < array->elements.count; i++) {
    Decimal *element = array->elements.items[i];
    vec_push(bc->heap, &copy->elements, element ? decimal_retain(element) : NULL);
  }
  return copy;
}

static void free_array(Bc *bc, BcArray *array) {
  if (!array) return;
  while (array->elements.count > 0) decimal_release(bc->heap, vec_pop(&array->elements));
  vec_free(bc->heap, &array->elements);
  heap_free(bc->heap, array);
}

static bool check_call(Bc *bc, const BcInstruction *call) {
  if (call->symbol->definition) bc_define(bc, call->symbol);
  const BcFunction *function = call->symbol->function;
  size_t count = (size_t)call->arg;
  if (!function)
    report(bc, true, "Function %s not defined.", call->symbol->name);
  else if (function->parameters != count)
    report(bc, true, "Parameter number mismatch");
  else if (function->is_void && call[1].op != BC_SHOW_CALL && call[1].op != BC_POP)
    report(bc, true, "Void function %s has no value.", function->name);
  else if (bc->frames.count >= CALL_DEPTH_MAX) {
    report(bc, true, "Calls are nested more than %d deep.", CALL_DEPTH_MAX);
    bc->task->status = 1;
  }
  for (size_t i = 0; function && i < count && !bc->failed; i++)
    if (function->locals.items[i].is_array !=
        (bc->stack.items[bc->stack.count - count + i].array != NULL))
      report(bc, true, "Parameter type mismatch, parameter %s.",
             function->locals.items[i].symbol->name);
  return !bc->failed;
}

static void enter(Bc *bc, const BcFunction *function) {
  bc->stack.count -= function->parameters;
  for (size_t i = 0; i < function->locals.count; i++) {
    BcLocal local = function->locals.items[i];
    BcValue given = i < function->parameters ? bc->stack.items[bc->stack.count + i] : (BcValue){0};
    vec_push(bc->heap, &bc->hidden, (BcValue){local.symbol->value, local.symbol->array});
    if (!local.is_array)
      local.symbol->value = given.number;
    else
      local.symbol->array =
          given.array && !local.by_reference ? copy_array(bc, given.array) : given.array;
  }
  vec_push(bc->heap, &bc->frames, (BcFrame){function, 0, function->in_library ? 10 : bc->ibase});
}

static void leave(Bc *bc) {
  const BcFunction *function = vec_pop(&bc->frames).function;
  for (size_t i = function->locals.count; i-- > 0;) {
    BcLocal local = function->locals.items[i];
    BcValue old = vec_pop(&bc->hidden);
    if (!local.is_array) {
      decimal_replace(bc->heap, &local.symbol->value, old.number);
      continue;
    }
    if (!local.by_reference) free_array(bc, local.symbol->array);
    local.symbol->array = old.array;
  }
}

static void push_constant(Bc *bc, BcInstruction *instruction) {
  int64_t base = bc->frames.count > 1 ? vec_last(&bc->frames).ibase : bc->ibase;
  if (base == 10 && !instruction->number)
    instruction->number = bc_parse_number(bc, instruction->text, 10);
  push(bc, base == 10 ? decimal_retain(instruction->number)
                      : bc_parse_number(bc, instruction->text, base));
}

static void push_line(Bc *bc, Str line) {
  bool negative = str_starts(line, STR("-"));
  Decimal *number = bc_parse_number(bc, line, bc->ibase);
  if (negative) decimal_replace(bc->heap, &number, decimal_negate(bc->heap, number));
  push(bc, number);
}

// Reads a line of standard input, or if it is blank, leaves the instruction to be run again. False:
// wait.
static bool run_read(Bc *bc, BcFrame *frame) {
  Str line;
  Io io = file_read_line(bc->task, task_fd(bc->task, 0), '\n', &line, NULL);
  if (io == IO_WAIT) return false;
  if (io != IO_OK) {
    report(bc, true, "read(): standard input has ended");
  } else if (str_trim(line).len > 0) {
    frame->next++;
    push_line(bc, str_trim(line));
  }
  return true;
}

static void execute(Bc *bc, BcInstruction *instruction) {
  switch (instruction->op) {
  case BC_CONSTANT: push_constant(bc, instruction); break;
  case BC_LOAD:
  case BC_STORE:
  case BC_STEP: access_place(bc, instruction); break;
  case BC_JUMP: vec_last(&bc->frames).next = (size_t)instruction->arg; break;
  case BC_PASS_ARRAY:
    vec_push(bc->heap, &bc->stack, (BcValue){NULL, array_of(bc, instruction->symbol)});
    break;
  case BC_CALL:
    if (check_call(bc, instruction)) enter(bc, instruction->symbol->function);
    break;
  case BC_RETURN:
  case BC_DONE: leave(bc); break;
  case BC_TEXT: bc_write(bc, instruction->text); break;
  case BC_HALT: bc->halted = true; break;
  default: {
    Decimal *value = pop(bc);
    use_value(bc, instruction, value);
    decimal_release(bc->heap, value);
  }
  }
}

Step bc_run(Bc *bc) {
  while (bc->frames.count > 0 && !bc->failed && !bc->halted) {
    if (work_should_yield(2)) return STEP_MORE;
    BcFrame *frame = &vec_last(&bc->frames);
    BcInstruction *instruction = &frame->function->code.items[frame->next];
    if (instruction->op != BC_READ) {
      frame->next++;
      execute(bc, instruction);
    } else if (!run_read(bc, frame)) {
      return STEP_WAIT;
    }
  }
  while (bc->frames.count > 0) leave(bc);
  while (bc->stack.count > 0) decimal_release(bc->heap, pop(bc));
  bc->failed = false;
  return STEP_DONE;
}
