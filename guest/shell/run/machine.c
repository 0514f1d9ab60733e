// The instruction loop.
#include "lib/text/glob.h"
#include "shell/expand/arith.h"
#include "shell/expand/expand.h"
#include "shell/run/run.h"
#include "shell/vars/vars.h"

static void set_role(Shell *sh, TextRole role) {
  Text *top = &vec_last(&sh->values);
  if (text_header(*top)->refs > 1) text_replace(top, sh_text(text_view(*top)));
  text_header(*top)->role = (uint8_t)role;
}

static void push_braces(Shell *sh, Text source) {
  if (sh_expand_braces(sh->heap, text_view(source), &sh->values)) return;
  sh_error(sh, "%.400s: %s", source, BRACES_TOO_LARGE);
  sh_abort(sh);
}

static void trace_arith(Shell *sh, const Arith *arith) {
  Text source = arith ? sh_arith_source(sh, arith) : text_retain(vec_last(&sh->values));
  Buf line = sh_trace_begin(sh);
  buf_printf(&line, "(( %s ))", source);
  sh_trace_end(sh, &line);
  text_release(source);
}

static void run_arith(Shell *sh, const Op *op) {
  if (UNLIKELY(option_on(sh, SET_XTRACE)) && op->flag >= ARITH_STATUS) trace_arith(sh, op->arith);
  int64_t value = 0;
  bool done = op->arith ? sh_arith_run(sh, op->arith, &value)
                        : sh_arith_text(sh, vec_last(&sh->values), &value);
  drop_values(sh, sh->values.count - (op->arith ? op->arith->operands : 1));
  if (op->flag == ARITH_STATUS) {
    if (!sh->divert) set_single_status(sh, !done || value == 0);
  } else if (op->flag == ARITH_TRUTH) {
    sh->truth = value == 0;
    if (done || sh->divert) return;
    sh->status = sh->divert_count = 1;
    sh->divert = DIVERT_BREAK;
  } else if (!done) {
    sh_abort_line(sh);
  } else if (op->flag == ARITH_PUSH) {
    push_value(sh, sh_text_int(value));
  } else {
    buf_int(&sh->letters, value);
    word_end_run(sh, op->flag == ARITH_QUOTED ? RUN_QUOTED : RUN_SPLIT);
  }
}

// Says whether the DEBUG trap runs first, after which the instruction comes again.
static bool start_debug_trap(Shell *sh, const Op *op) {
  if (sh->running_traps >> TRAP_DEBUG & 1) return false;
  if (sh->debugged) return sh->debugged = false;
  AstKind kind = op->ast->kind;
  bool is_stage = op[1].code == OP_FORK;
  if (kind != AST_SIMPLE && (op->code == OP_COMMAND || is_stage)) return false;
  if (kind == AST_FOR && top_frame(sh)->loop.next == top_frame(sh)->loop.count) return false;
  sh->pc = op;
  if (sh_start_trap(sh, TRAP_DEBUG)) return true;
  sh->pc = op + 1;
  return false;
}

static inline void start_command(Shell *sh, const Op *op) {
  sh->line = op->ast->line;
  if (LIKELY(!sh->running_traps)) {
    sh->command = op->ast;
    if (UNLIKELY(sh->command_program != sh->program)) {
      sh_program_release(sh->command_program);
      sh->command_program = program_retain(sh->program);
    }
  }
  if (UNLIKELY(trap_active(sh, TRAP_DEBUG)) && start_debug_trap(sh, op)) return;
  if (op->code == OP_COMMAND) {
    push_frame(sh, FRAME_COMMAND);
    sh->substitution_status = 0;
  }
  if (work_should_yield(6)) sh->divert = DIVERT_YIELD;
}

static void check(Shell *sh, bool had_error_trap) {
  if (UNLIKELY(sh->status != 0) && !sh->unchecked) {
    if (had_error_trap && sh_start_trap(sh, TRAP_ERR)) return;
    if (option_on(sh, SET_ERREXIT)) sh->divert = DIVERT_FAIL;
  }
  if (UNLIKELY(sh->task->pending) && !sh->divert) sh_take_signal(sh);
}

// For $_. Of name=(...) it is the name.
static Text take_last_word(Shell *sh, size_t base) {
  size_t last = sh->values.count - 1;
  if (LIKELY(!text_header(sh->values.items[last])->role)) return vec_pop(&sh->values);
  while (last > base && text_header(sh->values.items[last])->role != ROLE_ARRAY_START) last--;
  Str word = text_view(sh->values.items[last]);
  return sh_text(str_take(word, sh_name_length(word)));
}

static void finish_command(Shell *sh, bool checked) {
  const Frame *frame = top_frame(sh);
  bool had_error_trap = frame->had_error_trap;
  if (sh->values.count > frame->values)
    text_replace(&sh->last_argument, take_last_word(sh, frame->values));
  sh_pop_frame(sh);
  if (!checked) return;
  set_single_status(sh, sh->status);
  check(sh, had_error_trap);
}

static void trace_heading(Shell *sh, const Ast *command) {
  if (LIKELY(!option_on(sh, SET_XTRACE))) return;
  Buf line = sh_trace_begin(sh);
  sh_print_heading(&line, command);
  line.len -= command->kind == AST_CASE;
  sh_trace_end(sh, &line);
}

static bool next_word(Shell *sh, const Ast *loop) {
  Frame *frame = top_frame(sh);
  if (frame->loop.next == 0 && !is_name(text_view(loop->name))) {
    sh_error(sh, "`%s': not a valid identifier", loop->name);
    frame->status = 1;
    return false;
  }
  if (frame->loop.next == frame->loop.count) return false;
  const Text *words = sh->values.items + frame->values;
  trace_heading(sh, loop);
  const Var *var = table_get(sh->state.vars, loop->name);
  unsigned flags = var && var->flags & VAR_NAMEREF ? ASSIGN_NO_FOLLOW : 0;
  if (sh_assign(sh, loop->name, NULL, words[frame->loop.next++], flags)) return true;
  frame->status = 1;
  return false;
}

static bool matches_case(Shell *sh) {
  Text pattern = vec_pop(&sh->values), subject = vec_last(&sh->values);
  bool matches = glob_match(text_view(pattern), text_view(subject),
                            sh_match_flags(sh) | sh_bytes_flag(sh, subject));
  text_release(pattern);
  return matches;
}

static void start_loop(Shell *sh, const Op *end) {
  Frame *frame = push_frame(sh, FRAME_LOOP);
  frame->resume = end;
  frame->loop.next = frame->loop.count = 0;
  sh->loops++;
}

static void end_time(Shell *sh, bool portable) {
  sh_print_time(sh, clock_now() - top_frame(sh)->started, portable);
  sh_pop_frame(sh);
}

static inline void jump_if(Shell *sh, const Op *op, bool condition) {
  if (condition) sh->pc = op + 1 + op->number;
}

void sh_execute(Shell *sh) {
  while (LIKELY(!sh->divert)) {
    const Op *op = sh->pc++;
    switch ((OpCode)op->code) {
    case OP_PUSH: push_value(sh, text_retain(op->text)); break;
    case OP_PUSH_VARIABLE: sh_push_variable(sh, op->param, op->flag); break;
    case OP_PUSH_FIELDS: sh_push_fields(sh, op->param); break;
    case OP_PUSH_BRACES: push_braces(sh, op->text); break;
    case OP_POP: text_release(vec_pop(&sh->values)); break;
    case OP_ROLE: set_role(sh, op->flag); break;
    case OP_WORD_BEGIN: word_begin(sh); break;
    case OP_WORD_END: sh_word_end(sh, op->flag); break;
    case OP_TEXT: word_add(sh, text_view(op->text), op->flag); break;
    case OP_DROP_EMPTY: sh_drop_empty_run(sh); break;
    case OP_TILDE: sh_expand_tilde(sh, op->text); break;
    case OP_PARAM: jump_if(sh, op, !sh_expand_param(sh, op->param, op->flag)); break;
    case OP_PARAM_MISSING: sh_param_missing(sh, op->param, op->flag); break;
    case OP_COLLECT: sh_collect(sh, op->flag); break;
    case OP_ARITH: run_arith(sh, op); break;
    case OP_FAIL:
      sh_error(sh, "%s", op->text);
      sh_abort(sh);
      break;
    case OP_STOP: sh->divert = DIVERT_STOP; break;

    case OP_LINE:
    case OP_COMMAND: start_command(sh, op); break;
    case OP_TRACE: trace_heading(sh, op->ast); break;
    case OP_EXTEND: sh_extend(sh, op->text); break;
    case OP_ASSIGN: sh_run_assign(sh, op->assign, op->flag); break;
    case OP_REDIRECT: jump_if(sh, op, !sh_redirect(sh, op->redirect, op->flag)); break;
    case OP_RUN:
      if (sh->shortcut) {
        sh_end_shortcut(sh);
      } else {
        sh_run_simple(sh);
      }
      break;
    case OP_COPY_INPUT: sh_copy_input(sh); break;
    case OP_FINISH: finish_command(sh, op->flag); break;
    case OP_CHECK: check(sh, true); break;
    case OP_STATUS: sh->status = 0; break;
    case OP_NEGATION:
      push_frame(sh, FRAME_NEGATION);
      sh->unchecked += !op->flag || option_on(sh, SET_ERREXIT);
      break;
    case OP_NEGATE:
      sh_pop_frame(sh);
      sh->status = !sh->status;
      break;
    case OP_UNCHECKED: sh->unchecked += op->number; break;
    case OP_DEFINE:
      sh->status = sh_define_function(sh, sh->program, op) ? 0 : sh->divert ? sh->status : 1;
      jump_if(sh, op, true);
      break;
    case OP_RETURN: sh_return(sh); break;
    case OP_EVAL: sh_start_source(sh, SOURCE_EVAL, text_retain(op->text)); break;
    case OP_NEXT_LINE: sh_next_line(sh); break;
    case OP_FORK: sh_fork(sh, op); break;
    case OP_FORK_END: sh_fork_end(sh); break;
    case OP_JOIN:
      if (sh_join(sh, (size_t)op->number)) check(sh, true);
      break;
    case OP_TIME: push_frame(sh, FRAME_TIME)->started = clock_now(); break;
    case OP_TIME_END: end_time(sh, op->flag); break;

    case OP_JUMP: jump_if(sh, op, true); break;
    case OP_JUMP_IF_STATUS: jump_if(sh, op, (sh->status == 0) == op->flag); break;
    case OP_JUMP_IF_TRUTH: jump_if(sh, op, (sh->truth == 0) == op->flag); break;
    case OP_JUMP_IF_NO_BRACES: jump_if(sh, op, !option_on(sh, SET_BRACEEXPAND)); break;
    case OP_JUMP_IF_NO_WORDS: jump_if(sh, op, sh->values.count == top_frame(sh)->values); break;
    case OP_JUMP_IF_ASSOC:
      jump_if(sh, op,
              sh_is_associative(sh, op->text) &&
                  !(op->flag && shopt_on(sh, SHOPT_assoc_expand_once)));
      break;
    case OP_LOOP: start_loop(sh, op + 1 + op->number); break;
    case OP_LOOP_WORDS: top_frame(sh)->loop.count = sh->values.count - top_frame(sh)->values; break;
    case OP_FOR: jump_if(sh, op, !next_word(sh, op->ast)); break;
    case OP_SELECT: jump_if(sh, op, !sh_select(sh, op->ast)); break;
    case OP_LOOP_AGAIN:
      top_frame(sh)->status = sh->status;
      jump_if(sh, op, true);
      if (work_should_yield(2)) sh->divert = DIVERT_YIELD;
      break;
    case OP_LOOP_END:
      sh->status = top_frame(sh)->status;
      sh_pop_frame(sh);
      break;
    case OP_MATCH: jump_if(sh, op, matches_case(sh)); break;
    case OP_TEST: sh_test(sh, op); break;
    case OP_TEST_SET: sh->truth = !op->flag; break;
    case OP_TEST_NOT: sh->truth = !sh->truth; break;
    case OP_TEST_END: set_single_status(sh, sh->truth); break;
    }
  }
  if (sh->divert == DIVERT_WAIT) sh->pc--;
}

Step sh_step(Task *task) {
  Shell *sh = task->state;
  // A signal that is caught only for the EXIT trap's sake does not wait for a command to end.
  if (task->pending & ~sh->active_traps && !sh->replaced) sh_take_signal(sh);
  for (;;) {
    sh_execute(sh);
    Divert divert = sh->divert;
    if (divert == DIVERT_DONE || work.interrupted) {
      task->status = sh->status;
      return STEP_DONE;
    }
    if (divert == DIVERT_WAIT || divert == DIVERT_YIELD) {
      sh->divert = DIVERT_NONE;
      return divert == DIVERT_WAIT ? STEP_WAIT : STEP_MORE;
    }
    sh_unwind(sh);
  }
}
