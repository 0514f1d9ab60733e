// mapfile, which consumes nothing until it has all its lines.
#include "lib/text/quote.h"
#include "shell/builtins/builtins.h"
#include "shell/vars/vars.h"

typedef struct {
  int64_t count, origin, skip, quantum;
  char delimiter;
  const char *name;
} Mapping;

// Shows enough of the input for the lines that are wanted.
static Io peek_lines(Shell *sh, File *input, const Mapping *mapping, Str *data) {
  if (mapping->count == 0) return file_peek_all(sh->task, input, data);
  uint64_t wanted = (uint64_t)mapping->count + (uint64_t)mapping->skip;
  if (!sh->resuming) sh->scanned = sh->progress = 0;
  for (;;) {
    Io io = file_peek(sh->task, input, sh->scanned, data);
    while (sh->progress < wanted && sh->scanned < data->len)
      sh->progress += data->data[sh->scanned++] == mapping->delimiter;
    if (io == IO_END || sh->progress == wanted) return IO_OK;
    if (io != IO_OK) return io;
    if (work_interrupted(64)) return IO_WAIT;
  }
}

// The callbacks and the assignments between them become a script.
static void run_callbacks(Shell *sh, const Args *args, const Mapping *mapping, const Array *lines) {
  Buf script = {.heap = sh->heap};
  for (size_t i = 0; i < array_count(lines); i++) {
    Element line = *array_at(lines, i);
    if ((int64_t)(i + 1) % mapping->quantum == 0) {
      buf_printf(&script, "%s %lld ", sh_option_value(args, 'C'), (long long)line.index);
      quote_value(&script, text_view(line.value));
    }
    buf_printf(&script, "\n%s[%lld]=", mapping->name, (long long)line.index);
    quote_value(&script, text_view(line.value));
    buf_byte(&script, '\n');
  }
  sh_start_source(sh, SOURCE_EVAL, sh_text_take(&script));
}

static bool store_lines(Shell *sh, const Args *args, const Mapping *mapping, Array *lines) {
  if (!has(args, 'O') && !has(args, 'C')) return sh_set_array(sh, mapping->name, lines);
  bool done = has(args, 'O') || sh_set_array(sh, mapping->name, NULL);
  if (done && has(args, 'C')) run_callbacks(sh, args, mapping, lines);
  Text name = sh_text_from(mapping->name);
  for (size_t i = 0; done && !has(args, 'C') && i < array_count(lines); i++) {
    Text index = sh_text_int(array_at(lines, i)->index);
    done = sh_assign(sh, name, index, array_at(lines, i)->value, 0);
    text_release(index);
  }
  text_release(name);
  sh_array_release(lines);
  return done;
}

int sh_builtin_mapfile(Shell *sh, Args *args) {
  Mapping mapping = {
      .quantum = 5000, .delimiter = '\n', .name = args->count ? args->items[0] : "MAPFILE"};
  if (has(args, 'd')) mapping.delimiter = sh_option_value(args, 'd')[0];
  File *input = sh_choose_input(sh, args);
  if (!input || !sh_count_option(sh, args, 'n', "line count", &mapping.count) ||
      !sh_count_option(sh, args, 's', "line count", &mapping.skip) ||
      !sh_count_option(sh, args, 'O', "array origin", &mapping.origin) ||
      !sh_count_option(sh, args, 'c', "callback quantum", &mapping.quantum))
    return 1;
  if (mapping.quantum == 0) return sh_complain(sh, args, "0: invalid callback quantum");
  if (mapping.origin > UINT32_MAX) return sh_complain(sh, args, "invalid array origin");
  if (!is_name(str_from(mapping.name))) return sh_invalid_name(sh, args, mapping.name);
  Str data;
  Io io = peek_lines(sh, input, &mapping, &data);
  if (io == IO_WAIT) return STATUS_WAIT;
  if (io == IO_ERROR) return sh_complain(sh, args, "read error: %s", err_text(file_error(input)));
  Array *lines = NULL;
  Str rest = data, line;
  for (int64_t number = -mapping.skip;
       (!mapping.count || number < mapping.count) && str_split(&rest, mapping.delimiter, &line);
       number++) {
    if (work_interrupted(4)) break;
    if (number < 0) continue;
    if (!has(args, 't') && line.data + line.len < data.data + data.len) line.len++;
    line.len = strnlen(line.data, line.len);
    *sh_array_slot(&lines, mapping.origin + number) = sh_text(line);
  }
  file_consume(input, data.len - rest.len);
  return !store_lines(sh, args, &mapping, lines);
}
