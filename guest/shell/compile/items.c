// Compiles the items of name=(...), which expand in one way for each kind of array.
#include "lib/base/work.h"
#include "shell/compile/compiler.h"
#include "shell/syntax/parser.h"

// A tilde stays as it is, and nothing is split or matched against files.
static void emit_associative_word(Compiler *compiler, const Word *word) {
  Part *parts = NULL, **tail = &parts;
  for (const Part *part = word->parts; part; part = part->next, tail = &(*tail)->next) {
    *tail = PROGRAM_NEW(compiler->program, Part);
    **tail = *part;
    if (part->kind != PART_TILDE) continue;
    Text text = sh_text_append(sh_text(STR("~")), text_view(part->text));
    **tail = (Part){.kind = PART_TEXT, .text = sh_program_text(compiler->program, text_view(text))};
    text_release(text);
  }
  sh_emit_word(compiler, &(Word){.parts = parts}, USE_STRING);
}

// In an indexed array, [key]={a,b} is the two values "[key]=a" and "[key]=b".
static bool emit_keyed_braces(Compiler *compiler, const Assign *item) {
  if (!item->value->braces) return false;
  Texts results = {0};
  bool expands = !sh_expand_braces(&sh_heap, item->source, &results) || results.count > 1;
  while (results.count) text_release(vec_pop(&results));
  vec_free(&sh_heap, &results);
  if (!expands) return false;
  Parser parser = {
      .text = item->source, .program = compiler->program, .extglob = compiler->extglob};
  const Word *word = sh_parse_word(&parser, READ_TEXT, 0);
  if (!parser.error) sh_emit_word(compiler, word, USE_FIELDS);
  return !parser.error;
}

static void emit_items(Compiler *compiler, const Assign *items, bool associative) {
  for (const Assign *item = items; item && !work_interrupted(1); item = item->next) {
    if (!associative && item->subscript && emit_keyed_braces(compiler, item)) continue;
    if (item->subscript) {
      if (associative) emit_associative_word(compiler, item->subscript);
      if (!associative) sh_emit_word(compiler, item->subscript, USE_STRING);
      emit(compiler, OP_ROLE, item->append ? ROLE_APPEND_KEY : ROLE_KEY, NULL);
    }
    if (associative) emit_associative_word(compiler, item->value);
    if (!associative)
      sh_emit_word(compiler, item->value, item->subscript ? USE_STRING : USE_FIELDS);
  }
}

// Whether the word gives the same one string in both kinds.
static bool expands_alike(const Word *word, bool is_keyed) {
  for (const Part *part = word->parts; part; part = part->next) {
    if (part->kind == PART_TILDE) return false;
    bool is_one = part->kind == PART_TEXT
                      ? part->quoted || !sh_has_any(text_view(part->text), WILDCARDS)
                      : part->quoted && (part->kind != PART_PARAM || param_is_plain(part->param));
    if (!is_keyed && !is_one) return false;
  }
  return !word->braces;
}

void sh_emit_items(Compiler *compiler, const Assign *assign, ArrayKind kind) {
  const Assign *item = kind == ARRAY_AS_IT_IS ? assign->items : NULL;
  while (item && expands_alike(item->value, item->subscript) &&
         (!item->subscript || expands_alike(item->subscript, true)))
    item = item->next;
  if (!item) {
    emit_items(compiler, assign->items, kind == ARRAY_ASSOCIATIVE);
    return;
  }
  emit(compiler, OP_JUMP_IF_ASSOC, 0, assign->name);
  Jumps associative = link_jump(compiler, 0);
  emit_items(compiler, assign->items, false);
  Jumps done = emit_jump(compiler, OP_JUMP, 0, 0);
  land(compiler, associative);
  emit_items(compiler, assign->items, true);
  land(compiler, done);
}

static ArrayKind declared_kind(const Word *words) {
  ArrayKind kind = str_is(words->source, "local") ? ARRAY_INDEXED : ARRAY_AS_IT_IS;
  for (const Word *word = words->next; word && word->source.data[0] == '-'; word = word->next) {
    if (str_count(word->source, 'A')) return ARRAY_ASSOCIATIVE;
    if (str_count(word->source, 'a')) kind = ARRAY_INDEXED;
  }
  return kind;
}

void sh_emit_array_argument(Compiler *compiler, const Ast *command, const Assign *assign) {
  const char *equals = str_find(assign->source, STR("=("));
  Str left = str_span(assign->source.data, equals + 1);
  emit(compiler, OP_PUSH, 0, sh_program_text(compiler->program, left));
  emit(compiler, OP_ROLE, ROLE_ARRAY_START, NULL);
  sh_emit_items(compiler, assign, declared_kind(command->words));
  emit(compiler, OP_PUSH, 0, sh_program_text(compiler->program, STR(")")));
  emit(compiler, OP_ROLE, ROLE_ARRAY_END, NULL);
}

void sh_compile_items(Program *program, const Assign *items, bool associative) {
  Compiler compiler = {.program = program};
  emit_items(&compiler, items, associative);
  emit(&compiler, OP_STOP, 0, NULL);
  program->code = compiler.code.items;
}
