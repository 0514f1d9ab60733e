// Runs the bytecode. An instruction that must wait leaves its operands alone, and is run again.
#include "commands/awk/operations.h"

enum { CALL_DEPTH_MAX = 1000000, COMPARING_MAX = 8 };

static inline Value *variable(const Awk *awk, Value *locals, VarRef name) {
  return name >= 0 ? awk->globals + name : locals + ~name;
}

static inline Value *drop(Heap *heap, Value *top, size_t count) {
  for (; count > 0; count--) release(heap, *--top);
  return top;
}

static Value *locals_of(const Awk *awk) {
  return awk->stack.items + (awk->frames.count ? vec_last(&awk->frames).base : 0);
}

// The following work on `awk->stack.count` and `awk->at`, which they leave at what comes next.

static void go_to(Awk *awk, uint32_t address) { awk->at = awk->program.code.items + address; }

static void cut_stack(Awk *awk, size_t count) {
  while (awk->stack.count > count) release(awk->heap, vec_pop(&awk->stack));
}

static void push(Awk *awk, Value value) { awk->stack.items[awk->stack.count++] = value; }

static void push_frame(Awk *awk, const AwkInstruction *return_to, size_t base, size_t needed,
                       bool is_hook) {
  AwkFrame frame = {(uint32_t)(return_to - awk->program.code.items), (uint32_t)base, is_hook};
  vec_push(awk->heap, &awk->frames, frame);
  vec_reserve(awk->heap, &awk->stack, awk->stack.count + needed);
}

static inline void enter(Awk *awk, const AwkFunction *function, size_t given) {
  if (UNLIKELY(awk->frames.count >= CALL_DEPTH_MAX))
    awk_fail(awk, "function `%s': calls are nested more than %d deep", function->name,
             CALL_DEPTH_MAX);
  if (UNLIKELY(!function->body)) awk_fail(awk, "function `%s' not defined", function->name);
  if (UNLIKELY(given > function->parameters))
    awk_warn(awk, "function `%s' called with more arguments than declared", function->name);
  size_t base = awk->stack.count - given;
  push_frame(awk, awk->at + 1, base, function->stack_needed, false);
  cut_stack(awk, base + function->parameters);
  while (awk->stack.count < base + function->parameters) push(awk, VALUE_UNTYPED);
  go_to(awk, function->entry);
}

static inline void leave(Awk *awk) {
  AwkFrame frame = vec_pop(&awk->frames);
  cut_stack(awk, frame.base);
  go_to(awk, frame.return_to);
}

const AwkFunction *awk_find_function(const Awk *awk, Str name) {
  size_t number = (size_t)map_get(&awk->program.function_names, name);
  return number ? &awk->program.functions.items[number - 1] : NULL;
}

// False: wait.
static bool call_named(Awk *awk) {
  Str name = to_text(awk, &vec_last(&awk->stack));
  if (str_starts(name, STR("awk::"))) name = str_drop(name, 5);
  size_t count = awk->at->count, base = awk->stack.count - 1 - count;
  const AwkFunction *function = awk_find_function(awk, name);
  if (function) {
    cut_stack(awk, base + count);
    enter(awk, function, count);
    return true;
  }
  AwkBuiltin builtin = awk_prepare_builtin(awk, name, awk->stack.items + base, count);
  if (awk->failed) return true;
  Value result = awk_builtin(awk, builtin, awk->stack.items + base, count);
  if (result == VALUE_NONE) return false;
  cut_stack(awk, base);
  push(awk, result);
  awk->at++;
  return true;
}

static void unwind(Awk *awk, uint32_t address) {
  if (awk->comparing) awk_fail(awk, "a comparison function cannot use `next' or `exit'");
  awk->frames.count = 0;
  cut_stack(awk, 0);
  go_to(awk, address);
}

static bool in_hook(const Awk *awk) {
  for (size_t i = 0; i < awk->frames.count; i++)
    if (awk->frames.items[i].is_hook) return true;
  return false;
}

static void skip_ahead(Awk *awk, bool whole_file) {
  bool hooked = in_hook(awk);
  if (hooked && whole_file && awk->input.phase == INPUT_OPENED) {
    while (!vec_last(&awk->frames).is_hook) leave(awk);
    leave(awk);
  } else if (hooked || awk->phase != PHASE_MAIN) {
    awk_fail(awk, "`%s' cannot be called outside the rules for records",
             whole_file ? "nextfile" : "next");
  } else {
    unwind(awk, awk->program.main_loop);
  }
  if (whole_file) awk->input.skip = true;
}

static void run_exit(Awk *awk) {
  if (awk->at->count) awk->task->status = (int)(awk_to_int(to_number(vec_last(&awk->stack))) & 255);
  unwind(awk, awk->program.end);
  awk_input_finish_edit(awk);
  awk->phase = awk->phase == PHASE_END ? PHASE_CLOSING : PHASE_END;
}

// Where a hook is due, it starts, and returns to the same instruction.
static ReadResult read_main(Awk *awk, Str *text) {
  ReadResult result = awk_input_next(awk, text);
  if (result == READ_BEGIN_FILE || result == READ_END_FILE) {
    push_frame(awk, awk->at, awk->stack.count, awk->program.stack_needed, true);
    go_to(awk, result == READ_BEGIN_FILE ? awk->program.begin_file : awk->program.end_file);
  }
  return result;
}

static bool run_getline(Awk *awk) {
  Str text;
  Io io = IO_END;
  if (awk->at->arg != REDIRECT_NONE) {
    io = awk_stream_read(awk, (AwkRedirect)awk->at->arg, to_text(awk, &vec_last(&awk->stack)),
                         &text);
    if (io == IO_WAIT) return false;
    cut_stack(awk, awk->stack.count - 1);
  } else if (awk->input.phase != INPUT_READING && in_hook(awk)) {
    awk_fail(awk, "non-redirected `getline' invalid inside BEGINFILE or ENDFILE");
  } else if (awk->phase != PHASE_END) {
    ReadResult result = read_main(awk, &text);
    if (result != READ_RECORD && result != READ_END) return result != READ_WAIT;
    if (result == READ_RECORD) io = IO_OK;
  }
  push(awk, from_number(io == IO_ERROR ? -1 : io == IO_OK));
  if (awk->at->count)
    push(awk, io == IO_OK ? awk_text_value(awk->heap, TAG_INPUT, text) : VALUE_NONE);
  else if (io == IO_OK)
    awk_record_borrow(awk, text);
  awk->at++;
  return true;
}

static bool next_record(Awk *awk) {
  Str text;
  awk->phase = PHASE_MAIN;
  ReadResult result = read_main(awk, &text);
  if (result == READ_RECORD) {
    awk_record_borrow(awk, text);
    awk->at++;
  } else if (result == READ_END) {
    awk->phase = PHASE_END;
    go_to(awk, awk->program.end);
  }
  return result != READ_WAIT;
}

// The instructions that move between frames or phases. False: wait.
static bool transfer(Awk *awk) {
  switch (awk->at->op) {
  case OP_CALL: enter(awk, &awk->program.functions.items[awk->at->arg], awk->at->count); break;
  case OP_CALL_NAMED: return call_named(awk);
  case OP_RETURN: {
    Value result = vec_pop(&awk->stack);
    leave(awk);
    push(awk, result);
    break;
  }
  case OP_LEAVE_HOOK: leave(awk); break;
  case OP_GETLINE: return run_getline(awk);
  case OP_NEXT_RECORD: return next_record(awk);
  case OP_NEXT: skip_ahead(awk, false); break;
  case OP_NEXT_FILE: skip_ahead(awk, true); break;
  case OP_EXIT: run_exit(awk); break;
  default: awk->phase = PHASE_CLOSING;
  }
  return true;
}

// A field that sub() or getline leaves alone still comes into being.
static void commit_field(Awk *awk, bool changed) {
  size_t index = awk->copied_field;
  bool stale = awk->record.stale;
  if (changed || (index > 0 && index > awk_field_count(awk)))
    awk_set_field(awk, index, awk->copy);
  else
    release(awk->heap, awk->copy);
  if (!changed) awk->record.stale = stale;
}

static inline bool must_pause(const Awk *awk, uint32_t units) {
  return work_should_yield(units) || awk->failed;
}

static Step suspend(Awk *awk, const AwkInstruction *next, const Value *top, Step step) {
  awk->at = next;
  awk->stack.count = (size_t)(top - awk->stack.items);
  return awk->failed ? STEP_DONE : step;
}

// One function, so that the stack's top and the next instruction stay in registers.
// NOLINTNEXTLINE(readability-function-cognitive-complexity, readability-function-size)
Step awk_run(Awk *awk) {
  Heap *heap = awk->heap;
  const AwkInstruction *code = awk->program.code.items, *next = awk->at;
  Value *top = awk->stack.items + awk->stack.count, *locals = locals_of(awk), *place = &awk->copy;
  for (;;) {
    const AwkInstruction *now = awk->at = next++;
    int32_t arg = now->arg;
    switch ((AwkOp)now->op) {
    case OP_LOAD: *top++ = load_scalar(awk, *variable(awk, locals, arg)); continue;
    case OP_LOAD_NF: *top++ = from_number((double)awk_field_count(awk)); continue;
    case OP_HOLE: *top++ = VALUE_NONE; continue;
    case OP_FIELD_AT: *top++ = awk_field(awk, (size_t)arg); continue;
    case OP_FIELD_NUMBER_AT: *top++ = from_number(awk_field_number(awk, (size_t)arg)); continue;
    case OP_FIELD: top[-1] = awk_field(awk, take_field_index(awk, top[-1])); continue;
    case OP_ELEMENT:
      top -= now->count;
      *top = load_scalar(awk, *awk_take_element(awk, variable(awk, locals, arg), top, now->count));
      top++;
      continue;
    case OP_ARRAY:
    case OP_ARGUMENT:
      top -= now->count;
      place = awk_take_element(awk, variable(awk, locals, arg), top, now->count);
      *top++ = now->op == OP_ARRAY ? awk_share_array(awk, place) : awk_share_argument(heap, place);
      continue;
    case OP_IN:
      top -= now->count;
      *top = from_number(awk_take_membership(awk, variable(awk, locals, arg), top, now->count));
      top++;
      continue;
    case OP_DELETE:
      top -= now->count;
      awk_take_deletion(awk, variable(awk, locals, arg), top, now->count);
      continue;
    case OP_JOIN_KEYS:
      top -= now->count - 1;
      top[-1] = awk_take_joined_keys(awk, top - 1, now->count);
      continue;
    case OP_POP: release(heap, *--top); continue;
    case OP_DUPLICATE:
      *top = retain(top[-1]);
      top++;
      continue;

    case OP_PLACE_VARIABLE: place = variable(awk, locals, arg); continue;
    case OP_PLACE_ELEMENT:
      top -= now->count;
      place = awk_take_element(awk, variable(awk, locals, arg), top, now->count);
      continue;
    case OP_PLACE_COPY:
      place = &awk->copy;
      *place =
          arg == VAR_NF ? from_number((double)awk_field_count(awk)) : retain(awk->globals[arg]);
      continue;
    case OP_PLACE_FIELD:
      awk->copied_field = take_field_index(awk, *--top);
      place = &awk->copy;
      *place = now->count ? awk_field(awk, awk->copied_field) : VALUE_UNASSIGNED;
      continue;
    case OP_COMMIT_VARIABLE: awk_assign(awk, arg, awk->copy); continue;
    case OP_COMMIT_FIELD: commit_field(awk, !now->count || as_number(top[-1]) > 0); continue;
    case OP_SET_VARIABLE: store_scalar(awk, variable(awk, locals, arg), *--top); continue;
    case OP_STEP_VARIABLE: increment(awk, variable(awk, locals, arg), now->count - 1); continue;
    case OP_STORE: store_scalar(awk, place, now->count ? retain(top[-1]) : *--top); continue;
    case OP_UPDATE: {
      double operand = take_number(heap, *--top);
      Value result = from_number(calculate(awk, (AwkOp)arg, to_number(*place), operand));
      store_scalar(awk, place, result);
      if (now->count) *top++ = result;
      continue;
    }
    case OP_STORE_CONCAT:
      top -= arg;
      awk_store_concatenation(awk, place, top, (size_t)arg);
      if (now->count) *top++ = retain(*place);
      continue;
    case OP_INCREMENT: {
      double old = increment(awk, place, arg);
      if (now->count) *top++ = from_number(old);
      continue;
    }
    case OP_SUBSTITUTE: {
      size_t count = awk_substitute(awk, top - 2, place, arg);
      top = drop(heap, top, 2);
      *top++ = from_number((double)count);
      continue;
    }

    case OP_ADD: top = arithmetic(awk, OP_ADD, top); continue;
    case OP_SUBTRACT: top = arithmetic(awk, OP_SUBTRACT, top); continue;
    case OP_MULTIPLY: top = arithmetic(awk, OP_MULTIPLY, top); continue;
    case OP_DIVIDE: top = arithmetic(awk, OP_DIVIDE, top); continue;
    case OP_MODULO: top = arithmetic(awk, OP_MODULO, top); continue;
    case OP_POWER: top = arithmetic(awk, OP_POWER, top); continue;
    case OP_NEGATE: top[-1] = from_number(-take_number(heap, top[-1])); continue;
    case OP_TO_NUMBER: top[-1] = from_number(take_number(heap, top[-1])); continue;
    case OP_CONCAT:
      top -= arg - 1;
      top[-1] = awk_take_concatenation(awk, top - 1, (size_t)arg);
      continue;
    case OP_MATCH: {
      bool matched = awk_matches(awk, top - 1, to_text(awk, top - 2));
      top = drop(heap, top, 2);
      *top++ = from_number(matched);
      continue;
    }
    case OP_MATCH_RECORD:
      *top++ = from_number(awk_matches(awk, &awk->globals[arg], awk_record_text(awk)));
      continue;

    case OP_JUMP: break;
    case OP_JUMP_IF:
      if (take_truth(heap, *--top) == now->count) break;
      continue;
    case OP_JUMP_COMPARE:
      top -= 2;
      if (take_comparison(awk, top[0], top[1]) & now->count) break;
      continue;
    case OP_KEYS:
      store(heap, top - 1, from_pointer(TAG_ARRAY, awk_keys(awk, as_array(top[-1]))));
      *top++ = from_number(0);
      continue;
    case OP_NEXT_KEY: {
      double position = as_number(top[-1]);
      if (position == as_array(top[-2])->count) break;
      top[-1] = from_number(position + 1);
      *top = retain(as_array(top[-2])->entries[(int32_t)position].value);
      to_text(awk, top++);
      continue;
    }
    case OP_STORE_LINE:
      top--;
      store_scalar(awk, place, *top != VALUE_NONE ? *top : load_scalar(awk, *place));
      continue;
    case OP_BUILTIN: {
      if (UNLIKELY(awk->failed)) return STEP_DONE;
      Value result = awk_builtin(awk, (AwkBuiltin)arg, top - now->count, now->count);
      if (UNLIKELY(result == VALUE_NONE)) return suspend(awk, now, top, STEP_WAIT);
      top = drop(heap, top, now->count);
      *top++ = result;
      continue;
    }
    case OP_PRINT:
    case OP_PRINTF: {
      if (UNLIKELY(awk->failed)) return STEP_DONE;
      size_t taken = now->count + (arg != REDIRECT_NONE);
      awk_print(awk, top - taken, now->count, (AwkRedirect)arg, now->op == OP_PRINTF);
      top = drop(heap, top, taken);
      if (must_pause(awk, 4)) return suspend(awk, next, top, STEP_MORE);
      continue;
    }
    default:
      if (suspend(awk, now, top, STEP_MORE) == STEP_DONE) return STEP_DONE;
      if (!transfer(awk)) return STEP_WAIT;
      if (awk->phase == PHASE_CLOSING || (awk->comparing && awk->frames.count == 0))
        return STEP_DONE;
      next = awk->at;
      top = awk->stack.items + awk->stack.count;
      locals = locals_of(awk);
      if (must_pause(awk, 4)) return suspend(awk, next, top, STEP_MORE);
      continue;
    }
    // Only jumps that are taken come here. One that goes back pays for what it repeats.
    next = code + arg;
    if (next <= now && must_pause(awk, (uint32_t)(now - next) / 4 + 1))
      return suspend(awk, next, top, STEP_MORE);
  }
}

double awk_call_comparison(Awk *awk, const AwkFunction *function, const Value arguments[4]) {
  __typeof__(awk->stack) stack = awk->stack;
  __typeof__(awk->frames) frames = awk->frames;
  const AwkInstruction *at = awk->at;
  awk->stack = (__typeof__(stack)){0};
  awk->frames = (__typeof__(frames)){0};
  for (size_t i = 0; i < 4; i++) vec_push(awk->heap, &awk->stack, arguments[i]);
  size_t given = MIN(function->parameters, 4);
  cut_stack(awk, given);
  if (++awk->comparing > COMPARING_MAX)
    awk_fail(awk, "comparison functions are nested more than %d deep", COMPARING_MAX);
  enter(awk, function, given);
  Step step = STEP_MORE;
  while (step == STEP_MORE && !awk->failed && !work.interrupted) step = awk_run(awk);
  if (step == STEP_WAIT) awk_fail(awk, "a comparison function cannot wait for input or a command");
  awk->failed |= work.interrupted;
  double result = awk->failed ? 0 : take_number(awk->heap, awk->stack.items[0]);
  awk->comparing--;
  vec_free(awk->heap, &awk->stack);
  vec_free(awk->heap, &awk->frames);
  awk->stack = stack;
  awk->frames = frames;
  awk->at = at;
  return result;
}
