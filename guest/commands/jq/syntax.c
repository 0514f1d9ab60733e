#include "commands/jq/syntax.h"

#include "kernel/out.h"

void jq_report(Jq *jq, const Source *source, Str where, const char *format, ...) {
  Buf message = {.heap = jq->heap};
  va_list args;
  va_start(args, format);
  buf_vprintf(&message, format, args);
  va_end(args);
  Str before = str_span(source->text.data, where.data);
  const char *newline = str_find_last(before, '\n');
  Str rest = str_span(newline ? newline + 1 : before.data, before.data + source->text.len);
  size_t column = (size_t)(where.data - rest.data);
  Str line = STR("");
  str_split(&rest, '\n', &line);
  buf_printf(&message, " at %s, line %zu, column %zu:\n    %.*s\n    ",
             source->name ? source->name : "<builtin>", str_count(before, '\n') + 1, column + 1,
             STR_ARG(line));
  buf_repeat(&message, ' ', column);
  buf_repeat(&message, '^', MAX(1, MIN(where.len, line.len - column)));
  err_printf(jq->task, "jq: error: %s\n", buf_cstr(&message));
}

Expr *jq_expr(Heap *heap, ExprKind kind, Expr *a, Expr *b) {
  Expr *expr = heap_alloc(heap, sizeof(Expr));
  *expr = (Expr){.kind = kind, .a = a, .b = b};
  return expr;
}

Expr *jq_expr_constant(Heap *heap, Value value) {
  Expr *expr = jq_expr(heap, EXPR_CONSTANT, NULL, NULL);
  expr->value = value;
  return expr;
}

Expr *jq_expr_call(Heap *heap, Str name, Expr *argument) {
  Expr *call = jq_expr(heap, EXPR_CALL, NULL, NULL);
  call->name = name;
  if (argument) vec_push(heap, &call->list, argument);
  return call;
}

Expr *jq_expr_chain(Heap *heap, ExprKind kind, Expr *first, Expr *second) {
  Expr *chain = first;
  if (first->kind != kind) {
    chain = jq_expr(heap, kind, NULL, NULL);
    vec_push(heap, &chain->list, first);
  }
  vec_push(heap, &chain->list, second);
  return chain;
}

static bool is_constant_number(const Expr *expr) {
  return expr->kind == EXPR_CONSTANT && is_number(expr->value);
}

Expr *jq_expr_binary(Jq *jq, Binary binary, Expr *left, Expr *right) {
  if (is_constant_number(left) && is_constant_number(right)) {
    Value result = jq_binary(jq, binary, jq_retain(left->value), right->value);
    if (result != JQ_NONE) return jq_expr_constant(jq->heap, result);
    jq_raise(jq, JQ_NONE);
  }
  Expr *expr = jq_expr(jq->heap, EXPR_BINARY, left, right);
  expr->binary = binary;
  return expr;
}

Expr *jq_expr_negate(Heap *heap, Expr *operand) {
  if (is_constant_number(operand))
    return jq_expr_constant(heap, jq_number_negate(heap, operand->value));
  return jq_expr_chain(heap, EXPR_PIPE, operand, jq_expr_call(heap, STR("_negate"), NULL));
}

Expr *jq_expr_if(Heap *heap, Expr *condition, Expr *then, Expr *otherwise) {
  Expr *expr = jq_expr(heap, EXPR_IF, condition, then);
  expr->c = otherwise;
  return expr;
}

static bool are_constants(Expr *const *items, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!items[i] || items[i]->kind != EXPR_CONSTANT) return false;
  return true;
}

Expr *jq_expr_array(Heap *heap, Expr *body) {
  bool is_list = body->kind == EXPR_COMMA;
  Expr *const *items = is_list ? body->list.items : &body;
  size_t count = is_list ? body->list.count : 1;
  if (!are_constants(items, count)) return jq_expr(heap, EXPR_ARRAY, body, NULL);
  Value array = jq_array(heap, count);
  for (size_t i = 0; i < count; i++) jq_array_push(heap, &array, items[i]->value);
  return jq_expr_constant(heap, array);
}

Expr *jq_expr_object(Heap *heap, Exprs members) {
  if (!are_constants(members.items, members.count)) {
    Expr *expr = jq_expr(heap, EXPR_OBJECT, NULL, NULL);
    expr->list = members;
    return expr;
  }
  Value object = jq_object(heap);
  for (size_t i = 0; i < members.count; i += 2)
    jq_object_set(heap, &object, members.items[i]->value, members.items[i + 1]->value);
  return jq_expr_constant(heap, object);
}
