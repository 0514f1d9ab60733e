#include "commands/archive/gunzip.h"
#include "kernel/command.h"
#include "vfs/walk.h"

#include <inttypes.h>
#include <strings.h>

enum { STATUS_WARNING = 2, HEADER_SIZE = 10, TRAILER_SIZE = 8, FLAG_NAME = 8 };

typedef struct {
  int64_t packed, plain, overhead;
} Sizes;

typedef struct {
  bool decompress, to_stdout, force, keep, list, test, quiet, recursive, verbose, no_name;
  int level;
  const char *suffix;
  Words paths;
  Sizes total;
  size_t listed;

  // The input being read.
  bool active;
  Stat stat;
  const char *output_path;
  File *output; // NULL for standard output
  Deflater *deflater;
  Gunzip gunzip;
  Sizes sizes;
  Buf piece;
} State;

static const Option options[] = {
    OPT_FLAG('c', "stdout", to_stdout, "write to standard output, and keep the files"),
    OPT_FLAG(0, "to-stdout", to_stdout, NULL),
    OPT_FLAG('d', "decompress", decompress, "decompress"),
    OPT_FLAG(0, "uncompress", decompress, NULL),
    OPT_FLAG('f', "force", force, "overwrite files; with -cd, pass plain data through"),
    OPT_FLAG('k', "keep", keep, "keep the input files"),
    OPT_FLAG('l', "list", list, "list sizes"),
    OPT_FLAG('n', "no-name", no_name, "do not save the name and time"),
    OPT_FLAG('q', "quiet", quiet, "print no warnings"),
    OPT_FLAG('r', "recursive", recursive, "work on the files in folders"),
    OPT_TEXT('S', "suffix", "SUFFIX", suffix, "use SUFFIX in place of .gz"),
    OPT_FLAG('t', "test", test, "check the files"),
    OPT_FLAG('v', "verbose", verbose, "report each file"),
    OPT_CHOICE('1', "fast", level, 1, "compress faster; the levels go from -1 to -9"),
    OPT_CHOICE('2', NULL, level, 2, NULL),
    OPT_CHOICE('3', NULL, level, 3, NULL),
    OPT_CHOICE('4', NULL, level, 4, NULL),
    OPT_CHOICE('5', NULL, level, 5, NULL),
    OPT_CHOICE('6', NULL, level, 6, NULL),
    OPT_CHOICE('7', NULL, level, 7, NULL),
    OPT_CHOICE('8', NULL, level, 8, NULL),
    OPT_CHOICE('9', "best", level, 9, "compress better"),
    {0}};

static Flow warn(Task *task, const char *path, const char *what) {
  const State *state = task->state;
  if (!state->quiet) command_error(task, 0, "%s%s", path, what);
  if (!task->status) task->status = STATUS_WARNING;
  return FLOW_NEXT;
}

static const char *joined(Task *task, Str first, const char *second) {
  Buf text = {.heap = &task->heap};
  buf_str(&text, first);
  buf_text(&text, second);
  return buf_cstr(&text);
}

// The name without its suffix, which may be in either case, or NULL if it has none.
static const char *plain_name(Task *task, const char *path) {
  const State *state = task->state;
  const char *const suffixes[] = {".tgz", ".taz", state->suffix, ".gz", ".z", "-gz", "-z", "_z"};
  for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
    Str name = str_from(path);
    Str suffix = str_from(suffixes[i]);
    if (path_base(name).len <= suffix.len) continue;
    name.len -= suffix.len;
    if (strcasecmp(path + name.len, suffix.data) == 0)
      return joined(task, name, i < 2 ? ".tar" : "");
  }
  return NULL;
}

static void add_path(Task *task, State *state, const char *path) {
  vec_push(&task->heap, &state->paths, str_copy(&task->heap, str_from(path)));
}

static void add_operand(Task *task, State *state, const char *path) {
  Stat stat = {0};
  Err err = strcmp(path, "-") == 0 ? ERR_NONE : vfs_stat(&task->place, path, &stat);
  if (err == ERR_NOENT && state->decompress && !plain_name(task, path)) {
    add_path(task, state, joined(task, str_from(path), state->suffix));
  } else if (stat.type != NODE_FOLDER) {
    add_path(task, state, path);
  } else if (!state->recursive) {
    warn(task, path, " is a directory -- ignored");
  } else {
    Walk walk = {.heap = &task->heap, .place = &task->place, .follow = WALK_FOLLOW_ROOT};
    for (walk_begin(&walk, path); walk_next(&walk);) {
      if (walk.err && walk.event >= WALK_UNREADABLE)
        command_error(task, 1, "%s: %s", walk.path, err_text(walk.err));
      if (walk.event != WALK_FILE) continue;
      if ((plain_name(task, walk.path) != NULL) == state->decompress)
        add_path(task, state, walk.path);
    }
  }
}

static void init(Task *task) {
  State *state = task->state;
  state->level = DEFLATE_DEFAULT_LEVEL;
  state->suffix = ".gz";
  state->piece.heap = &task->heap;
}

static void init_gunzip(Task *task) {
  init(task);
  ((State *)task->state)->decompress = true;
}

static void init_zcat(Task *task) {
  init_gunzip(task);
  ((State *)task->state)->to_stdout = true;
}

static Flow start(Task *task) {
  State *state = task->state;
  task->name = "gzip";
  if (!*state->suffix) return command_error(task, 1, "invalid suffix ''");
  if (state->list && state->verbose)
    return command_error(task, 1, "-l with -v is not supported here");
  state->test |= state->list;
  state->decompress |= state->test;
  state->to_stdout |= state->test;
  for (int i = 0; i < task->argc; i++) add_operand(task, state, task->argv[i]);
  task->feed->paths = state->paths.items;
  task->feed->count = state->paths.count;
  return task->argc && state->paths.count == 0 ? FLOW_EXIT : FLOW_ON;
}

static bool is_stdin(const Task *task) { return strcmp(task->feed->path, "-") == 0; }
static const char *input_name(const Task *task) {
  return is_stdin(task) ? "stdin" : task->feed->path;
}

// Sets `output_path`, unless the input is to be left alone.
static Flow choose_output(Task *task, State *state) {
  const char *path = task->feed->path;
  const char *plain = plain_name(task, path);
  Stat own = {0};
  vfs_lstat(&task->place, path, &own);
  if (own.type == NODE_LINK && !state->force) {
    command_error(task, 1, "%s: %s", path, err_text(ERR_LOOP));
    return FLOW_NEXT;
  }
  if (state->stat.type != NODE_FILE)
    return warn(task, path, " is not a directory or a regular file - ignored");
  if (own.links > 1 && !state->force) return warn(task, path, " has other links -- file ignored");
  if (state->decompress && !plain) return warn(task, path, ": unknown suffix -- ignored");
  if (!state->decompress && plain && !state->force) {
    if (!state->quiet)
      command_error(task, 0, "%s already has %s suffix -- unchanged", path, state->suffix);
    return FLOW_NEXT;
  }
  state->output_path = state->decompress ? plain : joined(task, str_from(path), state->suffix);
  return FLOW_ON;
}

static Flow open_input(Task *task) {
  State *state = task->state;
  file_stat(task->feed->file, &state->stat);
  state->output_path = NULL;
  if (!state->to_stdout && !is_stdin(task) && choose_output(task, state) != FLOW_ON)
    return FLOW_NEXT;
  state->active = true;
  state->sizes = (Sizes){.overhead = HEADER_SIZE + TRAILER_SIZE};
  if (state->decompress) {
    bool passes = state->force && !state->output_path && !state->test;
    state->gunzip = (Gunzip){.heap = &task->heap, .allows_plain = passes};
    return FLOW_ON;
  }
  state->deflater = deflater_create(&task->heap, DEFLATE_GZIP, state->level);
  if (!state->no_name && !is_stdin(task)) {
    Str name = path_base(str_from(task->feed->path));
    deflater_describe(state->deflater, name.data, (uint32_t)(state->stat.mtime / TIME_SECOND));
    state->sizes.overhead += (int64_t)name.len + 1;
  }
  return FLOW_ON;
}

// Also for a task that is killed: half a file would pass for a whole one.
static void abandon(Task *task) {
  State *state = task->state;
  if (state->output) vfs_unlink(&task->place, state->output_path);
  state->output = NULL;
  state->active = false;
}

static Flow fail(Task *task, const char *path, const char *why) {
  abandon(task);
  command_error(task, 1, "%s: %s", path, why);
  return FLOW_NEXT;
}

// The output is made only now, so that a bad input replaces nothing.
static Flow write_piece(Task *task, State *state) {
  Str piece = buf_view(&state->piece);
  state->piece.len = 0;
  *(state->decompress ? &state->sizes.plain : &state->sizes.packed) += (int64_t)piece.len;
  if (!state->output_path) {
    if (!state->test) out_str(task, piece);
    return FLOW_ON;
  }
  Err err = ERR_NONE;
  if (!state->output) {
    if (state->force) vfs_unlink(&task->place, state->output_path);
    err = task_open(task, state->output_path, OPEN_REPLACE | OPEN_EXCLUSIVE, &state->output);
  }
  if (err == ERR_EXIST) {
    abandon(task);
    return warn(task, state->output_path, " already exists; not overwritten");
  }
  if (!err) err = file_write(task, state->output, piece);
  return err ? fail(task, state->output_path, err_text(err)) : FLOW_ON;
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  if (!state->decompress) {
    state->sizes.plain += (int64_t)data.len;
    deflater_write(state->deflater, &state->piece, data, false);
    return write_piece(task, state);
  }
  if (state->sizes.packed == 0 && data.len > HEADER_SIZE && data.data[3] == FLAG_NAME) {
    state->sizes.overhead += (int64_t)strnlen(data.data + HEADER_SIZE, data.len - HEADER_SIZE) + 1;
  }
  Str rest = data;
  bool valid = gunzip_write(&state->gunzip, &state->piece, &rest);
  task->feed->unused = rest.len;
  state->sizes.packed += (int64_t)(data.len - rest.len);
  if (valid) return write_piece(task, state);
  if (!state->output_path) write_piece(task, state);
  return FLOW_NEXT;
}

static double saving(Sizes sizes) {
  double saved = (double)(sizes.plain - sizes.packed + sizes.overhead);
  return sizes.plain ? 100 * saved / (double)sizes.plain : 0;
}

static void list_sizes(Task *task, Sizes sizes, const char *name) {
  out_printf(task, "%19" PRId64 " %19" PRId64 " %5.1f%% %s\n", sizes.packed, sizes.plain,
             saving(sizes), name);
}

static void report(Task *task, State *state) {
  if (state->list) {
    if (state->listed++ == 0 && !state->quiet) {
      out_printf(task, "%19s %19s  ratio uncompressed_name\n", "compressed", "uncompressed");
    }
    const char *name = is_stdin(task) ? "stdout" : plain_name(task, task->feed->path);
    list_sizes(task, state->sizes, name ? name : task->feed->path);
    state->total = (Sizes){state->total.packed + state->sizes.packed,
                           state->total.plain + state->sizes.plain, state->sizes.overhead};
  } else if (state->verbose && state->test) {
    err_printf(task, "%s:\t OK\n", input_name(task));
  } else if (state->verbose && is_stdin(task)) {
    if (!state->decompress) err_printf(task, "%5.1f%%\n", saving(state->sizes));
  } else if (state->verbose) {
    err_printf(task, "%s:\t%5.1f%% -- %s %s\n", input_name(task), saving(state->sizes),
               state->keep ? "created" : "replaced with",
               state->output_path ? state->output_path : "stdout");
  }
}

static void replace_input(Task *task, State *state) {
  task_close(task, state->output);
  state->output = NULL;
  vfs_chmod(&task->place, state->output_path, state->stat.mode);
  vfs_copy_times(&task->place, state->output_path, false, &state->stat);
  Err err = state->keep ? ERR_NONE : vfs_unlink(&task->place, task->feed->path);
  if (err) command_error(task, 1, "%s: %s", task->feed->path, err_text(err));
}

static Flow close_input(Task *task) {
  State *state = task->state;
  if (state->deflater) {
    deflater_write(state->deflater, &state->piece, STR(""), true);
    deflater_free(state->deflater);
    state->deflater = NULL;
  } else if (!gunzip_finish(&state->gunzip, &state->piece) && state->active) {
    fail(task, input_name(task), state->gunzip.error);
  }
  if (state->active && !work.interrupted && write_piece(task, state) == FLOW_ON) {
    if (state->gunzip.has_garbage)
      warn(task, input_name(task), ": decompression OK, trailing garbage ignored");
    if (state->output) replace_input(task, state);
    report(task, state);
  }
  state->active = false;
  state->piece.len = 0;
  return FLOW_ON;
}

static Flow unreadable(Task *task, const char *path, Err err) {
  return fail(task, path, err_text(err));
}

static Flow finish(Task *task) {
  const State *state = task->state;
  if (state->listed > 1 && !state->quiet) list_sizes(task, state->total, "(totals)");
  return FLOW_EXIT;
}

#define GZIP(command, initialise, text)                                                            \
  const Command cmd_##command = {.name = #command,                                                 \
                                 .usage = "[OPTION]... [FILE]...",                                 \
                                 .summary = (text),                                                \
                                 .options = options,                                               \
                                 .state_size = sizeof(State),                                      \
                                 .init = (initialise),                                             \
                                 .start = start,                                                   \
                                 .unreadable = unreadable,                                         \
                                 .open = open_input,                                               \
                                 .block = block,                                                   \
                                 .close = close_input,                                             \
                                 .finish = finish,                                                 \
                                 .destroy = abandon}

GZIP(gzip, init, "Compress files");
GZIP(gunzip, init_gunzip, "Decompress files");
GZIP(zcat, init_zcat, "Print compressed files");
