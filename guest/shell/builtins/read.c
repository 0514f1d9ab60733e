// read and mapfile. Neither consumes anything until it has all that it needs, so after waiting it
// simply starts again.
#include "lib/duration.h"
#include "lib/quote.h"
#include "lib/utf8.h"
#include "shell/builtins/builtins.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

enum { STATUS_TIMEOUT = 128 + 14 };

typedef struct {
  int delimiter; // -1 for none
  int64_t limit; // of characters
  bool raw, bytes;
  Buf text;
  Buf escaped; // 1 for each byte of `text` that followed a backslash; may be shorter
  size_t used;
} Line;

static bool count_option(Shell *sh, const Args *args, char letter, const char *what,
                         int64_t *count) {
  const char *text = sh_option_value(args, letter);
  if (!text || (sh_parse_int(text, count) && *count >= 0)) return true;
  return !sh_complain(sh, args, "%s: invalid %s", text, what);
}

// NULL after an error.
static File *choose_input(Shell *sh, const Args *args) {
  int64_t fd = 0;
  if (!count_option(sh, args, 'u', "file descriptor specification", &fd)) return NULL;
  File *file = fd < FDS_MAX ? task_fd(sh->task, (int)fd) : NULL;
  if (!file)
    sh_complain(sh, args, "%lld: invalid file descriptor: %s", (long long)fd, err_text(ERR_BADF));
  return file;
}

// Says whether `data` holds the whole line. `ended` says that no more will come.
static bool scan_line(Line *line, Str data, bool ended) {
  line->text.len = line->escaped.len = 0;
  size_t at = 0;
  for (int64_t count = 0; count < line->limit; count++) {
    line->used = data.len;
    size_t start = at;
    while (line->limit == INT64_MAX && at < data.len && data.data[at] && data.data[at] != '\\' &&
           (unsigned char)data.data[at] != line->delimiter)
      at++;
    buf_str(&line->text, (Str){data.data + start, at - start});
    if (at == data.len) return false;
    unsigned char c = (unsigned char)data.data[at];
    bool escapes = c == '\\' && !line->raw;
    if (escapes && ++at == data.len) return false;
    if (!escapes && c == line->delimiter) {
      at++;
      break;
    }
    if (data.data[at] == '\0' || (escapes && data.data[at] == '\n')) {
      at++;
      count--;
      continue;
    }
    uint32_t code = 0;
    size_t size = line->bytes ? 1 : utf8_decode(str_drop(data, at), &code);
    if (code >= UTF8_STRAY + 0xC2 && !ended && data.len - at < 4 &&
        !str_count(str_drop(data, at), (char)line->delimiter))
      return false;
    if (escapes) buf_repeat(&line->escaped, 0, line->text.len - line->escaped.len);
    if (escapes) buf_repeat(&line->escaped, 1, size);
    buf_str(&line->text, (Str){data.data + at, size});
    at += size;
  }
  line->used = at;
  return true;
}

typedef struct {
  const Line *line;
  Separators separators;
  size_t at;
} Splitter;

static size_t separator_size(const Splitter *splitter, size_t at) {
  const Line *line = splitter->line;
  if (at == line->text.len || (at < line->escaped.len && line->escaped.data[at])) return 0;
  return separator_at(&splitter->separators, str_drop(buf_view(&line->text), at));
}

static bool is_space_at(const Splitter *splitter, size_t at) {
  return separator_size(splitter, at) && ascii_is_space(splitter->line->text.data[at]);
}

static void skip_spaces(Splitter *splitter) {
  while (is_space_at(splitter, splitter->at)) splitter->at++;
}

static Str next_field(Splitter *splitter) {
  Str text = buf_view(&splitter->line->text);
  size_t start = splitter->at;
  while (splitter->at < text.len && !separator_size(splitter, splitter->at)) splitter->at++;
  Str field = {text.data + start, splitter->at - start};
  skip_spaces(splitter);
  splitter->at += separator_size(splitter, splitter->at);
  skip_spaces(splitter);
  return field;
}

// The rest of the line, which keeps its separators unless it is just one field.
static Str last_field(Splitter *splitter) {
  Str text = buf_view(&splitter->line->text);
  size_t start = splitter->at;
  Str field = next_field(splitter);
  if (splitter->at == text.len) return field;
  while (text.len > start && is_space_at(splitter, text.len - 1)) text.len--;
  return str_drop(text, start);
}

static bool assign_line(Shell *sh, const Args *args, const Line *line) {
  if (!args->count && !has(args, 'a'))
    return sh_set_named(sh, "REPLY", sh_text(buf_view(&line->text)));
  Splitter splitter = {.line = line};
  if (!has(args, 'N')) sh_separators(sh, &splitter.separators);
  // One of the variables may be IFS.
  Text ifs = text_retain(sh_get(sh, sh_name_ifs));
  skip_spaces(&splitter);
  bool done = true;
  if (has(args, 'a')) {
    Array *fields = NULL;
    while (splitter.at < line->text.len) sh_array_push(&fields, sh_text(next_field(&splitter)));
    done = sh_set_array(sh, sh_option_value(args, 'a'), fields);
  }
  for (size_t i = 0; done && !has(args, 'a') && i < args->count; i++) {
    Text name = args->items[i];
    Text value = sh_text(i + 1 < args->count ? next_field(&splitter) : last_field(&splitter));
    if (is_name(text_view(name))) {
      done = sh_assign(sh, name, NULL, value, 0);
      text_release(value);
    } else {
      done = sh_set_named(sh, name, value);
    }
  }
  text_release(ifs);
  return done;
}

static int read_line(Shell *sh, const Args *args, File *input, Line *line) {
  Str data = STR("");
  Io io = IO_OK;
  bool complete = line->limit == 0;
  while (!complete && io == IO_OK) {
    io = file_peek(sh->task, input, data.len, &data);
    complete = scan_line(line, data, io == IO_END);
    work_spend((uint32_t)(line->used / 8));
  }
  if (!complete && io == IO_ERROR)
    return sh_complain(sh, args, "read error: %s", err_text(file_error(input)));
  if (!complete && io == IO_WAIT && !(has(args, 't') && clock_now() >= sh->wait_until)) {
    if (has(args, 't')) task_set_alarm(sh->task, sh->wait_until);
    return STATUS_WAIT;
  }
  if (line->used) file_consume(input, line->used);
  if (!assign_line(sh, args, line)) return 1;
  return complete ? 0 : io == IO_WAIT ? STATUS_TIMEOUT : 1;
}

int sh_builtin_read(Shell *sh, Args *args) {
  const char *delimiter = sh_option_value(args, 'd'), *timeout = sh_option_value(args, 't');
  const char *array = sh_option_value(args, 'a');
  Line line = {.delimiter = has(args, 'N') ? -1
                            : delimiter    ? (unsigned char)delimiter[0]
                                           : '\n',
               .limit = INT64_MAX,
               .raw = has(args, 'r'),
               .text = {.heap = sh->heap},
               .escaped = {.heap = sh->heap}};
  File *input = choose_input(sh, args);
  if (!input || !count_option(sh, args, 'n', "number", &line.limit) ||
      !count_option(sh, args, 'N', "number", &line.limit))
    return 1;
  line.bytes = line.limit == INT64_MAX || sh_counts_bytes(sh);
  if (array && !is_name(str_from(array))) return sh_invalid_name(sh, args, array);
  if (args->count && !sh_is_reference(text_view(args->items[0])))
    return sh_invalid_name(sh, args, args->items[0]);
  if (timeout && !sh->resuming) {
    Time duration = 0;
    Str data;
    if (timeout[strspn(timeout, "0123456789.")] ||
        (timeout[0] && !duration_parse(timeout, &duration)))
      return sh_complain(sh, args, "%s: invalid timeout specification", timeout);
    if (duration == 0) return file_peek(sh->task, input, 0, &data) == IO_WAIT;
    sh->wait_until = clock_now() + duration;
  }
  if (timeout) task_set_alarm(sh->task, 0);
  int status = read_line(sh, args, input, &line);
  buf_free(&line.text);
  buf_free(&line.escaped);
  return status;
}

typedef struct {
  int64_t count, origin, skip, quantum;
  char delimiter;
  const char *name;
} Mapping;

// Shows enough of the input for the lines that are wanted.
static Io peek_lines(Shell *sh, File *input, const Mapping *mapping, Str *data) {
  if (mapping->count == 0) return file_peek_all(sh->task, input, data);
  uint64_t wanted = (uint64_t)mapping->count + (uint64_t)mapping->skip;
  for (size_t at = 0;;) {
    Io io = file_peek(sh->task, input, at, data);
    while (wanted && at < data->len) wanted -= data->data[at++] == mapping->delimiter;
    if (io != IO_OK || !wanted) return io == IO_END || !wanted ? IO_OK : io;
  }
}

// The callbacks and the assignments between them become a script.
static void run_callbacks(Shell *sh, const Args *args, const Mapping *mapping, const Array *lines) {
  Buf script = {.heap = sh->heap};
  for (size_t i = 0; i < array_count(lines); i++) {
    Element line = lines->elements.items[i];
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
    Text index = sh_text_int(lines->elements.items[i].index);
    done = sh_assign(sh, name, index, lines->elements.items[i].value, 0);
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
  File *input = choose_input(sh, args);
  if (!input || !count_option(sh, args, 'n', "line count", &mapping.count) ||
      !count_option(sh, args, 's', "line count", &mapping.skip) ||
      !count_option(sh, args, 'O', "array origin", &mapping.origin) ||
      !count_option(sh, args, 'c', "callback quantum", &mapping.quantum))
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
