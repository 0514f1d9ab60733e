// -c: reading lists of sums, and checking the files that they name.
#include "commands/archive/checksum.h"
#include "lib/text/quote.h"

#include <inttypes.h>

enum { PIECE_SIZE = 64 << 10 };

// NAME (FILE) = SUM
static bool parse_tagged(State *state, Str line, Str *sum, Str *name) {
  const char *opening = str_find(line, STR("("));
  const char *closing = str_find_last(line, ')');
  DigestKind kind;
  if (!opening || !closing || closing < opening) return false;
  if (!digest_find(str_trim(str_span(line.data, opening)), &kind)) return false;
  Str rest = str_trim(str_span(closing + 1, line.data + line.len));
  if (!str_starts(rest, STR("=")) || (kind != state->kind && !state->any_kind)) return false;
  state->kind = kind;
  *name = str_span(opening + 1, closing);
  *sum = str_trim(str_drop(rest, 1));
  return true;
}

// SUM  FILE, or SUM *FILE
static bool parse_plain(State *state, Str line, Str *sum, Str *name) {
  for (DigestKind kind = DIGEST_SHA1; state->by_length && kind <= DIGEST_SHA512; kind++) {
    if (str_find(line, STR(" ")) == line.data + 2 * digest_size(kind)) state->kind = kind;
  }
  if (state->any_kind && !state->by_length) return false;
  *sum = str_take(line, 2 * digest_size(state->kind));
  if (line.len < sum->len + 2 || !ascii_is_blank(line.data[sum->len])) return false;
  *name = str_drop(line, sum->len + 1);
  if (name->len > 1 && (name->data[0] == ' ' || name->data[0] == '*')) *name = str_drop(*name, 1);
  return true;
}

static bool parse_line(State *state, Str line, Str *sum, Buf *path) {
  while (line.len && ascii_is_blank(line.data[0])) line = str_drop(line, 1);
  bool escaped = str_starts(line, STR("\\"));
  line = str_drop(line, escaped);
  Str name;
  if (!parse_tagged(state, line, sum, &name) && !parse_plain(state, line, sum, &name)) return false;
  for (size_t i = 0; i < sum->len; i++) {
    if (ascii_hex_value(sum->data[i]) < 0) return false;
  }
  if (!escaped) buf_str(path, name);
  for (size_t i = 0; escaped && i < name.len; i++) {
    char byte = name.data[i];
    if (byte == '\\' && ++i < name.len) {
      byte = name.data[i];
      if (byte == 'n' || byte == 'r') byte = byte == 'n' ? '\n' : '\r';
    }
    buf_byte(path, byte);
  }
  return sum->len == 2 * digest_size(state->kind);
}

static bool has_expected_sum(const State *state) {
  uint8_t sum[DIGEST_SIZE_MAX];
  size_t size = digest_finish(&state->digest, sum);
  const char *digits = state->expected.data;
  for (size_t i = 0; i < size; i++, digits += 2)
    if (sum[i] != ascii_hex_value(digits[0]) * 16 + ascii_hex_value(digits[1])) return false;
  return true;
}

static void give_verdict(Task *task, State *state, SumList *list, Err err) {
  const char *path = buf_cstr(&state->listed_path);
  if (err == ERR_NOENT && state->ignore_missing) return;
  const char *verdict = ": OK\n";
  if (err) {
    command_error(task, 1, "%s: %s", quoted_name_if_needed(&task->heap, path), err_text(err));
    list->unreadable++;
    verdict = ": FAILED open or read\n";
  } else if (has_expected_sum(state)) {
    list->matched++;
    if (state->report == REPORT_QUIET) return;
  } else {
    list->mismatched++;
    verdict = ": FAILED\n";
  }
  if (state->report == REPORT_STATUS) return;
  bool escaped = strchr(path, '\n');
  if (escaped) buf_byte(&task->out, '\\');
  checksum_append_name(&task->out, path, escaped);
  out_text(task, verdict);
}

static bool is_stdin(const char *path) { return strcmp(path, "-") == 0; }

static const char *name_of(const SumList *list) {
  return is_stdin(list->path) ? "'standard input'" : list->path;
}

// Leaves the line's file open as `listed`, if all goes well.
static void begin_line(Task *task, State *state, SumList *list, Str line) {
  list->line_number++;
  line.len -= str_ends(line, STR("\r"));
  if (line.len == 0 || line.data[0] == '#') return;
  state->listed_path.len = 0;
  bool parsed = parse_line(state, line, &state->expected, &state->listed_path);
  const char *path = buf_cstr(&state->listed_path);
  if (parsed && !(is_stdin(path) && is_stdin(list->path))) {
    list->well_formed++;
    digest_init(&state->digest, state->kind);
    Err err = task_open_input(task, path, &state->listed);
    if (err) give_verdict(task, state, list, err);
    return;
  }
  list->malformed++;
  if (state->report != REPORT_WARN) return;
  command_error(task, 0, "%s: %" PRId64 ": improperly formatted %s checksum line", name_of(list),
                list->line_number, checksum_tag(state->kind));
}

// False if it must wait.
static bool read_listed(Task *task, State *state, SumList *list) {
  Str data;
  Io io = file_peek(task, state->listed, 0, &data);
  if (io == IO_OK) {
    data = str_take(data, PIECE_SIZE);
    digest_update(&state->digest, data);
    file_consume(state->listed, data.len);
  } else if (io != IO_WAIT) {
    give_verdict(task, state, list, io == IO_ERROR ? file_error(state->listed) : ERR_NONE);
    task_close(task, state->listed);
    state->listed = NULL;
  }
  return io != IO_WAIT;
}

static void warn_of(Task *task, int64_t count, const char *one, const char *many,
                    const char *what) {
  if (count)
    command_error(task, 0, "WARNING: %" PRId64 " %s %s", count, count == 1 ? one : many, what);
}

static void summarise(Task *task, const State *state, const SumList *list) {
  if (list->mismatched || !list->matched || (state->strict && list->malformed)) task->status = 1;
  if (!list->well_formed) {
    command_error(task, 1, "%s: no properly formatted checksum lines found", name_of(list));
  } else if (state->report != REPORT_STATUS) {
    warn_of(task, list->malformed, "line is", "lines are", "improperly formatted");
    warn_of(task, list->unreadable, "listed file", "listed files", "could not be read");
    warn_of(task, list->mismatched, "computed checksum", "computed checksums", "did NOT match");
    if (state->ignore_missing && !list->matched)
      command_error(task, 1, "%s: no file was verified", name_of(list));
  }
}

Flow checksum_check(Task *task) {
  State *state = task->state;
  if (state->next_list == state->lists.count) return FLOW_EXIT;
  SumList *list = &state->lists.items[state->next_list];
  Str line;
  if (state->listed) {
    if (!read_listed(task, state, list)) return FLOW_WAIT;
  } else if (str_split(&list->unread, '\n', &line)) {
    begin_line(task, state, list, line);
  } else {
    summarise(task, state, list);
    state->next_list++;
  }
  work_spend(16);
  return FLOW_ON;
}
