#include "commands/text/arguments.h"
#include "commands/text/carry.h"
#include "lib/format.h"
#include "lib/utf8.h"

#include <wctype.h>

enum { LINES, WORDS, CHARACTERS, BYTES, LONGEST, MEASURES };
enum { TOTAL_AUTO, TOTAL_ALWAYS, TOTAL_ONLY, TOTAL_NEVER };

typedef struct {
  bool shown[MEASURES];
  const char *list_path;
  int total_mode;

  bool reading_list;
  int width;
  int64_t counts[MEASURES], totals[MEASURES];
  int64_t column;
  bool in_word;
  Buf carry;
} State;

static bool set_total(Task *task, const char *value) {
  static const char *const names[] = {"auto", "always", "only", "never", NULL};
  return argument_choice(task, "--total", value, names, &((State *)task->state)->total_mode);
}

static const Option options[] = {
    OPT_FLAG('c', "bytes", shown[BYTES], "count bytes"),
    OPT_FLAG('m', "chars", shown[CHARACTERS], "count characters"),
    OPT_FLAG('l', "lines", shown[LINES], "count newlines"),
    OPT_TEXT(0, "files0-from", "F", list_path, "read the files whose NUL-ended names are in F"),
    OPT_FLAG('L', "max-line-length", shown[LONGEST], "print the greatest display width"),
    OPT_FLAG('w', "words", shown[WORDS], "count words"),
    OPT_CALL(0, "total", "WHEN", set_total, "print the totals: auto, always, only or never"),
    {0}};

// Wide enough for the total size, as far as that is known beforehand.
static int column_width(Task *task, char **paths, size_t count) {
  State *state = task->state;
  int shown = 0;
  for (int i = 0; i < MEASURES; i++) shown += state->shown[i];
  if ((shown == 1 && count <= 1) || state->total_mode == TOTAL_ONLY) return 1;
  int minimum = 1, width = 1;
  uint64_t total = 0;
  for (size_t i = 0; i < MAX(count, 1); i++) {
    Stat stat;
    if (count == 0 || strcmp(paths[i], "-") == 0) {
      if (!task_fd(task, 0)) continue;
      file_stat(task_fd(task, 0), &stat);
    } else if (vfs_stat(&task->place, paths[i], &stat)) {
      continue;
    }
    if (stat.type == NODE_FILE) {
      total += stat.size;
    } else {
      minimum = 7;
    }
  }
  for (; total >= 10; total /= 10) width++;
  return MAX(width, minimum);
}

static Flow start(Task *task) {
  State *state = task->state;
  state->carry.heap = &task->heap;
  if (!memchr(state->shown, true, sizeof state->shown)) {
    state->shown[LINES] = state->shown[WORDS] = state->shown[BYTES] = true;
  }
  if (state->list_path) {
    state->reading_list = true;
    return read_file_list_first(task, &state->list_path);
  }
  state->width = column_width(task, task->argv, (size_t)task->argc);
  return FLOW_ON;
}

static bool separates_words(uint32_t code) {
  return iswspace(code) || code == 0xA0 || code == 0x2007 || code == 0x202F || code == 0x2060;
}

// What does not print neither starts a word nor ends one.
static void count_character(State *state, uint32_t code) {
  if (code >= UTF8_STRAY) return;
  state->counts[CHARACTERS]++;
  int width = code >= ' ' && code < 0x7F ? 1 : utf8_width(code);
  bool is_space = code < 0x80 ? ascii_is_space((int)code) : separates_words(code);
  if (code == '\t') {
    state->column += 8 - state->column % 8;
  } else if (code == '\n' || code == '\r' || code == '\f') {
    state->column = 0;
  } else if (code != '\v') {
    if (width < 0 || code == 0) return;
    state->column += width;
  }
  state->counts[LONGEST] = MAX(state->counts[LONGEST], state->column);
  state->counts[WORDS] += !is_space && !state->in_word;
  state->in_word = !is_space;
}

// Counts as far as the text is ASCII that prints, or white space. Returns how far that is.
static size_t count_plain(State *state, Str text) {
  size_t at = 0;
  uint32_t in_word = state->in_word, words = 0;
  for (; at + SCAN_STEP <= text.len; at += SCAN_STEP) {
    Bytes16 bytes = simd_load(text.data + at);
    uint32_t graphic = simd_mask((Test16)(bytes - '!' <= '~' - '!'));
    uint32_t space = simd_mask((Test16)((bytes == ' ') | (bytes - '\t' <= '\r' - '\t')));
    if ((graphic | space) != 0xFFFF) break;
    words += (uint32_t)__builtin_popcount(graphic & ~(graphic << 1 | in_word));
    in_word = graphic >> (SCAN_STEP - 1);
  }
  state->in_word = in_word;
  state->counts[WORDS] += words;
  state->counts[CHARACTERS] += (int64_t)at;
  return at;
}

// The same for -L, up to the first byte that is not one column wide.
static size_t count_columns(State *state, Str text) {
  size_t at = 0;
  uint32_t printable = 0xFFFF;
  for (; at + SCAN_STEP <= text.len && printable == 0xFFFF; at += __builtin_ctz(~printable)) {
    printable = simd_mask((Test16)(simd_load(text.data + at) - ' ' <= '~' - ' '));
  }
  state->column += (int64_t)at;
  state->counts[LONGEST] = MAX(state->counts[LONGEST], state->column);
  state->counts[CHARACTERS] += (int64_t)at;
  return at;
}

static void count_text(State *state, Str text) {
  bool longest = state->shown[LONGEST], words = state->shown[WORDS];
  while (text.len > 0) {
    if (!longest) text = str_drop(text, count_plain(state, text));
    if (longest && !words) text = str_drop(text, count_columns(state, text));
    for (int left = longest ? 1 : SCAN_STEP / 2; left > 0 && text.len > 0; left--) {
      uint32_t code;
      text = str_drop(text, utf8_decode(text, &code));
      count_character(state, code);
    }
  }
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  if (state->reading_list) {
    buf_str(&state->carry, data);
    return FLOW_ON;
  }
  state->counts[BYTES] += (int64_t)data.len;
  if (state->shown[LINES]) state->counts[LINES] += (int64_t)str_count(data, '\n');
  if (state->shown[WORDS] || state->shown[CHARACTERS] || state->shown[LONGEST]) {
    data = carry_join(&state->carry, data);
    size_t size = whole_characters(data);
    count_text(state, str_take(data, size));
    carry_keep(&state->carry, str_drop(data, size));
  }
  return FLOW_ON;
}

static void print_counts(Task *task, const int64_t *counts, const char *name) {
  State *state = task->state;
  FormatSpec spec = {.conversion = 'd', .width = state->width, .precision = -1};
  for (int i = 0; i < MEASURES; i++) {
    if (!state->shown[i]) continue;
    format_int(&task->out, &spec, counts[i]);
    buf_byte(&task->out, ' ');
  }
  if (name) {
    buf_text(&task->out, strchr(name, '\n') ? show_path(task, name) : name);
  } else {
    task->out.len--;
  }
  out_byte(task, '\n');
}

static Flow end_list(Task *task) {
  State *state = task->state;
  Stat stat;
  file_stat(task->feed->file, &stat);
  if (!read_listed_files_next(task, buf_view(&state->carry), 1)) return FLOW_EXIT;
  state->reading_list = false;
  state->carry.len = 0;
  state->width = stat.type == NODE_FILE ? column_width(task, task->argv, (size_t)task->argc) : 1;
  return FLOW_ON;
}

static Flow close_input(Task *task) {
  State *state = task->state;
  if (state->reading_list) return end_list(task);
  if (state->total_mode != TOTAL_ONLY) {
    print_counts(task, state->counts, task->argc ? task->feed->path : NULL);
  }
  for (int i = 0; i < LONGEST; i++) state->totals[i] += state->counts[i];
  state->totals[LONGEST] = MAX(state->totals[LONGEST], state->counts[LONGEST]);
  memset(state->counts, 0, sizeof state->counts);
  state->column = 0;
  state->in_word = false;
  state->carry.len = 0;
  return FLOW_ON;
}

static Flow unreadable(Task *task, const char *path, Err err) {
  State *state = task->state;
  command_error(task, 1, "%s: %s", show_path(task, path), err_text(err));
  if (state->reading_list) return FLOW_EXIT;
  if (err == ERR_ISDIR && state->total_mode != TOTAL_ONLY) print_counts(task, state->counts, path);
  return FLOW_ON;
}

static Flow finish(Task *task) {
  State *state = task->state;
  if (state->total_mode == TOTAL_AUTO ? task->argc > 1 : state->total_mode != TOTAL_NEVER) {
    print_counts(task, state->totals, state->total_mode == TOTAL_ONLY ? NULL : "total");
  }
  return FLOW_ON;
}

const Command cmd_wc = {
    .name = "wc",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Count lines, words and bytes.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .unreadable = unreadable,
    .block = block,
    .close = close_input,
    .finish = finish,
};
