#include "commands/patch/patch.h"

#include "commands/kit/arguments.h"
#include "commands/kit/paths.h"
#include "lib/base/map.h"

enum { FAILED = 1, TROUBLE = 2, STRIP_ALL = -1, FILE_TYPE_BITS = 0170000, REGULAR_FILE = 0100000 };

typedef struct {
  const char *input, *output, *folder, *reject_path, *suffix;
  int64_t strip, fuzz;
  int backup_on_mismatch;
  bool reverse, forward, force, batch, silent, dry_run, backup, remove_empty, loose_blanks, binary;
  File *patch_file, *output_file;
  int message_fd;
  Map saved; // the backups and reject files written so far
} State;

static const Option options[] = {
    OPT_NUMBER('p', "strip", "N", strip, "drop N leading components from file names"),
    OPT_TEXT('i', "input", "FILE", input, "read the patch from FILE"),
    OPT_TEXT('o', "output", "FILE", output, "write the result to FILE; - is standard output"),
    OPT_TEXT('d', "directory", "DIR", folder, "work in DIR"),
    OPT_TEXT('r', "reject-file", "FILE", reject_path, "write failed hunks to FILE; - drops them"),
    OPT_FLAG('R', "reverse", reverse, "undo the patch"),
    OPT_FLAG('N', "forward", forward, "skip a patch that seems to be applied already"),
    OPT_FLAG('f', "force", force, "never take a patch as reversed"),
    OPT_FLAG('t', "batch", batch, "reverse a patch that seems to be reversed"),
    OPT_NUMBER('F', "fuzz", "N", fuzz, "let N lines of context differ; by default 2"),
    OPT_FLAG('l', "ignore-whitespace", loose_blanks, "let the amount of white space differ"),
    OPT_FLAG('E', "remove-empty-files", remove_empty, "remove files that end up empty"),
    OPT_FLAG('b', "backup", backup, "keep each original as FILE.orig"),
    OPT_TEXT('z', "suffix", "SUFFIX", suffix, "end backups in SUFFIX"),
    OPT_CHOICE(0, "backup-if-mismatch", backup_on_mismatch, true,
               "after an inexact match (default)"),
    OPT_CHOICE(0, "no-backup-if-mismatch", backup_on_mismatch, false, "make no such backups"),
    OPT_FLAG(0, "dry-run", dry_run, "change nothing"),
    OPT_FLAG('s', "silent", silent, "report only failures"),
    OPT_FLAG(0, "quiet", silent, NULL),
    OPT_FLAG(0, "binary", binary, "keep the carriage returns of a CRLF patch"),
    OPT_NO_EFFECT('u', "unified", NULL, "the format is recognised from the patch"),
    OPT_NO_EFFECT('c', "context", NULL, NULL),
    OPT_NO_EFFECT('n', "normal", NULL, NULL),
    {0}};

// One file's patching.
typedef struct {
  FilePatch patch;
  const char *from, *to;
  Target target;
  Buf rejects;
  size_t failures;
  bool exists, reversed, skipped, inexact;
} Job;

PRINTF_LIKE(2, 3) static void say(Task *task, const char *format, ...) {
  Buf text = {.heap = &task->heap};
  va_list args;
  va_start(args, format);
  buf_vprintf(&text, format, args);
  va_end(args);
  file_write(task, task_fd(task, ((State *)task->state)->message_fd), buf_view(&text));
  buf_free(&text);
}

static const char *shown(Task *task, const char *path) {
  return quoted_name_if_needed(&task->heap, path);
}

static void reverse_patch(Job *job) {
  FilePatch *patch = &job->patch;
  FilePatch old = *patch;
  for (int side = OLD; side <= NEW; side++) {
    patch->names[side] = old.names[!side];
    patch->headers[side] = old.headers[!side];
    patch->absent[side] = old.absent[!side];
    patch->modes[side] = old.modes[!side];
  }
  for (size_t i = 0; i < patch->hunks.count; i++) patch_reverse_hunk(&patch->hunks.items[i]);
  job->reversed = !job->reversed;
}

// After saying that the patch looks reversed. There is no terminal, so the default answers stand.
static void decide_direction(Task *task, Job *job) {
  State *state = task->state;
  if (state->forward) {
    say(task, "  Skipping patch.\n");
    job->skipped = true;
  } else if (state->force) {
    say(task, "  Applying it anyway.\n");
  } else if (state->batch) {
    say(task, "  %s -R.\n", job->reversed ? "Ignoring" : "Assuming");
    reverse_patch(job);
    job->inexact = true;
  } else {
    say(task, "  %s -R? [n] \nApply anyway? [n] \n%s", job->reversed ? "Ignore" : "Assume",
        state->silent ? "" : "Skipping patch.\n");
    job->skipped = true;
  }
}

// NULL if the name is too short, or would lead out of the folder.
static const char *stripped_name(Task *task, const FilePatch *patch, const char *name) {
  State *state = task->state;
  int64_t left = state->strip - (state->strip > 0 && patch->named_without_prefix);
  for (; name && left && strchr(name, '/'); left--) {
    name = strchr(name, '/');
    name += strspn(name, "/");
  }
  if (!name || left > 0 || !name[0]) return NULL;
  if (name[0] != '/' && strncmp(name, "../", 3) != 0 && !strstr(name, "/../")) return name;
  say(task, "Ignoring potentially dangerous file name %s\n", shown(task, name));
  return NULL;
}

static bool exists(Task *task, const char *path) {
  Stat stat;
  return path && !vfs_lstat(&task->place, path, &stat);
}

static bool is_shorter(const char *a, const char *b) {
  size_t depth_a = str_count(str_from(a), '/');
  size_t depth_b = str_count(str_from(b), '/');
  return depth_a != depth_b ? depth_a < depth_b : strlen(a) < strlen(b);
}

static bool has_nothing(const FilePatch *patch, int side) {
  const Hunk *first = patch->hunks.items;
  return patch->absent[side] ||
         (patch->hunks.count == 1 && !first->count[side] && !first->start[side]);
}

// The shortest name that exists, or for a new file the shortest name.
static void choose_files(Task *task, Job *job) {
  const FilePatch *patch = &job->patch;
  if (task->argc) {
    job->from = job->to = task->argv[0];
    return;
  }
  const char *names[] = {stripped_name(task, patch, patch->names[OLD]),
                         stripped_name(task, patch, patch->names[NEW])};
  if (!names[OLD] && !names[NEW]) names[OLD] = stripped_name(task, patch, patch->index_name);
  if ((patch->renames || patch->copies) && exists(task, names[OLD]) && names[NEW]) {
    job->from = names[OLD];
    job->to = names[NEW];
    return;
  }
  bool any_exists = exists(task, names[OLD]) || exists(task, names[NEW]);
  for (int side = OLD; side <= NEW; side++) {
    bool usable = any_exists ? exists(task, names[side])
                             : names[side] && (has_nothing(patch, OLD) || patch->absent[NEW]);
    if (usable && (!job->from || is_shorter(names[side], job->from))) job->from = names[side];
  }
  job->to = job->from;
}

static void report_no_file(Task *task, const FilePatch *patch) {
  State *state = task->state;
  if (!state->silent)
    say(task, "can't find file to patch at input line %lld\n%s\n", (long long)patch->first_line,
        state->strip == STRIP_ALL ? "Perhaps you should have used the -p or --strip option?"
                                  : "Perhaps you used the wrong -p or --strip option?");
  Str rest = patch->preamble;
  if (rest.len) say(task, "The text leading up to this was:\n--------------------------\n");
  for (Str line; str_split(&rest, '\n', &line);) say(task, "|%.*s\n", STR_ARG(line));
  if (patch->preamble.len) say(task, "--------------------------\n");
  if (state->force || state->batch)
    say(task, "No file to patch.  Skipping patch.\n");
  else
    say(task, "File to patch: \nSkip this patch? [y] \n%s",
        state->silent ? "" : "Skipping patch.\n");
}

static void check_direction(Task *task, Job *job, bool is_empty) {
  if (is_empty ? !has_nothing(&job->patch, NEW) : !job->patch.absent[OLD]) return;
  if (!job->patch.headers[NEW].len && !job->patch.is_git) return;
  if (job->exists && is_empty && (job->patch.absent[NEW] || has_nothing(&job->patch, OLD))) return;
  const char *action = job->exists ? "empty out" : "delete";
  const char *condition = job->exists ? "is already empty" : "does not exist";
  say(task, "The next patch%s would %s the file %s,\nwhich %s!",
      job->reversed ? ", when reversed," : "", is_empty ? action : "create", shown(task, job->from),
      is_empty ? condition : "already exists");
  decide_direction(task, job);
}

// False if the patch is to be skipped.
static bool load_target(Task *task, Job *job) {
  FilePatch *patch = &job->patch;
  uint32_t type = (patch->modes[OLD] | patch->modes[NEW]) & FILE_TYPE_BITS;
  if (patch->binary || (type && type != REGULAR_FILE)) {
    say(task, "File %s: git %s are not supported.\n", shown(task, job->from),
        patch->binary ? "binary diffs" : "diffs of links");
    return false;
  }
  Str rest = STR("");
  Stat stat;
  job->exists = !vfs_lstat(&task->place, job->from, &stat);
  if (job->exists && stat.type != NODE_FILE) {
    say(task, "File %s is not a regular file -- refusing to patch\n", shown(task, job->from));
    return false;
  }
  Err err = job->exists ? vfs_read(&task->place, job->from, &rest) : ERR_NONE;
  if (err) command_error(task, TROUBLE, "**** Can't open file %s : %s", job->from, err_text(err));
  if (err) return false;
  check_direction(task, job, rest.len == 0);
  const char *start = rest.data;
  for (Str line; str_split(&rest, '\n', &line); start = rest.data)
    vec_push(&task->heap, &job->target.lines, str_span(start, rest.data));
  return !job->skipped;
}

static bool fits_reversed(const Target *target, Hunk *hunk, int64_t fuzz) {
  patch_reverse_hunk(hunk);
  bool fits = hunk_locate(target, hunk, fuzz) >= 0;
  patch_reverse_hunk(hunk);
  return fits;
}

static int64_t locate(Task *task, Job *job, Hunk *hunk, int64_t *fuzz) {
  State *state = task->state;
  bool may_turn =
      hunk == job->patch.hunks.items && !state->force && job->reversed == state->reverse;
  for (*fuzz = 0; *fuzz <= MIN(state->fuzz, hunk_context(hunk)) && !work.interrupted; ++*fuzz) {
    int64_t place = hunk_locate(&job->target, hunk, *fuzz);
    if (place >= 0) return place;
    if (!may_turn || !fits_reversed(&job->target, hunk, *fuzz)) continue;
    say(task, "%s patch detected!",
        job->reversed ? "Unreversed" : "Reversed (or previously applied)");
    decide_direction(task, job);
    return job->skipped ? -1 : hunk_locate(&job->target, hunk, *fuzz);
  }
  return -1;
}

static void reject(Job *job, const Hunk *hunk) {
  Buf *out = &job->rejects;
  if (job->failures++ == 0) buf_printf(out, "--- %s\n+++ %s\n", job->from, job->to);
  buf_text(out, "@@");
  for (int side = OLD; side <= NEW; side++) {
    long long count = hunk->count[side];
    long long first = hunk->start[side] + job->target.growth + (count > 0);
    buf_printf(out, " %c%lld", "-+"[side], first);
    if (count != 1) buf_printf(out, ",%lld", count);
  }
  buf_printf(out, " @@%.*s", STR_ARG(hunk->heading));
  for (size_t i = 0; i < hunk->lines.count; i++) {
    const HunkLine *line = &hunk->lines.items[i];
    buf_byte(out, line->kind);
    buf_str(out, line->text);
    if (!str_ends(line->text, STR("\n"))) buf_text(out, "\n\\ No newline at end of file\n");
  }
}

static bool line_ends_differ(const Target *target, const Hunk *hunk) {
  if (!target->lines.count || !hunk->lines.count) return false;
  Str line = target->lines.items[MIN(hunk->start[OLD], (int64_t)target->lines.count - 1)];
  return str_ends(line, STR("\r\n")) != str_ends(hunk->lines.items[0].text, STR("\r\n"));
}

static void apply_hunk(Task *task, Job *job, size_t index) {
  State *state = task->state;
  Target *target = &job->target;
  Hunk *hunk = &job->patch.hunks.items[index];
  int64_t fuzz = 0;
  int64_t place = job->skipped ? -1 : locate(task, job, hunk, &fuzz);
  if (job->patch.absent[OLD] && target->lines.count) place = -1;
  long long line = (place < 0 ? hunk->start[OLD] : place) + target->growth + 1;
  if (place >= 0) target->offset = place - hunk->start[OLD];
  if (place < 0 || !hunk_apply(target, hunk, place)) {
    reject(job, hunk);
    job->inexact = true;
    if (!job->skipped && !state->silent)
      say(task, "Hunk #%zu FAILED at %lld%s.\n", index + 1, line,
          line_ends_differ(target, hunk) ? " (different line endings)" : "");
    return;
  }
  long long offset = target->offset;
  if (fuzz || offset) job->inexact = true;
  if (state->silent || (!fuzz && !offset)) return;
  say(task, "Hunk #%zu succeeded at %lld", index + 1, line);
  if (fuzz) say(task, " with fuzz %lld", (long long)fuzz);
  if (offset) say(task, " (offset %lld line%s)", offset, offset == 1 ? "" : "s");
  say(task, ".\n");
}

static const char *with_suffix(Task *task, const char *path, const char *suffix) {
  Buf name = {.heap = &task->heap};
  buf_printf(&name, "%s%s", path, suffix);
  return buf_cstr(&name);
}

static bool is_first_save(Task *task, const char *path) {
  Map *saved = &((State *)task->state)->saved;
  uint32_t count = saved->count;
  map_put(&task->heap, saved, str_from(path));
  return saved->count > count;
}

static bool check_write(Task *task, const char *path, Err err) {
  if (err) command_error(task, TROUBLE, "**** Can't write file %s : %s", path, err_text(err));
  return !err;
}

static void remove_with_empty_folders(Task *task, const char *path) {
  if (!check_write(task, path, vfs_unlink(&task->place, path))) return;
  do path = str_copy(&task->heap, path_folder(str_from(path)));
  while (!is_dot_or_dot_dot(path) && !vfs_rmdir(&task->place, path));
}

static bool save_backup(Task *task, const Job *job) {
  State *state = task->state;
  if (!state->backup && !(job->inexact && state->backup_on_mismatch && job->exists)) return true;
  const char *path = with_suffix(task, job->to, state->suffix);
  if (!is_first_save(task, path)) return true;
  return check_write(task, path,
                     job->exists ? vfs_copy(&task->place, job->from, path)
                                 : vfs_write(&task->place, path, STR("")));
}

static void save_result(Task *task, Job *job) {
  State *state = task->state;
  const Place *place = &task->place;
  target_copy_up_to(&job->target, INT64_MAX);
  Str result = buf_view(&job->target.result);
  if (job->patch.absent[NEW] && result.len && !state->output) {
    say(task, "Not deleting file %s as content differs from patch\n", shown(task, job->to));
    task->status = MAX(task->status, FAILED);
  }
  if (state->dry_run) return;
  if (state->output) {
    check_write(task, state->output, file_write(task, state->output_file, result));
    return;
  }
  vfs_mkdirs(place, str_copy(&task->heap, path_folder(str_from(job->to))));
  if (!save_backup(task, job)) return;
  if (!result.len && (job->patch.absent[NEW] || state->remove_empty)) {
    if (job->exists) remove_with_empty_folders(task, job->from);
    return;
  }
  // Writing a new file and renaming it leaves the original whole if the disk is full.
  Stat old = {.mode = 0666 & ~place->umask};
  if (job->exists) vfs_stat(place, job->from, &old);
  const char *temporary = with_suffix(task, job->to, ".patching~");
  Err err = vfs_write(place, temporary, result);
  if (!err)
    err = vfs_chmod(place, temporary,
                    job->patch.modes[NEW] ? job->patch.modes[NEW] & 0777 : old.mode);
  if (!err) err = vfs_rename(place, temporary, job->to);
  if (!check_write(task, job->to, err))
    vfs_unlink(place, temporary);
  else if (job->patch.renames && strcmp(job->from, job->to) != 0)
    remove_with_empty_folders(task, job->from);
}

static void report_failures(Task *task, Job *job, bool save) {
  State *state = task->state;
  size_t count = job->patch.hunks.count;
  task->status = MAX(task->status, FAILED);
  if (!count) return;
  say(task, "%zu out of %zu hunk%s %s", save ? job->failures : count, count, count == 1 ? "" : "s",
      job->skipped || !save ? "ignored" : "FAILED");
  const char *path = state->reject_path;
  if (save && !state->dry_run && !(path && strcmp(path, "-") == 0)) {
    if (!path) path = with_suffix(task, state->output ? state->output : job->to, ".rej");
    say(task, " -- saving rejects to file %s", shown(task, path));
    File *file = NULL;
    Err err = task_open(task, path, is_first_save(task, path) ? OPEN_REPLACE : OPEN_EXTEND, &file);
    check_write(task, path, err ? err : file_write(task, file, buf_view(&job->rejects)));
    if (!err) task_close(task, file);
  }
  say(task, "\n");
}

static void announce(Task *task, const Job *job) {
  State *state = task->state;
  const char *to = state->output ? state->output : job->to;
  const char *how = job->patch.copies ? "copied" : "read";
  say(task, "%s file %s", state->dry_run ? "checking" : "patching", shown(task, to));
  if (strcmp(to, job->from) != 0)
    say(task, " (%s from %s)", job->patch.renames ? "renamed" : how, job->from);
  say(task, "\n");
}

static void run_job(Task *task, Job *job) {
  State *state = task->state;
  job->rejects.heap = job->target.result.heap = &task->heap;
  job->target.loose_blanks = state->loose_blanks;
  if (state->reverse) reverse_patch(job);
  if (job->patch.has_crlf && !state->silent)
    say(task, "(Stripping trailing CRs from patch; use --binary to disable.)\n");
  choose_files(task, job);
  if (!job->from) report_no_file(task, &job->patch);
  if (!job->from || !load_target(task, job)) {
    report_failures(task, job, false);
    return;
  }
  if (!state->silent) announce(task, job);
  for (size_t i = 0; i < job->patch.hunks.count; i++) apply_hunk(task, job, i);
  if (work.interrupted) return;
  if (!job->skipped) save_result(task, job);
  if (job->failures) report_failures(task, job, true);
  vec_free(&task->heap, &job->target.lines);
  buf_free(&job->target.result);
}

static Flow finish(Task *task) {
  State *state = task->state;
  Str input;
  if (file_peek_all(task, state->patch_file, &input) == IO_ERROR)
    return command_error(task, TROUBLE, "**** read error : %s",
                         err_text(file_error(state->patch_file)));
  Reader reader = {.task = task, .rest = input, .keep_cr = state->binary};
  bool found = false;
  while (task->status < TROUBLE && !work_interrupted(100)) {
    Job job = {0};
    if (!patch_read(&reader, &job.patch)) break;
    run_job(task, &job);
    found = true;
  }
  if (!found && !reader.failed && input.len)
    command_error(task, TROUBLE, "**** Only garbage was found in the patch input.");
  file_consume(state->patch_file, input.len);
  return FLOW_EXIT;
}

static void init(Task *task) {
  *(State *)task->state = (State){.input = "-",
                                  .suffix = ".orig",
                                  .strip = STRIP_ALL,
                                  .fuzz = 2,
                                  .backup_on_mismatch = true,
                                  .message_fd = 1};
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 0, 2)) return FLOW_EXIT;
  if (state->strip < STRIP_ALL || state->fuzz < 0 || !state->suffix[0])
    return command_usage_error(task, "-p and -F cannot be negative, nor -z empty");
  Err err = state->folder ? place_change(&task->place, state->folder) : ERR_NONE;
  if (err)
    return command_error(task, TROUBLE, "**** Can't change to directory %s : %s", state->folder,
                         err_text(err));
  if (task->argc == 2) state->input = task->argv[1];
  err = task_open_input(task, state->input, &state->patch_file);
  if (err)
    return command_error(task, TROUBLE, "**** Can't open patch file %s : %s", state->input,
                         err_text(err));
  command_await_input(task, state->patch_file, SIZE_MAX);
  if (!state->output || state->dry_run) return FLOW_ON;
  if (strcmp(state->output, "-") == 0) {
    state->output_file = task_fd(task, 1);
    state->message_fd = 2;
    return FLOW_ON;
  }
  err = task_open(task, state->output, OPEN_REPLACE, &state->output_file);
  return check_write(task, state->output, err) ? FLOW_ON : FLOW_EXIT;
}

const Command cmd_patch = {.name = "patch",
                           .usage = "[OPTION]... [FILE [PATCH]]",
                           .summary = "apply a diff to files",
                           .options = options,
                           .state_size = sizeof(State),
                           .usage_status = TROUBLE,
                           .init = init,
                           .start = start,
                           .finish = finish};
