// zip: makes an archive, or adds to one. The format is PKWARE's APPNOTE, without zip64.
#include "commands/archive/zip_format.h"
#include "commands/kit/file_info.h"
#include "lib/base/map.h"
#include "lib/base/wire.h"
#include "lib/codec/deflate.h"
#include "lib/codec/digest.h"
#include "lib/text/glob.h"
#include "vfs/walk.h"

enum { BAD_ARCHIVE = 3, NOTHING_TO_DO = 12, CANNOT_WRITE = 15, BAD_USAGE = 16, CANNOT_READ = 18 };
enum { ENTRIES_MAX = 0xFFFF, NAMES_ARE_UTF8 = 1 << 11, VERSION = 20 };
enum { TIMES_SIZE = 5, HAS_MTIME = 1 };

typedef struct {
  bool recursive, quiet, flat, no_folders, no_extra;
  int64_t level;
  Words excluded;
  Zone zone;
  uint32_t own_inode;
  ZipEntries entries;
  Map places; // from a name to its index in `entries`, plus one
  size_t earlier_count, added;
} State;

static const Option options[] = {
    OPT_FLAG('r', "recurse-paths", recursive, "add what is in directories"),
    OPT_FLAG('j', "junk-paths", flat, "store names without their directories"),
    OPT_FLAG('D', "no-dir-entries", no_folders, "add no entries for directories"),
    OPT_FLAG('q', "quiet", quiet, "do not name the files"),
    OPT_LIST('x', "exclude", "PATTERN...", excluded, "leave these out, up to the next option"),
    OPT_NUMBER(OPTION_DIGITS, NULL, "N", level, "from -0, only store, to -9, compress best"),
    OPT_FLAG('X', "no-extra", no_extra, "store only local times, to two seconds"),
    {0}};

static void put_u16(Buf *out, size_t value) {
  buf_byte(out, (char)value);
  buf_byte(out, (char)(value >> 8));
}

// As Info-ZIP does, rounds up to an even second, within the years that the format has.
static void put_dos_time(Buf *out, int64_t seconds, const Zone *zone) {
  Civil time = civil_at(zone, seconds + (seconds & 1));
  if (time.year < 1980) time = (Civil){.year = 1980, .month = 1, .day = 1};
  if (time.year > 2107) time = (Civil){.year = 2107, .month = 12, .day = 31};
  put_u16(out, (size_t)(time.hour << 11 | time.minute << 5 | time.second / 2));
  put_u16(out, (size_t)((time.year - 1980) << 9 | time.month << 5 | time.day));
}

static bool has_exact_time(const State *state, const ZipEntry *entry) {
  return !state->no_extra && entry->mtime >= 0 && entry->mtime <= UINT32_MAX;
}

// An entry's local header and its row in the directory share these two parts.
static void put_description(Buf *out, const State *state, const ZipEntry *entry) {
  put_u16(out, VERSION);
  put_u16(out, NAMES_ARE_UTF8);
  put_u16(out, (size_t)entry->method);
  put_dos_time(out, entry->mtime, &state->zone);
  wire_u32(out, entry->crc);
  wire_u32(out, (uint32_t)entry->data.len);
  wire_u32(out, (uint32_t)entry->size);
  put_u16(out, entry->name.len);
  put_u16(out, has_exact_time(state, entry) ? 4 + TIMES_SIZE : 0);
}

static void put_name_and_extras(Buf *out, const State *state, const ZipEntry *entry) {
  buf_str(out, entry->name);
  if (!has_exact_time(state, entry)) return;
  put_u16(out, ZIP_EXTRA_TIMES);
  put_u16(out, TIMES_SIZE);
  buf_byte(out, HAS_MTIME);
  wire_u32(out, (uint32_t)entry->mtime);
}

static Str lay_out(Task *task, const State *state) {
  Buf out = {.heap = &task->heap}, directory = {.heap = &task->heap};
  for (size_t i = 0; i < state->entries.count && !work_interrupted(30); i++) {
    const ZipEntry *entry = &state->entries.items[i];
    buf_text(&directory, "PK\1\2");
    put_u16(&directory, ZIP_SYSTEM_UNIX << 8 | VERSION);
    put_description(&directory, state, entry);
    buf_str(&directory, STR("\0\0\0\0\0\0")); // the comment, the disk and internal attributes
    wire_u32(&directory, entry->mode << 16);
    wire_u32(&directory, (uint32_t)out.len);
    put_name_and_extras(&directory, state, entry);
    buf_text(&out, "PK\3\4");
    put_description(&out, state, entry);
    put_name_and_extras(&out, state, entry);
    buf_str(&out, entry->data);
  }
  size_t start = out.len;
  buf_str(&out, buf_view(&directory));
  buf_str(&out, STR("PK\5\6\0\0\0\0"));
  put_u16(&out, state->entries.count);
  put_u16(&out, state->entries.count);
  wire_u32(&out, (uint32_t)directory.len);
  wire_u32(&out, (uint32_t)start);
  put_u16(&out, 0);
  return buf_view(&out);
}

// Empty if the entry is to be left out.
static Str stored_name(Task *task, const Walk *walk) {
  State *state = task->state;
  bool is_folder = walk->stat.type == NODE_FOLDER;
  if (is_folder && (state->flat || state->no_folders)) return STR("");
  Buf text = {.heap = &task->heap};
  buf_text(&text, walk->path);
  if (is_folder) path_append(&text, STR(""));
  Str name = buf_view(&text);
  while (str_starts(name, STR("/")) || str_starts(name, STR("./"))) name = str_drop(name, 1);
  for (size_t i = 0; i < state->excluded.count; i++) {
    Str pattern = str_from(state->excluded.items[i]);
    if (str_starts(pattern, STR("./"))) pattern = str_drop(pattern, 2);
    if (glob_match(pattern, name, 0)) return STR("");
  }
  return state->flat ? path_base(name) : name;
}

static void compress(Task *task, ZipEntry *entry, Str contents) {
  State *state = task->state;
  Buf packed = {.heap = &task->heap};
  if (state->level) deflate_all(&packed, contents, DEFLATE_RAW, (int)MIN(state->level, 9));
  bool pays = state->level && packed.len < contents.len;
  entry->method = pays ? ZIP_DEFLATED : ZIP_STORED;
  entry->data = pays ? buf_view(&packed) : contents;
  entry->size = contents.len;
  entry->crc = digest_crc32(0, contents);
}

static bool add(Task *task, const Walk *walk) {
  State *state = task->state;
  ZipEntry entry = {.name = stored_name(task, walk),
                    .data = STR(""),
                    .mode = (uint32_t)walk->stat.type << 12 | walk->stat.mode,
                    .mtime = walk->stat.mtime / TIME_SECOND};
  if (!entry.name.len || walk->stat.inode == state->own_inode) return true;
  if (walk->event == WALK_FILE) {
    Str contents;
    Err err = vfs_read(&task->place, walk->path, &contents);
    if (err) {
      command_error(task, CANNOT_READ, "%s: %s", walk->path, err_text(err));
      return true;
    }
    compress(task, &entry, contents);
  }
  MapEntry *place = map_put(&task->heap, &state->places, entry.name);
  size_t number = (uintptr_t)place->value;
  if (number > state->earlier_count) {
    if (state->flat)
      command_error(task, BAD_USAGE, "cannot repeat names in zip file: %s", walk->path);
    return !state->flat;
  }
  if (number)
    state->entries.items[number - 1] = entry;
  else
    vec_push(&task->heap, &state->entries, entry);
  if (!number) place->value = (void *)(uintptr_t)state->entries.count;
  state->added++;
  if (state->quiet) return true;
  uint64_t saved = entry.size ? ((entry.size - entry.data.len) * 200 / entry.size + 1) / 2 : 0;
  out_printf(task, "%8s: %.*s (%s %d%%)\n", number ? "updating" : "adding", STR_ARG(entry.name),
             entry.method == ZIP_STORED ? "stored" : "deflated", (int)saved);
  return true;
}

static bool add_tree(Task *task, const char *root) {
  State *state = task->state;
  Walk walk = {.heap = &task->heap, .place = &task->place, .follow = WALK_FOLLOW_ALL};
  walk_begin(&walk, root);
  while (walk_next(&walk)) {
    if (walk.event == WALK_MISSING || (walk.event == WALK_FILE && walk.stat.type == NODE_LINK)) {
      command_error(task, 0, "warning: name not matched: %s", walk.path);
      continue;
    }
    if (walk.event == WALK_UNREADABLE)
      command_error(task, CANNOT_READ, "%s: %s", walk.path, err_text(walk.err));
    if ((walk.event == WALK_FILE || walk.event == WALK_ENTER) && !add(task, &walk)) return false;
    if (walk.event == WALK_ENTER && !state->recursive) walk_skip(&walk);
  }
  return true;
}

static bool read_existing(Task *task, const char *path) {
  State *state = task->state;
  Stat stat;
  Str archive;
  if (vfs_stat(&task->place, path, &stat)) return true;
  state->own_inode = stat.inode;
  if (vfs_read(&task->place, path, &archive) ||
      !zip_read(&task->heap, archive, &state->zone, &state->entries))
    return false;
  state->earlier_count = state->entries.count;
  for (size_t i = 0; i < state->entries.count; i++) {
    const ZipEntry *entry = &state->entries.items[i];
    if (!zip_is_supported(entry) || entry->size > UINT32_MAX) return false;
    map_put(&task->heap, &state->places, entry->name)->value = (void *)(uintptr_t)(i + 1);
  }
  return true;
}

// Whether the word is an option, such as -x or -rx, whose list of patterns follows it.
static bool starts_patterns(Str word) {
  return str_is(word, "--exclude") ||
         (!str_starts(word, STR("--")) && str_find(word, STR("x")) == word.data + word.len - 1);
}

// `-x A B -q C` means `-x A -x B -q C`.
static void init(Task *task) {
  ((State *)task->state)->level = DEFLATE_DEFAULT_LEVEL;
  Words words = {0};
  int first_pattern = INT32_MAX;
  for (int i = 0; i < task->argc; i++) {
    char *word = task->argv[i];
    if (word[0] == '-' && i != first_pattern)
      first_pattern = starts_patterns(str_from(word)) ? i + 1 : INT32_MAX;
    else if (i > first_pattern)
      vec_push(&task->heap, &words, str_copy(&task->heap, STR("-x")));
    vec_push(&task->heap, &words, word);
  }
  task->argc = (int)words.count;
  vec_push(&task->heap, &words, NULL);
  task->argv = words.items;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!task->argc) return command_usage_error(task, "missing archive");
  for (int i = 0; i < task->argc; i++)
    if (strcmp(task->argv[i], "-") == 0)
      return command_usage_error(task, "'-' is not supported here: name a file");
  if (!task_zone(task, &state->zone)) return FLOW_EXIT;
  Buf name = {.heap = &task->heap};
  buf_text(&name, task->argv[0]);
  if (!str_find(path_base(buf_view(&name)), STR("."))) buf_text(&name, ".zip");
  const char *path = buf_cstr(&name);
  if (!read_existing(task, path))
    return command_error(task, BAD_ARCHIVE, "%s is not an archive that can be added to", path);
  for (int i = 1; i < task->argc; i++)
    if (!add_tree(task, task->argv[i])) return FLOW_EXIT;
  if (!state->added) return command_error(task, NOTHING_TO_DO, "Nothing to do! (%s)", path);
  if (state->entries.count >= ENTRIES_MAX)
    return command_error(task, CANNOT_WRITE, "%d or more entries are not supported here: use tar",
                         ENTRIES_MAX);
  Str archive = lay_out(task, state);
  if (work.interrupted) return FLOW_EXIT;
  Err err = vfs_write(&task->place, path, archive);
  return err ? command_error(task, CANNOT_WRITE, "%s: %s", path, err_text(err)) : FLOW_EXIT;
}

const Command cmd_zip = {.name = "zip",
                         .usage = "[OPTION]... ARCHIVE FILE... [-x PATTERN...]",
                         .summary = "Make a zip archive, or add files to one",
                         .options = options,
                         .state_size = sizeof(State),
                         .usage_status = BAD_USAGE,
                         .init = init,
                         .start = start};
