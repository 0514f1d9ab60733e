// Compiles the expansion of words.
#include "shell/compile/compiler.h"
#include "shell/expand/arith.h"
#include "shell/syntax/parser.h"

static void emit_parts(Compiler *compiler, const Part *parts, unsigned context, RunKind literal);

static void emit_failure(Compiler *compiler, Str subject, const char *problem) {
  Buf message = {.heap = &sh_heap};
  buf_printf(&message, "%.*s: %s", STR_ARG(str_take(subject, 400)), problem);
  emit(compiler, OP_FAIL, 0, sh_program_text(compiler->program, buf_view(&message)));
  buf_free(&message);
}

void sh_emit_arith(Compiler *compiler, const Word *word, ArithUse use) {
  const Part *part = word->parts;
  const Arith *arith = NULL;
  if (part && !part->next && part->kind == PART_TEXT)
    arith = sh_arith_compile(compiler->program, part->text, NULL);
  if (!arith) sh_emit_word(compiler, word, USE_STRING);
  emit(compiler, OP_ARITH, use, arith);
}

static void emit_param(Compiler *compiler, const Param *param, unsigned context) {
  bool is_test = param->kind >= PARAM_DEFAULT && param->kind <= PARAM_ALTERNATE;
  bool is_slice = param->kind == PARAM_SLICE;
  if (param->subscript) sh_emit_word(compiler, param->subscript, USE_STRING);
  if (param->first && !is_test)
    sh_emit_word(compiler, param->first, is_slice ? USE_STRING : USE_PATTERN);
  if (param->second) sh_emit_word(compiler, param->second, is_slice ? USE_STRING : USE_REPLACEMENT);
  emit(compiler, OP_PARAM, (int)context, param);
  if (!is_test) return;
  Jumps not_needed = link_jump(compiler, 0);
  if (param->kind == PARAM_DEFAULT || param->kind == PARAM_ALTERNATE) {
    emit_parts(compiler, param->first->parts, context & IN_FIELDS, RUN_SPLIT);
  } else {
    sh_emit_word(compiler, param->first, USE_STRING);
    emit(compiler, OP_PARAM_MISSING, (int)context, param);
  }
  land(compiler, not_needed);
}

static void emit_backquote(Compiler *compiler, const Part *part) {
  Jumps over = emit_jump(compiler, OP_FORK, FORK_SUBSTITUTE, 0);
  emit(compiler, OP_EVAL, 0, part->text);
  emit(compiler, OP_FORK_END, 0, NULL);
  land(compiler, over);
}

static void emit_parts(Compiler *compiler, const Part *parts, unsigned context, RunKind literal) {
  for (const Part *part = parts; part; part = part->next) {
    switch ((PartKind)part->kind) {
    case PART_TEXT: emit(compiler, OP_TEXT, part->quoted ? RUN_QUOTED : literal, part->text); break;
    case PART_TILDE: emit(compiler, OP_TILDE, 0, part->text); break;
    case PART_PARAM:
      emit_param(compiler, part->param, context | (part->quoted ? IN_QUOTES : 0));
      break;
    case PART_COMMAND:
    case PART_BACKQUOTE:
      if (part->kind == PART_COMMAND) sh_emit_substitution(compiler, FORK_SUBSTITUTE, part->body);
      if (part->kind == PART_BACKQUOTE) emit_backquote(compiler, part);
      emit(compiler, OP_COLLECT, part->quoted ? RUN_QUOTED : RUN_SPLIT, NULL);
      break;
    case PART_ARITH:
      sh_emit_arith(compiler, part->word, part->quoted ? ARITH_QUOTED : ARITH_SPLIT);
      break;
    case PART_READ_FROM: sh_emit_substitution(compiler, FORK_READ_FROM, part->body); break;
    case PART_WRITE_TO: sh_emit_substitution(compiler, FORK_WRITE_TO, part->body); break;
    case PART_BAD: emit_failure(compiler, text_view(part->text), "bad substitution"); break;
    }
  }
}

static bool has_any(Str text, const char *set) {
  for (size_t i = 0; i < text.len; i++)
    if (!ascii_is_word(text.data[i]) && is_one_of(text.data[i], set)) return true;
  return false;
}

// A word of one part can often be pushed without being built.
static bool emit_single_part(Compiler *compiler, const Part *part, WordUse use) {
  bool whole = use == USE_STRING || (use == USE_FIELDS && part->quoted);
  if (part->kind == PART_TEXT) {
    bool as_is =
        use != USE_FIELDS ? !part->quoted : text_len(part->text) == 1 && part->text[0] == '[';
    if (!whole && !as_is && (use != USE_FIELDS || has_any(text_view(part->text), "*?[(")))
      return false;
    emit(compiler, OP_PUSH, 0, part->text);
    return true;
  }
  if (whole && part->kind == PART_ARITH) {
    sh_emit_arith(compiler, part->word, ARITH_PUSH);
    return true;
  }
  if (!whole || part->kind != PART_PARAM) return false;
  const Param *param = part->param;
  if (param->kind != PARAM_VALUE || param->subscript || param->all || param->indirect ||
      !ascii_is_word(param->name[0]))
    return false;
  emit(compiler, OP_PUSH_VARIABLE, use, param);
  return true;
}

static void emit_plain_word(Compiler *compiler, const Word *word, WordUse use) {
  if (word->assignment) use = USE_STRING;
  if (word->parts && !word->parts->next && emit_single_part(compiler, word->parts, use)) return;
  emit(compiler, OP_WORD_BEGIN, 0, NULL);
  emit_parts(compiler, word->parts, use == USE_FIELDS ? IN_FIELDS : 0, RUN_LITERAL);
  emit(compiler, OP_WORD_END, use, NULL);
}

// Each result is parsed again, since $a{1,2} means $a1 $a2.
static void emit_brace_results(Compiler *compiler, const Word *word, const Texts *results) {
  for (size_t i = 0; i < results->count; i++) {
    Str source = text_view(results->items[i]);
    Parser parser = {.text = source, .program = compiler->program, .extglob = compiler->extglob};
    Word *result = sh_parse_word(&parser, READ_TEXT, TILDE_AT_START);
    result->assignment = word->assignment;
    if (parser.error) {
      emit_failure(compiler, source, "bad substitution");
    } else {
      emit_plain_word(compiler, result, USE_FIELDS);
    }
  }
}

static void emit_braces(Compiler *compiler, const Word *word) {
  Texts results = {0};
  bool is_plain = !has_any(word->source, "\\'\"`$*?[(~");
  bool fits = is_plain || sh_expand_braces(&sh_heap, word->source, &results);
  Jumps done = 0;
  if (!fits || results.count != 1 || !str_equal(text_view(results.items[0]), word->source)) {
    Jumps off = emit_jump(compiler, OP_JUMP_IF_NO_BRACES, 0, 0);
    if (is_plain) {
      emit(compiler, OP_PUSH_BRACES, 0, sh_program_text(compiler->program, word->source));
    } else if (fits) {
      emit_brace_results(compiler, word, &results);
    } else {
      emit_failure(compiler, word->source, BRACES_TOO_LARGE);
    }
    done = emit_jump(compiler, OP_JUMP, 0, 0);
    land(compiler, off);
  }
  emit_plain_word(compiler, word, USE_FIELDS);
  land(compiler, done);
  for (size_t i = 0; i < results.count; i++) text_release(results.items[i]);
  vec_free(&sh_heap, &results);
}

void sh_emit_items(Compiler *compiler, const Assign *items) {
  for (const Assign *item = items; item; item = item->next) {
    if (item->subscript) {
      sh_emit_word(compiler, item->subscript, USE_STRING);
      emit(compiler, OP_ROLE, item->append ? ROLE_APPEND_KEY : ROLE_KEY, NULL);
    }
    sh_emit_word(compiler, item->value, item->subscript ? USE_STRING : USE_FIELDS);
  }
}

// Gives "name=", the items, and ")".
static void emit_compound_argument(Compiler *compiler, const Assign *assign) {
  const char *equals = str_find(assign->source, STR("=("));
  Str left = str_span(assign->source.data, equals + 1);
  emit(compiler, OP_PUSH, 0, sh_program_text(compiler->program, left));
  emit(compiler, OP_ROLE, ROLE_ARRAY_START, NULL);
  sh_emit_items(compiler, assign->items);
  emit(compiler, OP_PUSH, 0, sh_program_text(compiler->program, STR(")")));
  emit(compiler, OP_ROLE, ROLE_ARRAY_END, NULL);
}

void sh_emit_word(Compiler *compiler, const Word *word, WordUse use) {
  if (word->compound) {
    emit_compound_argument(compiler, word->compound);
  } else if (word->braces && use == USE_FIELDS) {
    emit_braces(compiler, word);
  } else {
    emit_plain_word(compiler, word, use);
  }
}

void sh_compile_string(Program *program, const Word *word) {
  Compiler compiler = {.program = program};
  sh_emit_word(&compiler, word, USE_STRING);
  emit(&compiler, OP_STOP, 0, NULL);
  program->code = compiler.code.items;
}

void sh_compile_items(Program *program, const Assign *items) {
  Compiler compiler = {.program = program};
  sh_emit_items(&compiler, items);
  emit(&compiler, OP_STOP, 0, NULL);
  program->code = compiler.code.items;
}
