// Compiles the expansion of words.
#include "shell/compile/compiler.h"
#include "shell/expand/arith.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

static void emit_parts(Compiler *compiler, const Part *parts, unsigned context, RunKind literal);

static void emit_failure(Compiler *compiler, Str subject, const char *problem) {
  Buf message = {.heap = &sh_heap};
  buf_printf(&message, "%.*s: %s", STR_ARG(str_take(subject, 400)), problem);
  emit(compiler, OP_FAIL, 0, sh_program_text(compiler->program, buf_view(&message)));
  buf_free(&message);
}

// NULL unless it can be compiled whatever its expansions give.
static const Arith *compile_arith(Compiler *compiler, const Part *parts) {
  Buf source = {.heap = &sh_heap};
  size_t operands = 0;
  for (const Part *part = parts; part; part = part->next) {
    if (part->kind == PART_TEXT) {
      buf_str(&source, text_view(part->text));
    } else {
      buf_byte(&source, ARITH_OPERAND);
      operands++;
    }
  }
  const Arith *arith = NULL;
  if (str_count(buf_view(&source), ARITH_OPERAND) == operands)
    arith = sh_arith_compile(compiler->program, buf_view(&source), operands, NULL);
  buf_free(&source);
  return arith;
}

void sh_emit_part(Compiler *compiler, const Part *part) {
  Part alone = *part;
  alone.next = NULL;
  sh_emit_word(compiler, &(Word){.parts = &alone}, USE_STRING);
}

void sh_emit_arith(Compiler *compiler, const Word *word, ArithUse use) {
  const Arith *arith = compile_arith(compiler, word->parts);
  if (!arith) sh_emit_word(compiler, word, USE_STRING);
  for (const Part *part = word->parts; arith && part; part = part->next)
    if (part->kind != PART_TEXT) sh_emit_part(compiler, part);
  emit(compiler, OP_ARITH, use, arith);
}

static void emit_param(Compiler *compiler, const Param *param, unsigned context) {
  bool is_test = param_is_test(param);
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
    if (part->beside_list && context & IN_FIELDS) emit(compiler, OP_DROP_EMPTY, 0, NULL);
  }
}

static bool has_wildcard(const Part *part) {
  return !part->quoted && sh_has_any(text_view(part->text), WILDCARDS);
}

// What a word always gives, or NULL.
static Text constant_text(Compiler *compiler, const Part *parts, WordUse use) {
  if (use == USE_FIELDS && !parts) return NULL;
  bool has_quotes = false;
  for (const Part *part = parts; part; part = part->next) {
    if (part->kind != PART_TEXT) return NULL;
    bool is_bracket = part == parts && !part->next && str_is(text_view(part->text), "[");
    if (use == USE_FIELDS && !is_bracket && has_wildcard(part)) return NULL;
    has_quotes |= part->quoted;
  }
  if (has_quotes && use > USE_PATTERN) return NULL;
  if (parts && !parts->next && !(has_quotes && use == USE_PATTERN)) return parts->text;
  Buf joined = {.heap = &sh_heap};
  for (const Part *part = parts; part; part = part->next)
    (part->quoted && use == USE_PATTERN ? sh_escape_pattern : buf_str)(&joined,
                                                                       text_view(part->text));
  Text text = sh_program_text(compiler->program, buf_view(&joined));
  buf_free(&joined);
  return text;
}

// A word that is one expansion can often be pushed without being built.
static bool emit_lone_expansion(Compiler *compiler, const Part *part, WordUse use) {
  bool whole = use == USE_STRING || (use == USE_FIELDS && part->quoted);
  if (whole && part->kind == PART_ARITH) {
    sh_emit_arith(compiler, part->word, ARITH_PUSH);
    return true;
  }
  if (part->kind != PART_PARAM || use > USE_STRING) return false;
  if (param_is_plain(part->param)) {
    emit(compiler, whole ? OP_PUSH_VARIABLE : OP_PUSH_FIELDS, use, part->param);
    return true;
  }
  if (!whole || param_is_test(part->param)) return false;
  emit_param(compiler, part->param,
             ALONE | (part->quoted ? IN_QUOTES : 0) | (use == USE_FIELDS ? IN_FIELDS : 0));
  return true;
}

static void emit_plain_word(Compiler *compiler, const Word *word, WordUse use) {
  if (word->assignment) use = USE_STRING;
  Text constant = constant_text(compiler, word->parts, use);
  if (constant) {
    emit(compiler, OP_PUSH, 0, constant);
    return;
  }
  if (word->parts && !word->parts->next && emit_lone_expansion(compiler, word->parts, use)) return;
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
  bool is_plain = !sh_has_any(word->source, EXPANDING WILDCARDS "~");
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

void sh_emit_word(Compiler *compiler, const Word *word, WordUse use) {
  if (word->braces && use == USE_FIELDS) {
    emit_braces(compiler, word);
  } else {
    emit_plain_word(compiler, word, use);
  }
}

void sh_emit_reference(Compiler *compiler, const Word *word, WordUse use) {
  Str source = word->source;
  if (use == USE_STRING && str_count(source, '"') == 2 && source.data[0] == '"' &&
      str_ends(source, STR("\"")))
    source = (Str){source.data + 1, source.len - 2};
  Jumps keyed = 0;
  if (str_count(source, '$') && !sh_has_any(source, "(`") && sh_is_reference(source)) {
    Text name = sh_program_text(compiler->program, str_take(source, sh_name_length(source)));
    emit(compiler, OP_JUMP_IF_ASSOC, use == USE_FIELDS, name);
    keyed = link_jump(compiler, 0);
  }
  sh_emit_word(compiler, word, use);
  if (!keyed) return;
  Jumps done = emit_jump(compiler, OP_JUMP, 0, 0);
  land(compiler, keyed);
  emit(compiler, OP_PUSH, 0, sh_program_text(compiler->program, source));
  land(compiler, done);
}

void sh_compile_string(Program *program, const Word *word) {
  Compiler compiler = {.program = program};
  sh_emit_word(&compiler, word, USE_STRING);
  emit(&compiler, OP_STOP, 0, NULL);
  program->code = compiler.code.items;
}
