#include "commands/files/transfer.h"
#include "commands/kit/arguments.h"
#include "commands/kit/file_info.h"
#include "commands/kit/paths.h"
#include "vfs/walk.h"

enum { KEEP_MODE = 1, KEEP_TIMES = 2, KEEP_LINKS = 4, FOLLOW_UNSET = -1 };

// Bytes on their way from a pipe or a device, which can make the command wait.
typedef struct {
  File *from, *to;
  const char *destination;
} Stream;

typedef struct {
  Transfer transfer;
  int follow; // a WalkFollow, or FOLLOW_UNSET
  int keep;
  bool recursive, force, hard, symbolic, remove_first, attributes_only, fresh_mode;
  Map copies; // from a source's inode to its first copy
  VEC(Stream) streams;
  size_t next_stream;
} State;

static bool read_attributes(Task *task, const char *value, int *attributes) {
  static const int bits[] = {KEEP_MODE, KEEP_TIMES, KEEP_LINKS, 0, 0, 0, ~0};
  Str rest = str_from(value);
  for (Str name; str_split(&rest, ',', &name);) {
    int choice = argument_choice(task, "--preserve", str_copy(&task->heap, name),
                                 "mode timestamps links ownership context xattr all");
    if (choice < 0) return false;
    *attributes |= bits[choice];
  }
  return true;
}

static bool preserve(Task *task, const char *value) {
  return read_attributes(task, value ? value : "mode,timestamps", &((State *)task->state)->keep);
}

static bool do_not_preserve(Task *task, const char *value) {
  State *state = task->state;
  int attributes = 0;
  bool valid = read_attributes(task, value, &attributes);
  state->keep &= ~attributes;
  if (attributes & KEEP_MODE) state->fresh_mode = true;
  return valid;
}

static bool keep_links(Task *task, const char *value) {
  (void)value;
  ((State *)task->state)->follow = WALK_FOLLOW_NONE;
  return preserve(task, "links");
}

static bool archive(Task *task, const char *value) {
  ((State *)task->state)->recursive = true;
  return keep_links(task, value) && preserve(task, "all");
}

static const Option options[] = {
    OPT_CALL('a', "archive", NULL, archive, "as -dR --preserve=all"),
    OPT_FLAG('r', "recursive", recursive, "copy directories and their contents"),
    OPT_FLAG('R', NULL, recursive, NULL),
    OPT_FLAG('f', "force", force, "remove a destination that cannot be written"),
    OPT_CALL('d', NULL, NULL, keep_links, "as -P --preserve=links"),
    OPT_CHOICE('H', NULL, follow, WALK_FOLLOW_ROOT, "follow symbolic links that are operands"),
    OPT_CHOICE('L', "dereference", follow, WALK_FOLLOW_ALL, "follow all symbolic links"),
    OPT_CHOICE('P', "no-dereference", follow, WALK_FOLLOW_NONE, "copy symbolic links as links"),
    OPT_CALL('p', NULL, NULL, preserve, "keep modes and times"),
    OPT_CALL(0, "preserve", "[LIST]", preserve, "keep mode, timestamps, links or all"),
    OPT_CALL(0, "no-preserve", "LIST", do_not_preserve, "do not keep these"),
    OPT_FLAG('l', "link", hard, "make hard links instead"),
    OPT_FLAG('s', "symbolic-link", symbolic, "make symbolic links instead"),
    OPT_FLAG(0, "parents", transfer.parents, "repeat each source's whole path under DEST"),
    OPT_FLAG(0, "remove-destination", remove_first, "remove each destination first"),
    OPT_FLAG(0, "attributes-only", attributes_only, "copy no contents"),
    OVERWRITE_OPTIONS,
    TRANSFER_OPTIONS,
    OPT_NO_EFFECT(0, "reflink", "[WHEN]", "copies always share their contents until changed"),
    OPT_NO_EFFECT(0, "sparse", "WHEN", NULL),
    OPT_NO_EFFECT('x', "one-file-system", NULL, "there is only one"),
    {0}};

static void copy_attributes(Task *task, const Stat *from, const char *path, bool is_new) {
  State *state = task->state;
  if (state->keep & KEEP_TIMES) vfs_copy_times(&task->place, path, from->type != NODE_LINK, from);
  if (from->type == NODE_LINK) return;
  if (state->keep & KEEP_MODE)
    vfs_chmod(&task->place, path, from->mode);
  else if (is_new && !state->fresh_mode)
    vfs_chmod(&task->place, path, from->mode & 0777 & ~task->place.umask);
}

static bool copy_contents(Task *task, const char *source, const Stat *from, const char *path,
                          bool *is_new) {
  State *state = task->state;
  Stream stream = {0};
  Err err = task_open(task, source, OPEN_READ, &stream.from);
  if (err) {
    command_error(task, 1, "cannot open %s for reading: %s", quoted(task, source), err_text(err));
    return false;
  }
  unsigned flags = state->attributes_only ? OPEN_EXTEND : OPEN_REPLACE;
  err = task_open(task, path, flags, &stream.to);
  if (err == ERR_ACCES && state->force && !vfs_unlink(&task->place, path)) {
    *is_new = true;
    err = task_open(task, path, flags, &stream.to);
  }
  if (err) {
    task_close(task, stream.from);
    if (str_ends(str_from(path), STR("/"))) err = ERR_NOTDIR;
    return report_failure(task, "cannot create regular file", path, err);
  }
  if (from->type != NODE_FILE && !state->attributes_only) {
    stream.destination = str_copy(&task->heap, str_from(path));
    vec_push(&task->heap, &state->streams, stream);
    return true;
  }
  Str data;
  Io io = state->attributes_only ? IO_END : file_peek_all(task, stream.from, &data);
  if (io == IO_ERROR) err = file_error(stream.from);
  if (io == IO_OK) err = file_forward(task, stream.to, stream.from, data);
  task_close(task, stream.from);
  task_close(task, stream.to);
  return !err || report_failure(task, "error writing", path, err);
}

static bool copy_symbolic_link(Task *task, const char *source, const char *path) {
  State *state = task->state;
  Buf target = {.heap = &task->heap};
  if (!state->symbolic) {
    vfs_readlink(&task->place, source, &target);
  } else if (source[0] == '/' || str_is(path_folder(str_from(path)), ".")) {
    buf_text(&target, source);
  } else {
    command_error(task, 1, "%s: can make relative symbolic links only in current directory", path);
    return false;
  }
  Err err = vfs_symlink(&task->place, buf_cstr(&target), path);
  buf_free(&target);
  return !err || report_failure(task, "cannot create symbolic link", path, err);
}

// The file that the copy is to be a hard link to, or NULL.
static const char *hard_link_target(Task *task, const char *source, const Stat *from,
                                    const char *path) {
  State *state = task->state;
  if (state->hard) {
    Buf real = {.heap = &task->heap};
    if (from->type == NODE_LINK || vfs_realpath(&task->place, source, &real)) return source;
    return buf_cstr(&real);
  }
  if (!(state->keep & KEEP_LINKS) || from->links < 2) return NULL;
  MapEntry *entry = map_put(&task->heap, &state->copies, inode_key(from));
  if (entry->value) return entry->value;
  entry->value = str_copy(&task->heap, str_from(path));
  return NULL;
}

static bool is_same_file(Task *task, const char *source, const Stat *from, const char *path) {
  Stat to;
  Stat target;
  if (from->type == NODE_LINK)
    return !vfs_lstat(&task->place, path, &to) &&
           (to.inode == from->inode ||
            (!vfs_stat(&task->place, source, &target) && target.inode == to.inode));
  return from->type == NODE_FILE && !vfs_stat(&task->place, path, &to) && to.inode == from->inode;
}

// Sets `is_new` if it takes the old destination away.
static bool make_way(Task *task, const char *source, const Stat *from, const char *path, Stat to,
                     const char **backup, bool *is_new) {
  State *state = task->state;
  bool unlinks = state->remove_first || from->type == NODE_LINK ||
                 (state->force && (state->hard || state->symbolic));
  bool replaces_link = state->remove_first && to.type == NODE_LINK && to.inode != from->inode;
  if (state->transfer.existing == EXISTING_KEEP) return false;
  if (!replaces_link && is_same_file(task, source, from, path)) {
    if (!state->hard)
      command_error(task, 1, "%s and %s are the same file", quoted(task, source),
                    quoted(task, path));
    return false;
  }
  if (!unlinks && !state->transfer.backup && vfs_stat(&task->place, path, &to)) {
    command_error(task, 1, "not writing through dangling symlink %s", quoted(task, path));
    return false;
  }
  if (!transfer_may_replace(task, source, from, path, &to)) return false;
  if (!transfer_back_up(task, source, path, backup)) return false;
  *is_new = unlinks || *backup;
  Err err = unlinks && !*backup ? vfs_unlink(&task->place, path) : ERR_NONE;
  return !err || report_failure(task, "cannot remove", path, err);
}

static void copy_file(Task *task, const char *source, const Stat *from, const char *path,
                      bool is_operand) {
  State *state = task->state;
  Stat to;
  const char *backup = NULL;
  bool is_new = vfs_lstat(&task->place, path, &to) != ERR_NONE;
  if (!is_new && !make_way(task, source, from, path, to, &backup, &is_new)) return;
  const char *original = hard_link_target(task, source, from, path);
  if (original) {
    if (!is_new && !state->hard) vfs_unlink(&task->place, path);
    Err err = vfs_link(&task->place, original, path);
    if (err && !report_failure(task, "cannot create hard link", path, err)) return;
  } else {
    bool copied = state->symbolic || from->type == NODE_LINK
                      ? copy_symbolic_link(task, source, path)
                      : copy_contents(task, source, from, path, &is_new);
    if (!copied) return;
    if (!state->symbolic) copy_attributes(task, from, path, is_new);
  }
  if (is_operand) transfer_remember(task, source, path);
  transfer_report(task, "", source, path, backup);
}

static bool make_folder(Task *task, const char *source, const Stat *from, const char *path,
                        bool *is_new) {
  State *state = task->state;
  Stat to;
  *is_new = vfs_stat(&task->place, path, &to) != ERR_NONE;
  if (!*is_new) {
    if (to.type != NODE_FOLDER)
      command_error(task, 1, "cannot overwrite non-directory %s with directory %s",
                    quoted(task, path), quoted(task, source));
    else if (to.inode == from->inode)
      command_error(task, 1, "%s and %s are the same file", quoted(task, source),
                    quoted(task, path));
    return to.type == NODE_FOLDER && to.inode != from->inode;
  }
  Err err = vfs_mkdir(&task->place, path, 0777);
  if (err) return report_failure(task, "cannot create directory", path, err);
  if (state->transfer.verbose)
    out_printf(task, "%s -> %s\n", quoted(task, source), quoted(task, path));
  return true;
}

// A folder on the way to a copy. It gets its source's attributes once the copy is in it.
typedef struct {
  const char *path;
  Stat from;
  bool is_new;
} Parent;

typedef VEC(Parent) Parents;

static bool make_parents(Task *task, const char *source, const char *destination,
                         Parents *parents) {
  State *state = task->state;
  Stat stat;
  if (vfs_lstat(&task->place, source, &stat)) return true;
  size_t shift = strlen(destination) - strlen(source);
  for (size_t i = strspn(source, "/"); source[i]; i++) {
    if (source[i] != '/' || !source[i + strspn(source + i, "/")]) continue;
    const char *from = str_copy(&task->heap, (Str){source, i});
    const char *path = str_copy(&task->heap, (Str){destination, i + shift});
    Parent parent = {path, .is_new = vfs_stat(&task->place, path, &stat) != ERR_NONE};
    Err err = parent.is_new ? vfs_mkdir(&task->place, path, 0777) : ERR_NONE;
    if (err) return report_failure(task, "cannot make directory", path, err);
    if (parent.is_new && state->transfer.verbose) out_printf(task, "%s -> %s\n", from, path);
    if (!is_dot_or_dot_dot(from) && !vfs_stat(&task->place, from, &parent.from))
      vec_push(&task->heap, parents, parent);
  }
  return true;
}

typedef struct {
  const char *source, *destination;
  uint32_t inode;     // of the destination, which the walk must not enter
  VEC(bool) new_ones; // for each folder being copied
} Tree;

static bool enter_folder(Task *task, Tree *tree, const Walk *walk, const char *path) {
  State *state = task->state;
  if (!state->recursive) {
    command_error(task, 1, "-r not specified; omitting directory %s", quoted(task, walk->path));
    return false;
  }
  if (walk->depth && walk->stat.inode == tree->inode) {
    command_error(task, 1, "cannot copy a directory, %s, into itself, %s",
                  quoted(task, tree->source), quoted(task, tree->destination));
    return false;
  }
  bool is_new = false;
  if (!make_folder(task, walk->path, &walk->stat, path, &is_new)) return false;
  Stat made;
  if (walk->depth == 0 && !vfs_stat(&task->place, path, &made)) tree->inode = made.inode;
  vec_push(&task->heap, &tree->new_ones, is_new);
  return true;
}

static void copy(Task *task, const char *source, const char *destination) {
  State *state = task->state;
  Parents parents = {0};
  if (state->transfer.parents && !make_parents(task, source, destination, &parents)) return;
  Tree tree = {.source = source, .destination = destination};
  Walk walk = {.heap = &task->heap, .place = &task->place, .follow = (WalkFollow)state->follow};
  Buf buffer = {.heap = &task->heap};
  for (walk_begin(&walk, source); walk_next(&walk);) {
    buffer.len = 0;
    buf_text(&buffer, destination);
    if (walk.depth) path_append(&buffer, walk.relative);
    const char *path = buf_cstr(&buffer);
    bool follows = walk.follow == WALK_FOLLOW_ALL || (walk.follow && !walk.depth);
    switch (walk.event) {
    case WALK_FILE:
      if (follows && walk.stat.type == NODE_LINK)
        report_failure(task, "cannot stat", walk.path, ERR_NOENT);
      else if (walk.depth && walk.stat.type == NODE_PIPE &&
               !vfs_mkfifo(&task->place, path, walk.stat.mode))
        copy_attributes(task, &walk.stat, path, true);
      else if (walk.depth && walk.stat.type <= NODE_DEVICE)
        report_failure(task, "cannot create special file", path, ERR_PERM);
      else
        copy_file(task, walk.path, &walk.stat, path, walk.depth == 0);
      break;
    case WALK_ENTER:
      if (!enter_folder(task, &tree, &walk, path)) walk_skip(&walk);
      break;
    case WALK_LEAVE:
      if (tree.new_ones.count) copy_attributes(task, &walk.stat, path, vec_pop(&tree.new_ones));
      break;
    case WALK_UNREADABLE: report_failure(task, "cannot access", walk.path, walk.err); break;
    case WALK_MISSING: report_failure(task, "cannot stat", walk.path, walk.err); break;
    case WALK_CYCLE:
      command_error(task, 1, "cannot copy cyclic symbolic link %s", quoted(task, walk.path));
    }
  }
  while (parents.count) {
    Parent parent = vec_pop(&parents);
    copy_attributes(task, &parent.from, parent.path, parent.is_new);
  }
  vec_free(&task->heap, &parents);
  walk_free(&walk);
  buf_free(&buffer);
  vec_free(&task->heap, &tree.new_ones);
}

// Pipes and devices are copied last, since they may have to wait.
static Flow copy_streams(Task *task) {
  State *state = task->state;
  if (state->next_stream == state->streams.count) return FLOW_EXIT;
  Stream *stream = &state->streams.items[state->next_stream];
  Str data;
  Io io = file_peek(task, stream->from, 0, &data);
  if (io == IO_WAIT) return FLOW_WAIT;
  Err err = io == IO_ERROR ? file_error(stream->from) : ERR_NONE;
  if (io == IO_OK) {
    err = file_forward(task, stream->to, stream->from, data);
    file_consume(stream->from, data.len);
  }
  if (err) report_failure(task, "error writing", stream->destination, err);
  if (err || io == IO_END) state->next_stream++;
  work_spend((uint32_t)(6 + data.len / 32));
  return FLOW_ON;
}

static void init(Task *task) { ((State *)task->state)->follow = FOLLOW_UNSET; }

static Flow finish(Task *task) {
  State *state = task->state;
  if (state->follow == FOLLOW_UNSET)
    state->follow = state->recursive && !state->hard ? WALK_FOLLOW_NONE : WALK_FOLLOW_ALL;
  return transfer_all(task, copy);
}

const Command cmd_cp = {.name = "cp",
                        .usage = "[OPTION]... SOURCE... DEST",
                        .summary = "copy files and directories",
                        .options = options,
                        .state_size = sizeof(State),
                        .init = init,
                        .start = transfer_start,
                        .finish = finish,
                        .generate = copy_streams};
