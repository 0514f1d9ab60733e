// read. It consumes nothing until it has all that it needs, so after waiting it starts again.
#include "lib/text/utf8.h"
#include "lib/time/duration.h"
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
  Str text, escaped; // as in Line
  Separators separators;
  size_t at;
} Splitter;

static inline size_t separator_size(const Splitter *splitter, size_t at) {
  if (at == splitter->text.len || (at < splitter->escaped.len && splitter->escaped.data[at]))
    return 0;
  return separator_at(&splitter->separators, str_drop(splitter->text, at));
}

static void skip_spaces(Splitter *splitter) {
  while (separator_size(splitter, splitter->at) &&
         ascii_is_space(splitter->text.data[splitter->at]))
    splitter->at++;
}

// The offset of the next separator, or the length.
static size_t field_end(const Splitter *splitter) {
  Str text = splitter->text;
  if (!splitter->separators.text.len) return text.len;
  size_t at = splitter->at;
  while (at < text.len &&
         !(separator_at(&splitter->separators, str_drop(text, at)) && separator_size(splitter, at)))
    at++;
  return at;
}

static Str next_field(Splitter *splitter) {
  Str field = str_drop(str_take(splitter->text, field_end(splitter)), splitter->at);
  splitter->at += field.len;
  skip_spaces(splitter);
  splitter->at += separator_size(splitter, splitter->at);
  skip_spaces(splitter);
  return field;
}

// The rest of the line, which keeps its separators unless it is just one field. Bash then strips
// even the white space that follows a backslash, and if that is all, leaves its mark for an escape.
static Str last_field(Splitter *splitter) {
  Str rest = str_drop(splitter->text, splitter->at), field = next_field(splitter);
  if (splitter->at == splitter->text.len) return field;
  while (rest.len && ascii_is_space(rest.data[rest.len - 1]) &&
         separator_at(&splitter->separators, str_drop(rest, rest.len - 1)))
    rest.len--;
  return rest.len ? rest : STR("\1");
}

static bool assign_line(Shell *sh, const Args *args, Str text, Str escaped) {
  if (!args->count && !has(args, 'a')) return sh_set_named(sh, "REPLY", sh_text(text));
  Splitter splitter = {text, escaped};
  if (!has(args, 'N')) sh_separators(sh, &splitter.separators);
  // One of the variables may be IFS.
  Text ifs = text_retain(sh_get(sh, sh_name_ifs));
  skip_spaces(&splitter);
  bool done = true;
  if (has(args, 'a')) {
    Array *fields = NULL;
    while (splitter.at < text.len) sh_array_push(&fields, sh_text(next_field(&splitter)));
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

// Takes a whole line that needs no copying, if there is one. Gives false to leave it to read_line.
static bool read_plain_line(Shell *sh, const Args *args, File *input, const Line *line,
                            int *status) {
  Str text;
  bool terminated;
  Io io = file_peek_line(sh->task, input, (char)line->delimiter, &text, &terminated);
  *status = STATUS_WAIT;
  if (io != IO_OK) return io == IO_WAIT;
  if (memchr(text.data, '\0', text.len) || (!line->raw && memchr(text.data, '\\', text.len)))
    return false;
  file_consume(input, text.len + terminated);
  *status = !assign_line(sh, args, text, STR("")) || !terminated;
  return true;
}

static int read_line(Shell *sh, const Args *args, File *input, Line *line) {
  Str data = STR("");
  // There is no use in scanning before -N has as many bytes as it wants characters.
  if (has(args, 'N') && !has(args, 't') && line->limit > 1 && line->limit < INT32_MAX &&
      file_peek(sh->task, input, (size_t)line->limit - 1, &data) == IO_WAIT)
    return STATUS_WAIT;
  data.len = 0;
  Io io = IO_OK;
  bool complete = line->limit == 0;
  while (!complete && io == IO_OK && !work.interrupted) {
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
  if (!assign_line(sh, args, buf_view(&line->text), buf_view(&line->escaped))) return 1;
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
  File *input = sh_choose_input(sh, args);
  if (!input || !sh_count_option(sh, args, 'n', "number", &line.limit) ||
      !sh_count_option(sh, args, 'N', "number", &line.limit))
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
  int status;
  if (!timeout && line.limit == INT64_MAX && line.delimiter >= 0 &&
      (line.raw || line.delimiter != '\\') && read_plain_line(sh, args, input, &line, &status))
    return status;
  status = read_line(sh, args, input, &line);
  buf_free(&line.text);
  buf_free(&line.escaped);
  return status;
}
