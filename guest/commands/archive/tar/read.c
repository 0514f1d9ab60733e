// Listing and extracting an archive as it arrives.
#include "commands/archive/extract.h"
#include "commands/archive/tar/tar.h"
#include "lib/text/glob.h"

enum { NOTE_SIZE_MAX = 1 << 20 };

// Times beyond this, some 3,000 years, are taken for damage.
#define SECONDS_MAX INT64_C(100000000000)

static bool is_note(const Member *member) {
  return member->type == MEMBER_LONG_NAME || member->type == MEMBER_LONG_TARGET ||
         member->type == MEMBER_PAX || member->type == MEMBER_PAX_GLOBAL;
}

static bool is_wanted(State *state, const char **folder) {
  Str name = buf_view(&state->member.name);
  while (name.len > 1 && str_ends(name, STR("/"))) name.len--;
  bool wanted = state->operands.count == 0;
  *folder = state->folder;
  for (size_t i = 0; i < state->operands.count && !work_interrupted(4); i++) {
    Operand *operand = &state->operands.items[i];
    if (!tar_matches(operand, name, false)) continue;
    if (!wanted) *folder = operand->folder;
    wanted = operand->found = true;
  }
  if (state->newer_text && state->member.mtime < state->newer) return false;
  return wanted && !tar_excludes(state, name);
}

// Applies --strip-components, and then --one-top-level. It can leave nothing.
static void relocate(Task *task, const State *state, Buf *name) {
  if (state->action != ACTION_EXTRACT && !state->show_transformed) return;
  Str rest = tar_relative_name(task, buf_view(name)), part;
  for (int64_t left = state->strip; left > 0 && str_split(&rest, '/', &part);) left -= part.len > 0;
  Buf moved = {.heap = name->heap};
  if (state->top_level && rest.len) {
    while (str_starts(rest, STR("./"))) rest = str_drop(rest, 2);
    Str top = str_from(state->top_level);
    if (!str_starts(rest, top) || (rest.len > top.len && rest.data[top.len] != '/'))
      buf_str(&moved, top);
  }
  path_append(&moved, rest);
  buf_free(name);
  *name = moved;
}

static void restore_time(Task *task, const State *state, const char *path, int64_t mtime) {
  if (!state->touch) vfs_set_times(&task->place, path, false, clock_now(), mtime * TIME_SECOND);
}

static void restore(Task *task, const State *state, const char *path, uint32_t mode,
                    int64_t mtime) {
  restore_time(task, state, path, mtime);
  if (!state->keep_modes) mode &= 0777 & ~task->place.umask;
  vfs_chmod(&task->place, path, mode);
}

static Err make_hard_link(Task *task, State *state, const char *path) {
  const char *target = buf_cstr(&state->member.target);
  if (strcmp(target, path) == 0) return ERR_NONE;
  Err err = extract_clear(task, path);
  return err ? err : vfs_link(&task->place, target, path);
}

// Its mode and time wait until its contents are in.
static Err make_folder(Task *task, State *state, const char *path) {
  Err err = vfs_mkdirs(&task->place, path);
  MadeFolder made = {state->entered, str_copy(&task->heap, str_from(path)), state->member.mode,
                     state->member.mtime};
  if (!err) vec_push(&task->heap, &state->reader.folders, made);
  return err;
}

static Err make(Task *task, State *state, const char *path) {
  Member *member = &state->member;
  Reader *reader = &state->reader;
  Stat stat = {0};
  bool is_folder = member->type == MEMBER_FOLDER;
  bool exists = (is_folder || state->existing) && vfs_lstat(&task->place, path, &stat) == ERR_NONE;
  if (exists && state->existing >= EXISTING_FAIL) {
    bool is_harmless = is_folder && stat.type != NODE_FILE;
    return state->existing == EXISTING_FAIL && !is_harmless ? ERR_EXIST : ERR_NONE;
  }
  if (exists && !is_folder && state->existing == EXISTING_KEEP_NEWER &&
      stat.mtime >= member->mtime * TIME_SECOND) {
    command_error(task, 0, "Current %s is newer or same age", quoted_value(task, path));
    return ERR_NONE;
  }
  if (is_folder) {
    if (stat.type == NODE_FOLDER && state->keep_folders) return ERR_NONE;
    if (stat.type == NODE_FILE) vfs_unlink(&task->place, path);
    return make_folder(task, state, path);
  }
  if (member->type == MEMBER_HARD_LINK) return make_hard_link(task, state, path);
  bool stays = state->existing == EXISTING_OVERWRITE && stat.type == NODE_FILE &&
               member->type == MEMBER_FILE;
  Err err = stays ? ERR_NONE : extract_clear(task, path);
  if (err == ERR_ISDIR && vfs_rmdir(&task->place, path) == ERR_NONE) err = ERR_NONE;
  if (err) return err;
  if (member->type != MEMBER_LINK) return task_open(task, path, OPEN_REPLACE, &reader->file);
  err = vfs_symlink(&task->place, buf_cstr(&member->target), path);
  if (!err) restore_time(task, state, path, member->mtime);
  return err;
}

// Gives the member the names that it will have here. False after a message.
static bool rename_member(Task *task, State *state) {
  Member *member = &state->member;
  bool extracts = state->action == ACTION_EXTRACT;
  if (extracts && !state->absolute_names && extract_climbs(buf_view(&member->name))) {
    command_error(task, STATUS_FAILED, "%s: Member name contains '..'", buf_cstr(&member->name));
    return false;
  }
  if (!tar_transform(task)) return false;
  relocate(task, state, &member->name);
  if (member->type == MEMBER_HARD_LINK) relocate(task, state, &member->target);
  return true;
}

static Str shown_name(const State *state) {
  return buf_view(state->show_transformed ? &state->member.name : &state->reader.stored_name);
}

static void extract(Task *task, State *state) {
  Member *member = &state->member;
  const char *name = buf_cstr(&state->reader.stored_name);
  if (member->type != MEMBER_FOLDER && (member->type < MEMBER_FILE || member->type > MEMBER_LINK)) {
    command_error(task, STATUS_FAILED, "%s: devices, pipes and sparse files are not supported here",
                  name);
    return;
  }
  Str local = buf_view(&member->name);
  while (local.len > 1 && str_ends(local, STR("/"))) local.len--;
  if (local.len == 0) return;
  state->reader.path.len = 0;
  buf_str(&state->reader.path, local);
  const char *path = buf_cstr(&state->reader.path);
  tar_announce(task, shown_name(state), state->to_stdout);
  state->reader.printing = state->to_stdout;
  if (state->to_stdout) return;
  if (!state->absolute_names &&
      extract_escapes(task, str_from(path), member->type == MEMBER_FOLDER)) {
    command_error(task, STATUS_FAILED, "%s: Cannot extract through a link that leaves the folder",
                  name);
    return;
  }
  Err err = make(task, state, path);
  if (err) tar_complain(task, path, "open", err);
}

static Flow damaged(Task *task, const Reader *reader) {
  const char *why = reader->seen_header ? "The archive has a damaged or unsupported header"
                                        : "This does not look like a tar archive";
  return command_error(task, STATUS_FAILED, "%s", why);
}

static Flow begin_member(Task *task, State *state, Str block) {
  Reader *reader = &state->reader;
  Member *member = &state->member;
  if (tar_is_end(block)) {
    reader->seen_header = true;
    reader->ended = !state->ignore_zeros;
    member->type = MEMBER_FILE;
    return FLOW_ON;
  }
  if (!header_read(block, member)) return damaged(task, reader);
  reader->seen_header = true;
  if (!is_note(member)) {
    if (!header_apply_pax(buf_view(&reader->notes), member)) return damaged(task, reader);
    reader->notes.len = 0;
  }
  if (is_note(member) && member->size > NOTE_SIZE_MAX) return damaged(task, reader);
  if (member->mtime < -SECONDS_MAX || member->mtime > SECONDS_MAX) return damaged(task, reader);
  if (member->type == MEMBER_FILE && str_ends(buf_view(&member->name), STR("/")))
    member->type = MEMBER_FOLDER;
  reader->data_left = member->type == MEMBER_FOLDER ? 0 : member->size;
  reader->padding_left = tar_padding(reader->data_left);
  const char *folder;
  if (is_note(member) || !is_wanted(state, &folder)) return FLOW_ON;
  reader->stored_name.len = 0;
  buf_str(&reader->stored_name, buf_view(&member->name));
  if (!rename_member(task, state)) return FLOW_ON;
  if (state->action == ACTION_LIST && member->type == MEMBER_FOLDER && !member->name.len)
    buf_byte(&member->name, '/');
  if (state->action == ACTION_LIST)
    tar_announce(task, shown_name(state), false);
  else if (tar_enter(task, folder))
    extract(task, state);
  else
    return FLOW_EXIT;
  return FLOW_ON;
}

static void end_member(Task *task, State *state) {
  Reader *reader = &state->reader;
  const Member *member = &state->member;
  Str note = buf_view(&reader->note);
  if (member->type == MEMBER_LONG_NAME) header_add_pax(&reader->notes, "path", note);
  if (member->type == MEMBER_LONG_TARGET) header_add_pax(&reader->notes, "linkpath", note);
  if (member->type == MEMBER_PAX) buf_str(&reader->notes, note);
  reader->note.len = 0;
  reader->printing = false;
  if (!reader->file) return;
  task_close(task, reader->file);
  reader->file = NULL;
  restore(task, state, buf_cstr(&reader->path), member->mode, member->mtime);
}

static Flow take_data(Task *task, State *state, Str data) {
  Reader *reader = &state->reader;
  reader->data_left -= (int64_t)data.len;
  if (is_note(&state->member)) buf_str(&reader->note, data);
  if (reader->printing) out_str(task, data);
  Err err = reader->file ? file_write(task, reader->file, data) : ERR_NONE;
  if (err) tar_complain(task, buf_cstr(&reader->path), "write", err);
  return err ? FLOW_EXIT : FLOW_ON;
}

Flow reader_take(Task *task, Str data) {
  State *state = task->state;
  Reader *reader = &state->reader;
  if (!reader->began) {
    reader->began = true;
    if (!state->filter) state->filter = filter_for_data(state, data);
    if (state->filter) {
      task->feed->unused = data.len;
      task->feed->file = filter_start(task, task->feed->file, true);
      return FLOW_ON;
    }
  }
  if (!gunzip_write(&reader->gunzip, &reader->unpacked, &data)) return FLOW_NEXT;
  task->feed->unused = data.len;
  Str rest = buf_view(&reader->unpacked);
  Flow flow = FLOW_ON;
  while (flow == FLOW_ON && rest.len && !reader->ended) {
    size_t used = TAR_BLOCK_SIZE;
    bool is_padding = !reader->data_left && reader->padding_left;
    if (reader->data_left) {
      used = (size_t)MIN(reader->data_left, (int64_t)rest.len);
      flow = take_data(task, state, str_take(rest, used));
    } else if (is_padding) {
      used = MIN(reader->padding_left, rest.len);
      reader->padding_left -= used;
    } else if (rest.len >= TAR_BLOCK_SIZE) {
      flow = begin_member(task, state, str_take(rest, used));
    } else {
      break;
    }
    if (reader->data_left == 0 && !is_padding) end_member(task, state);
    rest = str_drop(rest, used);
  }
  reader->unpacked.len = reader->ended ? 0 : rest.len;
  if (reader->unpacked.len) memmove(reader->unpacked.data, rest.data, rest.len);
  return flow;
}

Flow reader_finish(Task *task) {
  State *state = task->state;
  Reader *reader = &state->reader;
  if (!gunzip_finish(&reader->gunzip, &reader->unpacked)) {
    command_error(task, STATUS_FAILED, "%s: %s", state->archive, reader->gunzip.error);
  } else if (!reader->seen_header && !reader->ended) {
    if (reader->unpacked.len || !reader->gunzip.seen_member) damaged(task, reader);
  } else if (!reader->ended &&
             (reader->data_left || reader->padding_left || reader->unpacked.len)) {
    command_error(task, STATUS_FAILED, "Unexpected EOF in archive");
  }
  while (reader->folders.count) {
    MadeFolder made = vec_pop(&reader->folders);
    if (tar_enter(task, made.folder)) restore(task, state, made.path, made.mode, made.mtime);
  }
  for (size_t i = 0; i < state->operands.count; i++) {
    const Operand *operand = &state->operands.items[i];
    if (operand->found) continue;
    bool hint =
        operand->matching.wildcards != SWITCH_ON && glob_is_pattern(str_from(operand->name), 0);
    command_error(task, STATUS_FAILED, "%s: Not found in archive%s", operand->name,
                  hint ? " (for a glob, use --wildcards)" : "");
  }
  return tar_exit(task);
}
