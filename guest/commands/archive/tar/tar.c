#include "commands/archive/tar/tar.h"

#include "commands/kit/arguments.h"
#include "lib/text/glob.h"
#include "lib/text/mode.h"
#include "lib/time/date_parse.h"

#include <strings.h>

enum { FIRST_LISTING_WIDTH = 19, DEFAULT_BLOCKING = 20, BLOCKING_MAX = 1 << 16 };

bool tar_enter(Task *task, const char *folder) {
  State *state = task->state;
  if (folder == state->entered) return true;
  place_release(&task->place);
  task->place = place_copy(&state->start);
  state->entered = folder;
  Err err = folder ? place_change(&task->place, folder) : ERR_NONE;
  if (err) tar_complain(task, folder, "open", err);
  return !err;
}

void tar_complain(Task *task, const char *name, const char *what, Err err) {
  command_error(task, STATUS_FAILED, "%s: Cannot %s: %s", name, what, err_text(err));
}

static bool is_on(Switch setting, bool by_default) {
  return setting == SWITCH_DEFAULT ? by_default : setting == SWITCH_ON;
}

// A pattern matches a run of whole components: the name, or a folder above it.
bool tar_matches(const Operand *pattern, Str name, bool is_exclusion) {
  const Matching *how = &pattern->matching;
  Str text = str_from(pattern->name);
  bool is_glob = is_on(how->wildcards, is_exclusion), folds = is_on(how->ignore_case, false);
  unsigned flags =
      (folds ? GLOB_FOLD_CASE : 0) | (is_on(how->match_slash, true) ? 0 : GLOB_PATHNAME);
  for (Str part; name.len && !work_interrupted((uint32_t)name.len / 8 + 1);) {
    size_t last = is_glob ? name.len : MIN(name.len, text.len);
    for (size_t size = is_glob ? 1 : MAX(text.len, 1); size <= last; size++) {
      if (size < name.len && (name.data[size] != '/' || !is_on(how->recursion, true))) continue;
      if (is_glob ? glob_match(text, str_take(name, size), flags)
                  : (folds ? strncasecmp : strncmp)(text.data, name.data, size) == 0)
        return true;
    }
    if (is_on(how->anchored, !is_exclusion)) break;
    str_split(&name, '/', &part);
  }
  return false;
}

bool tar_excludes(const State *state, Str name) {
  for (size_t i = 0; i < state->excluded.count; i++)
    if (tar_matches(&state->excluded.items[i], name, true)) return true;
  return false;
}

bool tar_transform(Task *task) {
  State *state = task->state;
  Member *member = &state->member;
  bool is_link = member->type == MEMBER_LINK || member->type == MEMBER_HARD_LINK;
  NameKind kind = member->type == MEMBER_LINK ? NAME_LINK_TARGET : NAME_HARD_LINK_TARGET;
  // Rules see a folder's name without its slash.
  bool had_slash = state->transform.rules.count && str_ends(buf_view(&member->name), STR("/"));
  member->name.len -= had_slash;
  bool sound = transform_apply(task, &state->transform, NAME_MEMBER, &member->name) &&
               (!is_link || transform_apply(task, &state->transform, kind, &member->target));
  if (had_slash) path_append(&member->name, STR(""));
  return sound;
}

Str tar_relative_name(Task *task, Str name) {
  State *state = task->state;
  if (state->absolute_names) return name;
  Str kept = name;
  for (Str rest = name, part; str_split(&rest, '/', &part);) {
    if (str_is(part, "..") || (part.len == 0 && part.data == kept.data)) kept = rest;
  }
  if (kept.len < name.len && !state->warned_of_prefix) {
    state->warned_of_prefix = true;
    command_error(task, 0, "Removing leading `%.*s' from member names", (int)(name.len - kept.len),
                  name.data);
  }
  return kept.len || !name.len ? kept : STR(".");
}

static void append_escaped(Buf *out, Str name) {
  for (Str word; str_split(&name, ' ', &word);) {
    quote_styled(out, word, QUOTE_ESCAPE);
    if (name.data > word.data + word.len) buf_byte(out, ' ');
  }
}

static void append_owner(Buf *out, const State *state, const Buf *name, int64_t id) {
  if (name->len && !state->numeric_owner)
    buf_str(out, buf_view(name));
  else
    buf_int(out, id);
}

static void append_details(Buf *out, State *state) {
  const Member *member = &state->member;
  char letters[10];
  mode_letters(letters, member->mode);
  bool is_known = member->type >= '0' && member->type <= '6';
  buf_printf(out, "%c%s ", is_known ? "-hlcbdp"[member->type - '0'] : '?', letters);
  size_t start = out->len;
  append_owner(out, state, &member->user, member->uid);
  buf_byte(out, '/');
  append_owner(out, state, &member->group, member->gid);
  size_t used = out->len - start + 2;
  for (int64_t size = member->size; size >= 10; size /= 10) used++;
  state->listing_width = MAX(state->listing_width, used);
  buf_repeat(out, ' ', state->listing_width - used + 1);
  buf_int(out, member->size);
  append_time(out, state->full_time ? " %F %T " : " %F %R ", state->utc ? &zone_utc : &state->zone,
              member->mtime * TIME_SECOND);
}

void tar_announce(Task *task, Str name, bool to_stderr) {
  State *state = task->state;
  const Member *member = &state->member;
  if (state->verbosity == 0) return;
  Buf line = {.heap = &task->heap};
  if (state->verbosity > 1) append_details(&line, state);
  append_escaped(&line, name);
  if (state->verbosity > 1 && (member->type == MEMBER_LINK || member->type == MEMBER_HARD_LINK)) {
    buf_text(&line, member->type == MEMBER_LINK ? " -> " : " link to ");
    append_escaped(&line, buf_view(&member->target));
  }
  if (to_stderr)
    err_printf(task, "%s\n", buf_cstr(&line));
  else
    out_line(task, buf_view(&line), '\n');
  buf_free(&line);
}

Flow tar_exit(Task *task) {
  if (task->status) command_error(task, 0, "Exiting with failure status due to previous errors");
  return FLOW_EXIT;
}

static bool set_action(Task *task, Action action) {
  State *state = task->state;
  bool conflicts = state->action && state->action != action;
  if (conflicts)
    command_usage_error(task, "You may not specify more than one of -c, -r, -t and -x");
  state->action = action;
  return !conflicts;
}

#define PLAIN_OPTION(name, effect)                                                                 \
  static bool name(Task *task, const char *value) {                                                \
    (void)value;                                                                                   \
    return effect;                                                                                 \
  }
PLAIN_OPTION(create, set_action(task, ACTION_CREATE))
PLAIN_OPTION(append, set_action(task, ACTION_APPEND))
PLAIN_OPTION(list, set_action(task, ACTION_LIST))
PLAIN_OPTION(extract, set_action(task, ACTION_EXTRACT))
PLAIN_OPTION(say_more, ++((State *)task->state)->verbosity)
PLAIN_OPTION(use_bzip2, (((State *)task->state)->filter = "bzip2") != NULL)
PLAIN_OPTION(use_xz, (((State *)task->state)->filter = "xz") != NULL)
PLAIN_OPTION(use_zstd, (((State *)task->state)->filter = "zstd") != NULL)

static bool change_folder(Task *task, const char *folder) {
  State *state = task->state;
  Buf path = {.heap = &task->heap};
  if (state->folder && folder[0] != '/') buf_text(&path, state->folder);
  path_append(&path, str_from(folder));
  state->folder = buf_cstr(&path);
  return true;
}

static void add_operand(Task *task, Str name, Operand like) {
  State *state = task->state;
  while (name.len > 1 && str_ends(name, STR("/"))) name.len--;
  vec_push(&task->heap, &state->operands,
           (Operand){str_copy(&task->heap, name), like.folder, .matching = like.matching});
}

static bool take_operand(Task *task, const char *name) {
  const State *state = task->state;
  add_operand(task, str_from(name),
              (Operand){.folder = state->folder, .matching = state->matching});
  return true;
}

static bool add_list(Task *task, const char *path) {
  State *state = task->state;
  vec_push(&task->heap, &state->operands,
           (Operand){path, state->folder, .is_list = true, .matching = state->matching});
  return true;
}

static bool exclude(Task *task, const char *pattern) {
  State *state = task->state;
  vec_push(&task->heap, &state->excluded, (Operand){pattern, .matching = state->matching});
  return true;
}

static bool exclude_from(Task *task, const char *path) {
  Words patterns = {0};
  bool read = read_patterns(task, path, &patterns);
  for (size_t i = 0; i < patterns.count; i++) exclude(task, patterns.items[i]);
  return read;
}

PLAIN_OPTION(exclude_backups, exclude(task, ".#*") && exclude(task, "*~") && exclude(task, "#*#"))

static bool exclude_version_control(Task *task, const char *value) {
  (void)value;
  Str names = STR(".git .gitignore .gitattributes .gitmodules .hg .hgignore .hgtags .svn .bzr "
                  ".bzrignore .bzrtags CVS .cvsignore RCS SCCS _darcs");
  for (Str name; str_split(&names, ' ', &name);) exclude(task, str_copy(&task->heap, name));
  return true;
}

// NAME, ID or NAME:ID
static bool set_owner(Task *task, Owner *owner, const char *value) {
  Str id = str_from(value);
  Str name = STR("");
  if (!str_to_int(id, &owner->id)) str_split(&id, ':', &name);
  if (str_is(name, "root")) owner->id = 0;
  str_to_int(id, &owner->id);
  owner->name = name.len == 0 && owner->id == 0 ? "root" : str_copy(&task->heap, name);
  return true;
}

static bool set_user(Task *task, const char *value) {
  return set_owner(task, &((State *)task->state)->user, value);
}

static bool set_group(Task *task, const char *value) {
  return set_owner(task, &((State *)task->state)->group, value);
}

// A date, or the path of a file whose time is meant.
static bool read_time(Task *task, const char *text, int64_t *seconds) {
  const State *state = task->state;
  if (!text) return true;
  Stat stat;
  bool known = text[0] == '/' || text[0] == '.'
                   ? vfs_stat(&task->place, text, &stat) == ERR_NONE
                   : date_parse_time(str_from(text), &state->zone, clock_now(), &stat.mtime);
  if (known)
    *seconds = floor_divide(stat.mtime, TIME_SECOND);
  else
    command_error(task, STATUS_FAILED, "%s is not a date or a file", quoted(task, text));
  return known;
}

static bool set_order(Task *task, const char *value) {
  if (strcmp(value, "name") == 0 || strcmp(value, "none") == 0) return true;
  command_error(task, STATUS_FAILED, "only --sort=name is supported here");
  return false;
}

static bool set_compressor(Task *task, const char *value) {
  State *state = task->state;
  if (strcmp(value, "gzip") == 0 || strcmp(value, "pigz") == 0)
    state->gzip = true;
  else
    state->filter = value;
  return true;
}

static bool set_format(Task *task, const char *value) {
  if (strcmp(value, "gnu") == 0) return true;
  command_error(task, STATUS_FAILED, "only --format=gnu is written here");
  return false;
}

static bool add_transform(Task *task, const char *value) {
  return transform_add(task, &((State *)task->state)->transform, value);
}

#define OPT_SWITCH(name, field, help)                                                              \
  OPT_CHOICE(0, name, matching.field, SWITCH_ON, help),                                            \
      OPT_CHOICE(0, "no-" name, matching.field, SWITCH_OFF, NULL)

static const Option options[] = {
    OPT_OPERANDS(take_operand),
    OPT_CALL('c', "create", NULL, create, "make an archive"),
    OPT_CALL('r', "append", NULL, append, "add to an archive that is not compressed"),
    OPT_CALL('t', "list", NULL, list, "list the members"),
    OPT_CALL('x', "extract", NULL, extract, "extract the members"),
    OPT_CALL(0, "get", NULL, extract, NULL),
    OPT_TEXT('f', "file", "ARCHIVE", archive, "the archive; - is standard input or output"),
    OPT_CALL('C', "directory", "FOLDER", change_folder, "work in FOLDER from here on"),
    OPT_CALL('v', "verbose", NULL, say_more, "list members; twice, with details"),
    OPT_FLAG('z', "gzip", gzip, "compress with gzip; reading detects each format"),
    OPT_FLAG(0, "gunzip", gzip, NULL),
    OPT_FLAG('a', "auto-compress", auto_compress, "compress as the name's suffix says"),
    OPT_CALL('j', "bzip2", NULL, use_bzip2, "compress with bzip2"),
    OPT_CALL('J', "xz", NULL, use_xz, "compress with xz"),
    OPT_CALL(0, "zstd", NULL, use_zstd, "compress with zstd"),
    OPT_CALL('I', "use-compress-program", "COMMAND", set_compressor, "compress with COMMAND"),
    OPT_CALL('H', "format", "gnu", set_format, NULL),
    OPT_NUMBER('b', "blocking-factor", "N", blocking, "pad the archive to records of N blocks"),
    OPT_CALL('T', "files-from", "FILE", add_list, "read names from FILE"),
    OPT_FLAG(0, "null", null_lists, "the names for -T end in NUL"),
    OPT_CALL(0, "exclude", "GLOB", exclude, "leave out what matches"),
    OPT_CALL('X', "exclude-from", "FILE", exclude_from, "leave out what FILE's globs match"),
    OPT_CALL(0, "exclude-vcs", NULL, exclude_version_control, "leave out .git and its like"),
    OPT_CALL(0, "exclude-backups", NULL, exclude_backups, "leave out *~ and its like"),
    OPT_FLAG('h', "dereference", dereference, "store what links point to"),
    OPT_FLAG(0, "hard-dereference", hard_dereference, "store each name of a file as a copy"),
    OPT_FLAG(0, "ignore-failed-read", ignore_failed_read, "do not fail for unreadable files"),
    OPT_FLAG('i', "ignore-zeros", ignore_zeros, "read on past the end of an archive"),
    OPT_TEXT(0, "newer-mtime", "DATE", newer_text, "take only files modified since DATE"),
    OPT_FLAG(0, "remove-files", remove_files, "remove the files once they are stored"),
    OPT_FLAG('P', "absolute-names", absolute_names, "keep a leading / or .. in names"),
    OPT_CALL(0, "owner", "NAME", set_user, "store this owner"),
    OPT_CALL(0, "group", "NAME", set_group, "store this group"),
    OPT_TEXT(0, "mtime", "DATE", mtime_text, "store this time, or that of ./FILE"),
    OPT_FLAG(0, "clamp-mtime", clamp_mtime, "store that time only for newer files"),
    OPT_TEXT(0, "mode", "MODE", mode, "change the stored modes, as chmod does"),
    OPT_CALL(0, "transform", "s/OLD/NEW/", add_transform, "change names, as sed does"),
    OPT_CALL(0, "xform", "s/OLD/NEW/", add_transform, NULL),
    OPT_FLAG(0, "show-transformed-names", show_transformed, "list names as they are changed"),
    OPT_FLAG(0, "show-stored-names", show_transformed, NULL),
    OPT_FLAG(0, "full-time", full_time, "list times with their seconds"),
    OPT_FLAG(0, "utc", utc, "list members with their times in UTC"),
    OPT_CALL(0, "sort", "name", set_order, "store files in order of name, as is always done"),
    OPT_FLAG(0, "numeric-owner", numeric_owner, "use numbers for owners"),
    OPT_FLAG('O', "to-stdout", to_stdout, "extract to standard output"),
    OPT_NUMBER(0, "strip-components", "N", strip, "drop N folders from the start of names"),
    OPT_TEXT(0, "one-top-level", "[FOLDER]", top_level,
             "extract into FOLDER, or the archive's name"),
    OPT_SWITCH("wildcards", wildcards, "later names of members are globs"),
    OPT_SWITCH("wildcards-match-slash", match_slash, "* in later globs matches / (default)"),
    OPT_SWITCH("anchored", anchored, "later globs match from the start of a name"),
    OPT_SWITCH("ignore-case", ignore_case, "later globs ignore case"),
    OPT_SWITCH("recursion", recursion, "later folders bring their contents (default)"),
    OPT_CHOICE('k', "keep-old-files", existing, EXISTING_FAIL, "fail on files that exist"),
    OPT_CHOICE(0, "skip-old-files", existing, EXISTING_SKIP, "skip files that exist"),
    OPT_CHOICE(0, "overwrite", existing, EXISTING_OVERWRITE, "write into files that exist"),
    OPT_CHOICE('U', "unlink-first", existing, EXISTING_REPLACE,
               "replace files that exist (default)"),
    OPT_CHOICE(0, "keep-newer-files", existing, EXISTING_KEEP_NEWER, "replace only older files"),
    OPT_FLAG(0, "no-overwrite-dir", keep_folders, "keep the modes of folders that exist"),
    OPT_FLAG('m', "touch", touch, "do not restore times"),
    OPT_FLAG('p', "preserve-permissions", keep_modes, "do not apply the umask"),
    OPT_FLAG(0, "same-permissions", keep_modes, NULL),
    OPT_NO_EFFECT('o', "no-same-owner", NULL, NULL),
    OPT_NO_EFFECT(0, "no-same-permissions", NULL, NULL),
    OPT_NO_EFFECT('S', "sparse", NULL, NULL),
    OPT_NO_EFFECT(0, "warning", "KIND", NULL),
    OPT_NO_EFFECT(0, "force-local", NULL, NULL),
    OPT_NO_EFFECT(0, "one-file-system", NULL, NULL),
    OPT_NO_EFFECT(0, "atime-preserve", "[HOW]", NULL),
    OPT_NO_EFFECT(0, "no-acls", NULL, NULL),
    OPT_NO_EFFECT(0, "no-selinux", NULL, NULL),
    OPT_NO_EFFECT(0, "no-xattrs", NULL, NULL),
    {0}};

// `tar czf a.tgz x` means `tar -c -z -f a.tgz x`.
static void expand_old_style(Task *task) {
  if (task->argc == 0 || task->argv[0][0] == '-') return;
  Words words = {0};
  int next = 1;
  for (const char *letter = task->argv[0]; *letter; letter++) {
    vec_push(&task->heap, &words, str_copy(&task->heap, (Str){(char[]){'-', *letter}, 2}));
    if (strchr("bfCHITX", *letter) && next < task->argc)
      vec_push(&task->heap, &words, task->argv[next++]);
  }
  while (next <= task->argc) vec_push(&task->heap, &words, task->argv[next++]);
  task->argv = words.items;
  task->argc = (int)words.count - 1;
}

static bool writes(const State *state) { return state->action <= ACTION_APPEND; }

static void init(Task *task) {
  State *state = task->state;
  expand_old_style(task);
  state->archive = "-";
  state->user = state->group = (Owner){VFS_USER, VFS_UID};
  state->blocking = DEFAULT_BLOCKING;
  state->listing_width = FIRST_LISTING_WIDTH;
  state->start = place_copy(&task->place);
  member_init(&state->member, &task->heap);
  Buf empty = {.heap = &task->heap};
  state->reader = (Reader){.gunzip = {.heap = &task->heap, .allows_plain = true},
                           .unpacked = empty,
                           .notes = empty,
                           .note = empty,
                           .path = empty,
                           .stored_name = empty};
}

static void destroy(Task *task) {
  State *state = task->state;
  if (state->start.folder) place_release(&state->start);
}

// "data/logs.tar.gz" gives "logs".
static bool name_top_level(Task *task, State *state) {
  Str name = path_base(str_from(state->archive)), whole = name;
  if (str_ends(name, STR(".gz")) || filter_for_name(name))
    name = str_span(name.data, str_find_last(name, '.'));
  if (str_ends(name, STR(".tar")) || str_ends(name, STR(".tgz"))) name.len -= strlen(".tar");
  state->top_level = str_copy(&task->heap, name);
  return name.len && name.len < whole.len;
}

// The inputs are the lists of names, and then the archive if it is to be read.
static Flow start(Task *task) {
  State *state = task->state;
  if (!state->action) return command_usage_error(task, "You must specify one of -c, -r, -t and -x");
  if (state->action == ACTION_CREATE && state->operands.count == 0) {
    return command_usage_error(task, "Cowardly refusing to create an empty archive");
  }
  if (state->gzip && state->filter)
    return command_usage_error(task, "Conflicting compression options");
  if (state->blocking < 1 || state->blocking > BLOCKING_MAX)
    return command_usage_error(task, "Invalid blocking factor");
  if (state->mode && !mode_apply(str_from(state->mode), false, 0, &(uint32_t){0}))
    return command_usage_error(task, "Invalid mode given on option");
  if (state->clamp_mtime && !state->mtime_text)
    return command_usage_error(task, "--clamp-mtime needs a date specified using --mtime");
  if (state->top_level && !state->top_level[0] && !name_top_level(task, state))
    return command_usage_error(task, "Cannot deduce top-level directory name; please set it "
                                     "explicitly with --one-top-level=DIR");
  state->verbosity += (state->action == ACTION_LIST) + 2 * state->utc;
  bool has_times = state->verbosity > 1 || state->mtime_text || state->newer_text;
  if ((has_times && !task_zone(task, &state->zone)) ||
      !read_time(task, state->mtime_text, &state->mtime) ||
      !read_time(task, state->newer_text, &state->newer))
    return FLOW_EXIT;
  Words inputs = {0};
  for (size_t i = 0; i < state->operands.count; i++) {
    const Operand *operand = &state->operands.items[i];
    if (operand->is_list) vec_push(&task->heap, &inputs, (char *)operand->name);
  }
  if (!writes(state)) vec_push(&task->heap, &inputs, (char *)state->archive);
  task->feed->paths = inputs.items;
  task->feed->count = inputs.count;
  return inputs.count ? FLOW_ON : FLOW_FINISH;
}

static Flow unreadable(Task *task, const char *path, Err err) {
  tar_complain(task, path, "open", err);
  return command_error(task, 0, "Error is not recoverable: exiting now");
}

static bool is_reading_archive(const Task *task) {
  return !writes(task->state) && task->feed->index + 1 == task->feed->count;
}

static Flow block(Task *task, Str data) {
  if (is_reading_archive(task)) return reader_take(task, data);
  buf_str(&((State *)task->state)->reader.note, data);
  return FLOW_ON;
}

// Puts a list's names in its place among the operands.
static Flow close_input(Task *task) {
  State *state = task->state;
  if (is_reading_archive(task)) return FLOW_ON;
  __typeof__(state->operands) old = state->operands;
  memset(&state->operands, 0, sizeof state->operands);
  bool expanded = false;
  for (size_t i = 0; i < old.count; i++) {
    if (expanded || !old.items[i].is_list) {
      vec_push(&task->heap, &state->operands, old.items[i]);
      continue;
    }
    expanded = true;
    for (Str rest = buf_view(&state->reader.note), name;
         str_split(&rest, state->null_lists ? '\0' : '\n', &name);) {
      if (name.len) add_operand(task, name, old.items[i]);
    }
  }
  state->reader.note.len = 0;
  vec_free(&task->heap, &old);
  return FLOW_ON;
}

static Flow finish(Task *task) { return writes(task->state) ? writer_start(task) : FLOW_ON; }

static Flow generate(Task *task) {
  if (writes(task->state)) return writer_continue(task);
  Flow flow = filter_await(task);
  return flow == FLOW_ON ? reader_finish(task) : flow;
}

const Command cmd_tar = {.name = "tar",
                         .usage = "-c|-r|-t|-x [-f ARCHIVE] [OPTION]... [FILE]...",
                         .summary = "Make, list and extract archives",
                         .options = options,
                         .state_size = sizeof(State),
                         .usage_status = STATUS_FAILED,
                         .init = init,
                         .start = start,
                         .unreadable = unreadable,
                         .block = block,
                         .close = close_input,
                         .finish = finish,
                         .generate = generate,
                         .destroy = destroy};
