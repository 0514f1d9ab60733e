// Writing scripts' changes back to the mounts. All of them are checked before any is made.
#include "mount/changes.h"
#include "sandbox/sandbox.h"

enum { CONFLICTS_NAMED = 5 };

typedef struct {
  Changes changes;
  Text applied, skipped; // as in AmlaApplied
  Text settled;          // the fields of AMLA_MSG_SETTLE
  Text conflicts;
  size_t conflict_count, applied_count;
} Writer;

// Only leading ".." can be judged from the text: a later one may follow another link.
static bool link_stays_inside(const Change *change) {
  size_t depth = 0;
  for (size_t i = 0; i < change->inner.size; i++) depth += change->inner.data[i] == '/';
  AmlaBytes rest = change->target;
  if (!rest.size || rest.data[0] == '/' || memchr(rest.data, '\0', rest.size)) return false;
  for (AmlaBytes name; bytes_split(&rest, '/', &name);) {
    if (bytes_are(name, "..") && depth-- == 0) return false;
    if (name_is_plain(name)) depth = 0;
  }
  return true;
}

static const char *reason_to_skip(const Change *change) {
  if (change->mount->read_only || !change->mount->store.change) return "its mount is read-only";
  if (change_is_excluded(change)) return "its mount excludes it";
  bool leads_out = mode_is(change->mode, MODE_LINK) && !link_stays_inside(change);
  return leads_out ? "it is a link that may lead outside the folder" : NULL;
}

static void keep_what_may_be_written(Writer *writer) {
  Changes *changes = &writer->changes;
  size_t kept = 0;
  for (size_t i = 0; i < changes->count; i++) {
    const Change *change = &changes->items[i];
    if (!change->mount) continue;
    const char *reason = reason_to_skip(change);
    if (!reason) changes->items[kept++] = *change;
    if (!reason || mode_is(change->mode, MODE_FOLDER)) continue;
    text_field(&writer->skipped, change->path);
    text_field(&writer->skipped, bytes_from(reason));
  }
  changes->count = kept;
}

// Whether the mount's entry already has the kind and the contents that the sandbox's has.
static bool compare(Changes *changes, const Change *change, bool *is_same) {
  const Entry *entry = &changes->entry;
  *is_same = mode_is(entry->mode, change->mode & MODE_TYPE);
  if (!*is_same || !change->mode || mode_is(change->mode, MODE_FOLDER) || change->keeps_contents)
    return true;
  AmlaBytes ours, theirs;
  if (!changes_read_ours(changes, change, &ours)) return false;
  *is_same = mode_is(entry->mode, MODE_LINK) || entry->size == ours.size;
  if (!*is_same) return true;
  if (!changes_read_theirs(changes, change, &theirs)) return false;
  *is_same = bytes_equal(ours, theirs);
  return true;
}

static void add_conflict(Writer *writer, AmlaBytes path) {
  if (++writer->conflict_count > CONFLICTS_NAMED) return;
  if (writer->conflicts.size) text_put(&writer->conflicts, ", ");
  text_quoted(&writer->conflicts, bytes_clip(path, 80));
}

// A folder that the sandbox has left alone may have become a file or a link.
static bool check_parent(Writer *writer, const Change *change) {
  Change parent = *change;
  while (parent.inner.size && parent.inner.data[--parent.inner.size] != '/') parent.path.size--;
  parent.path.size--;
  if (!parent.inner.size || changes_find(&writer->changes, parent.path)) return true;
  if (!changes_look(&writer->changes, &parent)) return false;
  uint32_t mode = writer->changes.entry.mode;
  if (mode && !mode_is(mode, MODE_FOLDER)) add_conflict(writer, parent.path);
  return true;
}

static bool check(Writer *writer, const Change *change) {
  Changes *changes = &writer->changes;
  if (!changes_look(changes, change)) return false;
  if (changes_entry_is_as_seen(changes, change))
    return change->seen_mode || check_parent(writer, change);
  bool is_same;
  if (!compare(changes, change, &is_same)) return false;
  bool sets_mode = change->keeps_contents && changes->entry.mode != change->mode;
  if (!is_same || sets_mode) add_conflict(writer, change->path);
  return true;
}

static bool fail_for_conflicts(Writer *writer, const char *outcome) {
  size_t count = writer->conflict_count;
  if (count > CONFLICTS_NAMED)
    text_printf(&writer->conflicts, " and %zu more", count - CONFLICTS_NAMED);
  return fail(writer->changes.error, AMLA_ERROR_CONFLICT,
              "%s: %s changed on the host after the sandbox read %s", outcome,
              text_string(&writer->conflicts), count > 1 ? "them" : "it");
}

// The check is made again just before each write, since the others take time.
static bool fail_late(Writer *writer, const Change *change) {
  add_conflict(writer, change->path);
  return fail_for_conflicts(writer, "only some of the changes were applied");
}

static void note_applied(Writer *writer, const Change *change) {
  writer->applied_count++;
  text_u32(&writer->applied, !change->mode       ? AMLA_CHANGE_DELETED
                             : change->seen_mode ? AMLA_CHANGE_MODIFIED
                                                 : AMLA_CHANGE_ADDED);
  text_u32(&writer->applied, change->mode ? change->mode : change->seen_mode);
  text_field(&writer->applied, change->path);
  text_field(&writer->applied, change->target);
}

static void settle(Writer *writer, const Change *change, uint32_t mode, uint64_t version) {
  text_field(&writer->settled, change->path);
  text_u32(&writer->settled, mode);
  text_u64(&writer->settled, version);
}

static int store_change(const Change *change, uint32_t old_mode, uint32_t mode, AmlaBytes data) {
  const AmlaStore *store = &change->mount->store;
  return store->change(store->context, change->inner, old_mode, mode, data);
}

// Removes what was deleted, and what a rename cannot replace.
static bool clear(Writer *writer, const Change *change) {
  Changes *changes = &writer->changes;
  bool was_folder = mode_is(change->seen_mode, MODE_FOLDER);
  if (!change->seen_mode || (change->mode && was_folder == mode_is(change->mode, MODE_FOLDER)))
    return true;
  if (!changes_look(changes, change)) return false;
  uint32_t mode = changes->entry.mode;
  if (mode && !changes_entry_is_as_seen(changes, change))
    return change->mode || fail_late(writer, change);
  int number = mode ? store_change(change, mode, 0, (AmlaBytes){0}) : 0;
  // It stays for the sake of what the sandbox never saw in it.
  if (number == NOT_EMPTY && !change->mode) return true;
  if (!changes_check(changes, change, number)) return false;
  settle(writer, change, 0, 0);
  if (mode && !change->mode) note_applied(writer, change);
  return true;
}

// The host's mode stays unless a script changed it, which cannot let others write.
static uint32_t mode_to_give(const Change *change, uint32_t old_mode) {
  bool is_same_type = mode_is(old_mode, change->mode & MODE_TYPE);
  if (is_same_type && change->mode == change->seen_mode) return old_mode;
  uint32_t allowed = MODE_TYPE | 0755 | (is_same_type ? old_mode : 0);
  return (change->mode & allowed) | (mode_is(change->mode, MODE_FOLDER) ? 0700 : 0400);
}

static bool put(Writer *writer, const Change *change) {
  Changes *changes = &writer->changes;
  bool is_same;
  if (!changes_look(changes, change) || !compare(changes, change, &is_same)) return false;
  uint32_t old_mode = changes->entry.mode, mode = mode_to_give(change, old_mode);
  if (!is_same && old_mode && !changes_entry_is_as_seen(changes, change))
    return fail_late(writer, change);
  AmlaBytes data = {0};
  if (!is_same && !mode_is(mode, MODE_FOLDER) && !changes_read_ours(changes, change, &data))
    return false;
  if (!is_same || (mode != old_mode && !mode_is(mode, MODE_LINK))) {
    if (!changes_check(changes, change, store_change(change, old_mode, mode, data))) return false;
    note_applied(writer, change);
    if (!changes_look(changes, change)) return false;
  }
  settle(writer, change, change->mode, entry_version(&changes->entry));
  return true;
}

static bool write_all(Writer *writer) {
  const Changes *changes = &writer->changes;
  for (size_t i = 0; i < changes->count; i++)
    if (!check(writer, &changes->items[i])) return false;
  if (writer->conflict_count) return fail_for_conflicts(writer, "nothing was applied");
  for (size_t i = changes->count; i-- > 0;)
    if (!clear(writer, &changes->items[i])) return false;
  for (size_t i = 0; i < changes->count; i++)
    if (changes->items[i].mode && !put(writer, &changes->items[i])) return false;
  return true;
}

static bool check_has_mount(const Changes *changes) {
  const AmlaMounts *mounts = changes->sandbox->options.mounts;
  AmlaBytes top = text_view(&changes->top), inner;
  const Mount *mount = mount_find(mounts, top, &inner);
  bool found = mount && !mount->read_only;
  for (AmlaBytes rest = mounts ? mounts->paths : BYTES(""), path;
       bytes_split(&rest, '\0', &path);) {
    mount = mount_find(mounts, path, &inner);
    found = found || (path_is_within(path, top) && mount && !mount->read_only);
  }
  return found ||
         fail(changes->error, AMLA_ERROR_INVALID,
              "there is no mount at '%.*s' that is not read-only", BYTES_ARG(bytes_clip(top, 200)));
}

// What was written is now the sandbox's starting point, even if the rest failed.
static void conclude(Writer *writer) {
  AmlaSandbox *sandbox = writer->changes.sandbox;
  AmlaBytes fields = text_view(&writer->settled);
  if (fields.size && sandbox_prepare(sandbox, &(AmlaError){0}))
    machine_send(sandbox->machine, AMLA_MSG_SETTLE, &fields, 1, &(Reply){0});
  if (!writer->applied_count) return;
  text_put(&sandbox->scratch, "\"path\":");
  text_quoted(&sandbox->scratch, text_view(&writer->changes.top));
  text_printf(&sandbox->scratch, ",\"changes\":%zu", writer->applied_count);
  sandbox_audit(sandbox, "apply_changes");
}

bool amla_apply_changes(AmlaSandbox *sandbox, AmlaBytes path, AmlaApplied *applied,
                        AmlaError *error) {
  if (sandbox->run.active)
    return fail(error, AMLA_ERROR_STATE, "changes cannot be applied while a run is in progress");
  Writer writer = {{sandbox, error}};
  bool done = changes_read(&writer.changes, path, AMLA_CHANGES_DETACHED) &&
              check_has_mount(&writer.changes);
  if (done) keep_what_may_be_written(&writer);
  done = done && write_all(&writer);
  conclude(&writer);
  *applied = (AmlaApplied){{text_string(&writer.applied), writer.applied.size},
                           {text_string(&writer.skipped), writer.skipped.size}};
  changes_free(&writer.changes);
  text_free(&writer.settled);
  text_free(&writer.conflicts);
  return done;
}
