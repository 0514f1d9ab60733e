#include "commands/archive/extract.h"
#include "commands/archive/zip_format.h"
#include "kernel/command.h"
#include "lib/codec/deflate.h"
#include "lib/codec/digest.h"
#include "lib/text/glob.h"

#include <inttypes.h>
#include <math.h>

enum { PIECE_SIZE = 64 << 10 };

typedef enum { ACTION_EXTRACT, ACTION_LIST, ACTION_NAMES, ACTION_TEST, ACTION_PRINT } Action;
typedef enum { EXISTING_WARN, EXISTING_REPLACE, EXISTING_SKIP } Existing;

typedef struct {
  const char *glob;
  bool excludes, found;
} Filter;

// Its mode and time wait until its contents are in.
typedef struct {
  const char *path;
  const ZipEntry *entry;
} MadeFolder;

typedef struct {
  Action action;
  Existing existing;
  int quiet;
  bool junk_paths, fold_case, excluding, one_per_line, verbose;
  const char *folder;
  char *archive;
  VEC(Filter) filters;
  bool has_includes;

  Zone zone;
  ZipEntries entries;
  size_t next, chosen;
  uint64_t total_size, total_stored;
  bool saw_backslashes;
  VEC(MadeFolder) folders;

  // The entry being unpacked.
  ZipEntry *entry;
  Inflater *inflater;
  File *file;
  uint32_t crc;
  uint64_t size;
  Buf piece, path;
} State;

static bool say_less(Task *task, const char *value) {
  (void)value;
  ((State *)task->state)->quiet++;
  return true;
}

// The operands after it are left out too.
static bool start_excluding(Task *task, const char *glob) {
  State *state = task->state;
  state->excluding = true;
  vec_push(&task->heap, &state->filters, (Filter){glob, true});
  return true;
}

static bool take_operand(Task *task, const char *word) {
  State *state = task->state;
  if (!state->archive) {
    state->archive = (char *)word;
    return true;
  }
  vec_push(&task->heap, &state->filters, (Filter){word, state->excluding});
  state->has_includes |= !state->excluding;
  return true;
}

static const Option options[] = {
    OPT_OPERANDS(take_operand),
    OPT_CHOICE('l', NULL, action, ACTION_LIST, "list the files"),
    OPT_FLAG('v', NULL, verbose, "list them with their compressed sizes and CRCs"),
    OPT_CHOICE('Z', NULL, action, ACTION_NAMES, "with -1, list only their names"),
    OPT_FLAG('1', NULL, one_per_line, NULL),
    OPT_CHOICE('t', NULL, action, ACTION_TEST, "check the files"),
    OPT_CHOICE('p', NULL, action, ACTION_PRINT, "extract to standard output"),
    OPT_TEXT('d', NULL, "FOLDER", folder, "extract into FOLDER"),
    OPT_CALL('x', NULL, "GLOB...", start_excluding, "leave out these files"),
    OPT_CHOICE('o', NULL, existing, EXISTING_REPLACE, "replace files that exist"),
    OPT_CHOICE('n', NULL, existing, EXISTING_SKIP, "skip files that exist"),
    OPT_FLAG('j', NULL, junk_paths, "drop the folders from names"),
    OPT_FLAG('C', NULL, fold_case, "ignore case in globs"),
    OPT_CALL('q', NULL, NULL, say_less, "say less"),
    {0}};

static Flow start(Task *task) {
  State *state = task->state;
  if (!state->archive) return command_usage_error(task, "no archive was given");
  if ((state->action == ACTION_NAMES) != state->one_per_line) {
    return command_usage_error(task, "-Z is supported here only as -Z1");
  }
  if (state->verbose && state->action == ACTION_EXTRACT) state->action = ACTION_LIST;
  const char *tz = env_get(task->env, "TZ");
  if (!zone_from_tz(tz, &state->zone))
    return command_error(task, ZIP_STATUS_USAGE, ZONE_UNKNOWN, tz);
  state->piece.heap = state->path.heap = &task->heap;
  Buf longer = {.heap = &task->heap};
  buf_printf(&longer, "%s.zip", state->archive);
  Stat stat;
  bool named =
      vfs_stat(&task->place, state->archive, &stat) == ERR_NONE && stat.type != NODE_FOLDER;
  if (!named && vfs_stat(&task->place, buf_cstr(&longer), &stat) == ERR_NONE)
    state->archive = longer.data;
  task->feed->paths = &state->archive;
  task->feed->count = 1;
  return FLOW_ON;
}

static Flow read_directory(Task *task, const Input *inputs, size_t count) {
  State *state = task->state;
  (void)count;
  bool speaks = !state->quiet && state->action != ACTION_NAMES && state->action != ACTION_PRINT;
  if (speaks) out_printf(task, "Archive:  %s\n", state->archive);
  if (!zip_read(&task->heap, inputs[0].data, &state->zone, &state->entries)) {
    return command_error(task, ZIP_STATUS_NO_ARCHIVE, ZIP_DAMAGED, state->archive);
  }
  if (state->entries.count == 0)
    return command_error(task, ZIP_STATUS_WARNING, "%s: zipfile is empty", state->archive);
  if (state->action == ACTION_LIST && state->quiet < 2) {
    out_text(task,
             state->verbose
                 ? " Length   Method    Size  Cmpr    Date    Time   CRC-32   Name\n"
                   "--------  ------  ------- ---- ---------- ----- --------  ----\n"
                 : "  Length      Date    Time    Name\n---------  ---------- -----   ----\n");
  }
  if (state->action != ACTION_EXTRACT || !state->folder) return FLOW_ON;
  Err err = vfs_mkdirs(&task->place, state->folder);
  if (!err) err = place_change(&task->place, state->folder);
  if (!err) return FLOW_ON;
  return command_error(task, ZIP_STATUS_DAMAGED, "cannot create extraction directory %s: %s",
                       state->folder, err_text(err));
}

static bool is_wanted(State *state, Str name) {
  bool wanted = !state->has_includes;
  bool excluded = false;
  for (size_t i = 0; i < state->filters.count; i++) {
    Filter *filter = &state->filters.items[i];
    if (!glob_match(str_from(filter->glob), name, state->fold_case ? GLOB_FOLD_CASE : 0)) continue;
    filter->found = true;
    *(filter->excludes ? &excluded : &wanted) = true;
  }
  return wanted && !excluded;
}

static void complain(Task *task, int status, Str name, const char *why) {
  command_error(task, MAX(status, task->status), "%.*s: %s", STR_ARG(name), why);
}

// Leaves out the components that could lead elsewhere.
static const char *local_path(Task *task, State *state, Str name) {
  bool unsafe = extract_climbs(name) || str_starts(name, STR("/"));
  if (unsafe && !state->junk_paths)
    complain(task, ZIP_STATUS_WARNING, name, "skipped \"/\" or \"../\" in the name");
  state->path.len = 0;
  for (Str part; str_split(&name, '/', &part);) {
    if (part.len == 0 || str_is(part, "..") || str_is(part, ".")) continue;
    if (state->junk_paths) state->path.len = 0;
    path_append(&state->path, part);
  }
  return buf_cstr(&state->path);
}

static bool is_link(const ZipEntry *entry) { return entry->mode >> 12 == NODE_LINK; }

static void announce(Task *task, const State *state, const ZipEntry *entry, bool is_folder) {
  if (state->quiet) return;
  const char *verb = entry->method == ZIP_STORED ? "extracting" : "inflating";
  if (is_folder || is_link(entry)) verb = is_folder ? "creating" : "linking";
  Buf name = {.heap = &task->heap};
  if (state->folder) buf_text(&name, state->folder);
  path_append(&name, buf_view(&state->path));
  out_printf(task, is_folder ? "%11s: %s/\n" : "%11s: %-22s  \n", verb, buf_cstr(&name));
  buf_free(&name);
}

// Some programs on Windows put backslashes between a name's components.
static void mend_separators(Task *task, State *state, ZipEntry *entry) {
  if (entry->system != ZIP_SYSTEM_DOS || str_find(entry->name, STR("/")) ||
      !str_find(entry->name, STR("\\")))
    return;
  char *name = str_copy(&task->heap, entry->name);
  for (char *at = name; (at = strchr(at, '\\'));) *at = '/';
  entry->name.data = name;
  if (!state->saw_backslashes)
    complain(task, ZIP_STATUS_WARNING, str_from(state->archive),
             "appears to use backslashes as path separators");
  state->saw_backslashes = true;
}

// True if the entry's data is to be unpacked.
static bool prepare_output(Task *task, State *state, ZipEntry *entry) {
  mend_separators(task, state, entry);
  bool is_folder = str_ends(entry->name, STR("/"));
  const char *path = local_path(task, state, entry->name);
  if (!*path || (is_folder && state->junk_paths)) return false;
  if (extract_escapes(task, str_from(path), is_folder)) {
    complain(task, ZIP_STATUS_DAMAGED, entry->name,
             "cannot extract through a link that leaves the folder");
    return false;
  }
  Stat stat;
  bool exists = vfs_lstat(&task->place, path, &stat) == ERR_NONE;
  if (exists && !is_folder && state->existing == EXISTING_WARN) {
    complain(task, ZIP_STATUS_WARNING, str_from(path),
             "exists, and was not replaced (use -o to replace it)");
  }
  if (exists && (is_folder || state->existing != EXISTING_REPLACE)) return false;
  Err err = is_folder ? vfs_mkdirs(&task->place, path) : extract_clear(task, path);
  if (!err && !is_folder) err = task_open(task, path, OPEN_REPLACE, &state->file);
  if (err) {
    complain(task, ZIP_STATUS_CANNOT_WRITE, str_from(path), err_text(err));
    return false;
  }
  if (is_folder)
    vec_push(&task->heap, &state->folders, {str_copy(&task->heap, str_from(path)), entry});
  announce(task, state, entry, is_folder);
  return !is_folder;
}

static void append_sizes(Buf *out, uint64_t size, const char *method, uint64_t stored) {
  buf_printf(out, "%8" PRIu64 "  %-7s%8" PRIu64 " %3.0f%%", size, method, stored,
             round(zip_percent_saved(size, stored)));
}

static void append_details(Buf *out, const State *state, const ZipEntry *entry) {
  static const char *const levels[] = {"Defl:N", "Defl:X", "Defl:F", "Defl:S"};
  const char *method = entry->method == ZIP_DEFLATED ? levels[entry->level] : "Unknown";
  if (state->verbose)
    append_sizes(out, entry->size, entry->method == ZIP_STORED ? "Stored" : method,
                 entry->data.len);
  else
    buf_printf(out, "%9" PRIu64 " ", entry->size);
  Civil civil = civil_at(&state->zone, entry->mtime);
  civil_format(out, STR(" %F %R "), &civil);
  if (state->verbose) buf_printf(out, "%08" PRIx32, entry->crc);
  buf_text(out, "  ");
}

static void begin_entry(Task *task, State *state, ZipEntry *entry) {
  if (!is_wanted(state, entry->name)) return;
  state->chosen++;
  state->total_size += entry->size;
  state->total_stored += entry->data.len;
  if (state->action == ACTION_LIST) append_details(&task->out, state, entry);
  if (state->action == ACTION_LIST || state->action == ACTION_NAMES) {
    out_line(task, entry->name, '\n');
  } else if (!zip_is_supported(entry)) {
    complain(task, ZIP_STATUS_UNSUPPORTED, entry->name,
             entry->encrypted ? "encryption is not supported here"
                              : "only deflate is supported here");
  } else if (state->action != ACTION_EXTRACT || prepare_output(task, state, entry)) {
    state->entry = entry;
    state->size = state->crc = 0;
    if (entry->method == ZIP_DEFLATED) state->inflater = inflater_create(&task->heap, DEFLATE_RAW);
  }
}

// A link's data is its target.
static Err turn_into_link(Task *task, const char *path) {
  Str contents;
  Err err = vfs_read(&task->place, path, &contents);
  if (err) return err;
  char *target = str_copy(&task->heap, str_take(contents, VFS_PATH_MAX));
  vfs_unlink(&task->place, path);
  err = vfs_symlink(&task->place, target, path);
  heap_free(&task->heap, target);
  return err;
}

static void restore(Task *task, const char *path, const ZipEntry *entry) {
  if (entry->mode && !is_link(entry)) vfs_chmod(&task->place, path, entry->mode & 0777);
  vfs_set_times(&task->place, path, false, entry->mtime * TIME_SECOND, entry->mtime * TIME_SECOND);
}

static void end_entry(Task *task, State *state, bool complete) {
  const ZipEntry *entry = state->entry;
  state->entry = NULL;
  if (state->inflater) inflater_free(state->inflater);
  state->inflater = NULL;
  bool sound = complete && state->crc == entry->crc && state->size == entry->size;
  if (!sound)
    complain(task, ZIP_STATUS_DAMAGED, entry->name,
             complete ? "bad CRC" : "invalid compressed data");
  if (sound && state->action == ACTION_TEST && !state->quiet) {
    out_printf(task, "    testing: %-22.*s   OK\n", STR_ARG(entry->name));
  }
  if (!state->file) return;
  task_close(task, state->file);
  state->file = NULL;
  const char *path = buf_cstr(&state->path);
  Err err = is_link(entry) ? turn_into_link(task, path) : ERR_NONE;
  if (err) complain(task, ZIP_STATUS_CANNOT_WRITE, str_from(path), err_text(err));
  restore(task, path, entry);
}

static Flow unpack_piece(Task *task, State *state) {
  Str *data = &state->entry->data;
  Str piece = str_take(*data, PIECE_SIZE);
  InflateResult result = piece.len < data->len ? INFLATE_FULL : INFLATE_DONE;
  if (state->inflater) {
    state->piece.len = 0;
    result = inflater_write(state->inflater, &state->piece, data, PIECE_SIZE);
    piece = buf_view(&state->piece);
  } else {
    *data = str_drop(*data, piece.len);
  }
  state->crc = digest_crc32(state->crc, piece);
  state->size += piece.len;
  if (state->action == ACTION_PRINT) out_str(task, piece);
  Err err = state->file ? file_write(task, state->file, piece) : ERR_NONE;
  if (err)
    return command_error(task, ZIP_STATUS_CANNOT_WRITE, "%s: %s", buf_cstr(&state->path),
                         err_text(err));
  if (result != INFLATE_FULL || state->size > state->entry->size)
    end_entry(task, state, result == INFLATE_DONE);
  return FLOW_ON;
}

static Flow summarise(Task *task, const State *state) {
  const char *plural = state->chosen == 1 ? "" : "s";
  if (state->action == ACTION_LIST && state->quiet < 2 && state->verbose) {
    out_text(task, "--------          -------  ---                            -------\n");
    append_sizes(&task->out, state->total_size, "", state->total_stored);
    out_printf(task, "%28s%zu file%s\n", "", state->chosen, plural);
  } else if (state->action == ACTION_LIST && state->quiet < 2) {
    out_printf(task,
               "---------                     -------\n%9" PRIu64
               "                     %zu file%s\n",
               state->total_size, state->chosen, plural);
  }
  for (size_t i = 0; i < state->filters.count; i++) {
    const Filter *filter = &state->filters.items[i];
    if (filter->found || filter->excludes || (state->action == ACTION_LIST && state->chosen))
      continue;
    command_error(task, ZIP_STATUS_NO_MATCH, ZIP_NOT_MATCHED, filter->glob);
  }
  if (state->chosen == 0) task->status = ZIP_STATUS_NO_MATCH;
  if (state->action != ACTION_TEST || state->quiet >= 2) return FLOW_EXIT;
  if (task->status) {
    out_printf(task, "At least one error was detected in %s.\n", state->archive);
  } else if (state->chosen == state->entries.count) {
    out_printf(task, "No errors detected in compressed data of %s.\n", state->archive);
  } else {
    out_printf(task, "No errors detected in %s for the %zu file%s tested.\n", state->archive,
               state->chosen, plural);
  }
  return FLOW_EXIT;
}

static Flow generate(Task *task) {
  State *state = task->state;
  if (state->entry) return unpack_piece(task, state);
  if (state->next < state->entries.count) {
    begin_entry(task, state, &state->entries.items[state->next++]);
    return FLOW_ON;
  }
  if (!state->folders.count) return summarise(task, state);
  MadeFolder made = vec_pop(&state->folders);
  restore(task, made.path, made.entry);
  return FLOW_ON;
}

const Command cmd_unzip = {.name = "unzip",
                           .usage = "[OPTION]... ARCHIVE [GLOB]... [-x GLOB...] [-d FOLDER]",
                           .summary = "List, check and extract zip archives",
                           .options = options,
                           .state_size = sizeof(State),
                           .usage_status = ZIP_STATUS_USAGE,
                           .start = start,
                           .unreadable = zip_unreadable,
                           .whole = read_directory,
                           .generate = generate};
