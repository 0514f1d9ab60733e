#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "commands/text/split/names.h"
#include "kernel/exec.h"

typedef enum {
  BY_DEFAULT,
  BY_LINES,
  BY_BYTES,
  BY_LINE_BYTES,
  INTO_BYTES,
  INTO_LINES,
  INTO_TURNS
} SplitBy;

typedef struct {
  SplitBy way;
  int64_t amount, only; // `only` is the K of K/N, or 0
  int64_t suffix_length;
  const char *first_suffix, *filter, *separator_text;
  bool skip_empty, verbose;

  Names names;
  char separator;
  Str data, rest;
  uint32_t inode; // the input's
  int64_t made;
  Strs lines; // for INTO_TURNS
  Buf gathered;
  Task *child;
  const char *name;
} State;

static bool set_way(Task *task, SplitBy way) {
  State *state = task->state;
  bool is_first = state->way == BY_DEFAULT;
  state->way = way;
  if (!is_first) command_usage_error(task, "cannot split in more than one way");
  return is_first;
}

static bool set_lines(Task *task, const char *value) {
  return set_way(task, BY_LINES) &&
         argument_count(task, value, 1, "invalid number of lines", &((State *)task->state)->amount);
}

static bool set_size(Task *task, SplitBy way, const char *value) {
  return set_way(task, way) &&
         argument_size(task, value, 1, "invalid number of bytes", &((State *)task->state)->amount);
}

static bool set_bytes(Task *task, const char *value) { return set_size(task, BY_BYTES, value); }
static bool set_line_bytes(Task *task, const char *value) {
  return set_size(task, BY_LINE_BYTES, value);
}

static bool set_chunks(Task *task, const char *value) {
  State *state = task->state;
  SplitBy way = INTO_BYTES;
  if (strncmp(value, "l/", 2) == 0) way = INTO_LINES;
  if (strncmp(value, "r/", 2) == 0) way = INTO_TURNS;
  if (way != INTO_BYTES) value += 2;
  const char *slash = strchr(value, '/');
  if (!set_way(task, way) || !argument_count(task, slash ? slash + 1 : value, 1,
                                             "invalid number of chunks", &state->amount)) {
    return false;
  }
  if (!slash || (str_to_int(str_span(value, slash), &state->only) && state->only >= 1 &&
                 state->only <= state->amount)) {
    return true;
  }
  command_error(task, 1, "invalid chunk number: %s",
                quoted_text(&task->heap, str_span(value, slash)));
  return false;
}

static bool set_alphabet(Task *task, const char *alphabet, const char *first) {
  State *state = task->state;
  state->names.alphabet = alphabet;
  if (!first) return true;
  if (first[strspn(first, alphabet)]) {
    command_usage_error(task, "%s: invalid start value for the suffix", quoted_value(task, first));
    return false;
  }
  while (first[0] == '0' && first[1]) first++;
  state->first_suffix = first;
  return true;
}

static bool set_decimal(Task *task, const char *value) {
  return set_alphabet(task, "0123456789", value);
}
static bool set_hex(Task *task, const char *value) {
  return set_alphabet(task, "0123456789abcdef", value);
}

static const Option options[] = {
    OPT_NUMBER('a', "suffix-length", "N", suffix_length, "use suffixes of length N, not 2"),
    OPT_TEXT(0, "additional-suffix", "SUFFIX", names.ending, "end each name with SUFFIX"),
    OPT_CALL('b', "bytes", "SIZE", set_bytes, "put SIZE bytes in each file"),
    OPT_CALL('C', "line-bytes", "SIZE", set_line_bytes, "put at most SIZE bytes of lines in each"),
    OPT_CALL('d', NULL, NULL, set_decimal, "use decimal suffixes"),
    OPT_CALL(0, "numeric-suffixes", "[FROM]", set_decimal, "like -d, starting at FROM"),
    OPT_CALL('x', NULL, NULL, set_hex, "use hexadecimal suffixes"),
    OPT_CALL(0, "hex-suffixes", "[FROM]", set_hex, "like -x, starting at FROM"),
    OPT_FLAG('e', "elide-empty-files", skip_empty, "with -n, make no empty files"),
    OPT_TEXT(0, "filter", "COMMAND", filter, "give each piece to COMMAND, with its name in $FILE"),
    OPT_CALL('l', "lines", "N", set_lines, "put N lines in each file, not 1000"),
    OPT_CALL(OPTION_DIGITS, NULL, "N", set_lines, NULL),
    OPT_CALL('n', "number", "CHUNKS", set_chunks, "make this many files"),
    OPT_TEXT('t', "separator", "SEP", separator_text, "lines end in SEP; \\0 is NUL"),
    OPT_NO_EFFECT('u', "unbuffered", NULL, "ignored: the input is read first"),
    OPT_FLAG(0, "verbose", verbose, "say which files are made"),
    {0}};

static void init(Task *task) {
  State *state = task->state;
  state->names = (Names){.alphabet = "abcdefghijklmnopqrstuvwxyz", .ending = ""};
  state->names.name.heap = state->gathered.heap = &task->heap;
  state->separator_text = "\n";
  state->amount = 1000;
}

static Flow begin_names(Task *task) {
  State *state = task->state;
  int64_t needed = 0, first = 0;
  if (state->way >= INTO_BYTES) {
    if (state->first_suffix) str_to_int(str_from(state->first_suffix), &first);
    uint64_t last = (uint64_t)state->amount - 1 + (uint64_t)(first < state->amount ? first : 0);
    for (; last > 0; last /= strlen(state->names.alphabet)) needed++;
  }
  int64_t length = state->suffix_length ? state->suffix_length : MAX(needed, 2);
  if (length < 0 || length > VFS_NAME_MAX) return command_error(task, 1, "invalid suffix length");
  if (length < needed) {
    return command_error(task, 1, "the suffix length needs to be at least %d", (int)needed);
  }
  if (state->first_suffix && (int64_t)strlen(state->first_suffix) > length) {
    return command_usage_error(task,
                               "numerical suffix start value is too large for the suffix length");
  }
  state->names.widens = !state->suffix_length && !state->first_suffix && state->way < INTO_BYTES;
  names_begin(&state->names, task->argc > 1 ? task->argv[1] : "x", (size_t)length,
              state->first_suffix);
  return FLOW_ON;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 0, 2)) return FLOW_EXIT;
  if (strcmp(state->separator_text, "\\0") != 0) {
    if (strlen(state->separator_text) != 1) {
      return command_error(task, 1, "the separator must be one byte: %s",
                           quoted_value(task, state->separator_text));
    }
    state->separator = state->separator_text[0];
  }
  if (strchr(state->names.ending, '/')) {
    return command_usage_error(task, "invalid suffix %s, contains directory separator",
                               quoted_value(task, state->names.ending));
  }
  if (state->only && state->filter) {
    return command_usage_error(task, "--filter does not process a chunk extracted to stdout");
  }
  task->feed->count = MIN(task->feed->count, 1);
  return begin_names(task);
}

static Flow open_input(Task *task) {
  Stat stat;
  file_stat(task->feed->file, &stat);
  if (stat.type == NODE_FILE) ((State *)task->state)->inode = stat.inode;
  return FLOW_ON;
}

static Flow whole(Task *task, const Input *inputs, size_t count) {
  (void)count;
  State *state = task->state;
  state->data = state->rest = inputs[0].data;
  for (Str line, rest = state->data;
       state->way == INTO_TURNS && scan_line(&rest, state->separator, &line);) {
    vec_push(&task->heap, &state->lines, str_span(line.data, rest.data));
  }
  return FLOW_ON;
}

// The size of the next piece, for the ways that cut the input in order.
static size_t next_size(const State *state) {
  Str rest = state->rest;
  const char *end = rest.data + rest.len;
  size_t most = (size_t)MIN(state->amount, (int64_t)rest.len);
  if (state->way == BY_BYTES) return most;
  if (state->way == BY_LINE_BYTES) {
    const char *last = str_find_last(str_take(rest, most), state->separator);
    return last && (int64_t)most == state->amount ? (size_t)(last + 1 - rest.data) : most;
  }
  if (state->way < INTO_BYTES) {
    const char *last = scan_nth(rest.data, end, state->separator, (uint64_t)state->amount);
    return MIN((size_t)(last - rest.data) + 1, rest.len);
  }
  if (state->made + 1 == state->amount) return rest.len;
  int64_t share = MAX((int64_t)state->data.len / state->amount, 1);
  int64_t size = MIN(share * (state->made + 1) - (rest.data - state->data.data), (int64_t)rest.len);
  if (size <= 0 || state->way == INTO_BYTES) return (size_t)MAX(size, 0);
  return MIN((size_t)(scan_for(rest.data + size - 1, end, state->separator) - rest.data) + 1,
             rest.len);
}

static Str next_piece(Task *task) {
  State *state = task->state;
  Str piece;
  if (state->way == INTO_TURNS) {
    state->gathered.len = 0;
    for (uint64_t i = (uint64_t)state->made; i < state->lines.count; i += (uint64_t)state->amount) {
      scan_append(&state->gathered, state->lines.items[i]);
    }
    piece = buf_view(&state->gathered);
  } else {
    piece = str_take(state->rest, next_size(state));
    state->rest = str_drop(state->rest, piece.len);
  }
  state->made++;
  work_spend((uint32_t)piece.len / 32);
  return piece;
}

static void start_filter(Task *task, Str piece) {
  State *state = task->state;
  Buf script = {.heap = &task->heap};
  buf_text(&script, "export FILE=");
  quote_single(&script, str_from(state->name));
  buf_printf(&script, "; %s", state->filter);
  state->child = exec_shell(task, buf_view(&script));
  buf_free(&script);
  File *input = file_from_bytes(piece);
  task_set_fd(state->child, 0, input);
  file_release(input);
}

static Flow write_piece(Task *task, Str piece) {
  State *state = task->state;
  const char *name = state->name = names_next(&state->names);
  if (!name) return command_error(task, 1, "output file suffixes exhausted");
  if (state->filter) {
    if (state->verbose) out_printf(task, "executing with FILE=%s\n", quoted_if_needed(task, name));
    start_filter(task, piece);
    return FLOW_ON;
  }
  if (state->verbose) out_printf(task, "creating file %s\n", quoted(task, name));
  Stat stat;
  if (!vfs_stat(&task->place, name, &stat) && stat.type == NODE_FILE &&
      stat.inode == state->inode) {
    return command_error(task, 1, "%s would overwrite input; aborting", quoted(task, name));
  }
  Err err = vfs_write(&task->place, name, piece);
  return err ? command_error(task, 1, "%s: %s", quoted_if_needed(task, name), err_text(err))
             : FLOW_ON;
}

static Flow generate(Task *task) {
  State *state = task->state;
  int status = 0;
  if (state->child && !task_reap(state->child, &status)) return FLOW_WAIT;
  state->child = NULL;
  if (status && status != 128 + SIGNAL_PIPE) {
    command_error(task, status, "with FILE=%s, exit %d from command: %s",
                  quoted_if_needed(task, state->name), status, state->filter);
    return FLOW_EXIT;
  }
  if (state->way >= INTO_BYTES ? state->made == state->amount : state->rest.len == 0)
    return FLOW_EXIT;
  Str piece = next_piece(task);
  if (state->made == state->only) {
    out_str(task, piece);
    return FLOW_EXIT;
  }
  bool wanted = !state->only && (piece.len > 0 || !state->skip_empty);
  if (wanted && write_piece(task, piece) == FLOW_EXIT) return FLOW_EXIT;
  work_spend(16);
  return FLOW_ON;
}

const Command cmd_split = {
    .name = "split",
    .usage = "[OPTION]... [FILE [PREFIX]]",
    .summary = "Split a file into PREFIXaa, PREFIXab and so on; PREFIX is x by default.\n"
               "CHUNKS is N (by size), l/N (keeping lines whole) or r/N (dealing lines in turn).\n"
               "With K/N for N, only the Kth is printed.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .start = start,
    .open = open_input,
    .whole = whole,
    .generate = generate,
};
