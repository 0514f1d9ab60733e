// Entering and leaving functions, sources and loops.
#include "shell/builtins/builtins.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

Text sh_name_main;

static const Op next_line_op = {.code = OP_NEXT_LINE}, return_op = {.code = OP_RETURN};

Caller *sh_push_caller(Shell *sh, Text name, Text file) {
  Caller *caller = heap_alloc(&sh_heap, sizeof *caller);
  *caller = (Caller){1, sh->caller, name, text_retain(file), sh->line, false, false};
  return sh->caller = caller;
}

void sh_release_caller(Caller *caller) {
  for (Caller *outer; caller && --caller->refs == 0; caller = outer) {
    outer = caller->outer;
    text_release(caller->name);
    text_release(caller->file);
    heap_free(&sh_heap, caller);
  }
}

static void pop_caller(Shell *sh) {
  Caller *caller = sh->caller;
  sh->caller = caller->outer;
  if (sh->caller) sh->caller->refs++;
  sh_release_caller(caller);
}

static Frame *enter(Shell *sh, FrameKind kind, const char *name) {
  if (++sh->depth > DEPTH_MAX)
    work_hit_limit(AMLA_LIMIT_RECURSION,
                   "recursion limit of %d nested calls reached in `%.100s' on line %d", DEPTH_MAX,
                   name, sh->line);
  Frame *frame = push_frame(sh, kind);
  frame->resume = sh->pc;
  frame->call.program = sh->program;
  frame->call.line = sh->line;
  frame->call.loops = sh->loops;
  frame->call.function_level = sh->function_level;
  frame->call.hidden_traps = 0;
  frame->call.saved_options = 0;
  frame->call.source = NULL;
  sh->program = NULL;
  return frame;
}

static void hide_trap(Shell *sh, Frame *frame, int trap) {
  frame->call.hidden_traps |= sh->active_traps & UINT64_C(1) << trap;
  sh->active_traps &= ~(UINT64_C(1) << trap);
}

static void give_arguments(Shell *sh, Frame *frame, const Text *arguments, size_t count) {
  frame->has_arguments = true;
  frame->call.arguments = sh->arguments;
  sh->arguments.items = NULL;
  sh_set_arguments(sh, arguments, count);
}

static bool passes_funcnest(Shell *sh, const char *name) {
  Text limit = sh_get(sh, sh_name_funcnest);
  int64_t most, calls = 0;
  if (!limit || !sh_parse_int(limit, &most) || most <= 0) return false;
  for (const Caller *caller = sh->caller; caller; caller = caller->outer)
    calls += !caller->is_script;
  if (calls < most) return false;
  sh_error(sh, "%s: maximum function nesting level exceeded (%s)", name, limit);
  return !sh_abort_line(sh);
}

void sh_call_function(Shell *sh, Text name, const Function *function, const Text *arguments,
                      size_t count) {
  if (passes_funcnest(sh, name)) return;
  Frame *frame = enter(sh, FRAME_CALL, name);
  give_arguments(sh, frame, arguments, count);
  sh_push_caller(sh, text_retain(name), function->file);
  frame->has_scope = true;
  sh->function_level = ++sh->level;
  sh->loops = 0;
  sh->program = program_retain(function->program);
  sh->pc = function->code;
  if (!option_on(sh, SET_ERRTRACE)) hide_trap(sh, frame, TRAP_ERR);
  if (!option_on(sh, SET_FUNCTRACE) && !function->traced) {
    hide_trap(sh, frame, TRAP_DEBUG);
    hide_trap(sh, frame, TRAP_RETURN);
  } else if (trap_active(sh, TRAP_DEBUG)) {
    sh->line = function->ast->body->line;
    if (sh_start_trap(sh, TRAP_DEBUG)) top_frame(sh)->call.source->at_entry = true;
  }
}

void sh_start_source(Shell *sh, SourceKind kind, Text text) {
  static const char *const names[] = {"script", "eval", "source", "trap"};
  if (strlen(text) != text_len(text)) {
    Buf clean = {.heap = sh->heap};
    sh_append_without_nuls(&clean, text_view(text));
    text_replace(&text, sh_text_take(&clean));
  }
  Source *source = heap_alloc(sh->heap, sizeof *source);
  bool continues_line = kind == SOURCE_EVAL || kind == SOURCE_TRAP;
  *source = (Source){.kind = kind, .text = text, .line = continues_line ? sh->line : 1};
  Frame *frame = enter(sh, FRAME_SOURCE, names[kind]);
  frame->call.source = source;
  frame->status = sh->status;
  sh->pc = &next_line_op;
}

void sh_start_file(Shell *sh, Text text, Text path, const Text *arguments, size_t count) {
  sh_start_source(sh, SOURCE_FILE, text);
  sh_push_caller(sh, sh_text(STR("source")), path);
  if (count) give_arguments(sh, top_frame(sh), arguments, count);
  if (!option_on(sh, SET_FUNCTRACE)) hide_trap(sh, top_frame(sh), TRAP_DEBUG);
}

static void leave(Shell *sh, const Frame *frame) {
  Source *source = frame->call.source;
  if (!source || source->kind == SOURCE_FILE) pop_caller(sh);
  if (source) {
    if (source->kind == SOURCE_TRAP) {
      sh->running_traps &= ~(UINT64_C(1) << source->trap);
      vec_free(sh->heap, &sh->pipe_status.stages);
      sh->pipe_status = source->pipe_status;
    }
    text_release(source->text);
    file_release(source->input);
    heap_free(sh->heap, source);
  }
  if (frame->has_arguments && sh->arguments.were_set && !sh->function_level) {
    sh_array_release(frame->call.arguments.items);
  } else if (frame->has_arguments) {
    sh_array_release(sh->arguments.items);
    sh->arguments = frame->call.arguments;
  }
  if (frame->call.saved_options) sh->options = frame->call.saved_options & ~(uint32_t)SAVED_OPTIONS;
  sh_program_release(sh->program);
  sh->program = frame->call.program;
  sh->pc = frame->resume;
  sh->line = frame->call.line;
  sh->loops = frame->call.loops;
  sh->function_level = frame->call.function_level;
  sh->active_traps |= frame->call.hidden_traps;
  sh->depth--;
}

void sh_pop_frame(Shell *sh) {
  const Frame *frame = &vec_pop(&sh->frames);
  drop_values(sh, frame->values);
  drop_words(sh, frame->words);
  if (sh->saved_fds.count > frame->saved_fds) sh_restore_fds(sh, frame->saved_fds);
  if (sh->children.count > frame->children) sh_drop_children(sh, frame->children);
  if (frame->has_scope) sh_pop_scope(sh, frame->locals);
  sh->unchecked = frame->unchecked;
  if (frame->kind == FRAME_LOOP) sh->loops--;
  if (frame->kind >= FRAME_CALL) leave(sh, frame);
}

static void end_trap(Shell *sh, int trap) {
  const Frame *frame = top_frame(sh);
  bool at_entry = frame->call.source->at_entry;
  sh->status = frame->status;
  sh_pop_frame(sh);
  if (trap == TRAP_EXIT) sh->divert = DIVERT_EXIT;
  if (trap == TRAP_ERR && option_on(sh, SET_ERREXIT)) sh->divert = DIVERT_FAIL;
  if (trap == TRAP_DEBUG) sh->debugged = !at_entry && trap_active(sh, TRAP_DEBUG);
  if (!sh->divert && trap < SIGNAL_COUNT) sh_take_signal(sh);
}

void sh_return(Shell *sh) {
  Frame *frame = top_frame(sh);
  const Source *source = frame->call.source;
  if (source && source->kind == SOURCE_SCRIPT) {
    sh->divert = DIVERT_EXIT;
  } else if (source && source->kind == SOURCE_TRAP) {
    end_trap(sh, source->trap);
  } else if (UNLIKELY(trap_active(sh, TRAP_RETURN)) && is_returnable(frame) && !frame->returning) {
    frame->returning = true;
    sh->pc = &return_op;
    sh_start_trap(sh, TRAP_RETURN);
  } else {
    sh_pop_frame(sh);
  }
}

static void report_syntax_error(Shell *sh, const Source *source, const Parser *parser) {
  const char *origin = source->kind == SOURCE_EVAL ? "eval: " : "";
  sh->line = parser->error_line;
  sh_error(sh, "%s%s", origin, parser->error);
  if (parser->error_source.len) sh_error(sh, "%s`%.*s'", origin, STR_ARG(parser->error_source));
  if (str_find(text_view(source->text), STR("\r\n")))
    sh_error(sh, "the script has Windows line endings (CRLF), which bash does not accept");
  sh->status = 2;
  if (option_on(sh, SET_POSIX)) sh_fatal(sh, 2);
}

static const Ast *parse_line(Shell *sh, Source *source, Program *program) {
  bool has_aliases = shopt_on(sh, SHOPT_expand_aliases) || option_on(sh, SET_POSIX);
  Parser parser = {.text = text_view(source->text),
                   .owner = source->text,
                   .at = source->at,
                   .counted = source->at,
                   .line = source->line,
                   .program = program,
                   .aliases = has_aliases ? sh->state.aliases : NULL,
                   .extglob = shopt_on(sh, SHOPT_extglob)};
  const Ast *list = sh_parse_line(&parser);
  if (option_on(sh, SET_VERBOSE))
    err_printf(sh->task, "%.*s", STR_ARG(parser_since(&parser, source->at)));
  work_spend((uint32_t)((parser.at - source->at) / 2));
  source->line = sh_parser_line(&parser);
  source->at = parser.at;
  if (parser.spliced) text_replace(&source->text, parser.spliced);
  if (parser.unfinished) {
    sh->line = source->line;
    sh_error(sh, "warning: here-document delimited by end-of-file (wanted `%s')",
             parser.unfinished->delimiter);
  }
  if (parser.error) report_syntax_error(sh, source, &parser);
  source->has_run |= list || parser.error;
  return list;
}

// Brings the source and its input to whichever of their places is further on.
static void follow_input(Shell *sh, Source *source) {
  if (!source->input) return;
  Str unread;
  size_t len = text_len(source->text), unparsed = len - source->at;
  file_peek_all(sh->task, source->input, &unread);
  if (unread.len < unparsed) source->at = len - unread.len;
  if (unread.len > unparsed) file_consume(source->input, unread.len - unparsed);
}

void sh_next_line(Shell *sh) {
  Source *source = top_frame(sh)->call.source;
  sh->pc = &next_line_op;
  sh_program_release(sh->program);
  follow_input(sh, source);
  sh->program = source->at < text_len(source->text) ? sh_program_create() : NULL;
  const Ast *list = sh->program ? parse_line(sh, source, sh->program) : NULL;
  follow_input(sh, source);
  if (!list) {
    if (!source->has_run) sh->status = 0;
    if (!sh->divert) sh_return(sh);
  } else if (!option_on(sh, SET_NOEXEC)) {
    sh_compile_commands(sh->program, list, shopt_on(sh, SHOPT_extglob));
    sh->pc = sh->program->code;
  }
  if (!sh->divert && work_should_yield(10)) sh->divert = DIVERT_YIELD;
}

static void exit_shell(Shell *sh) {
  bool first_time = !sh->exiting;
  sh->exiting = true;
  sh->divert = DIVERT_DONE;
  if (!first_time || !trap_active(sh, TRAP_EXIT)) return;
  // A signal may have come while an instruction was waiting.
  if (sh->process.task) {
    task_detach(sh->process.task);
    sh_pop_frame(sh);
  }
  file_release(sh->pipe);
  sh->process.task = NULL;
  sh->pipe = NULL;
  sh->resuming = false;
  sh->unchecked = 0;
  if (sh_start_trap(sh, TRAP_EXIT)) sh->divert = DIVERT_NONE;
}

// Says whether the frame is where the `divert` ends, and if so goes on from there.
static bool catch_divert(Shell *sh, Frame *frame, Divert divert) {
  if (divert == DIVERT_RETURN) {
    if (!is_returnable(frame)) return false;
    sh->pc = &return_op;
  } else if (divert == DIVERT_ABORT) {
    if (frame->kind != FRAME_SOURCE || is_subshell(sh)) return false;
    sh->pc = &next_line_op;
  } else {
    if (frame->kind != FRAME_LOOP || --sh->divert_count > 0) return false;
    frame->status = sh->status;
    set_single_status(sh, sh->status);
    sh->pc = divert == DIVERT_BREAK ? frame->resume : frame->resume - 1;
  }
  drop_values(sh, frame->values + (frame->kind == FRAME_LOOP ? frame->loop.count : 0));
  drop_words(sh, frame->words);
  sh->unchecked = frame->unchecked;
  return true;
}

// With each function goes the command that called it.
static void leave_functions(Shell *sh) {
  size_t outermost = 0;
  while (outermost < sh->frames.count && sh->frames.items[outermost].kind != FRAME_CALL)
    outermost++;
  if (outermost == sh->frames.count) return;
  while (sh->frames.count >= outermost) sh_pop_frame(sh);
}

void sh_unwind(Shell *sh) {
  Divert divert = sh->divert;
  if (divert == DIVERT_FAIL) {
    leave_functions(sh);
    divert = DIVERT_EXIT;
  }
  if (divert == DIVERT_ABORT && option_on(sh, SET_POSIX)) divert = DIVERT_EXIT;
  sh->divert = DIVERT_NONE;
  for (; divert != DIVERT_EXIT; sh_pop_frame(sh)) {
    Frame *frame = top_frame(sh);
    if (catch_divert(sh, frame, divert)) return;
    bool is_exit_trap = frame->kind == FRAME_SOURCE && frame->call.source->kind == SOURCE_TRAP &&
                        frame->call.source->trap == TRAP_EXIT;
    if (sh->frames.count == 1 || is_exit_trap) break;
  }
  exit_shell(sh);
}
