// The guest's side of abi/abi.h: every message from the host arrives here.
#include "detect.h"
#include "js/js.h"
#include "kernel/command.h"
#include "kernel/exec.h"
#include "kernel/process/process.h"
#include "kernel/run.h"
#include "lib/base/wire.h"
#include "lib/regex/regex.h"
#include "lib/text/wasm_iconv.h"
#include "lib/time/calendar.h"
#include "python/python.h"
#include "shell/shell.h"
#include "vfs/mount.h"
#include "vfs/transfer.h"

#include <locale.h>

enum { REPLY_KEPT = 4096 };

static Slice inbox;
static Buf outbox = {.heap = &sandbox_heap};
// A reply that lies in a file instead of the outbox.
static Slice shared_reply;
// Of Python and JavaScript.
static bool used_python_last;

static char *const default_env[] = {"HOME=" VFS_HOME, "LANG=C.UTF-8",   "PATH=" DEFAULT_PATH,
                                    "TMPDIR=/tmp",    "USER=" VFS_USER, "TZ=UTC"};

void amla_boot(void) {
  memory_scrub(true);
  (void)setlocale(LC_CTYPE, "C.UTF-8");
  settings.env = env_create(default_env, COUNT_OF(default_env));
  vfs_boot();
  mount_tools();
  for (const Command *const *command = all_commands; *command; command++)
    vfs_install_command((*command)->name, *command);
  js_boot();
  shell_boot();
  zone_boot();
  regex_boot();
  iconv_boot();
  memory_scrub(false);
  memory_survey(true);
  memory_prepare_image();
}

static void configure_env(Str entries) {
  Heap scratch = {0};
  Map by_name = {0};
  for (size_t i = 0; i < COUNT_OF(default_env); i++) {
    Str name = str_span(default_env[i], strchr(default_env[i], '='));
    map_put(&scratch, &by_name, name)->value = default_env[i];
  }
  for (Str entry, name; str_split(&entries, '\0', &entry);) {
    char *copy = str_copy(&scratch, entry);
    if (str_split(&entry, '=', &name)) map_put(&scratch, &by_name, name)->value = copy;
  }
  Words merged = {0};
  MAP_EACH (entry, &by_name) vec_push(&scratch, &merged, entry->value);
  env_release(settings.env);
  settings.env = env_create(merged.items, merged.count);
  heap_destroy(&scratch);
}

static void configure(Fields *fields) {
  vfs_quota.max_bytes = fields_u64(fields);
  vfs_quota.max_nodes = fields_u32(fields);
  settings.js_stack = fields_u32(fields);
  Str env = wire_read_bytes(fields);
  if (env.len || settings.version) configure_env(env);
  slice_release(&settings.tools);
  settings.tools = slice_part(inbox, wire_rest(fields));
  if (settings.version) mount_tools();
  settings.version++;
}

static void start(Fields *fields) {
  uint32_t how = fields_u32(fields);
  AmlaLanguage language = how & AMLA_START_LANGUAGE;
  Str script = wire_read_bytes(fields);
  if (language == AMLA_LANGUAGE_DETECT) language = detect_language(script, used_python_last);
  run_begin(slice_part(inbox, wire_rest(fields)));
  if (language != AMLA_LANGUAGE_SHELL) used_python_last = language == AMLA_LANGUAGE_PYTHON;
  if (language == AMLA_LANGUAGE_SHELL)
    shell_start(script, how & AMLA_START_INTERACTIVE);
  else if (language == AMLA_LANGUAGE_PYTHON)
    python_start(script, how & AMLA_START_SHOW_VALUE);
  else
    js_start(script, how & AMLA_START_SHOW_VALUE, how & AMLA_START_SHARE_FOLDER);
}

static void resume(Fields *fields) {
  uint32_t id = fields_u32(fields);
  AmlaOutcome outcome = fields_u32(fields);
  run_resume(id, outcome, (Slice){inbox.blob, inbox.len - fields->size, fields->size});
}

static Err write_file(Heap *scratch, const Place *home, const char *path, Str contents) {
  Slice shared = slice_part(inbox, contents);
  Err err = vfs_mkdirs(home, str_copy(scratch, path_folder(str_from(path))));
  if (!err) err = vfs_write_shared(home, path, shared);
  slice_release(&shared);
  return err == ERR_EXIST ? ERR_NOTDIR : err;
}

static Err use_file(AmlaMessage message, Fields *fields, Heap *scratch, const Place *home) {
  Str given = wire_read_bytes(fields);
  const char *path = str_copy(scratch, given);
  if (strlen(path) != given.len) return ERR_INVAL;
  Err err;
  Words names = {0};
  Stat stat = {0};
  switch (message) {
  case AMLA_MSG_FS_WRITE: return write_file(scratch, home, path, wire_rest(fields));
  case AMLA_MSG_FS_MKDIR: return vfs_mkdirs(home, path);
  case AMLA_MSG_FS_REMOVE:
    if (fields_u32(fields)) return vfs_remove_tree(home, path);
    err = vfs_unlink(home, path);
    return err == ERR_ISDIR ? vfs_rmdir(home, path) : err;
  case AMLA_MSG_FS_READ: return node_read(home, path, &shared_reply);
  case AMLA_MSG_FS_FOLDER: return place_path(run_folder() ? run_folder() : home, &outbox);
  case AMLA_MSG_FS_CHANGES: return mount_changes(home, path, fields_u32(fields), &outbox);
  case AMLA_MSG_MOUNT:
    if (!fields->size) return mount_folder(home, path);
    mount_protect(home, path, fields_u32(fields));
    return ERR_NONE;
  case AMLA_MSG_FS_LIST:
    err = vfs_list(home, path, scratch, &names);
    for (size_t i = 0; i < names.count; i++) wire_bytes(&outbox, str_from(names.items[i]));
    return err;
  case AMLA_MSG_FS_STAT:
    err = vfs_stat(home, path, &stat);
    wire_u32(&outbox, (uint32_t)stat.type << 12 | stat.mode);
    wire_u64(&outbox, stat.size);
    wire_u64(&outbox, (uint64_t)stat.mtime);
    return err;
  default: return ERR_INVAL;
  }
}

static void export_part(AmlaPart part) {
  Buf lost = {.heap = &sandbox_heap};
  wire_u32(&outbox, 0);
  if (part == AMLA_PART_FILES) vfs_export();
  if (part == AMLA_PART_SHELL) shell_export(&outbox);
  if (part == AMLA_PART_PYTHON) python_export(&outbox, &lost);
  if (part == AMLA_PART_JAVASCRIPT) js_export(&lost);
  uint32_t size = (uint32_t)(outbox.len - sizeof size);
  memcpy(outbox.data, &size, sizeof size);
  buf_str(&outbox, buf_view(&lost));
  buf_free(&lost);
}

static Err import_part(Fields *fields) {
  AmlaPart part = fields_u32(fields);
  if (part == AMLA_PART_FILES)
    return vfs_import((Slice){inbox.blob, inbox.len - fields->size, fields->size});
  if (part == AMLA_PART_PYTHON) {
    used_python_last = true;
    return python_import(wire_rest(fields));
  }
  return part == AMLA_PART_JAVASCRIPT && js_import(wire_rest(fields)) ? ERR_NONE : ERR_INVAL;
}

// What was freed is left to memory_survey.
static void scrub_what_lasts(void) {
  Scrub scrub = {0};
  buf_free(&outbox);
  python_scrub(&scrub);
  js_scrub(&scrub);
  vfs_scrub(&scrub);
  scrub_keep_slice(&scrub, &inbox);
  scrub_keep_slice(&scrub, &settings.tools);
  scrub_finish(&scrub);
}

static void scrub(AmlaScrub depth) {
  if (depth >= AMLA_SCRUB_ENVIRONMENT) {
    configure_env(STR(""));
    shell_withhold_env();
  }
  if (depth == AMLA_SCRUB_GARBAGE) python_collect();
  bool is_zeroing = depth >= AMLA_SCRUB_MEMORY;
  if (is_zeroing) scrub_what_lasts();
  size_t pooled = shell_survey() + heap_survey(&sandbox_heap);
  wire_u32(&outbox, (uint32_t)(memory_survey(is_zeroing) - pooled));
}

static uint32_t dispatch(AmlaMessage message, Fields *fields) {
  switch (message) {
  case AMLA_MSG_CONFIGURE: configure(fields); return 0;
  case AMLA_MSG_START: start(fields); return 0;
  case AMLA_MSG_STEP: return run_step(&outbox);
  case AMLA_MSG_RESUME: resume(fields); return 0;
  case AMLA_MSG_STOP: run_stop(); return 0;
  case AMLA_MSG_EXPORT: export_part(fields_u32(fields)); return 0;
  case AMLA_MSG_IMPORT: return import_part(fields);
  case AMLA_MSG_RESEED:
    random_forget_seed();
    processes_reseed();
    return 0;
  case AMLA_MSG_ENVIRONMENT: configure_env(wire_rest(fields)); return 0;
  case AMLA_MSG_SCRUB: scrub(fields_u32(fields)); return 0;
  default: break;
  }
  Heap scratch = {0};
  Place home = place_home();
  if (message == AMLA_MSG_SETTLE) mount_settle(&home, fields);
  Err err = message == AMLA_MSG_SETTLE ? ERR_NONE : use_file(message, fields, &scratch, &home);
  place_release(&home);
  heap_destroy(&scratch);
  return err;
}

char *amla_reserve(uint32_t size) {
  slice_release(&inbox);
  char *data = slice_extend(&inbox, size);
  data[size] = '\0';
  return data;
}

const AmlaReply *amla_handle(uint32_t message) {
  static AmlaReply reply;
  slice_release(&shared_reply);
  outbox.len = 0;
  if (outbox.cap > REPLY_KEPT) buf_free(&outbox);
  size_t pins = blob_pins_begin();
  Fields fields = {slice_view(inbox).data, inbox.len, false};
  uint32_t code = dispatch(message, &fields);
  blob_pins_end(pins);
  slice_release(&inbox);
  Str data = shared_reply.blob ? slice_view(shared_reply) : buf_view(&outbox);
  reply = (AmlaReply){code, (uint32_t)data.len, data.data};
  return &reply;
}
