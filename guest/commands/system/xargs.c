#include "commands/kit/child.h"
#include "lib/text/escape.h"
#include "lib/text/quote.h"

enum { LINE_SIZE_DEFAULT = 128 << 10, LINE_SIZE_MAX = 2 << 20, RUNNING_MAX = 256 };
enum { SOME_FAILED = 123, ABORTED = 124, KILLED = 125, NO_DELIMITER = -1 };

typedef struct {
  const char *input_path, *end_word, *placeholder, *slot_variable;
  int64_t max_args, max_lines, max_size, max_running;
  int delimiter;
  bool skip_empty, verbose, exact;

  // The item being read.
  File *input;
  Buf item;
  char quote;
  bool escaped, in_item, input_ended, warned_of_nul;

  // The command line being filled, and one that waits for a free slot.
  Words line, full_line;
  int64_t base_size, size, items, lines;

  VEC(Task *) slots; // NULL where free
  size_t running;
  bool ran, stopping;
} State;

static bool read_count(Task *task, char letter, const char *value, int64_t *count) {
  if (str_to_int(str_from(value), count) && *count > 0) return true;
  command_usage_error(task, "value %s for -%c option should be a number >= 1", value, letter);
  return false;
}

// Of -n, -L and -I the last wins, except that -n1 leaves -I alone.
static bool set_max_args(Task *task, const char *value) {
  State *state = task->state;
  if (!read_count(task, 'n', value, &state->max_args)) return false;
  if (state->max_args > 1) state->placeholder = NULL;
  state->max_lines = 0;
  return true;
}

static bool set_max_lines(Task *task, const char *value) {
  State *state = task->state;
  state->max_args = 0;
  state->placeholder = NULL;
  return read_count(task, 'L', value ? value : "1", &state->max_lines);
}

static bool set_placeholder(Task *task, const char *value) {
  State *state = task->state;
  state->placeholder = value ? value : "{}";
  state->max_args = state->max_lines = 0;
  if (!state->placeholder[0]) command_usage_error(task, "the text for -I is empty");
  return state->placeholder[0] != '\0';
}

static bool set_delimiter(Task *task, const char *value) {
  Buf byte = {.heap = &task->heap};
  escape_expand(&byte, str_from(value), ESCAPE_FORMAT);
  if (byte.len == 1)
    ((State *)task->state)->delimiter = (unsigned char)byte.data[0];
  else
    command_usage_error(task, "the delimiter must be one byte or one escape, not %s", value);
  return byte.len == 1;
}

static const Option options[] = {
    OPT_CHOICE('0', "null", delimiter, 0, "items end in NUL; quotes are not special"),
    OPT_CALL('d', "delimiter", "CHAR", set_delimiter, "items end in CHAR; quotes are not special"),
    OPT_TEXT('a', "arg-file", "FILE", input_path, "read items from FILE"),
    OPT_TEXT('E', NULL, "END", end_word, "stop at the item END"),
    OPT_TEXT('e', "eof", "[END]", end_word, NULL),
    OPT_CALL('I', NULL, "TEXT", set_placeholder, "run once per line, with TEXT replaced by it"),
    OPT_CALL('i', "replace", "[TEXT]", set_placeholder, "as -I; by default {}"),
    OPT_CALL('L', NULL, "N", set_max_lines, "at most N input lines per command"),
    OPT_CALL('l', "max-lines", "[N]", set_max_lines, NULL),
    OPT_CALL('n', "max-args", "N", set_max_args, "at most N items per command"),
    OPT_NUMBER('s', "max-chars", "N", max_size, "at most N bytes per command line"),
    OPT_FLAG('x', "exit", exact, "fail if -n's items do not fit"),
    OPT_NUMBER('P', "max-procs", "N", max_running, "run up to N commands at once; 0 is 256"),
    OPT_TEXT(0, "process-slot-var", "NAME", slot_variable, "give each its slot's number in NAME"),
    OPT_FLAG('r', "no-run-if-empty", skip_empty, "run nothing if there are no items"),
    OPT_FLAG('t', "verbose", verbose, "print each command to standard error"),
    {0}};

static void begin_line(Task *task, Str item) {
  State *state = task->state;
  for (int i = 0; i < task->argc; i++) {
    char *word = i && state->placeholder
                     ? child_fill_in(&task->heap, task->argv[i], str_from(state->placeholder), item)
                     : str_copy(&task->heap, str_from(task->argv[i]));
    vec_push(&task->heap, &state->line, word);
  }
  state->size = state->base_size;
}

static void end_line(State *state) {
  state->full_line = state->line;
  state->line = (Words){0};
  state->items = state->lines = 0;
}

static void give_up(Task *task, const char *message) {
  State *state = task->state;
  command_error(task, 1, "%s", message);
  state->input_ended = true;
  state->skip_empty = true;
}

static void end_item(Task *task) {
  State *state = task->state;
  Str item = buf_view(&state->item);
  state->item.len = 0;
  state->in_item = false;
  if (state->end_word && str_is(item, state->end_word)) {
    state->input_ended = true;
    return;
  }
  int64_t size = (int64_t)item.len + 1;
  if (state->base_size + size > state->max_size) {
    give_up(task, "argument line too long");
    return;
  }
  if (state->items && state->size + size > state->max_size) {
    if (state->max_lines || (state->exact && state->max_args)) {
      give_up(task, "argument list too long");
      state->stopping = true;
      return;
    }
    end_line(state);
  }
  if (!state->items) begin_line(task, item);
  if (!state->placeholder) vec_push(&task->heap, &state->line, str_copy(&task->heap, item));
  state->size += size;
  if (++state->items == state->max_args || state->placeholder) end_line(state);
}

static void end_input_line(State *state) {
  if (state->items && ++state->lines == state->max_lines) end_line(state);
}

static void report_open_quote(Task *task) {
  bool single = ((State *)task->state)->quote == '\'';
#define QUOTE_HINT " quote; by default quotes are special to xargs unless you use the -0 option"
  give_up(task, single ? "unmatched single" QUOTE_HINT : "unmatched double" QUOTE_HINT);
}

static void read_quoted_byte(Task *task, char byte) {
  State *state = task->state;
  bool plain = !state->quote && !state->escaped;
  bool blank = plain && ascii_is_blank(byte);
  if (state->quote && byte == '\n') {
    report_open_quote(task);
  } else if (state->quote && byte == state->quote) {
    state->quote = 0;
  } else if (plain && byte == '\n') {
    // A line that ends in a blank goes on to the next.
    bool had_item = state->in_item;
    if (had_item) end_item(task);
    if (had_item && !state->input_ended) end_input_line(state);
  } else if (plain && ascii_is_space(byte) && !state->in_item) {
    return;
  } else if (blank && !state->placeholder) {
    end_item(task);
  } else {
    state->in_item = true;
    state->escaped = plain && byte == '\\';
    if (plain && (byte == '\'' || byte == '"'))
      state->quote = byte;
    else if (!state->escaped)
      buf_byte(&state->item, byte);
  }
}

// How many bytes at the start only add to the item.
static size_t ordinary_length(const State *state, Str data) {
  size_t len = 0;
  if (state->delimiter != NO_DELIMITER) {
    while (len < data.len && data.data[len] && (unsigned char)data.data[len] != state->delimiter)
      len++;
  } else if (!state->escaped) {
    while (len < data.len && (unsigned char)data.data[len] > '\'' && data.data[len] != '\\') len++;
  }
  return len;
}

static void read_byte(Task *task, char byte) {
  State *state = task->state;
  if ((unsigned char)byte == state->delimiter) {
    end_item(task);
    end_input_line(state);
    return;
  }
  if (!byte && !state->warned_of_nul) {
    command_error(task, 0,
                  "WARNING: a NUL character occurred in the input.  It cannot be passed through in "
                  "the argument list.  Did you mean to use the --null option?");
    state->warned_of_nul = true;
  }
  if (state->delimiter == NO_DELIMITER)
    read_quoted_byte(task, byte);
  else
    buf_byte(&state->item, byte);
}

// Stops when a command line is full. Returns how many bytes it used.
static size_t read_items(Task *task, Str data) {
  State *state = task->state;
  size_t used = 0;
  while (used < data.len && !state->full_line.count && !state->input_ended) {
    Str run = {data.data + used, ordinary_length(state, str_drop(data, used))};
    buf_str(&state->item, run);
    state->in_item |= run.len > 0;
    used += run.len;
    if (!run.len) read_byte(task, data.data[used++]);
    if ((int64_t)state->item.len > state->max_size) give_up(task, "argument line too long");
  }
  return used;
}

static void show_line(Task *task, Words words) {
  Buf text = {.heap = &task->heap};
  for (size_t i = 0; i < words.count; i++) {
    quote_styled(&text, str_from(words.items[i]), QUOTE_SHELL_ESCAPE);
    buf_byte(&text, i + 1 < words.count ? ' ' : '\n');
  }
  err_printf(task, "%s", buf_cstr(&text));
  buf_free(&text);
}

static void export_slot(Task *task, Task *child, size_t slot) {
  Buf entry = {.heap = &task->heap};
  buf_printf(&entry, "%s=", ((State *)task->state)->slot_variable);
  Words entries = {0};
  for (size_t i = 0; i < task->env->count; i++)
    if (!str_starts(str_from(task->env->entries[i]), buf_view(&entry)))
      vec_push(&task->heap, &entries, task->env->entries[i]);
  buf_int(&entry, (int64_t)slot);
  vec_push(&task->heap, &entries, buf_cstr(&entry));
  task_set_env(child, env_create(entries.items, entries.count));
  vec_free(&task->heap, &entries);
  buf_free(&entry);
}

static void run_line(Task *task) {
  State *state = task->state;
  Words *words = &state->full_line;
  if (state->verbose) show_line(task, *words);
  Task *child = child_start(task, words->count, words->items);
  while (words->count) heap_free(&task->heap, vec_pop(words));
  vec_free(&task->heap, words);
  state->ran = true;
  state->stopping = !child;
  if (!child) return;

  size_t slot = 0;
  while (slot < state->slots.count && state->slots.items[slot]) slot++;
  if (slot == state->slots.count) vec_push(&task->heap, &state->slots, NULL);
  state->slots.items[slot] = child;
  state->running++;
  if (state->slot_variable) export_slot(task, child, slot);
  if (state->input_path) return;
  File *nothing = file_from_bytes(STR(""));
  task_set_fd(child, 0, nothing);
  file_release(nothing);
}

static void reap_children(Task *task) {
  State *state = task->state;
  for (size_t i = 0; i < state->slots.count; i++) {
    Task *child = state->slots.items[i];
    int signal = child ? child->killed_by : 0;
    int status = 0;
    if (!child || !task_reap(child, &status)) continue;
    state->slots.items[i] = NULL;
    state->running--;
    if (state->stopping) continue;
    if (signal)
      command_error(task, KILLED, "%s: terminated by signal %d", task->argv[0], signal);
    else if (status == 255)
      command_error(task, ABORTED, "%s: exited with status 255; aborting", task->argv[0]);
    else if (status && !task->status)
      task->status = SOME_FAILED;
    state->stopping = signal || status == 255;
  }
}

static void finish_input(Task *task) {
  State *state = task->state;
  if (state->quote)
    report_open_quote(task);
  else if (state->item.len)
    end_item(task);
  state->input_ended = true;
}

static Step step(Task *task) {
  State *state = task->state;
  reap_children(task);
  while (!state->stopping) {
    if (state->full_line.count) {
      if ((int64_t)state->running >= state->max_running) return STEP_WAIT;
      run_line(task);
    } else if (state->input_ended) {
      if (!state->items && (state->ran || state->skip_empty || state->placeholder)) break;
      if (!state->items) begin_line(task, STR(""));
      end_line(state);
    } else {
      Str data;
      Io io = file_peek(task, state->input, 0, &data);
      if (io == IO_WAIT) return STEP_WAIT;
      if (io == IO_ERROR) give_up(task, err_text(file_error(state->input)));
      if (io == IO_END) finish_input(task);
      size_t used = io == IO_OK ? read_items(task, str_take(data, 16 << 10)) : 0;
      if (used) file_consume(state->input, used);
      if (work_should_yield((uint32_t)(10 + used / 2))) return STEP_MORE;
    }
  }
  return state->running ? STEP_WAIT : STEP_DONE;
}

static void init(Task *task) {
  State *state = task->state;
  state->delimiter = NO_DELIMITER;
  state->max_size = LINE_SIZE_DEFAULT;
  state->max_running = 1;
  state->item.heap = &task->heap;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (state->max_running < 0) return command_usage_error(task, "value for -P should be >= 0");
  if (!state->max_running || state->max_running > RUNNING_MAX) state->max_running = RUNNING_MAX;
  state->max_size = MIN(state->max_size, LINE_SIZE_MAX);
  if (state->delimiter != NO_DELIMITER || (state->end_word && !state->end_word[0]))
    state->end_word = NULL;
  if (task->argc == 0) {
    task->argv = HEAP_ARRAY(&task->heap, char *, 2);
    task->argv[task->argc++] = str_copy(&task->heap, STR("echo"));
  }
  for (int i = 0; i < task->argc; i++) state->base_size += (int64_t)strlen(task->argv[i]) + 1;
  if (state->base_size > state->max_size)
    return command_error(task, 1, "cannot fit single argument within argument list size limit");
  if (state->input_path && strcmp(state->input_path, "-") == 0) state->input_path = NULL;
  const char *path = state->input_path ? state->input_path : "-";
  Err err = task_open_input(task, path, &state->input);
  if (err) return command_error(task, 1, "Cannot open input file ‘%s’: %s", path, err_text(err));
  return FLOW_ON;
}

const Command cmd_xargs = {.name = "xargs",
                           .usage = "[OPTION]... [COMMAND [ARG]...]",
                           .summary = "run a command with arguments read from standard input",
                           .options = options,
                           .state_size = sizeof(State),
                           .flags = COMMAND_IN_ORDER,
                           .init = init,
                           .start = start,
                           .step = step};
