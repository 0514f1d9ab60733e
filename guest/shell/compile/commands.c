// Compiles commands.
#include "shell/compile/compiler.h"
#include "utilities/test.h"

static void emit_command(Compiler *compiler, const Ast *command);

static void emit_list(Compiler *compiler, const Ast *list) {
  if (!list) emit(compiler, OP_STATUS, 0, NULL);
  for (; list; list = list->next) emit_command(compiler, list);
}

// `set -e` and the ERR trap ignore what fails between a step of 1 and one of -1.
static void emit_unchecked(Compiler *compiler, int step) {
  emit(compiler, OP_UNCHECKED, 0, NULL)->number = step;
}

static void emit_condition_list(Compiler *compiler, const Ast *list) {
  emit_unchecked(compiler, 1);
  emit_list(compiler, list);
  emit_unchecked(compiler, -1);
}

// Gives the jumps that are taken if one fails.
static Jumps emit_redirects(Compiler *compiler, const Redirect *redirects) {
  Jumps failed = 0;
  for (const Redirect *redirect = redirects; redirect; redirect = redirect->next) {
    emit(compiler, OP_PUSH, 0, NULL);
    sh_emit_word(compiler, redirect->body ? redirect->body : redirect->target,
                 redirect->kind >= REDIRECT_STRING ? USE_STRING : USE_FIELDS);
    // A document can be long, so it is not made into a string first.
    bool left_open = redirect->body && vec_last(&compiler->code).code == OP_WORD_END;
    compiler->code.count -= left_open;
    emit(compiler, OP_REDIRECT, left_open, redirect);
    failed = link_jump(compiler, failed);
  }
  return failed;
}

// Whether it is name=$name..., which can grow the value in place.
static bool extends_itself(const Assign *assign) {
  const Part *first = assign->value->parts;
  return !assign->subscript && !assign->append && first && first->next &&
         first->kind == PART_PARAM && param_is_plain(first->param) &&
         strcmp(first->param->name, assign->name) == 0;
}

static void emit_assigns(Compiler *compiler, const Assign *assigns, bool words_follow) {
  for (const Assign *assign = assigns; assign; assign = assign->next) {
    if (assign->subscript) sh_emit_word(compiler, assign->subscript, USE_STRING);
    if (assign->compound) {
      emit(compiler, OP_PUSH, 0, NULL);
      sh_emit_items(compiler, assign, ARRAY_AS_IT_IS);
    } else if (!words_follow && extends_itself(assign)) {
      sh_emit_part(compiler, assign->value->parts);
      sh_emit_word(compiler, &(Word){.parts = assign->value->parts->next}, USE_STRING);
      emit(compiler, OP_EXTEND, 0, assign->name);
    } else {
      sh_emit_word(compiler, assign->value, USE_STRING);
    }
    emit(compiler, OP_ASSIGN, words_follow, assign);
  }
}

// Redirections come first, unless there are no words. Returns the jumps for one that fails.
static Jumps emit_assigns_and_redirects(Compiler *compiler, const Ast *command) {
  bool may_vanish =
      command->words && command->assigns && command->redirects && !word_literal(command->words);
  if (!command->words) emit_assigns(compiler, command->assigns, false);
  Jumps to_assigns = may_vanish ? emit_jump(compiler, OP_JUMP_IF_NO_WORDS, 0, 0) : 0;
  size_t redirects = compiler->code.count;
  Jumps failed = emit_redirects(compiler, command->redirects);
  Jumps done = may_vanish ? emit_jump(compiler, OP_JUMP_IF_NO_WORDS, 0, 0) : 0;
  land(compiler, to_assigns);
  if (command->words) emit_assigns(compiler, command->assigns, true);
  if (may_vanish) {
    Op *back = emit(compiler, OP_JUMP_IF_NO_WORDS, 0, NULL);
    back->number = (int32_t)redirects - (int32_t)compiler->code.count;
  }
  land(compiler, done);
  return failed;
}

static void emit_simple(Compiler *compiler, const Ast *command, OpCode action, bool checked) {
  emit(compiler, OP_COMMAND, 0, command);
  for (const Word *word = command->words; word; word = word->next) {
    if (word->compound) {
      sh_emit_array_argument(compiler, command, word->compound);
    } else if (word != command->words && str_equal(command->words->source, STR("unset"))) {
      sh_emit_reference(compiler, word, USE_FIELDS);
    } else {
      sh_emit_word(compiler, word, USE_FIELDS);
    }
  }
  Jumps failed = emit_assigns_and_redirects(compiler, command);
  emit(compiler, action, 0, NULL);
  land(compiler, failed);
  emit(compiler, OP_FINISH, checked, NULL);
}

static Jumps begin_fork(Compiler *compiler, ForkKind kind, const Ast *command) {
  emit(compiler, OP_FORK, kind, command);
  return link_jump(compiler, 0);
}

static void end_fork(Compiler *compiler, Jumps over) {
  emit(compiler, OP_FORK_END, 0, NULL);
  land(compiler, over);
}

static void emit_redirected(Compiler *compiler, const Ast *command,
                            void (*emit_body)(Compiler *, const Ast *)) {
  if (!command->redirects) {
    emit_body(compiler, command);
    return;
  }
  emit(compiler, OP_COMMAND, 0, command);
  Jumps failed = emit_redirects(compiler, command->redirects);
  emit_body(compiler, command);
  emit(compiler, OP_FINISH, false, NULL);
  Jumps done = emit_jump(compiler, OP_JUMP, 0, 0);
  land(compiler, failed);
  emit(compiler, OP_FINISH, true, NULL);
  land(compiler, done);
}

static void emit_body_list(Compiler *compiler, const Ast *command) {
  emit_list(compiler, command->body);
}

// One command in a subshell, which is the only one that a ( ) there needs.
static void emit_forked(Compiler *compiler, ForkKind kind, const Ast *owner, const Ast *command) {
  Jumps over = begin_fork(compiler, kind, owner);
  if (command->kind == AST_SIMPLE) {
    emit_simple(compiler, command, OP_RUN, false);
  } else if (command->kind == AST_SUBSHELL && kind != FORK_LAST_STAGE) {
    emit_redirected(compiler, command, emit_body_list);
  } else {
    emit_command(compiler, command);
  }
  end_fork(compiler, over);
}

void sh_emit_substitution(Compiler *compiler, ForkKind kind, const Ast *list) {
  Jumps over = begin_fork(compiler, kind, NULL);
  const Redirect *redirect = list ? list->redirects : NULL;
  if (redirect && !redirect->next && redirect->kind == REDIRECT_READ && redirect->fd == 0 &&
      !list->next && list->kind == AST_SIMPLE && !list->words && !list->assigns) {
    emit_simple(compiler, list, OP_COPY_INPUT, false);
  } else {
    emit_list(compiler, list);
  }
  end_fork(compiler, over);
}

static void emit_pipeline(Compiler *compiler, const Ast *pipeline) {
  int count = 0;
  for (const Ast *stage = pipeline->body; stage; stage = stage->next, count++) {
    emit(compiler, OP_LINE, 0, stage);
    emit_forked(compiler, stage->next ? FORK_STAGE : FORK_LAST_STAGE, stage, stage);
  }
  emit(compiler, OP_JOIN, 0, NULL)->number = count;
}

static void emit_and_or(Compiler *compiler, const Ast *chain) {
  for (const Ast *command = chain->body; command; command = command->next) {
    Jumps skip = 0;
    if (command->joiner) skip = emit_jump(compiler, OP_JUMP_IF_STATUS, command->joiner == '|', 0);
    if (command->next) emit_unchecked(compiler, 1);
    emit_command(compiler, command);
    if (command->next) emit_unchecked(compiler, -1);
    land(compiler, skip);
  }
}

static void emit_if(Compiler *compiler, const Ast *command) {
  Jumps done = 0;
  const Ast *branch = command->body;
  for (; branch && branch->test; branch = branch->next) {
    emit_condition_list(compiler, branch->test);
    Jumps skip = emit_jump(compiler, OP_JUMP_IF_STATUS, false, 0);
    emit_list(compiler, branch->body);
    done = emit_jump(compiler, OP_JUMP, 0, done);
    land(compiler, skip);
  }
  emit_list(compiler, branch ? branch->body : NULL);
  land(compiler, done);
}

static void emit_loop_arith(Compiler *compiler, const Ast *loop, const Word *word) {
  if (!word->parts) return;
  emit(compiler, OP_LINE, 0, loop);
  sh_emit_arith(compiler, word, ARITH_TRUTH);
}

static void emit_loop(Compiler *compiler, const Ast *loop) {
  Jumps done = emit_jump(compiler, OP_LOOP, 0, 0);
  size_t top = compiler->code.count;
  if (loop->kind == AST_WHILE || loop->kind == AST_UNTIL) {
    emit_condition_list(compiler, loop->test);
    done = emit_jump(compiler, OP_JUMP_IF_STATUS, loop->kind == AST_UNTIL, done);
  } else if (loop->kind == AST_ARITH_FOR) {
    const Word *start = loop->words, *test = start->next, *step = test->next;
    emit_loop_arith(compiler, loop, start);
    Jumps first_time = emit_jump(compiler, OP_JUMP, 0, 0);
    top = compiler->code.count;
    emit_loop_arith(compiler, loop, step);
    land(compiler, first_time);
    emit_loop_arith(compiler, loop, test);
    if (test->parts) done = emit_jump(compiler, OP_JUMP_IF_TRUTH, false, done);
  } else {
    for (const Word *word = loop->words; word; word = word->next)
      sh_emit_word(compiler, word, USE_FIELDS);
    emit(compiler, OP_LOOP_WORDS, 0, NULL);
    top = compiler->code.count;
    emit(compiler, OP_LINE, 0, loop);
    emit(compiler, loop->kind == AST_FOR ? OP_FOR : OP_SELECT, 0, loop);
    done = link_jump(compiler, done);
  }
  emit_list(compiler, loop->body);
  Op *again = emit(compiler, OP_LOOP_AGAIN, 0, NULL);
  again->number = (int32_t)top - (int32_t)compiler->code.count;
  land(compiler, done);
  emit(compiler, OP_LOOP_END, 0, NULL);
}

static void emit_case(Compiler *compiler, const Ast *command) {
  emit(compiler, OP_LINE, 0, command);
  emit(compiler, OP_TRACE, 0, command);
  sh_emit_word(compiler, command->words, USE_STRING);
  Jumps done = 0, falling = 0;
  // After a ;;& the tests go on, and the truth records that a clause has run.
  emit(compiler, OP_TEST_SET, false, NULL);
  for (const Ast *clause = command->body; clause; clause = clause->next) {
    Jumps matched = falling;
    for (const Word *pattern = clause->words; pattern; pattern = pattern->next) {
      sh_emit_word(compiler, pattern, USE_PATTERN);
      matched = emit_jump(compiler, OP_MATCH, 0, matched);
    }
    Jumps skip = emit_jump(compiler, OP_JUMP, 0, 0);
    land(compiler, matched);
    emit_list(compiler, clause->body);
    falling = clause->variant == '&' ? emit_jump(compiler, OP_JUMP, 0, 0) : 0;
    if (clause->variant == ';') done = emit_jump(compiler, OP_JUMP, 0, done);
    if (clause->variant == '|') emit(compiler, OP_TEST_SET, true, NULL);
    land(compiler, skip);
  }
  done = emit_jump(compiler, OP_JUMP_IF_TRUTH, true, done);
  emit(compiler, OP_STATUS, 0, NULL);
  land(compiler, done);
  land(compiler, falling);
  emit(compiler, OP_POP, 0, NULL);
}

static void emit_test(Compiler *compiler, const Ast *test) {
  const Word *left = test->words, *right = left->next;
  if (!right) {
    (test->name[1] == 'v' ? sh_emit_reference : sh_emit_word)(compiler, left, USE_STRING);
    emit(compiler, OP_TEST, TEST_UNARY, test)->number = (unsigned char)test->name[1];
    return;
  }
  TestBinary binary = test_binary_operator(text_view(test->name));
  bool is_regex = binary == TEST_NOT_BINARY;
  if (binary >= TEST_EQ && binary <= TEST_GE) {
    sh_emit_reference(compiler, left, USE_STRING);
    sh_emit_reference(compiler, right, USE_STRING);
  } else {
    bool is_pattern = binary == TEST_SAME_TEXT || binary == TEST_OTHER_TEXT;
    sh_emit_word(compiler, left, USE_STRING);
    sh_emit_word(compiler, right, is_regex ? USE_REGEX : is_pattern ? USE_PATTERN : USE_STRING);
  }
  emit(compiler, OP_TEST, is_regex ? TEST_REGEX : TEST_BINARY, test)->number = (int32_t)binary;
}

static void emit_condition(Compiler *compiler, const Ast *condition) {
  if (condition->kind == AST_TEST) {
    emit_test(compiler, condition);
    return;
  }
  Jumps decided = 0;
  for (const Ast *term = condition->body; term; term = term->next) {
    if (term->joiner) decided = emit_jump(compiler, OP_JUMP_IF_TRUTH, term->joiner == '|', decided);
    emit_condition(compiler, term);
  }
  land(compiler, decided);
  if (condition->kind == AST_NOT) emit(compiler, OP_TEST_NOT, 0, NULL);
}

static void emit_function(Compiler *compiler, const Ast *function) {
  emit(compiler, OP_DEFINE, 0, function);
  Jumps over = link_jump(compiler, 0);
  emit_command(compiler, function->body);
  emit(compiler, OP_RETURN, 0, NULL);
  land(compiler, over);
}

static void emit_subshell(Compiler *compiler, const Ast *command) {
  emit(compiler, OP_LINE, 0, command);
  Jumps over = begin_fork(compiler, FORK_SUBSHELL, command);
  emit_list(compiler, command->body);
  end_fork(compiler, over);
  emit(compiler, OP_JOIN, 0, NULL)->number = 1;
}

static bool has_commands_within(const Ast *command) {
  return command->kind == AST_GROUP || (command->kind >= AST_IF && command->kind <= AST_CASE);
}

static void emit_compound(Compiler *compiler, const Ast *command) {
  switch ((AstKind)command->kind) {
  case AST_PIPELINE: emit_pipeline(compiler, command); break;
  case AST_SUBSHELL: emit_subshell(compiler, command); break;
  case AST_AND_OR: emit_and_or(compiler, command); break;
  case AST_NOT:
    emit(compiler, OP_NEGATION, command->body && has_commands_within(command->body), NULL);
    emit_list(compiler, command->body);
    emit(compiler, OP_NEGATE, 0, NULL);
    break;
  case AST_TIME:
    emit(compiler, OP_TIME, 0, NULL);
    emit_list(compiler, command->body);
    emit(compiler, OP_TIME_END, command->variant == 'p', NULL);
    break;
  case AST_BACKGROUND:
    emit(compiler, OP_LINE, 0, command->body);
    emit_forked(compiler, FORK_BACKGROUND, command, command->body);
    break;
  case AST_COPROCESS: emit_forked(compiler, FORK_COPROCESS, command, command->body); break;
  case AST_IF: emit_if(compiler, command); break;
  case AST_WHILE:
  case AST_UNTIL:
  case AST_FOR:
  case AST_SELECT:
  case AST_ARITH_FOR: emit_loop(compiler, command); break;
  case AST_CASE: emit_case(compiler, command); break;
  case AST_FUNCTION: emit_function(compiler, command); break;
  case AST_ARITH:
    emit(compiler, OP_LINE, 0, command);
    sh_emit_arith(compiler, command->words, ARITH_STATUS);
    emit(compiler, OP_CHECK, 0, NULL);
    break;
  case AST_CONDITION:
    emit(compiler, OP_LINE, 0, command);
    emit_condition(compiler, command);
    emit(compiler, OP_TEST_END, 0, NULL);
    emit(compiler, OP_CHECK, 0, NULL);
    break;
  default: emit_list(compiler, command->body);
  }
}

static void emit_command(Compiler *compiler, const Ast *command) {
  if (command->kind == AST_SIMPLE) {
    emit_simple(compiler, command, OP_RUN, true);
  } else {
    emit_redirected(compiler, command, emit_compound);
  }
}

void sh_compile_commands(Program *program, const Ast *list, bool extglob) {
  Compiler compiler = {.program = program, .extglob = extglob};
  vec_reserve(&sh_heap, &compiler.code, 16);
  emit_list(&compiler, list);
  emit(&compiler, OP_NEXT_LINE, 0, NULL);
  program->code = compiler.code.items;
}
