// The operators that join, repeat and collect other expressions.
#include "language/expression.h"

Nodes evaluate(const Expr *expr, Scope scope, Nodes input) {
  NESTED;
  if (expr->all) return expr->all(expr, scope, input);
  Nodes results = {0};
  EACH(node, input) {
    program_work(5);
    Node *result = expr->each(expr, scope, node);
    if (result) nodes_add(&results, result);
  }
  return results;
}

Nodes evaluate_on(const Expr *expr, Scope scope, Node *node) {
  return evaluate(expr, scope, node ? nodes_of(node) : (Nodes){0});
}

Node *evaluate_first(const Expr *expr, Scope scope, Node *node) {
  Nodes results = evaluate_on(expr, read_only(scope), node);
  return results.count > 0 ? results.items[0] : NULL;
}

Str argument_text(const Expr *expr, size_t index, Scope scope, Node *node) {
  const Node *result = evaluate_first(argument(expr, index), scope, node);
  return result ? result->value : STR("");
}

// Calls `run` for each node alone, or once for all the documents of eval-all, or for no node.
static Nodes for_each_group(AllFunction *run, const Expr *expr, Scope scope, Nodes input) {
  bool is_together = true;
  EACH(node, input) is_together &= node->notes->is_together;
  if (is_together || input.count == 1) return run(expr, scope, input);
  Nodes results = {0};
  EACH(node, input) nodes_add_all(&results, run(expr, scope, nodes_of(node)));
  return results;
}

Nodes op_self(const Expr *expr, Scope scope, Nodes input) {
  (void)expr, (void)scope;
  return input;
}

// A literal gives a result even where there is no input.
Nodes op_literal(const Expr *expr, Scope scope, Nodes input) {
  (void)scope;
  Nodes results = nodes_of(new_scalar((Tag)expr->variant, expr->text));
  while (results.count < input.count)
    nodes_add(&results, new_scalar((Tag)expr->variant, expr->text));
  return results;
}

static Node *interpolated(const Expr *expr, Scope scope, Node *node) {
  Buf text = new_buf();
  for (size_t i = 0; i < expr->arguments.count; i++) {
    Nodes parts = evaluate_on(argument(expr, i), scope, node);
    if (parts.count > 0) buf_str(&text, node_to_text(parts.items[0]));
  }
  return new_string(buf_view(&text));
}

Nodes op_interpolate(const Expr *expr, Scope scope, Nodes input) {
  if (input.count == 0) return nodes_of(interpolated(expr, scope, NULL));
  Nodes results = {0};
  EACH(node, input) nodes_add(&results, interpolated(expr, scope, node));
  return results;
}

Nodes op_variable(const Expr *expr, Scope scope, Nodes input) {
  (void)input;
  for (const Variable *variable = scope.variables; variable; variable = variable->outer)
    if (str_equal(variable->name, expr->text)) return variable->value;
  return (Nodes){0};
}

Nodes op_bind(const Expr *expr, Scope scope, Nodes input) {
  (void)expr, (void)scope, (void)input;
  fail("must use variable with a pipe, e.g. `exp as $x | ...`");
}

static Nodes pipe_with_variable(const Expr *expr, Scope scope, Nodes input) {
  const Expr *binding = argument(expr, 0), *body = argument(expr, 1);
  Nodes values = evaluate(argument(binding, 0), read_only(scope), input), results = {0};
  if (values.count == 0) return evaluate(body, scope, input);
  Variable variable = {.name = argument(binding, 1)->text, .outer = scope.variables};
  scope.variables = &variable;
  EACH(value, values) {
    variable.value = nodes_of(binding->variant == IS_REFERENCE ? value : node_copy(value));
    nodes_add_all(&results, evaluate(body, scope, input));
  }
  return results;
}

Nodes op_pipe(const Expr *expr, Scope scope, Nodes input) {
  if (argument(expr, 0)->all == op_bind)
    return for_each_group(pipe_with_variable, expr, scope, input);
  return evaluate(argument(expr, 1), scope, evaluate(argument(expr, 0), scope, input));
}

// Edits hand their input on, so `.a = 1, .b = 2` gives the document once.
Nodes op_union(const Expr *expr, Scope scope, Nodes input) {
  Nodes results = {0}, previous = {0};
  for (size_t i = 0; i < expr->arguments.count; i++) {
    Nodes part = evaluate(argument(expr, i), scope, input);
    if (i + 1 < expr->arguments.count || part.items != previous.items)
      nodes_add_all(&results, part);
    previous = part;
  }
  return results;
}

Nodes op_reduce(const Expr *expr, Scope scope, Nodes input) {
  const Expr *binding = argument(expr, 0), *step = argument(expr, 2);
  Nodes items = evaluate(argument(binding, 0), scope, input);
  Nodes total = evaluate(argument(expr, 1), scope, input);
  Variable variable = {.name = argument(binding, 1)->text, .outer = scope.variables};
  scope.variables = &variable;
  // `. + x` makes a new total, which the next step may change, or each would copy all of it.
  bool is_sum = step->all == op_pairs && (step->pair == op_add || step->pair == op_multiply) &&
                argument(step, 0)->all == op_self;
  for (size_t i = 0; i < items.count; i++) {
    variable.value = nodes_of(items.items[i]);
    if (!is_sum || i == 0 || total.count != 1) {
      total = evaluate(step, scope, total);
      continue;
    }
    Node *sum = total.items[0];
    Nodes operands = evaluate(argument(step, 1), read_only(scope), total);
    if (operands.count == 0 && step->pair == op_add) continue;
    total = (Nodes){0};
    disposable = operands.count == 1 && operands.items[0] != sum ? sum : NULL;
    EACH(operand, operands) nodes_add(&total, step->pair(step, scope, sum, operand));
    disposable = NULL;
  }
  return total;
}

Node *collected(Nodes nodes) {
  Node *sequence = new_collection(SEQUENCE);
  vec_reserve(&document_heap, &sequence->children, nodes.count);
  EACH(node, nodes) node_append(sequence, node_copy(node));
  return sequence;
}

static Nodes collect_group(const Expr *expr, Scope scope, Nodes input) {
  bool is_alone = input.count == 1 && !input.items[0]->notes->is_together;
  Nodes items = {0};
  if (expr->arguments.count > 0) EACH(node, input)
  nodes_add_all(&items, evaluate_on(argument(expr, 0), is_alone ? scope : read_only(scope), node));
  return nodes_of(is_alone ? in_place_of(input.items[0], collected(items)) : collected(items));
}

Nodes op_collect(const Expr *expr, Scope scope, Nodes input) {
  return for_each_group(collect_group, expr, scope, input);
}

// One mapping for each way to choose a result from every key and value.
static Nodes objects_from(const Expr *expr, Scope scope, Node *node) {
  Nodes objects = {0};
  for (size_t i = 0; i < expr->arguments.count; i += 2) {
    Nodes keys = evaluate_on(argument(expr, i), scope, node), longer = {0};
    Nodes values = evaluate_on(argument(expr, i + 1), scope, node);
    if (objects.count == 0) objects = nodes_of(new_collection(MAPPING));
    EACH(object, objects) EACH(key, keys) EACH(value, values) {
      program_work(10);
      Node *copy = keys.count * values.count == 1 ? object : node_copy(object);
      Node *earlier = node_get(copy, key->value);
      if (earlier)
        node_merge(earlier, value, 0);
      else
        node_put(copy, node_copy(key), node_copy(value));
      nodes_add(&longer, copy);
    }
    objects = longer;
  }
  const Notes *origin = node ? node_root(node)->notes : NULL;
  if (origin && (origin->document > 0 || origin->file > 0)) EACH(object, objects) {
      Notes *notes = node_notes(object);
      notes->document = origin->document;
      notes->file = origin->file;
    }
  return objects;
}

Nodes op_object(const Expr *expr, Scope scope, Nodes input) {
  if (expr->arguments.count == 0) return nodes_of(new_collection(MAPPING));
  if (input.count == 0) return objects_from(expr, scope, NULL);
  Nodes results = {0};
  EACH(node, input) nodes_add_all(&results, objects_from(expr, scope, node));
  return results;
}

// Whether an operand with no result still takes part, as NULL. With no input, only `and` and `or`
// do so.
static bool pairs_with_nothing(const Expr *expr, Nodes input) {
  return (expr->variant & PAIRS_WHEN_EMPTY) &&
         (input.count > 0 || expr->pair == op_and || expr->pair == op_or);
}

static void pair_with_right(const Expr *expr, Scope scope, Nodes input, Node *left,
                            Nodes *results) {
  bool is_settled = expr->variant & (node_is_true(left) ? PAIRS_IF_FALSE : PAIRS_IF_TRUE);
  Nodes rights = is_settled ? (Nodes){0} : evaluate(argument(expr, 1), scope, input);
  if (rights.count == 0 && (is_settled || pairs_with_nothing(expr, input))) {
    Node *result = expr->pair(expr, scope, left, NULL);
    if (result) nodes_add(results, result);
  }
  program_work((int)rights.count * 5);
  EACH(right, rights) nodes_add(results, expr->pair(expr, scope, left, right));
}

static Nodes pair_group(const Expr *expr, Scope scope, Nodes input) {
  Nodes lefts = evaluate(argument(expr, 0), scope, input), results = {0};
  if (lefts.count == 0 && pairs_with_nothing(expr, input))
    pair_with_right(expr, scope, input, NULL, &results);
  EACH(left, lefts) pair_with_right(expr, scope, input, left, &results);
  return results;
}

Nodes op_pairs(const Expr *expr, Scope scope, Nodes input) {
  return for_each_group(pair_group, expr,
                        expr->variant & PAIRS_READ_ONLY ? read_only(scope) : scope, input);
}

static bool holds(const Expr *condition, Scope scope, Node *node) {
  Nodes verdicts = evaluate_on(condition, read_only(scope), node);
  EACH(verdict, verdicts) if (node_is_true(verdict)) return true;
  return false;
}

static Node *op_select(const Expr *expr, Scope scope, Node *node) {
  return holds(argument(expr, 0), scope, node) ? node : NULL;
}

static Node *op_filter(const Expr *expr, Scope scope, Node *node) {
  Nodes items = node_items(node), kept = {0};
  EACH(item, items) if (holds(argument(expr, 0), scope, item)) nodes_add(&kept, item);
  Node *result = collected(kept);
  result->style = node->style;
  return result;
}

static Node *op_first(const Expr *expr, Scope scope, Node *node) {
  if (expr->arguments.count == 0) return node->children.count > 0 ? node->children.items[0] : NULL;
  Nodes items = node_items(node);
  EACH(item, items) if (holds(argument(expr, 0), scope, item)) return item;
  return NULL;
}

static Node *op_map(const Expr *expr, Scope scope, Node *node) {
  Nodes items = node_items(node);
  if (items.count == 0) return node_copy(node);
  Node *result = collected(evaluate(argument(expr, 0), scope, items));
  result->style = node->style;
  return result;
}

// The variant is the verdict that settles it: true for any, and false for all.
static Node *op_quantify(const Expr *expr, Scope scope, Node *node) {
  if (node->kind != SEQUENCE)
    fail("%s only supports arrays, was %s", expr->variant ? "any" : "all", node_tag_name(node));
  EACH(item, node->children) {
    Node *verdict = expr->arguments.count ? evaluate_first(argument(expr, 0), scope, item) : item;
    if (verdict && node_is_true(verdict) == expr->variant)
      return in_place_of(node, new_bool(expr->variant));
  }
  return in_place_of(node, new_bool(!expr->variant));
}

static Node *op_not(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  return in_place_of(node, new_bool(!node_is_true(node)));
}

static Nodes op_with(const Expr *expr, Scope scope, Nodes input) {
  Nodes subjects = evaluate(argument(expr, 0), scope, input);
  EACH(subject, subjects) evaluate_on(argument(expr, 1), scope, subject);
  return input;
}

static Nodes op_eval(const Expr *expr, Scope scope, Nodes input) {
  Nodes sources = evaluate(argument(expr, 0), read_only(scope), input), results = {0};
  EACH(source, sources)
  nodes_add_all(&results, evaluate(expression_parse(source->value), scope, input));
  return results;
}

static Nodes op_error(const Expr *expr, Scope scope, Nodes input) {
  Nodes messages = evaluate(argument(expr, 0), read_only(scope), input);
  Str message = messages.count > 0 ? messages.items[0]->value : STR("aborted");
  fail("%.*s", STR_ARG(message));
}

const Operator control_operators[] = {
    {"select", 1, 1, op_select},
    {"map", 1, 1, op_map},
    {"filter", 1, 1, op_filter},
    {"first", 0, 1, op_first},
    {"not", 0, 0, op_not},
    {"any", 0, 0, op_quantify, .variant = true},
    {"any_c", 1, 1, op_quantify, .variant = true},
    {"all", 0, 0, op_quantify},
    {"all_c", 1, 1, op_quantify},
    {"collect", 1, 1, .all = op_collect},
    {"with", 2, 2, .all = op_with},
    {"eval", 1, 1, .all = op_eval},
    {"error", 1, 1, .all = op_error},
    {0},
};
