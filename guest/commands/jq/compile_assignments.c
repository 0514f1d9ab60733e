// Assignments: `=`, `|=`, `+=` and their like.
#include "commands/jq/builtins.h"
#include "commands/jq/compiler.h"

// Deeper than this, an expression is not looked into, and goes the general way.
enum { LOOK_DEPTH_MAX = 16 };

// The slots of one assignment.
typedef struct {
  uint32_t right; // the right side's value; for `|=` along many paths, those to delete
  uint32_t target, path;
  uint32_t operator_count; // see count_operators; their operands start at `right`
} Assignment;

// Whether it is sure to give one value, or an error.
static bool is_single(Compiler *c, const Expr *expr, Name *scope, int depth) {
  if (!expr || depth == LOOK_DEPTH_MAX) return false;
  switch (expr->kind) {
  case EXPR_IDENTITY:
  case EXPR_CONSTANT:
  case EXPR_VARIABLE: return true;
  case EXPR_INDEX:
  case EXPR_BINARY:
  case EXPR_OTHERWISE:
    return !expr->flag && is_single(c, expr->a, scope, depth + 1) &&
           is_single(c, expr->b, scope, depth + 1);
  case EXPR_CALL: {
    const Native *native = jq_native_find(expr->name, expr->list.count);
    if (!native || native->form != FORM_FUNCTION || jq_name_find(c, scope, NAME_FUNCTION, expr))
      return false;
    break;
  }
  case EXPR_PIPE:
  case EXPR_OBJECT:
  case EXPR_STRING: break;
  default: return false;
  }
  for (size_t i = 0; i < expr->list.count; i++)
    if (!is_single(c, expr->list.items[i], scope, depth + 1)) return false;
  return true;
}

// For a left side such as `.a[$i].b`, which is one path, the number of its keys. Otherwise 0.
static uint32_t count_keys(Compiler *c, const Expr *left, Name *scope) {
  if (!is_single(c, left, scope, 0)) return 0;
  uint32_t count = 0;
  for (; left->kind == EXPR_INDEX; left = left->a, count++) {
    // After a slice, reading and setting fail in different words.
    if (count > 0 && (left->b->kind == EXPR_OBJECT || is_object(left->b->value))) return 0;
  }
  return left->kind == EXPR_IDENTITY ? count : 0;
}

static bool is_same(const Expr *a, const Expr *b) {
  if (!a || !b) return a == b;
  if (a->kind != b->kind || a->flag != b->flag || a->binary != b->binary ||
      a->list.count != b->list.count || !str_equal(a->name, b->name))
    return false;
  if (a->value != b->value && !(is_string(a->value) && is_string(b->value) &&
                                str_equal(as_str(a->value), as_str(b->value))))
    return false;
  for (size_t i = 0; i < a->list.count; i++)
    if (!is_same(a->list.items[i], b->list.items[i])) return false;
  return is_same(a->a, b->a) && is_same(a->b, b->b);
}

// In `.a = (.a // "") + x + y` the right side only changes what is at the path, as `+=` does. This
// gives the number of its operators, or 0 for any other right side.
static uint32_t count_operators(const Expr *assignment) {
  const Expr *right = assignment->b;
  for (uint32_t count = 1; count < LOOK_DEPTH_MAX; count++, right = right->a) {
    bool has_default = right->kind == EXPR_OTHERWISE && right->b->kind == EXPR_CONSTANT;
    if (right->kind != EXPR_BINARY && !has_default) break;
    if (is_same(assignment->a, right->a)) return count;
    if (has_default) break;
  }
  return 0;
}

// Applies the operators of such a right side, whose operands are in the slots from `operand`.
static void compile_operators(Compiler *c, const Expr *right, uint32_t operand, uint32_t count) {
  if (count > 1) compile_operators(c, right->a, operand + 1, count - 1);
  Binary binary = right->kind == EXPR_BINARY ? right->binary : BINARY_OTHERWISE;
  emit(c, OP_BINARY, operand, 0)->flag = (uint8_t)binary;
}

// Puts the new value at the path. For `|=` that is the update's first value, and the result is
// the jump that is taken if there is none.
static size_t compile_change(Compiler *c, const Expr *expr, Name *scope, Assignment slots,
                             bool is_only) {
  size_t nothing = 0;
  if (expr->kind != EXPR_SET || slots.operator_count > 0)
    emit(c, OP_FETCH, slots.target, slots.path)->flag = is_only || expr->kind == EXPR_COMBINE;
  if (expr->kind == EXPR_UPDATE) {
    uint32_t mark = new_slots(c, 1);
    emit(c, OP_MARK, mark, 0);
    nothing = emit_jump(c, OP_LATER, 0);
    jq_compile_expr(c, expr->b, scope);
    emit(c, OP_CUT, mark, 0);
  } else if (slots.operator_count > 0) {
    compile_operators(c, expr->b, slots.right, slots.operator_count);
  } else {
    emit(c, expr->kind == EXPR_SET ? OP_LOAD : OP_BINARY_VARIABLE, slots.right, 0)->flag =
        (uint8_t)expr->binary;
  }
  emit(c, OP_PUT, slots.target, slots.path)->flag = is_only;
  return nothing;
}

// The path is made straight from its keys, the last first, with nothing tracked.
static void assign_one(Compiler *c, const Expr *expr, Name *scope, Assignment slots,
                       uint32_t key_count) {
  uint32_t keys = new_slots(c, key_count);
  const Expr *step = expr->a;
  for (uint32_t i = key_count; i-- > 0; step = step->a)
    jq_compile_operand(c, step->b, scope, keys + i);
  emit(c, OP_STORE, slots.target, 0);
  emit(c, OP_ARRAY, keys, keys + key_count);
  emit(c, OP_STORE, slots.path, 0);
  size_t nothing = compile_change(c, expr, scope, slots, true);
  if (expr->kind != EXPR_UPDATE) return;
  size_t exit = emit_jump(c, OP_JUMP, 0);
  land(c, nothing);
  emit(c, OP_ARRAY, slots.path, slots.path + 1);
  emit(c, OP_STORE, slots.right, 0);
  emit(c, OP_DELETE, slots.target, slots.right);
  land(c, exit);
}

// All the paths are found first, so that nothing else holds the value while it is changed.
static void assign_each(Compiler *c, const Expr *expr, Name *scope, Assignment slots) {
  bool is_update = expr->kind == EXPR_UPDATE;
  if (is_update) emit(c, OP_STORE_CONSTANT, slots.right, 0)->value = jq_array(c->heap, 0);
  emit(c, OP_SAVE, slots.target, 0);
  emit(c, OP_MOVE, jq_compile_collection(c, expr->a, scope, true), 0);
  size_t done = emit_jump(c, OP_LATER, 0);
  emit(c, OP_EACH, 0, 0);
  emit(c, OP_STORE, slots.path, 0);
  size_t nothing = compile_change(c, expr, scope, slots, false);
  if (is_update) {
    land(c, nothing);
    emit(c, OP_MOVE, slots.path, 0);
    emit(c, OP_APPEND, slots.right, 0);
  }
  land(c, done);
  emit(c, is_update ? OP_DELETE : OP_MOVE, slots.target, slots.right);
}

void jq_compile_assignment(Compiler *c, const Expr *expr, Name *scope) {
  PathTracking pause = suspend_tracking(c);
  uint32_t key_count = count_keys(c, expr->a, scope);
  uint32_t operator_count = key_count > 0 && expr->kind == EXPR_SET ? count_operators(expr) : 0;
  Assignment slots = {.right = new_slots(c, MAX(operator_count, 1)),
                      .operator_count = operator_count};
  const Expr *right = expr->b;
  for (uint32_t i = 0; i < operator_count; i++, right = right->a)
    jq_compile_operand(c, right->b, scope, slots.right + i);
  if (expr->kind != EXPR_UPDATE && operator_count == 0)
    jq_compile_operand(c, right, scope, slots.right);
  slots.target = new_slots(c, 1);
  slots.path = new_slots(c, 1);
  if (key_count > 0)
    assign_one(c, expr, scope, slots, key_count);
  else
    assign_each(c, expr, scope, slots);
  clear_since(c, slots.path);
  emit(c, OP_FORGET, slots.right, slots.right + 1);
  resume_tracking(c, pause);
}
