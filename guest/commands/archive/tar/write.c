// Making an archive, one member at a time.
#include "commands/archive/tar/tar.h"
#include "lib/text/mode.h"

enum { PIECE_SIZE = 64 << 10 };

static bool is_stdout(const State *state) { return strcmp(state->archive, "-") == 0; }

// False if the data is not a whole archive.
static bool find_end(Str data, Member *member, int64_t *end) {
  for (*end = 0; *end < (int64_t)data.len;) {
    Str block = str_take(str_drop(data, (size_t)*end), TAR_BLOCK_SIZE);
    if (tar_is_end(block)) return true;
    if (block.len < TAR_BLOCK_SIZE || !header_read(block, member)) return false;
    if (member->size > (int64_t)data.len) return false;
    *end += TAR_BLOCK_SIZE + member->size + (int64_t)tar_padding(member->size);
  }
  return *end == (int64_t)data.len;
}

static Flow open_archive(Task *task, State *state) {
  Writer *writer = &state->writer;
  bool appends = state->action == ACTION_APPEND;
  if (appends && is_stdout(state)) return command_usage_error(task, "-r needs an archive: use -f");
  Str old = STR("");
  if (appends && vfs_read(&task->place, state->archive, &old) != ERR_NONE) old = STR("");
  if (appends && (state->gzip || state->filter || str_starts(old, GZIP_MAGIC) ||
                  filter_for_data(state, old))) {
    return command_error(task, STATUS_FAILED, "Cannot update compressed archives");
  }
  if (!find_end(old, &state->member, &writer->size)) {
    return command_error(task, STATUS_FAILED, "This does not look like a tar archive");
  }
  unsigned flags = appends ? OPEN_WRITE | OPEN_CREATE : OPEN_REPLACE;
  Err err =
      task_open(task, is_stdout(state) ? "/dev/stdout" : state->archive, flags, &writer->file);
  if (!err && appends) err = file_seek(writer->file, (uint64_t)writer->size);
  if (err) {
    tar_complain(task, state->archive, "open", err);
    return FLOW_EXIT;
  }
  file_stat(writer->file, &writer->archive);
  if (state->filter) writer->file = filter_start(task, writer->file, false);
  return FLOW_ON;
}

Flow writer_start(Task *task) {
  State *state = task->state;
  Writer *writer = &state->writer;
  Str name = str_from(state->archive);
  if (state->auto_compress && !state->gzip && !state->filter) {
    state->gzip = str_ends(name, STR(".gz")) || str_ends(name, STR(".tgz"));
    state->filter = filter_for_name(name);
  }
  writer->header.heap = writer->packed.heap = &task->heap;
  writer->walk = (Walk){.heap = &task->heap,
                        .place = &task->place,
                        .follow = state->dereference ? WALK_FOLLOW_ALL : WALK_FOLLOW_NONE};
  if (state->gzip)
    writer->deflater = deflater_create(&task->heap, DEFLATE_GZIP, DEFLATE_DEFAULT_LEVEL);
  return open_archive(task, state);
}

static bool emit(Task *task, State *state, Str data, bool last) {
  Writer *writer = &state->writer;
  writer->size += (int64_t)data.len;
  if (writer->deflater) {
    writer->packed.len = 0;
    deflater_write(writer->deflater, &writer->packed, data, last);
    data = buf_view(&writer->packed);
  }
  Err err = file_write(task, writer->file, data);
  if (err) tar_complain(task, state->archive, "write", err);
  return !err;
}

static bool emit_zeros(Task *task, State *state, size_t count, bool last) {
  Buf *zeros = &state->writer.header;
  zeros->len = 0;
  buf_repeat(zeros, '\0', count);
  return emit(task, state, buf_view(zeros), last);
}

// The name under which this very file was stored before, or NULL.
static const char *earlier_name(Task *task, State *state, const Stat *stat) {
  if (state->hard_dereference || (stat->links < 2 && state->operands.count < 2)) return NULL;
  MapEntry *entry = map_put(&task->heap, &state->writer.linked, inode_key(stat));
  if (entry->value) return entry->value;
  entry->value = str_copy(&task->heap, buf_view(&state->member.name));
  return NULL;
}

// Fills in the member, and opens `source` if it has contents.
static Err describe(Task *task, State *state, const Walk *walk) {
  Member *member = &state->member;
  member->name.len = member->target.len = member->user.len = member->group.len = 0;
  buf_str(&member->name, tar_relative_name(task, str_from(walk->path)));
  if (!state->numeric_owner) {
    buf_text(&member->user, state->user.name);
    buf_text(&member->group, state->group.name);
  }
  member->uid = state->user.id;
  member->gid = state->group.id;
  member->mode = walk->stat.mode;
  if (state->mode)
    mode_apply(str_from(state->mode), walk->stat.type == NODE_FOLDER, task->place.umask,
               &member->mode);
  member->mtime = floor_divide(walk->stat.mtime, TIME_SECOND);
  if (state->mtime_text && (!state->clamp_mtime || member->mtime > state->mtime))
    member->mtime = state->mtime;
  member->size = 0;
  if (walk->stat.type == NODE_FOLDER) {
    member->type = MEMBER_FOLDER;
    path_append(&member->name, STR(""));
    return ERR_NONE;
  }
  bool is_link = walk->stat.type == NODE_LINK;
  File *source = NULL;
  Err err = is_link ? ERR_NONE : task_open(task, walk->path, OPEN_READ, &source);
  if (err) return err;
  const char *earlier = earlier_name(task, state, &walk->stat);
  member->type = earlier ? MEMBER_HARD_LINK : is_link ? MEMBER_LINK : MEMBER_FILE;
  if (earlier) {
    buf_text(&member->target, earlier);
    if (source) task_close(task, source);
    return ERR_NONE;
  }
  if (is_link) return vfs_readlink(&task->place, walk->path, &member->target);
  Stat stat;
  file_stat(source, &stat);
  state->writer.source = source;
  state->writer.source_left = member->size = (int64_t)stat.size;
  return ERR_NONE;
}

static void note_for_removal(Task *task, State *state, const Walk *walk) {
  if (!state->remove_files) return;
  char *path = str_copy(&task->heap, str_from(walk->path));
  vec_push(&task->heap, &state->writer.archived, {state->entered, path, walk->event == WALK_LEAVE});
}

static void report_unreadable(Task *task, const char *path, const char *what, Err err) {
  int status = task->status;
  tar_complain(task, path, what, err);
  if (((State *)task->state)->ignore_failed_read) task->status = status;
}

static Flow store(Task *task, State *state, Walk *walk) {
  Writer *writer = &state->writer;
  bool excluded = tar_excludes(state, str_from(walk->path));
  bool recurses = state->operands.items[writer->next_operand - 1].matching.recursion != SWITCH_OFF;
  if (walk->event == WALK_ENTER && (excluded || !recurses)) walk_skip(walk);
  bool is_old = state->newer_text && walk->stat.mtime < state->newer * TIME_SECOND;
  if (excluded || (is_old && walk->event != WALK_ENTER)) return FLOW_ON;
  if (writer->archive.type == NODE_FILE && walk->stat.inode == writer->archive.inode) {
    command_error(task, 0, "%s: file is the archive; not dumped", walk->path);
    return FLOW_ON;
  }
  if (walk->stat.type == NODE_DEVICE || walk->stat.type == NODE_PIPE) {
    command_error(task, STATUS_FAILED, "%s: devices and pipes are not supported here", walk->path);
    return FLOW_ON;
  }
  Err err = describe(task, state, walk);
  if (err) {
    report_unreadable(task, walk->path, "open", err);
    return FLOW_ON;
  }
  if (!tar_transform(task)) return FLOW_EXIT;
  if (state->member.name.len == 0)
    buf_text(&state->member.name, walk->event == WALK_ENTER ? "./" : ".");
  Buf *header = &writer->header;
  header->len = 0;
  buf_text(header, walk->path);
  if (walk->event == WALK_ENTER)
    path_append(header, STR(""));
  else
    note_for_removal(task, state, walk);
  tar_announce(task, buf_view(state->show_transformed ? &state->member.name : header),
               is_stdout(state));
  header->len = 0;
  header_write(header, &state->member);
  return emit(task, state, buf_view(header), false) ? FLOW_ON : FLOW_EXIT;
}

// The header has promised a size, so a file that falls short of it ends the whole command.
static Flow store_piece(Task *task, State *state) {
  Writer *writer = &state->writer;
  if (writer->source_left) {
    Str data;
    Io io = file_peek(task, writer->source, 0, &data);
    if (io != IO_OK)
      return command_error(task, STATUS_FAILED, "%s: %s", writer->walk.path,
                           io == IO_ERROR ? err_text(file_error(writer->source)) : "File shrank");
    data = str_take(data, (size_t)MIN(writer->source_left, PIECE_SIZE));
    if (!emit(task, state, data, false)) return FLOW_EXIT;
    file_consume(writer->source, data.len);
    writer->source_left -= (int64_t)data.len;
  }
  if (writer->source_left) return FLOW_ON;
  task_close(task, writer->source);
  writer->source = NULL;
  return emit_zeros(task, state, tar_padding(state->member.size), false) ? FLOW_ON : FLOW_EXIT;
}

static Flow end_archive(Task *task, State *state) {
  Writer *writer = &state->writer;
  size_t zeros = 2 * (size_t)TAR_BLOCK_SIZE;
  int64_t record = state->blocking * TAR_BLOCK_SIZE;
  zeros += (size_t)((record - (writer->size + (int64_t)zeros) % record) % record);
  if (!emit_zeros(task, state, zeros, true) || work.interrupted) return FLOW_EXIT;
  task_close(task, writer->file);
  writer->ended = true;
  return FLOW_ON;
}

// Files are removed only once the whole archive is safe.
static Flow clean_up(Task *task, State *state) {
  const Writer *writer = &state->writer;
  Flow flow = filter_await(task);
  if (flow != FLOW_ON) return flow;
  for (size_t i = 0; i < writer->archived.count; i++) {
    const char *path = writer->archived.items[i].path;
    bool is_folder = writer->archived.items[i].is_folder;
    if (!tar_enter(task, writer->archived.items[i].folder)) continue;
    Err err = is_folder ? vfs_rmdir(&task->place, path) : vfs_unlink(&task->place, path);
    if (err && err != ERR_NOENT) tar_complain(task, path, is_folder ? "rmdir" : "unlink", err);
  }
  return tar_exit(task);
}

Flow writer_continue(Task *task) {
  State *state = task->state;
  Writer *writer = &state->writer;
  Walk *walk = &writer->walk;
  if (writer->ended) return clean_up(task, state);
  if (writer->source) return store_piece(task, state);
  if (!writer->walking) {
    if (writer->next_operand == state->operands.count) return end_archive(task, state);
    const Operand *operand = &state->operands.items[writer->next_operand++];
    if (!tar_enter(task, operand->folder)) return FLOW_EXIT;
    walk_begin(walk, operand->name);
  }
  writer->walking = walk_next(walk);
  if (!writer->walking) return FLOW_ON;
  if (walk->event == WALK_FILE || walk->event == WALK_ENTER) return store(task, state, walk);
  if (walk->event == WALK_LEAVE)
    note_for_removal(task, state, walk);
  else if (walk->event == WALK_UNREADABLE)
    report_unreadable(task, walk->path, "open", walk->err);
  else
    report_unreadable(task, walk->path, "stat", walk->event == WALK_CYCLE ? ERR_LOOP : walk->err);
  return FLOW_ON;
}
