// Turns the syntax tree into bytecode.
#include "commands/awk/syntax.h"

// Jumps that still lack their target, linked through their `arg`.
typedef int32_t Jumps;
enum { NO_JUMPS = -1, CONSTANT_FIELD_MAX = 1 << 20, CHOICE_PARTS_MAX = 16 };

// A loop or a switch.
typedef struct Scope {
  struct Scope *outer;
  Jumps breaks, continues;
  bool is_switch;
} Scope;

typedef struct {
  Awk *awk;
  AwkProgram *program;
  Scope *scope;
  AwkPart part; // PART_COUNT in a function
  uint32_t position;
  VarRef zero, one, unassigned;
} Compiler;

static void compile_value(Compiler *compiler, const AwkNode *node);
static void compile_branch(Compiler *compiler, const AwkNode *node, bool wanted, Jumps *jumps);
static void compile_statement(Compiler *compiler, const AwkNode *node);

static int32_t here(const Compiler *compiler) { return (int32_t)compiler->program->code.count; }

static void emit(Compiler *compiler, AwkOp op, size_t count, int32_t arg) {
  Awk *awk = compiler->awk;
  if (count > UINT16_MAX)
    awk_syntax_error(awk, compiler->position, "more than %d values in a list", UINT16_MAX);
  vec_push(awk->heap, &awk->program.code, (AwkInstruction){(uint16_t)op, (uint16_t)count, arg});
  vec_push(awk->heap, &awk->program.positions, compiler->position);
}

static void emit_jump(Compiler *compiler, AwkOp op, size_t count, Jumps *jumps) {
  emit(compiler, op, count, *jumps);
  *jumps = here(compiler) - 1;
}

static void aim(Compiler *compiler, Jumps jumps, int32_t target) {
  while (jumps != NO_JUMPS) {
    AwkInstruction *jump = &compiler->program->code.items[jumps];
    jumps = jump->arg;
    jump->arg = target;
  }
}

static void land(Compiler *compiler, Jumps jumps) { aim(compiler, jumps, here(compiler)); }

static VarRef add_global(Compiler *compiler, Value value) {
  vec_push(compiler->awk->heap, &compiler->program->globals, value);
  return (VarRef)compiler->program->globals.count - 1;
}

static const AwkNode *unwrap(const AwkNode *node) {
  while (node->kind == AST_GROUP && !node->a->next) node = node->a;
  return node;
}

static size_t list_length(const AwkNode *list) {
  size_t count = 0;
  for (; list; list = list->next) count++;
  return count;
}

static size_t compile_list(Compiler *compiler, const AwkNode *list) {
  size_t count = 0;
  for (; list; list = list->next, count++) compile_value(compiler, list);
  return count;
}

// Pushes the keys of a variable or an element, then runs `op` on it.
static void compile_named(Compiler *compiler, AwkOp op, const AwkNode *node) {
  size_t count = 0;
  for (const AwkNode *key = node->a; key; key = key->next, count++) {
    if (key->kind == AST_GROUP && key->a->next)
      emit(compiler, OP_JOIN_KEYS, compile_list(compiler, key->a), 0);
    else
      compile_value(compiler, key);
  }
  emit(compiler, op, count, node->detail);
}

static bool is_constant_field(Compiler *compiler, const AwkNode *node, int32_t *index) {
  if (node->kind != AST_FIELD || node->a->kind != AST_CONSTANT) return false;
  Value value = compiler->program->globals.items[node->a->detail];
  if (!is_number(value) || as_number(value) > CONSTANT_FIELD_MAX) return false;
  *index = (int32_t)as_number(value);
  compiler->program->highest_field = MAX(compiler->program->highest_field, (uint32_t)*index);
  return true;
}

// For a value that will be used as a number.
static void compile_number(Compiler *compiler, const AwkNode *node) {
  int32_t index;
  if (is_constant_field(compiler, unwrap(node), &index))
    emit(compiler, OP_FIELD_NUMBER_AT, 0, index);
  else
    compile_value(compiler, node);
}

static void compile_pattern(Compiler *compiler, const AwkNode *node) {
  node = unwrap(node);
  if (node->kind == AST_REGEX)
    emit(compiler, OP_LOAD, 0, node->detail);
  else
    compile_value(compiler, node);
}

static bool is_plain_variable(const AwkNode *node) {
  return node->kind == AST_VARIABLE && !variable_acts(node->detail);
}

static void compile_argument(Compiler *compiler, const AwkNode *node) {
  if (is_plain_variable(node) || node->kind == AST_ELEMENT)
    compile_named(compiler, OP_ARGUMENT, node);
  else
    compile_value(compiler, node);
}

// A NULL target is $0.
static void begin_change(Compiler *compiler, const AwkNode *target, bool needs_old) {
  if (!target || target->kind == AST_FIELD) {
    if (target)
      compile_value(compiler, target->a);
    else
      emit(compiler, OP_LOAD, 0, compiler->zero);
    emit(compiler, OP_PLACE_FIELD, needs_old, 0);
  } else if (target->kind == AST_ELEMENT) {
    compile_named(compiler, OP_PLACE_ELEMENT, target);
  } else {
    emit(compiler, is_plain_variable(target) ? OP_PLACE_VARIABLE : OP_PLACE_COPY, 0,
         target->detail);
  }
}

static void end_change(Compiler *compiler, const AwkNode *target, bool only_if_counted) {
  if (!target || target->kind == AST_FIELD)
    emit(compiler, OP_COMMIT_FIELD, only_if_counted, 0);
  else if (target->kind == AST_VARIABLE && !is_plain_variable(target))
    emit(compiler, OP_COMMIT_VARIABLE, 0, target->detail);
}

static void compile_change(Compiler *compiler, const AwkNode *target, AwkOp op, int32_t arg,
                           bool keep) {
  if (op == OP_STORE && !keep && is_plain_variable(target)) {
    emit(compiler, OP_SET_VARIABLE, 0, target->detail);
    return;
  }
  begin_change(compiler, target, op == OP_UPDATE || op == OP_INCREMENT);
  emit(compiler, op, keep, arg);
  end_change(compiler, target, false);
}

// How many values compile_parts needs for the node.
static size_t count_parts(const AwkNode *node) {
  node = unwrap(node);
  work_spend(1);
  if (node->kind == AST_CONCAT) return count_parts(node->a) + list_length(node->a->next);
  if (node->kind != AST_CHOICE) return 1;
  size_t first = count_parts(node->b), second = count_parts(node->c);
  return MAX(first, second) <= CHOICE_PARTS_MAX ? MAX(first, second) : 1;
}

// Pushes what is to be concatenated, and holes to make up `count` values. It looks into ?: so that
// `s = s ? s "," x : x` and `s = (s ? s "," : "") x` can append to `s` where it lies.
static void compile_parts(Compiler *compiler, const AwkNode *node, size_t count) {
  node = unwrap(node);
  size_t own = count_parts(node);
  if (own == 1) {
    compile_value(compiler, node);
  } else if (node->kind == AST_CONCAT) {
    compile_parts(compiler, node->a, own - list_length(node->a->next));
    compile_list(compiler, node->a->next);
  } else {
    Jumps otherwise = NO_JUMPS, done = NO_JUMPS;
    compile_branch(compiler, node->a, false, &otherwise);
    compile_parts(compiler, node->b, own);
    emit_jump(compiler, OP_JUMP, 0, &done);
    land(compiler, otherwise);
    compile_parts(compiler, node->c, own);
    land(compiler, done);
  }
  for (; own < count; own++) emit(compiler, OP_HOLE, 0, 0);
}

// False if the node assigns nothing.
static bool compile_assignment(Compiler *compiler, const AwkNode *node, bool keep) {
  switch (node->kind) {
  case AST_ASSIGN: {
    size_t count = count_parts(node->b);
    compile_parts(compiler, node->b, count);
    compile_change(compiler, node->a, count > 1 ? OP_STORE_CONCAT : OP_STORE, (int32_t)count, keep);
    return true;
  }
  case AST_UPDATE:
    compile_number(compiler, node->b);
    compile_change(compiler, node->a, OP_UPDATE, node->detail, keep);
    return true;
  case AST_PRE_STEP:
  case AST_POST_STEP:
    if (!keep && is_plain_variable(node->a)) {
      emit(compiler, OP_STEP_VARIABLE, node->detail > 0 ? 2 : 0, node->a->detail);
    } else if (keep && node->kind == AST_PRE_STEP) {
      emit(compiler, OP_LOAD, 0, compiler->one);
      compile_change(compiler, node->a, OP_UPDATE, node->detail > 0 ? OP_ADD : OP_SUBTRACT, true);
    } else {
      compile_change(compiler, node->a, OP_INCREMENT, node->detail, keep);
    }
    return true;
  default: return false;
  }
}

// Jumps if the node's truth is `wanted`, and otherwise goes on.
static void compile_branch(Compiler *compiler, const AwkNode *node, bool wanted, Jumps *jumps) {
  node = unwrap(node);
  if (node->kind == AST_NOT) {
    compile_branch(compiler, node->a, !wanted, jumps);
  } else if (node->kind == AST_AND || node->kind == AST_OR) {
    bool deciding = node->kind == AST_OR;
    Jumps past = NO_JUMPS;
    compile_branch(compiler, node->a, deciding, deciding == wanted ? jumps : &past);
    compile_branch(compiler, node->b, wanted, jumps);
    land(compiler, past);
  } else if (node->kind == AST_COMPARE) {
    compile_value(compiler, node->a);
    compile_value(compiler, node->b);
    size_t outcomes = (size_t)(wanted ? node->detail : IS_ANYTHING & ~node->detail);
    emit_jump(compiler, OP_JUMP_COMPARE, outcomes, jumps);
  } else {
    compile_value(compiler, node);
    emit_jump(compiler, OP_JUMP_IF, wanted, jumps);
  }
}

// A ?: expression, or a test as 1 or 0.
static void compile_choice(Compiler *compiler, const AwkNode *node) {
  bool is_choice = node->kind == AST_CHOICE;
  Jumps otherwise = NO_JUMPS, done = NO_JUMPS;
  compile_branch(compiler, is_choice ? node->a : node, false, &otherwise);
  if (is_choice)
    compile_value(compiler, node->b);
  else
    emit(compiler, OP_LOAD, 0, compiler->one);
  emit_jump(compiler, OP_JUMP, 0, &done);
  land(compiler, otherwise);
  if (is_choice)
    compile_value(compiler, node->c);
  else
    emit(compiler, OP_LOAD, 0, compiler->zero);
  land(compiler, done);
}

static void compile_substitution(Compiler *compiler, const AwkNode *node) {
  const AwkNode *target = node->a->next->next;
  compile_pattern(compiler, node->a);
  compile_value(compiler, node->a->next);
  if (target) target = unwrap(target);
  AwkNode spare = {.kind = AST_VARIABLE};
  if (target && target->kind == AST_CONSTANT) {
    spare.detail = add_global(compiler, VALUE_UNTYPED);
    compile_value(compiler, target);
    emit(compiler, OP_SET_VARIABLE, 0, spare.detail);
    target = &spare;
  } else if (target && !awk_is_assignable(target)) {
    awk_syntax_error(compiler->awk, target->position,
                     "%s third parameter is not a changeable object",
                     awk_signatures[node->detail].name);
    return;
  }
  begin_change(compiler, target, true);
  emit(compiler, OP_SUBSTITUTE, 0, node->detail == BUILTIN_gsub);
  end_change(compiler, target, true);
}

static void compile_builtin(Compiler *compiler, const AwkNode *node) {
  const char *name = awk_signatures[node->detail].name, *kind = awk_signatures[node->detail].kinds;
  size_t count = list_length(node->a);
  if (!awk_takes_count(&awk_signatures[node->detail], count)) {
    awk_syntax_error(compiler->awk, node->position, "%zu is invalid as number of arguments for %s",
                     count, name);
    return;
  }
  if (node->detail == BUILTIN_sub || node->detail == BUILTIN_gsub) {
    compile_substitution(compiler, node);
    return;
  }
  for (const AwkNode *argument = node->a; argument; argument = argument->next) {
    if (*kind == 'a' && !awk_is_named(argument))
      awk_syntax_error(compiler->awk, argument->position, "%s: argument is not an array", name);
    else if (*kind == 'a')
      compile_named(compiler, OP_ARRAY, argument);
    else if (*kind == 'r')
      compile_pattern(compiler, argument);
    else if (*kind == 'n')
      compile_number(compiler, argument);
    else if (*kind == '*')
      compile_argument(compiler, argument);
    else
      compile_value(compiler, argument);
    if (kind[1] != '+') kind++;
  }
  emit(compiler, OP_BUILTIN, count, node->detail);
}

static void compile_call(Compiler *compiler, const AwkNode *node) {
  size_t count = 0;
  for (const AwkNode *argument = node->a; argument; argument = argument->next, count++)
    compile_argument(compiler, argument);
  if (node->b) compile_value(compiler, node->b);
  emit(compiler, node->b ? OP_CALL_NAMED : OP_CALL, count, node->detail);
}

static void compile_getline(Compiler *compiler, const AwkNode *node) {
  if (node->b) compile_value(compiler, node->b);
  emit(compiler, OP_GETLINE, node->a != NULL, node->detail);
  if (!node->a) return;
  // The target is worked out, and comes into being, even if nothing was read.
  begin_change(compiler, node->a, true);
  emit(compiler, OP_STORE_LINE, 0, 0);
  end_change(compiler, node->a, true);
}

static void compile_field(Compiler *compiler, const AwkNode *node) {
  int32_t index;
  if (is_constant_field(compiler, node, &index)) {
    emit(compiler, OP_FIELD_AT, 0, index);
    return;
  }
  compile_value(compiler, node->a);
  emit(compiler, OP_FIELD, 0, 0);
}

static void compile_value(Compiler *compiler, const AwkNode *node) {
  node = unwrap(node);
  compiler->position = node->position;
  switch (node->kind) {
  case AST_CONSTANT:
  case AST_VARIABLE:
    emit(compiler, node->detail == VAR_NF ? OP_LOAD_NF : OP_LOAD, 0, node->detail);
    break;
  case AST_REGEX: emit(compiler, OP_MATCH_RECORD, 0, node->detail); break;
  case AST_ELEMENT: compile_named(compiler, OP_ELEMENT, node); break;
  case AST_FIELD: compile_field(compiler, node); break;
  case AST_GROUP: awk_syntax_error(compiler->awk, node->a->next->position, "syntax error"); break;
  case AST_IN: compile_named(compiler, OP_IN, node->a); break;
  case AST_CHOICE:
  case AST_OR:
  case AST_AND:
  case AST_NOT:
  case AST_COMPARE: compile_choice(compiler, node); break;
  case AST_MATCH:
    compile_value(compiler, node->a);
    compile_pattern(compiler, node->b);
    emit(compiler, OP_MATCH, 0, 0);
    break;
  case AST_CONCAT: emit(compiler, OP_CONCAT, 0, (int32_t)compile_list(compiler, node->a)); break;
  case AST_ARITHMETIC:
    compile_number(compiler, node->a);
    if (node->b) compile_number(compiler, node->b);
    emit(compiler, (AwkOp)node->detail, 0, 0);
    break;
  case AST_CALL:
  case AST_CALL_NAMED: compile_call(compiler, node); break;
  case AST_BUILTIN: compile_builtin(compiler, node); break;
  case AST_GETLINE: compile_getline(compiler, node); break;
  default: compile_assignment(compiler, node, true);
  }
}

static void compile_if(Compiler *compiler, const AwkNode *node) {
  Jumps done = NO_JUMPS;
  for (; node && node->kind == AST_IF; node = node->c) {
    Jumps otherwise = NO_JUMPS;
    compile_branch(compiler, node->a, false, &otherwise);
    compile_statement(compiler, node->b);
    if (node->c) emit_jump(compiler, OP_JUMP, 0, &done);
    land(compiler, otherwise);
  }
  compile_statement(compiler, node);
  land(compiler, done);
}

// The test comes last, so that each round takes one jump.
static void compile_loop(Compiler *compiler, const AwkNode *node, Scope *scope) {
  Jumps test = NO_JUMPS, again = NO_JUMPS;
  compile_statement(compiler, node->c);
  if (node->kind != AST_DO) emit_jump(compiler, OP_JUMP, 0, &test);
  int32_t body = here(compiler);
  compile_statement(compiler, node->b);
  land(compiler, scope->continues);
  compile_statement(compiler, node->d);
  land(compiler, test);
  if (node->a)
    compile_branch(compiler, node->a, true, &again);
  else
    emit_jump(compiler, OP_JUMP, 0, &again);
  aim(compiler, again, body);
  land(compiler, scope->breaks);
}

static void compile_for_in(Compiler *compiler, const AwkNode *node, Scope *scope) {
  compile_named(compiler, OP_ARRAY, node->c);
  emit(compiler, OP_KEYS, 0, 0);
  int32_t next = here(compiler);
  emit_jump(compiler, OP_NEXT_KEY, 0, &scope->breaks);
  compile_change(compiler, node->a, OP_STORE, 0, false);
  compile_statement(compiler, node->b);
  emit_jump(compiler, OP_JUMP, 0, &scope->continues);
  aim(compiler, scope->continues, next);
  land(compiler, scope->breaks);
  emit(compiler, OP_POP, 0, 0);
  emit(compiler, OP_POP, 0, 0);
}

// The subject stays on the stack until the end.
static void compile_switch(Compiler *compiler, const AwkNode *node, Scope *scope) {
  compile_value(compiler, node->a);
  bool has_default = false;
  for (AwkNode *label = node->b; label; label = label->next) {
    label->detail = NO_JUMPS;
    if (!label->a) continue;
    emit(compiler, OP_DUPLICATE, 0, 0);
    compile_pattern(compiler, label->a);
    bool is_pattern = label->a->kind == AST_REGEX ||
                      (label->a->kind == AST_CONSTANT &&
                       tag_of(compiler->program->globals.items[label->a->detail]) == TAG_REGEX);
    if (is_pattern) emit(compiler, OP_MATCH, 0, 0);
    if (is_pattern)
      emit_jump(compiler, OP_JUMP_IF, true, &label->detail);
    else
      emit_jump(compiler, OP_JUMP_COMPARE, IS_EQUAL, &label->detail);
  }
  Jumps otherwise = NO_JUMPS;
  emit_jump(compiler, OP_JUMP, 0, &otherwise);
  for (const AwkNode *label = node->b; label; label = label->next) {
    if (!label->a && has_default)
      awk_syntax_error(compiler->awk, label->position, "duplicate `default' in switch body");
    land(compiler, label->a || has_default ? label->detail : otherwise);
    has_default |= !label->a;
    compile_statement(compiler, label->b);
  }
  if (!has_default) land(compiler, otherwise);
  land(compiler, scope->breaks);
  emit(compiler, OP_POP, 0, 0);
}

static void compile_scope(Compiler *compiler, const AwkNode *node) {
  Scope scope = {compiler->scope, NO_JUMPS, NO_JUMPS, node->kind == AST_SWITCH};
  compiler->scope = &scope;
  if (node->kind == AST_SWITCH)
    compile_switch(compiler, node, &scope);
  else if (node->kind == AST_FOR_IN)
    compile_for_in(compiler, node, &scope);
  else
    compile_loop(compiler, node, &scope);
  compiler->scope = scope.outer;
}

static void compile_break(Compiler *compiler, const AwkNode *node) {
  bool is_break = node->kind == AST_BREAK;
  Scope *scope = compiler->scope;
  for (; scope && scope->is_switch && !is_break; scope = scope->outer) emit(compiler, OP_POP, 0, 0);
  if (scope)
    emit_jump(compiler, OP_JUMP, 0, is_break ? &scope->breaks : &scope->continues);
  else
    awk_syntax_error(compiler->awk, node->position, "`%s' is not allowed outside a loop",
                     is_break ? "break" : "continue");
}

static void compile_simple(Compiler *compiler, const AwkNode *node) {
  AwkOp op = (AwkOp)node->detail;
  bool in_rules = compiler->part == PART_MAIN || compiler->part == PART_COUNT;
  bool skips_file = op == OP_NEXT_FILE && compiler->part == PART_BEGIN_FILE;
  if ((op == OP_NEXT || op == OP_NEXT_FILE) && !in_rules && !skips_file)
    awk_syntax_error(compiler->awk, node->position, "`%s' used outside the rules for records",
                     op == OP_NEXT ? "next" : "nextfile");
  if (node->a)
    compile_value(compiler, node->a);
  else if (op == OP_RETURN)
    emit(compiler, OP_LOAD, 0, compiler->unassigned);
  emit(compiler, op, node->a != NULL, 0);
}

static void compile_rule(Compiler *compiler, const AwkNode *node) {
  Jumps skip = NO_JUMPS;
  if (node->c) {
    VarRef in_range = add_global(compiler, from_number(0));
    Jumps started = NO_JUMPS;
    emit(compiler, OP_LOAD, 0, in_range);
    emit_jump(compiler, OP_JUMP_IF, true, &started);
    compile_branch(compiler, node->a, false, &skip);
    land(compiler, started);
    compile_value(compiler, &(AwkNode){AST_NOT, .position = node->position, .a = node->c});
    emit(compiler, OP_SET_VARIABLE, 0, in_range);
  } else if (node->a) {
    compile_branch(compiler, node->a, false, &skip);
  }
  compile_statement(compiler, node->b);
  land(compiler, skip);
}

static void compile_statements(Compiler *compiler, const AwkNode *list) {
  for (; list; list = list->next) compile_statement(compiler, list);
}

// Accepts NULL.
static void compile_statement(Compiler *compiler, const AwkNode *node) {
  if (!node) return;
  compiler->position = node->position;
  switch (node->kind) {
  case AST_BLOCK: compile_statements(compiler, node->a); break;
  case AST_EXPRESSION:
    if (compile_assignment(compiler, node->a, false)) break;
    compile_value(compiler, node->a);
    emit(compiler, OP_POP, 0, 0);
    break;
  case AST_PRINT:
  case AST_PRINTF: {
    size_t count = compile_list(compiler, node->a);
    if (node->b) compile_value(compiler, node->b);
    emit(compiler, node->kind == AST_PRINT ? OP_PRINT : OP_PRINTF, count, node->detail);
    break;
  }
  case AST_IF: compile_if(compiler, node); break;
  case AST_BREAK:
  case AST_CONTINUE: compile_break(compiler, node); break;
  case AST_SIMPLE: compile_simple(compiler, node); break;
  case AST_DELETE: compile_named(compiler, OP_DELETE, node->a); break;
  case AST_RULE: compile_rule(compiler, node); break;
  default: compile_scope(compiler, node);
  }
}

static uint32_t compile_part(Compiler *compiler, const AwkList parts[PART_COUNT], AwkPart part) {
  uint32_t start = (uint32_t)here(compiler);
  compiler->part = part;
  compile_statements(compiler, parts[part].first);
  return start;
}

static uint32_t compile_hook(Compiler *compiler, const AwkList parts[PART_COUNT], AwkPart part) {
  if (!parts[part].first) return 0;
  uint32_t start = compile_part(compiler, parts, part);
  emit(compiler, OP_LEAVE_HOOK, 0, 0);
  return start;
}

static void compile_function(Compiler *compiler, AwkFunction *function) {
  Awk *awk = compiler->awk;
  if (map_get(&awk->program.global_names, str_from(function->name))) {
    awk_syntax_error(awk, function->position,
                     "function `%s' called with space between name and `(', or used as a variable",
                     function->name);
  }
  compiler->part = PART_COUNT;
  function->entry = (uint32_t)here(compiler);
  compile_statement(compiler, function->body);
  emit(compiler, OP_LOAD, 0, compiler->unassigned);
  emit(compiler, OP_RETURN, 0, 0);
  // There are never more values than instructions, since no loop leaves any behind.
  function->stack_needed = function->parameters + (uint32_t)here(compiler) - function->entry;
}

void awk_compile(Awk *awk, const AwkList parts[PART_COUNT]) {
  AwkProgram *program = &awk->program;
  Compiler state = {.awk = awk, .program = program}, *compiler = &state;
  compiler->zero = add_global(compiler, from_number(0));
  compiler->one = add_global(compiler, from_number(1));
  compiler->unassigned = add_global(compiler, VALUE_UNASSIGNED);

  compile_part(compiler, parts, PART_BEGIN);
  bool reads_input = false;
  for (int part = PART_MAIN; part < PART_COUNT; part++) reads_input |= parts[part].first != NULL;
  if (reads_input) {
    program->main_loop = (uint32_t)here(compiler);
    emit(compiler, OP_NEXT_RECORD, 0, 0);
    compile_part(compiler, parts, PART_MAIN);
    emit(compiler, OP_JUMP, 0, (int32_t)program->main_loop);
  }
  program->end = compile_part(compiler, parts, PART_END);
  emit(compiler, OP_HALT, 0, 0);
  program->begin_file = compile_hook(compiler, parts, PART_BEGIN_FILE);
  program->end_file = compile_hook(compiler, parts, PART_END_FILE);
  program->stack_needed = (uint32_t)here(compiler);
  for (size_t i = 0; i < program->functions.count; i++)
    compile_function(compiler, &program->functions.items[i]);
}
