#include "commands/jq/machine.h"

#include "commands/jq/builtins.h"
#include "commands/jq/inputs.h"
#include "commands/jq/writer.h"

// The part of the machine that the main loop keeps in locals. It holds a count of the frame.
typedef struct {
  Machine *machine;
  Heap *heap;
  Value current;
  Frame *frame;
  Instruction *next;
} Registers;

// What follows an instruction. If there is an error, backtracking looks for its handler.
typedef enum { GO_ON, GO_BACK, GO_CHECKED, GO_OUTPUT, GO_WAIT } Go;

INLINE void frame_release(Machine *machine, Frame *frame) {
  if (--frame->refs == 0) jq_frame_destroy(machine, frame);
}

INLINE void enter_frame(Registers *r, Frame *frame) {
  if (frame == r->frame) return;
  frame->refs++;
  frame_release(r->machine, r->frame);
  r->frame = frame;
}

// These two take the value.
INLINE void set_current(Registers *r, Value value) {
  jq_release(r->heap, r->current);
  r->current = value;
}

INLINE void set_slot(Registers *r, uint32_t index, Value value) {
  Slot *slot = &r->frame->slots[index];
  slot->forks = (uint32_t)r->machine->forks.count;
  jq_store(r->heap, &slot->value, value);
}

INLINE Value move_current(Registers *r) {
  Value value = r->current;
  r->current = JQ_NULL;
  return value;
}

INLINE Value take(Registers *r, uint32_t index) {
  return slot_take(r->machine, &r->frame->slots[index]);
}

// Lends it.
INLINE Value variable(const Registers *r, const Instruction *at) {
  return frame_out(r->frame, at->hops)->slots[at->a].value;
}

INLINE Go give(Registers *r, Value result) {
  if (UNLIKELY(result == JQ_NONE)) return GO_BACK;
  set_current(r, result);
  return GO_ON;
}

// Forks

// Takes the value.
INLINE void push_fork(Registers *r, Instruction *maker, Value value, uint32_t index) {
  Machine *machine = r->machine;
  r->frame->refs++;
  vec_push(r->heap, &machine->forks,
           (Fork){value, jq_retain(machine->trail), r->frame, maker, index});
}

INLINE void drop_fork(Machine *machine, Heap *heap) {
  const Fork *fork = &vec_pop(&machine->forks);
  jq_release(heap, fork->value);
  jq_release(heap, fork->trail);
  frame_release(machine, fork->frame);
}

static void cut(Machine *machine, size_t count) {
  while (machine->forks.count > count) drop_fork(machine, machine->jq->heap);
}

INLINE void return_to(Registers *r, const Fork *fork) {
  enter_frame(r, fork->frame);
  if (UNLIKELY(r->machine->trail != fork->trail))
    jq_store(r->heap, &r->machine->trail, jq_retain(fork->trail));
  r->next = fork->maker + 1;
}

// From a container that nothing else holds, each element moves out. It can then be changed in
// place, and its memory is used again while that is still in the cache.
INLINE Value element(Machine *machine, Value container, uint32_t index) {
  Value *place = &jq_items(container)[index];
  bool is_own = *(uint32_t *)jq_pointer(container) == 1 &&
                !(is_array(container) && is_view(as_array(container)));
  Value item = is_own ? jq_move(place) : jq_retain(*place);
  if (LIKELY(machine->trail == JQ_NULL)) return item;
  Value key = is_array(container) ? jq_number(index) : jq_key_at(container, index);
  return jq_trail_step(machine, key, item);
}

// `bounds` are a range's start, end and step.
INLINE bool in_range(const Slot *bounds, double number) {
  double end = as_number(bounds[1].value), step = as_number(bounds[2].value);
  return step > 0 ? !(number >= end) : step < 0 && number > end;
}

// Goes on from the latest fork. False if that had nothing more to give.
INLINE bool resume(Registers *r) {
  Machine *machine = r->machine;
  Fork *fork = &vec_last(&machine->forks);
  Instruction *maker = fork->maker;
  bool goes_on = true, stays = false;
  return_to(r, fork);
  if (maker->op == OP_EACH) {
    set_current(r, element(machine, fork->value, fork->index++));
    stays = fork->index < jq_count(fork->value);
  } else if (maker->op == OP_RANGE) {
    const Slot *bounds = &r->frame->slots[maker->a];
    set_current(r, fork->value);
    fork->value = jq_number(as_double(fork->value) + as_number(bounds[2].value));
    stays = in_range(bounds, as_double(fork->value));
  } else if (maker->op == OP_REPEAT) {
    set_current(r, jq_retain(fork->value));
    stays = true;
  } else {
    goes_on = maker->op == OP_FORK || maker->op == OP_LATER ||
              (maker->op == OP_OTHERWISE && fork->index == 0);
    set_current(r, jq_move(&fork->value));
    if (goes_on) r->next = maker + maker->jump;
  }
  if (!stays) drop_fork(machine, r->heap);
  return goes_on;
}

// Drops forks until the latest is the OP_TRY that handles the error, or the error was a `break`
// that has reached its label, or there are no more.
static void unwind(Machine *machine) {
  Jq *jq = machine->jq;
  while (machine->forks.count > 0) {
    const Fork *fork = &vec_last(&machine->forks);
    Op op = fork->maker->op;
    if (op == OP_TRY) return;
    if (op == OP_LABEL && fork->value == jq->error) {
      jq_raise(jq, JQ_NONE);
      return;
    }
    cut(machine, op == OP_TRY_END ? fork->index : machine->forks.count - 1);
  }
}

// False if there is nowhere to go.
INLINE bool backtrack(Registers *r) {
  Machine *machine = r->machine;
  Jq *jq = machine->jq;
  if (UNLIKELY(jq_failed(jq))) {
    if (jq->halted) return false;
    unwind(machine);
    if (jq_failed(jq) && machine->forks.count > 0) {
      const Fork *handler = &vec_last(&machine->forks);
      return_to(r, handler);
      r->next = handler->maker + handler->maker->jump;
      set_current(r, jq->error);
      jq->error = JQ_NONE;
      drop_fork(machine, r->heap);
      return true;
    }
  }
  while (machine->forks.count > 0)
    if (resume(r)) return true;
  return false;
}

// Instructions

static Value look_up_field(Machine *machine, Instruction *at, Value target) {
  enum { CACHED_KEYS_MAX = 256 };
  Heap *heap = machine->jq->heap;
  Keys *keys = is_object(target) ? as_object_with_holes(target)->keys : NULL;
  // Holding keys that only this object has would make it copy them when it grows.
  if (machine->trail != JQ_NULL || !keys || keys->refs == 1 || keys->count > CACHED_KEYS_MAX)
    return jq_trail_index(machine, target, at->value, at->flag);
  int32_t position = jq_object_find(heap, target, at->value);
  if (position < 0) return JQ_NULL;
  keys->refs++;
  jq_keys_release(heap, at->shape);
  at->shape = keys;
  at->a = (uint32_t)position;
  return jq_retain(as_object(target)->values[position]);
}

INLINE Go run_field(Registers *r, Instruction *at) {
  Value target = r->current;
  bool is_known = is_object(target) && at->shape && as_object_with_holes(target)->keys == at->shape;
  if (LIKELY(is_known && r->machine->trail == JQ_NULL))
    return give(r, jq_retain(as_object_with_holes(target)->values[at->a]));
  return give(r, look_up_field(r->machine, at, target));
}

INLINE Go run_index(Registers *r, const Instruction *at) {
  Value key = take(r, at->a);
  Value result = at->op == OP_INDEX ? jq_trail_index(r->machine, r->current, key, at->flag)
                                    : jq_trail_get_path(r->machine, r->current, key);
  jq_release(r->heap, key);
  return give(r, result);
}

INLINE Go run_each(Registers *r, Instruction *at) {
  Machine *machine = r->machine;
  Value container = r->current;
  if (UNLIKELY(machine->trail != JQ_NULL && !trail_leads_to(machine->trail, container)))
    return give(r,
                jq_fail(machine->jq, "Invalid path expression near attempt to iterate through %v",
                        container));
  if (!is_container(container))
    return at->flag ? GO_BACK : give(r, jq_fail(machine->jq, "Cannot iterate over %d", container));
  if (jq_count(container) == 0) return GO_BACK;
  if (jq_count(container) > 1) push_fork(r, at, move_current(r), 1);
  return give(r, element(machine, container, 0));
}

INLINE Go run_range(Registers *r, Instruction *at) {
  const Slot *bounds = &r->frame->slots[at->a];
  if (!is_number(bounds[0].value) || !is_number(bounds[1].value) || !is_number(bounds[2].value))
    return give(r, jq_fail(r->machine->jq, "Range bounds must be numeric"));
  double start = as_number(bounds[0].value), second = start + as_number(bounds[2].value);
  if (!in_range(bounds, start)) return GO_BACK;
  if (in_range(bounds, second)) push_fork(r, at, jq_number(second), 0);
  return give(r, jq_retain(bounds[0].value));
}

// JQ_NONE for what needs more care. NaN sorts below every number, itself included.
INLINE Value combine_doubles(Binary binary, double x, double y) {
  switch (binary) {
  case BINARY_ADD: return jq_number(x + y);
  case BINARY_SUBTRACT: return jq_number(x - y);
  case BINARY_MULTIPLY: return jq_number(x * y);
  case BINARY_DIVIDE: return y != 0 ? jq_number(x / y) : JQ_NONE;
  case BINARY_EQUAL: return jq_bool(x == y);
  case BINARY_NOT_EQUAL: return jq_bool(x != y);
  case BINARY_LESS: return jq_bool(x < y || x != x);
  case BINARY_LESS_EQUAL: return jq_bool(x <= y || x != x);
  case BINARY_GREATER: return jq_bool(!(x <= y || x != x));
  case BINARY_GREATER_EQUAL: return jq_bool(!(x < y || x != x));
  default: return JQ_NONE;
  }
}

INLINE Go run_binary(Registers *r, const Instruction *at) {
  Value right = at->op == OP_BINARY            ? take(r, at->a)
                : at->op == OP_BINARY_CONSTANT ? at->value
                                               : variable(r, at);
  Value left = move_current(r), result = JQ_NONE;
  if (is_double(left) && is_double(right))
    result = combine_doubles((Binary)at->flag, as_double(left), as_double(right));
  if (result == JQ_NONE) result = jq_binary(r->machine->jq, (Binary)at->flag, left, right);
  if (at->op == OP_BINARY) jq_release(r->heap, right);
  return give(r, result);
}

INLINE Go run_native(Registers *r, const Instruction *at) {
  const Native *native = at->native;
  NativeCall call = {.jq = r->machine->jq, .native = native, .input = move_current(r)};
  for (uint32_t i = 0; i < native->arity; i++) call.args[i] = take(r, at->a + i);
  Value result = native->run(&call);
  jq_release(r->heap, call.input);
  for (uint32_t i = 0; i < native->arity; i++) jq_release(r->heap, call.args[i]);
  if (UNLIKELY(jq_failed(call.jq))) {
    jq_release(r->heap, result);
    return GO_BACK;
  }
  r->current = result;
  return GO_CHECKED;
}

static Value build_object(Machine *machine, Frame *frame, const Instruction *at) {
  Heap *heap = machine->jq->heap;
  Slot *slot = &frame->slots[at->a], *end = &frame->slots[at->b];
  if (at->shape) {
    Value object = jq_object_shaped(heap, at->shape, &slot->value, sizeof(Slot) / sizeof(Value));
    // The values were copied without a count, which each now gets.
    for (; slot < end; slot++) slot_take(machine, slot);
    return object;
  }
  Value object = jq_object(heap);
  for (; slot < end; slot += 2)
    jq_object_set(heap, &object, slot->value, slot_take(machine, slot + 1));
  return object;
}

// A long first part is extended, in place if it is not shared.
static Value concatenate(Machine *machine, Frame *frame, const Instruction *at) {
  Heap *heap = machine->jq->heap;
  Buf *text = jq_text_begin(machine->jq);
  Value start = JQ_NONE;
  for (uint32_t i = at->a; i < at->b; i++) {
    Value part = slot_take(machine, &frame->slots[i]);
    if (i == at->a && is_string(part) && as_string(part)->len > HEAP_SMALL_MAX) {
      start = part;
      continue;
    }
    jq_write_text(text, part);
    jq_release(heap, part);
  }
  if (start == JQ_NONE) return jq_text_end(machine->jq);
  jq_string_append(heap, &start, buf_view(text));
  return start;
}

static Value build_array(Machine *machine, Frame *frame, const Instruction *at) {
  Value array = jq_array(machine->jq->heap, at->b - at->a);
  Array *own = as_array(array);
  for (uint32_t i = at->a; i < at->b; i++)
    own->items[own->count++] = slot_take(machine, &frame->slots[i]);
  return array;
}

INLINE void clear_slots(Registers *r, const Instruction *at) {
  for (uint32_t i = at->a; i < at->b; i++) jq_store(r->heap, &r->frame->slots[i].value, JQ_NULL);
}

static Value new_label(Machine *machine) {
  Value label = jq_object(machine->jq->heap);
  jq_object_put(machine->jq->heap, &label, "__jq", jq_number(machine->label_count++));
  return label;
}

// OP_TRY_END and OP_FOUND. If the body has no more to give, its fork is of no further use.
INLINE Go leave_guarded(Registers *r, Instruction *at) {
  Machine *machine = r->machine;
  uint32_t own = r->frame->slots[at->a].forks;
  if (at->op == OP_FOUND && !is_truthy(r->current)) return GO_BACK;
  if (own + 1 == machine->forks.count)
    drop_fork(machine, r->heap);
  else if (at->op == OP_FOUND)
    machine->forks.items[own].index = 1;
  else
    push_fork(r, at, JQ_NULL, own);
  return GO_ON;
}

INLINE Go run_call(Registers *r, Instruction *at) {
  Frame *callee = jq_frame_call(r->machine, r->frame, at);
  if (!callee) return GO_BACK;
  frame_release(r->machine, r->frame);
  r->frame = callee;
  r->next = callee->function->code.items;
  return GO_CHECKED;
}

// What is fetched can be lifted out if no later path will look there before it is put back.
static Value fetch(Machine *machine, Frame *frame, const Instruction *at) {
  Slot *target = &frame->slots[at->a];
  Value path = frame->slots[at->b].value;
  bool is_last = machine->forks.count == target->forks + 1;
  if (at->flag || is_last) return jq_extract_path(machine->jq, &target->value, path);
  return jq_get_path(machine->jq, target->value, path);
}

static Value delete_paths(Machine *machine, Frame *frame, const Instruction *at) {
  Value *target = &frame->slots[at->a].value, paths = frame->slots[at->b].value;
  if (jq_count(paths) > 0 && !jq_delete_paths(machine->jq, target, paths)) return JQ_NONE;
  return jq_move(target);
}

INLINE Go run_input(Registers *r, Instruction *at) {
  Jq *jq = r->machine->jq;
  Value value = JQ_NONE;
  InputResult result = jq_inputs_next(jq->inputs, &value);
  if (result == INPUT_VALUE) return give(r, value);
  if (result == INPUT_WAITING) {
    r->next = at;
    return GO_WAIT;
  }
  if (result == INPUT_FAILED)
    jq_raise(jq, value);
  else if (at->flag)
    drop_fork(r->machine, r->heap);
  else
    jq_fail(jq, "break");
  return GO_BACK;
}

INLINE Go run_instruction(Registers *r) {
  Machine *machine = r->machine;
  Instruction *at = r->next++;
  Slot *slots = r->frame->slots;
  switch ((Op)at->op) {
  case OP_CONSTANT: set_current(r, jq_retain(at->value)); break;
  case OP_LOAD: set_current(r, jq_retain(variable(r, at))); break;
  case OP_MOVE: set_current(r, jq_move(&slots[at->a].value)); break;
  case OP_TAKE: set_current(r, take(r, at->a)); break;
  case OP_SAVE: set_slot(r, at->a, jq_retain(r->current)); break;
  case OP_STORE: set_slot(r, at->a, move_current(r)); break;
  case OP_STASH:
    set_slot(r, at->b, r->current);
    r->current = take(r, at->a);
    break;
  case OP_STORE_CONSTANT: set_slot(r, at->a, jq_retain(at->value)); break;
  case OP_STORE_VARIABLE: set_slot(r, at->b, jq_retain(variable(r, at))); break;
  case OP_CLEAR: clear_slots(r, at); break;
  case OP_FORGET:
    if (slots[at->a].forks == machine->forks.count) clear_slots(r, at);
    break;

  case OP_FIELD: return run_field(r, at);
  case OP_INDEX:
  case OP_GET_PATH: return run_index(r, at);
  case OP_EACH: return run_each(r, at);
  case OP_RANGE: return run_range(r, at);
  case OP_BINARY:
  case OP_BINARY_CONSTANT:
  case OP_BINARY_VARIABLE: return run_binary(r, at);
  case OP_NATIVE: return run_native(r, at);
  case OP_OBJECT:
  case OP_OBJECT_PAIRS: return give(r, build_object(machine, r->frame, at));
  case OP_CHECK_KEY:
    if (is_string(slots[at->a].value)) break;
    return give(r, jq_fail(machine->jq, "Cannot use %d as object key", slots[at->a].value));
  case OP_ARRAY: return give(r, build_array(machine, r->frame, at));
  case OP_CONCATENATE: set_current(r, JQ_NULL); return give(r, concatenate(machine, r->frame, at));
  case OP_APPEND: jq_array_push(r->heap, &slots[at->a].value, move_current(r)); return GO_BACK;

  case OP_JUMP: r->next = at + at->jump; break;
  case OP_BRANCH:
    if (!is_truthy(r->current)) r->next = at + at->jump;
    set_current(r, take(r, at->a));
    break;
  case OP_FORK:
  case OP_REPEAT: push_fork(r, at, jq_retain(r->current), 0); break;
  case OP_LATER: push_fork(r, at, JQ_NULL, 0); break;
  case OP_BACKTRACK: return GO_BACK;
  case OP_MARK: set_slot(r, at->a, JQ_NULL); break;
  case OP_CUT: cut(machine, frame_out(r->frame, at->hops)->slots[at->a].forks); break;
  case OP_TRY:
  case OP_OTHERWISE:
    set_slot(r, at->a, JQ_NULL);
    push_fork(r, at, at->op == OP_TRY ? JQ_NULL : jq_retain(r->current), 0);
    break;
  case OP_LABEL:
    set_slot(r, at->a, new_label(machine));
    push_fork(r, at, jq_retain(slots[at->a].value), 0);
    break;
  case OP_TRY_END:
  case OP_FOUND: return leave_guarded(r, at);
  case OP_RAISE: return give(r, jq_raise(machine->jq, move_current(r)));

  case OP_CALL:
  case OP_TAIL_CALL: return run_call(r, at);
  case OP_RETURN:
    r->next = r->frame->return_to;
    enter_frame(r, r->frame->caller);
    return GO_CHECKED;

  case OP_PATH_BEGIN:
    set_slot(r, at->a, jq_move(&machine->trail));
    jq_trail_step(machine, JQ_NULL, r->current);
    break;
  case OP_PATH_END:
    if (give(r, jq_trail_path(machine, r->current)) == GO_BACK) return GO_BACK;
    jq_store(r->heap, &machine->trail, take(r, at->a));
    break;
  case OP_SUSPEND: set_slot(r, at->a, jq_move(&machine->trail)); break;
  case OP_RESUME: jq_store(r->heap, &machine->trail, take(r, at->a)); break;

  case OP_FETCH: return give(r, fetch(machine, r->frame, at));
  case OP_PUT:
    if (!jq_set_path(machine->jq, &slots[at->a].value, slots[at->b].value, move_current(r)) ||
        !at->flag)
      return GO_BACK;
    r->current = jq_move(&slots[at->a].value);
    break;
  case OP_DELETE: return give(r, delete_paths(machine, r->frame, at));

  case OP_INPUT: return run_input(r, at);
  case OP_OUTPUT: return GO_OUTPUT;
  }
  return GO_ON;
}

INLINE RunResult run_until_stopped(Registers *r) {
  Go go = r->next ? GO_ON : GO_BACK;
  for (;;) {
    if (go == GO_BACK && !backtrack(r)) return jq_failed(r->machine->jq) ? RUN_FAILED : RUN_DONE;
    if (go != GO_ON && work_should_yield(2)) return RUN_PAUSED;
    do go = run_instruction(r);
    while (go == GO_ON);
    if (go == GO_WAIT) return RUN_WAITING;
    if (go == GO_OUTPUT) {
      r->next = NULL;
      return RUN_OUTPUT;
    }
  }
}

RunResult jq_machine_run(Machine *machine) {
  Registers r = {machine, machine->jq->heap, machine->current, machine->frame, machine->next};
  RunResult result = run_until_stopped(&r);
  machine->current = r.current;
  machine->frame = r.frame;
  machine->next = r.next;
  return result;
}

void jq_machine_start(Machine *machine, Value input) {
  Heap *heap = machine->jq->heap;
  cut(machine, 0);
  machine->root->refs++;
  frame_release(machine, machine->frame);
  machine->frame = machine->root;
  machine->next = machine->program->code.items;
  jq_store(heap, &machine->trail, JQ_NULL);
  jq_store(heap, &machine->current, input);
}
