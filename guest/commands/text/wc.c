#include "commands/kit/arguments.h"
#include "commands/kit/carry.h"
#include "lib/base/for_size.h"
#include "lib/text/format.h"
#include "lib/text/utf8.h"

#include <wctype.h>

enum { LINES, WORDS, CHARACTERS, BYTES, LONGEST, MEASURES };
enum { TOTAL_AUTO, TOTAL_ALWAYS, TOTAL_ONLY, TOTAL_NEVER };

typedef struct {
  bool shown[MEASURES];
  const char *list_path;
  int total_mode;

  bool reading_list, in_bytes;
  int width;
  int64_t counts[MEASURES], totals[MEASURES];
  int64_t column;
  bool in_word;
  Buf carry;
} State;

FOR_SIZE static bool set_total(Task *task, const char *value) {
  State *state = task->state;
  state->total_mode = argument_choice(task, "--total", value, "auto always only never");
  return state->total_mode >= 0;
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
FOR_SIZE static int column_width(Task *task, char **paths, size_t count) {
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

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  state->carry.heap = &task->heap;
  state->in_bytes = env_uses_bytes(task->env);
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
  if (code > 0x3000 || (code > 0xA0 && code < 0x1680)) return false;
  return iswspace(code) || code == 0xA0 || code == 0x2007 || code == 0x202F || code == 0x2060;
}

// What does not print neither starts a word nor ends one.
static void count_character(State *state, uint32_t code) {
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

// Where a character beyond ASCII may start that is a space or does not print.
static inline Test16 find_unusual(const char *at) {
  Bytes16 first = simd_load(at), second = simd_load(at + 1), third = simd_load(at + 2);
  return ((first == 0xC2) & (second <= 0xA0)) | ((first == 0xE1) & (second == 0x9A)) |
         ((first == 0xE2) & (second <= 0x81) & ((third - 0x8B > 0xA7 - 0x8B) | (second == 0x81))) |
         ((first == 0xE3) & (second == 0x80) & (third == 0x80)) |
         ((first == 0xEF) & (second == 0xBF)) | (first >= 0xF0);
}

// Counts as far as valid text surely prints, or is ASCII's white space. Returns how far that is.
static size_t count_plain(State *state, Str text) {
  size_t at = 0, tails = 0;
  uint32_t in_word = state->in_word, words = 0;
  while (at < text.len) {
    Bytes16 bytes = simd_load(text.data + at);
    uint32_t graphic = simd_mask(bytes - '!' <= '~' - '!');
    uint32_t space = simd_mask((bytes == ' ') | (bytes - '\t' <= '\r' - '\t'));
    if (LIKELY((graphic | space) == 0xFFFF && at + SCAN_STEP <= text.len)) {
      words += (uint32_t)__builtin_popcount(graphic & ~(graphic << 1 | in_word));
      in_word = graphic >> (SCAN_STEP - 1);
      at += SCAN_STEP;
      continue;
    }
    graphic |= simd_mask((Test16)bytes & ~find_unusual(text.data + at));
    size_t size = MIN((size_t)__builtin_ctz(~(graphic | space)), text.len - at);
    uint32_t taken = (1u << size) - 1;
    words += (uint32_t)__builtin_popcount(graphic & ~(graphic << 1 | in_word) & taken);
    in_word = (graphic << 1 | in_word) >> size & 1;
    tails += (size_t)__builtin_popcount(simd_mask((Test16)bytes < (int8_t)0xC0) & taken);
    if (size < SCAN_STEP) text.len = at + size;
    at = MIN(at + SCAN_STEP, text.len);
  }
  state->in_word = in_word;
  state->counts[WORDS] += words;
  state->counts[CHARACTERS] += (int64_t)(at - tails);
  return at;
}

// For -L alone: passes valid text that is printable ASCII, Latin or Cyrillic, and returns how much.
static size_t count_columns(State *state, Str text) {
  size_t at = 0, tails = 0;
  for (size_t size = SCAN_STEP; size == SCAN_STEP; at += size) {
    Bytes16 bytes = simd_load(text.data + at);
    Test16 is_tail = (Test16)bytes < (int8_t)0xC0;
    uint32_t narrow = simd_mask((bytes - ' ' <= '~' - ' ') | is_tail |
                                (bytes - 0xC3 <= 0xCB - 0xC3) | ((bytes | 1) == 0xD1));
    size = MIN((size_t)__builtin_ctz(~narrow), text.len - at);
    tails += (size_t)__builtin_popcount(simd_mask(is_tail) & ((1u << size) - 1));
  }
  state->column += (int64_t)(at - tails);
  state->counts[LONGEST] = MAX(state->counts[LONGEST], state->column);
  state->counts[CHARACTERS] += (int64_t)(at - tails);
  return at;
}

static void count_valid(State *state, Str text) {
  bool longest = state->shown[LONGEST], words = state->shown[WORDS];
  if (!longest && !words) {
    state->counts[CHARACTERS] += (int64_t)utf8_length(text);
    return;
  }
  while (text.len > 0) {
    if (!longest) text = str_drop(text, count_plain(state, text));
    if (!words) text = str_drop(text, count_columns(state, text));
    if (text.len == 0) break;
    uint32_t code;
    text = str_drop(text, utf8_decode(text, &code));
    count_character(state, code);
  }
}

// A stray byte counts for nothing.
static void count_text(State *state, Str text) {
  while (text.len > 0) {
    size_t valid = utf8_valid_prefix(text);
    count_valid(state, str_take(text, valid));
    text = str_drop(text, MIN(valid + 1, text.len));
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
  bool decodes = state->shown[WORDS] || state->shown[CHARACTERS] || state->shown[LONGEST];
  if (decodes && state->in_bytes && utf8_ascii_prefix(data) < data.len) {
    // In the C locale, a byte beyond ASCII is a character that does not print.
    for (size_t i = 0; i < data.len; i++) count_character(state, MIN((uint8_t)data.data[i], 0x7F));
    work_spend((uint32_t)data.len / 4);
  } else if (decodes) {
    data = carry_join(&state->carry, data);
    size_t size = whole_characters(data);
    count_text(state, str_take(data, size));
    carry_keep(&state->carry, str_drop(data, size));
  }
  return FLOW_ON;
}

FOR_SIZE static void print_counts(Task *task, const int64_t *counts, const char *name) {
  State *state = task->state;
  FormatSpec spec = {.conversion = 'd', .width = state->width, .precision = -1};
  for (int i = 0; i < MEASURES; i++) {
    if (!state->shown[i]) continue;
    format_int(&task->out, &spec, counts[i]);
    buf_byte(&task->out, ' ');
  }
  if (name) {
    buf_text(&task->out, strchr(name, '\n') ? quoted_if_needed(task, name) : name);
  } else {
    task->out.len--;
  }
  out_byte(task, '\n');
}

FOR_SIZE static Flow end_list(Task *task) {
  State *state = task->state;
  Stat stat;
  file_stat(task->feed->file, &stat);
  if (!read_listed_files_next(task, buf_view(&state->carry), 1)) return FLOW_EXIT;
  state->reading_list = false;
  state->carry.len = 0;
  state->width = stat.type == NODE_FILE ? column_width(task, task->argv, (size_t)task->argc) : 1;
  return FLOW_ON;
}

FOR_SIZE static Flow close_input(Task *task) {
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

FOR_SIZE static Flow unreadable(Task *task, const char *path, Err err) {
  State *state = task->state;
  command_error(task, 1, "%s: %s", quoted_if_needed(task, path), err_text(err));
  if (state->reading_list) return FLOW_EXIT;
  if (err == ERR_ISDIR && state->total_mode != TOTAL_ONLY) print_counts(task, state->counts, path);
  return FLOW_ON;
}

FOR_SIZE static Flow finish(Task *task) {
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
