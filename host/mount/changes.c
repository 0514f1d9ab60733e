#include "mount/changes.h"

#include "sandbox/sandbox.h"

// Also as the file systems that ignore case, a last dot or space, or a stream's name would take it.
static bool is_git(AmlaBytes name) {
  Text plain = {0};
  for (name.size = bytes_span(name, ":"); name.size; name = bytes_drop(name, 1))
    if (name.data[0] > 0 && (uint8_t)name.data[0] < 0x80)
      text_char(&plain, byte_lower(name.data[0]));
    else if (!strchr("\xE2\x80\x81\x8C\x8D\x8E\x8F\xAA\xAB\xAC\xAD\xAE\xAF\xEF\xBB\xBF",
                     name.data[0]))
      text_char(&plain, '?'); // the others are the bytes of the characters that HFS+ passes over
  while (plain.size && strchr(". ", plain.data[plain.size - 1])) plain.size--;
  bool found = bytes_are(text_view(&plain), ".git") || bytes_are(text_view(&plain), "git~1");
  text_free(&plain);
  return found;
}

static bool is_in_git(AmlaBytes path) {
  for (AmlaBytes name; bytes_split(&path, '/', &name);)
    if (is_git(name)) return true;
  return false;
}

static int by_path(const void *left, const void *right) {
  return bytes_compare(((const Change *)left)->path, ((const Change *)right)->path);
}

// The deepest folder that has all the user's mounts. It is empty if there are none.
static AmlaBytes common_folder(const AmlaMounts *mounts) {
  AmlaBytes common = {0};
  for (AmlaBytes rest = mounts ? mounts->paths : BYTES(""), path;
       bytes_split(&rest, '\0', &path);) {
    if (!mount_is_users(mounts, path)) continue;
    if (!common.data) common = path;
    while (!path_is_within(path, common)) common.size--;
  }
  return common.data && !common.size ? BYTES("/") : common;
}

static Change read_change(Fields *fields, const AmlaMounts *mounts) {
  bool is_deleted = fields_u32(fields) == AMLA_CHANGE_DELETED;
  uint32_t mode = fields_u32(fields);
  Change change = {fields_next(fields), .mode = is_deleted ? 0 : mode};
  change.target = fields_next(fields);
  change.seen_mode = fields_u32(fields);
  change.version = fields_u64(fields);
  change.keeps_contents = fields_u32(fields);
  change.mount = mount_find(mounts, change.path, &change.inner);
  return change;
}

bool changes_read(Changes *changes, AmlaBytes path, AmlaChangeDetail detail) {
  const AmlaMounts *mounts = changes->sandbox->options.mounts;
  if (changes->sandbox->player)
    return fail(changes->error, AMLA_ERROR_STATE, "a replay does not have the mounts' files");
  AmlaBytes common = common_folder(mounts);
  bool only_mounts = !path.size && common.size;
  if (!path.size) path = only_mounts ? common : BYTES("/workspace");
  AmlaBytes reply, how = {(char *)&(uint32_t){detail}, sizeof(uint32_t)};
  if (!amla_file(changes->sandbox, AMLA_MSG_FS_CHANGES, path, how, &reply, changes->error))
    return false;
  text_bytes(&changes->reply, reply);
  Fields fields = fields_of(text_view(&changes->reply));
  AmlaBytes top = fields_next(&fields);
  text_bytes(&changes->top, bytes_are(top, "/") ? BYTES("") : top);
  // Only a link can make the two differ.
  bool is_elsewhere = only_mounts && !bytes_equal(top, path);
  Text items = {0};
  while (fields.size && !is_elsewhere) {
    Change change = read_change(&fields, mounts);
    bool is_known = !change.mode || mode_is(change.mode, MODE_FILE) ||
                    mode_is(change.mode, MODE_FOLDER) || mode_is(change.mode, MODE_LINK);
    if (!fields.broken && is_known && path_is_within(change.path, text_view(&changes->top)) &&
        (change.mount ? change.inner.size != 0 : !only_mounts) && !is_in_git(change.path))
      text_add(&items, &change, sizeof change);
  }
  changes->count = items.size / sizeof(Change);
  changes->items = (Change *)text_string(&items);
  qsort(changes->items, changes->count, sizeof(Change), by_path);
  return !is_elsewhere || fail(changes->error, AMLA_ERROR_STATE, "%.*s has been replaced by a link",
                               BYTES_ARG(bytes_clip(path, 200)));
}

void changes_free(Changes *changes) {
  free(changes->items);
  Text *texts[] = {&changes->reply, &changes->top, &changes->entry_text, &changes->theirs};
  for (size_t i = 0; i < COUNT_OF(texts); i++) text_free(texts[i]);
}

const Change *changes_find(const Changes *changes, AmlaBytes path) {
  return bsearch(&(Change){path}, changes->items, changes->count, sizeof(Change), by_path);
}

bool change_is_excluded(const Change *change) {
  return change->mount && exclusions_match(text_view(&change->mount->exclude), change->inner);
}

bool changes_check(Changes *changes, const Change *change, int number) {
  if (!number) return true;
  fail(changes->error, AMLA_ERROR_FILE, "%.*s", BYTES_ARG(bytes_clip(change->path, 500)));
  changes->error->number = number;
  return false;
}

bool changes_look(Changes *changes, const Change *change) {
  changes->entry = (Entry){0};
  return !change->mount || changes_check(changes, change,
                                         mount_look(change->mount, change->inner,
                                                    &changes->entry_text, &changes->entry));
}

uint64_t entry_version(const Entry *entry) {
  return amla_version_of(entry->target.data, entry->target.size);
}

bool changes_entry_is_as_seen(const Changes *changes, const Change *change) {
  const Entry *entry = &changes->entry;
  if (!mode_is(entry->mode, change->seen_mode & MODE_TYPE)) return false;
  return !entry->mode || mode_is(entry->mode, MODE_FOLDER) ||
         entry_version(entry) == change->version;
}

bool changes_read_ours(Changes *changes, const Change *change, AmlaBytes *data) {
  *data = mode_is(change->mode, MODE_LINK) ? change->target : BYTES("");
  return !mode_is(change->mode, MODE_FILE) ||
         amla_file(changes->sandbox, AMLA_MSG_FS_READ, change->path, BYTES(""), data,
                   changes->error);
}

bool changes_read_theirs(Changes *changes, const Change *change, AmlaBytes *data) {
  const Entry *entry = &changes->entry;
  *data = mode_is(entry->mode, MODE_LINK) ? entry->target : BYTES("");
  if (!mode_is(entry->mode, MODE_FILE)) return true;
  int number = mount_read(change->mount, change->inner, entry->size, &changes->theirs);
  *data = text_view(&changes->theirs);
  return changes_check(changes, change, number);
}
