// The machine's frames, and the trail that it leaves while it tracks a path.
#include "commands/jq/machine.h"

enum { FRAMES_MAX = 1000000 };

static Closure *closures_of(Frame *frame) {
  return (Closure *)(frame->slots + frame->function->slot_count);
}

static Frame *frame_retain(Frame *frame) {
  if (frame) frame->refs++;
  return frame;
}

static Frame *frame_create(Machine *machine, const Function *function) {
  size_t size = sizeof(Frame) + function->slot_count * sizeof(Slot) +
                function->closure_count * sizeof(Closure);
  Frame *frame = heap_alloc(machine->jq->heap, size);
  *frame = (Frame){.refs = 1, .function = function};
  for (uint32_t i = 0; i < function->slot_count; i++) frame->slots[i] = (Slot){.value = JQ_NULL};
  machine->frame_count++;
  return frame;
}

void jq_machine_init(Machine *machine, Jq *jq, const Function *program) {
  *machine = (Machine){.jq = jq, .program = program, .trail = JQ_NULL, .current = JQ_NULL};
  machine->root = frame_create(machine, program);
  machine->frame = frame_retain(machine->root);
}

static Closure closure_of(Frame *frame, Callee callee) {
  frame = frame_out(frame, callee.hops);
  Closure closure =
      callee.function ? (Closure){callee.function, frame} : closures_of(frame)[callee.index];
  frame_retain(closure.outer);
  return closure;
}

Frame *jq_frame_call(Machine *machine, Frame *frame, Instruction *call) {
  if (machine->frame_count >= FRAMES_MAX) {
    jq_fail(machine->jq, "Recursion too deep: the limit is 1000000 unfinished calls");
    return NULL;
  }
  const CallSite *site = call->call;
  Closure target = closure_of(frame, site->callee);
  Frame *callee = frame_create(machine, target.function);
  bool is_tail = call->op == OP_TAIL_CALL;
  callee->outer = target.outer;
  callee->caller = frame_retain(is_tail ? frame->caller : frame);
  callee->return_to = is_tail ? frame->return_to : call + 1;
  for (uint32_t i = 0; i < site->value_count; i++)
    callee->slots[i].value = slot_take(machine, &frame->slots[call->a + i]);
  for (size_t i = 0; i < site->closures.count; i++)
    closures_of(callee)[i] = closure_of(frame, site->closures.items[i]);
  return callee;
}

static void let_go(Frame *frame, Frame **dead) {
  if (--frame->refs > 0) return;
  frame->next_dead = *dead;
  *dead = frame;
}

// The root frame, which has no caller, lasts as long as the machine.
void jq_frame_destroy(Machine *machine, Frame *frame) {
  Heap *heap = machine->jq->heap;
  while (frame) {
    Frame *dead = frame->next_dead;
    const Function *function = frame->function;
    for (uint32_t i = 0; i < function->slot_count; i++) jq_release(heap, frame->slots[i].value);
    for (uint32_t i = 0; i < function->closure_count; i++)
      let_go(closures_of(frame)[i].outer, &dead);
    let_go(frame->outer, &dead);
    let_go(frame->caller, &dead);
    heap_free(heap, frame);
    machine->frame_count--;
    frame = dead;
  }
}

Value jq_trail_step(Machine *machine, Value key, Value result) {
  Value step[] = {machine->trail, jq_retain(key), jq_retain(result)};
  machine->trail = jq_array_of(machine->jq->heap, step, COUNT_OF(step));
  return result;
}

// An optional step that fails gives JQ_NONE without an error.
Value jq_trail_index(Machine *machine, Value target, Value key, bool is_optional) {
  Jq *jq = machine->jq;
  bool is_tracked = machine->trail != JQ_NULL;
  if (is_tracked && !trail_leads_to(machine->trail, target))
    return jq_fail(jq, "Invalid path expression near attempt to access element %v of %v", key,
                   target);
  // The usual failure under `.a?` is not worth a message.
  if (is_optional && is_string(key) && !is_object(target) && target != JQ_NULL) return JQ_NONE;
  Value result = jq_index(jq, target, key);
  if (result == JQ_NONE) return is_optional ? jq_raise(jq, JQ_NONE) : JQ_NONE;
  return is_tracked ? jq_trail_step(machine, key, result) : result;
}

Value jq_trail_get_path(Machine *machine, Value target, Value path) {
  Value result = jq_get_path(machine->jq, target, path);
  if (result == JQ_NONE || machine->trail == JQ_NULL || !trail_leads_to(machine->trail, target))
    return result;
  for (uint32_t i = 0; i < jq_count(path); i++) jq_trail_step(machine, jq_items(path)[i], result);
  return result;
}

Value jq_trail_path(Machine *machine, Value result) {
  if (!trail_leads_to(machine->trail, result))
    return jq_fail(machine->jq, "Invalid path expression with result %v", result);
  uint32_t count = 0;
  for (Value at = machine->trail; (at = as_array(at)->items[0]) != JQ_NULL;) count++;
  work_spend(count);
  Value path = jq_array(machine->jq->heap, count);
  as_array(path)->count = count;
  for (Value at = machine->trail; count > 0; at = as_array(at)->items[0])
    as_array(path)->items[--count] = jq_retain(as_array(at)->items[1]);
  return path;
}
