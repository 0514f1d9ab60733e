#include "commands/archive/tar/tar.h"

#include "commands/kit/arguments.h"
#include "lib/text/glob.h"
#include "lib/text/mode.h"
#include "lib/time/date_parse.h"

enum { FIRST_LISTING_WIDTH = 19 };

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

// A pattern may match any run of whole components.
bool tar_excludes(const State *state, Str name) {
  for (size_t i = 0; i < state->excluded.count; i++) {
    Str pattern = str_from(state->excluded.items[i]);
    for (Str tail = name, part; tail.len; str_split(&tail, '/', &part)) {
      if (work_interrupted((uint32_t)tail.len / 8 + 1)) return false;
      for (size_t size = 1; size <= tail.len; size++) {
        bool is_whole = size == tail.len || tail.data[size] == '/';
        if (is_whole && glob_match(pattern, str_take(tail, size), 0)) return true;
      }
    }
  }
  return false;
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
  return kept.len ? kept : STR(".");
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
  append_time(out, " %Y-%m-%d %H:%M ", &state->zone, member->mtime * TIME_SECOND);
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
PLAIN_OPTION(refuse_compression,
             !command_error(task, STATUS_FAILED, "only gzip compression is supported here: use -z"))

static bool change_folder(Task *task, const char *folder) {
  State *state = task->state;
  Buf path = {.heap = &task->heap};
  if (state->folder && folder[0] != '/') buf_text(&path, state->folder);
  path_append(&path, str_from(folder));
  state->folder = buf_cstr(&path);
  return true;
}

static void add_operand(Task *task, Str name, const char *folder) {
  State *state = task->state;
  while (name.len > 1 && str_ends(name, STR("/"))) name.len--;
  vec_push(&task->heap, &state->operands, (Operand){str_copy(&task->heap, name), folder});
}

static bool take_operand(Task *task, const char *name) {
  add_operand(task, str_from(name), ((State *)task->state)->folder);
  return true;
}

static bool add_list(Task *task, const char *path) {
  State *state = task->state;
  vec_push(&task->heap, &state->operands, (Operand){path, state->folder, .is_list = true});
  return true;
}

static bool exclude_from(Task *task, const char *path) {
  return read_patterns(task, path, &((State *)task->state)->excluded);
}

static bool exclude_version_control(Task *task, const char *value) {
  (void)value;
  Str names = STR(".git .gitignore .gitattributes .gitmodules .hg .hgignore .hgtags .svn .bzr "
                  ".bzrignore .bzrtags CVS .cvsignore RCS SCCS _darcs");
  for (Str name; str_split(&names, ' ', &name);)
    vec_push(&task->heap, &((State *)task->state)->excluded, str_copy(&task->heap, name));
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
static bool choose_mtime(Task *task, State *state) {
  const char *text = state->mtime_text;
  Stat stat;
  bool known = text[0] == '/' || text[0] == '.'
                   ? vfs_stat(&task->place, text, &stat) == ERR_NONE
                   : date_parse_time(str_from(text), &state->zone, clock_now(), &stat.mtime);
  if (known)
    state->mtime = floor_divide(stat.mtime, TIME_SECOND);
  else
    command_error(task, STATUS_FAILED, "--mtime: %s is not a date or a file", quoted(task, text));
  return known;
}

static bool set_order(Task *task, const char *value) {
  if (strcmp(value, "name") == 0 || strcmp(value, "none") == 0) return true;
  command_error(task, STATUS_FAILED, "only --sort=name is supported here");
  return false;
}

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
    OPT_FLAG('z', "gzip", gzip, "compress with gzip; reading detects it"),
    OPT_FLAG(0, "gunzip", gzip, NULL),
    OPT_FLAG('a', "auto-compress", auto_compress, "compress if the name ends in .gz or .tgz"),
    OPT_CALL('j', "bzip2", NULL, refuse_compression, NULL),
    OPT_CALL('J', "xz", NULL, refuse_compression, NULL),
    OPT_CALL(0, "zstd", NULL, refuse_compression, NULL),
    OPT_CALL('T', "files-from", "FILE", add_list, "read names from FILE"),
    OPT_FLAG(0, "null", null_lists, "the names for -T end in NUL"),
    OPT_LIST(0, "exclude", "GLOB", excluded, "leave out what matches"),
    OPT_CALL('X', "exclude-from", "FILE", exclude_from, "leave out what FILE's globs match"),
    OPT_CALL(0, "exclude-vcs", NULL, exclude_version_control, "leave out .git and its like"),
    OPT_FLAG('h', "dereference", dereference, "store what links point to"),
    OPT_FLAG(0, "no-recursion", no_recursion, "leave out the contents of folders"),
    OPT_FLAG(0, "remove-files", remove_files, "remove the files once they are stored"),
    OPT_FLAG('P', "absolute-names", absolute_names, "keep a leading / or .. in names"),
    OPT_CALL(0, "owner", "NAME", set_user, "store this owner"),
    OPT_CALL(0, "group", "NAME", set_group, "store this group"),
    OPT_TEXT(0, "mtime", "DATE", mtime_text, "store this time, or that of ./FILE"),
    OPT_CALL(0, "sort", "name", set_order, "store files in order of name, as is always done"),
    OPT_FLAG(0, "numeric-owner", numeric_owner, "use numbers for owners"),
    OPT_FLAG('O', "to-stdout", to_stdout, "extract to standard output"),
    OPT_NUMBER(0, "strip-components", "N", strip, "drop N folders from the start of names"),
    OPT_FLAG(0, "wildcards", wildcards, "the names of members are globs"),
    OPT_CHOICE('k', "keep-old-files", existing, EXISTING_FAIL, "fail on files that exist"),
    OPT_CHOICE(0, "skip-old-files", existing, EXISTING_SKIP, "skip files that exist"),
    OPT_CHOICE(0, "overwrite", existing, EXISTING_REPLACE, "replace files that exist"),
    OPT_FLAG('m', "touch", touch, "do not restore times"),
    OPT_FLAG('p', "preserve-permissions", keep_modes, "do not apply the umask"),
    OPT_FLAG(0, "same-permissions", keep_modes, NULL),
    OPT_NO_EFFECT('o', "no-same-owner", NULL, NULL),
    OPT_NO_EFFECT(0, "no-same-permissions", NULL, NULL),
    {0}};

// `tar czf a.tgz x` means `tar -c -z -f a.tgz x`.
static void expand_old_style(Task *task) {
  if (task->argc == 0 || task->argv[0][0] == '-') return;
  Words words = {0};
  int next = 1;
  for (const char *letter = task->argv[0]; *letter; letter++) {
    vec_push(&task->heap, &words, str_copy(&task->heap, (Str){(char[]){'-', *letter}, 2}));
    if (strchr("fCTX", *letter) && next < task->argc)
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
  state->listing_width = FIRST_LISTING_WIDTH;
  state->start = place_copy(&task->place);
  member_init(&state->member, &task->heap);
  Buf empty = {.heap = &task->heap};
  state->reader = (Reader){.gunzip = {.heap = &task->heap, .allows_plain = true},
                           .unpacked = empty,
                           .notes = empty,
                           .note = empty,
                           .path = empty};
}

static void destroy(Task *task) {
  State *state = task->state;
  if (state->start.folder) place_release(&state->start);
}

// The inputs are the lists of names, and then the archive if it is to be read.
static Flow start(Task *task) {
  State *state = task->state;
  if (!state->action) return command_usage_error(task, "You must specify one of -c, -r, -t and -x");
  if (state->action == ACTION_CREATE && state->operands.count == 0) {
    return command_usage_error(task, "Cowardly refusing to create an empty archive");
  }
  state->verbosity += state->action == ACTION_LIST;
  if ((state->verbosity > 1 || state->mtime_text) && !task_zone(task, &state->zone))
    return FLOW_EXIT;
  if (state->mtime_text && !choose_mtime(task, state)) return FLOW_EXIT;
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
      if (name.len) add_operand(task, name, old.items[i].folder);
    }
  }
  state->reader.note.len = 0;
  vec_free(&task->heap, &old);
  return FLOW_ON;
}

static Flow finish(Task *task) {
  return writes(task->state) ? writer_start(task) : reader_finish(task);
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
                         .generate = writer_continue,
                         .destroy = destroy};
