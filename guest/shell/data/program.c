#include "shell/data/program.h"

// A block starts with a pointer to the one before it. Most fit the heap's quick sizes.
enum { BLOCK_HEADER = 8, BLOCK_ROOM = HEAP_SMALL_MAX / 8 * 8 - BLOCK_HEADER };

typedef struct KeptText {
  struct KeptText *next;
  Text text;
} KeptText;

Program *sh_program_create(void) {
  Program *program = heap_alloc(&sh_heap, sizeof *program);
  *program = (Program){.refs = 1};
  return program;
}

void sh_program_release(Program *program) {
  if (!program || --program->refs > 0) return;
  for (KeptText *kept = program->texts; kept; kept = kept->next) text_release(kept->text);
  for (void *block = program->blocks, *next; block; block = next) {
    next = *(void **)block;
    heap_free(&sh_heap, block);
  }
  heap_free(&sh_heap, program->code);
  heap_free(&sh_heap, program);
}

static void *add_block(Program *program, size_t size) {
  char *block = heap_alloc(&sh_heap, size_add(size, BLOCK_HEADER));
  *(void **)block = program->blocks;
  program->blocks = block;
  return block + BLOCK_HEADER;
}

void *sh_program_alloc(Program *program, size_t size) {
  size = size_add(size, 7) & ~(size_t)7;
  if (!program->next || size > (size_t)(program->end - program->next)) {
    size_t room = MAX(size, (size_t)BLOCK_ROOM);
    program->next = memset(add_block(program, room), 0, room);
    program->end = program->next + room;
  }
  program->next += size;
  return program->next - size;
}

Text sh_program_keep(Program *program, Text text) {
  KeptText *kept = PROGRAM_NEW(program, KeptText);
  *kept = (KeptText){program->texts, text};
  program->texts = kept;
  return text;
}

Text sh_program_text(Program *program, Str s) { return sh_program_keep(program, sh_text(s)); }

Str sh_program_copy(Program *program, Str s) {
  char *copy = (s.len < BLOCK_ROOM ? sh_program_alloc : add_block)(program, s.len + 1);
  if (s.len) memcpy(copy, s.data, s.len);
  copy[s.len] = '\0';
  return (Str){copy, s.len};
}
