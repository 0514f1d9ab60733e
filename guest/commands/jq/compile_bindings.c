// Patterns, and what uses them: `as`, `reduce` and `foreach`.
#include "commands/jq/compiler.h"

typedef struct {
  Name *outer;          // the scope around the patterns
  Name *inner;          // the same with their variables
  uint32_t source, end; // the slot of the matched value; the variables follow it, up to `end`
} Match;

static Name *find_declared(const Match *match, const Expr *variable) {
  for (Name *name = match->inner; name != match->outer; name = name->outer)
    if (work_interrupted(1) || str_equal(name->name, variable->name)) return name;
  return NULL;
}

static void declare(Compiler *c, Match *match, const Expr *pattern) {
  if (pattern->kind == EXPR_VARIABLE && !find_declared(match, pattern))
    match->inner = jq_name_add(c, match->inner, NAME_VARIABLE, pattern->name, new_slots(c, 1));
  for (size_t i = 1; i < pattern->list.count; i += 2) declare(c, match, pattern->list.items[i]);
}

// Uses up the current value. As in jq, an array's elements are matched from the last, and a
// variable that occurs twice in one `alternative` keeps its first value.
static void destructure(Compiler *c, const Match *match, const Expr *alternative,
                        const Expr *pattern) {
  if (pattern->kind == EXPR_VARIABLE) {
    Name *variable = find_declared(match, pattern);
    if (variable->body != alternative) emit(c, OP_STORE, variable->slot, 0);
    variable->body = alternative;
    return;
  }
  uint32_t whole = new_slots(c, 1);
  emit(c, OP_SAVE, whole, 0);
  size_t count = pattern->list.count / 2;
  for (size_t i = 0; i < count; i++) {
    Expr *const *member = &pattern->list.items[2 * (pattern->flag ? count - 1 - i : i)];
    Expr input = {.kind = EXPR_IDENTITY};
    emit(c, i + 1 < count ? OP_LOAD : OP_TAKE, whole, 0);
    jq_compile_expr(c, &(Expr){.kind = EXPR_INDEX, .a = &input, .b = member[0]}, match->outer);
    destructure(c, match, alternative, member[1]);
  }
}

// Each alternative but the last is left on any error, even one from what follows.
static void match_alternatives(Compiler *c, const Match *match, const Exprs *patterns) {
  VEC(size_t) exits = {0};
  for (size_t i = 0; i + 1 < patterns->count; i++) {
    size_t next = emit_jump(c, OP_TRY, new_slots(c, 1));
    emit(c, OP_CLEAR, match->source + 1, match->end);
    emit(c, OP_LOAD, match->source, 0);
    destructure(c, match, patterns->items[i], patterns->items[i]);
    vec_push(c->heap, &exits, emit_jump(c, OP_JUMP, 0));
    land(c, next);
  }
  if (patterns->count > 1) emit(c, OP_CLEAR, match->source + 1, match->end);
  emit(c, OP_TAKE, match->source, 0);
  destructure(c, match, vec_last(patterns), vec_last(patterns));
  while (exits.count > 0) land(c, vec_pop(&exits));
}

static bool is_plain(const Exprs *patterns) {
  return patterns->count == 1 && patterns->items[0]->kind == EXPR_VARIABLE;
}

// A plain variable is itself the slot of the matched value.
static Match declare_all(Compiler *c, const Exprs *patterns, Name *scope) {
  Match match = {.outer = scope, .inner = scope, .source = new_slots(c, !is_plain(patterns))};
  for (size_t i = 0; i < patterns->count; i++) declare(c, &match, patterns->items[i]);
  match.end = c->function->slot_count;
  return match;
}

static void compile_as(Compiler *c, const Expr *expr, Name *scope) {
  Match match = declare_all(c, &expr->list, scope);
  jq_compile_operand(c, expr->a, scope, match.source);
  if (!is_plain(&expr->list)) {
    uint32_t input = new_slots(c, 1);
    emit(c, OP_STORE, input, 0);
    match_alternatives(c, &match, &expr->list);
    emit(c, OP_TAKE, input, 0);
  }
  jq_compile_expr(c, expr->b, match.inner);
  emit(c, OP_FORGET, match.source, match.end);
}

// The state moves out of its slot for each update, so that it can be changed in place.
static void compile_loop(Compiler *c, const Expr *expr, Name *scope) {
  uint32_t state = new_slots(c, 2), input = state + 1;
  emit(c, OP_SAVE, input, 0);
  jq_compile_expr(c, expr->b, scope);
  emit(c, OP_STASH, input, state);
  size_t done = expr->kind == EXPR_REDUCE ? emit_jump(c, OP_LATER, 0) : 0;
  Match match = declare_all(c, &expr->list, scope);
  jq_compile_expr(c, expr->a, scope);
  emit(c, OP_STORE, match.source, 0);
  if (!is_plain(&expr->list)) match_alternatives(c, &match, &expr->list);
  emit(c, OP_MOVE, state, 0);
  jq_compile_expr(c, expr->c, match.inner);
  if (expr->kind == EXPR_FOREACH) {
    emit(c, OP_SAVE, state, 0);
    jq_compile_expr(c, expr->d, match.inner);
    return;
  }
  emit(c, OP_STORE, state, 0);
  emit(c, OP_BACKTRACK, 0, 0);
  land(c, done);
  emit(c, OP_MOVE, state, 0);
  emit(c, OP_CLEAR, match.source, c->function->slot_count);
}

void jq_compile_binding(Compiler *c, const Expr *expr, Name *scope) {
  if (expr->kind == EXPR_BIND)
    compile_as(c, expr, scope);
  else
    compile_loop(c, expr, scope);
}
