// A sandbox's mounts, and the answers to the guest's questions about them.
#include "mount/mount.h"

typedef struct {
  AmlaMounts public;
  Text paths, read_only;
  Mount *mounts;
  size_t count;
} Table;

Entry entry_read(Fields *fields) {
  Entry entry = {fields_u32(fields)};
  entry.size = fields_u64(fields);
  entry.mtime = fields_u64(fields);
  entry.name = fields_next(fields);
  entry.target = fields_next(fields);
  return entry;
}

void entry_write(Text *out, const Entry *entry) {
  text_u32(out, entry->mode);
  text_u64(out, entry->size);
  text_u64(out, entry->mtime);
  text_field(out, entry->name);
  text_field(out, entry->target);
}

bool name_is_plain(AmlaBytes name) {
  return name.size && name.size <= NAME_SIZE_MAX && !memchr(name.data, '\0', name.size) &&
         !bytes_are(name, ".") && !bytes_are(name, "..");
}

static bool path_is_plain(AmlaBytes path) {
  if (!bytes_start(path, BYTES("/")) || bytes_end(path, BYTES("/"))) return false;
  for (AmlaBytes rest = bytes_drop(path, 1), name; bytes_split(&rest, '/', &name);)
    if (!name_is_plain(name)) return false;
  return true;
}

bool path_is_within(AmlaBytes path, AmlaBytes folder) {
  return bytes_start(path, folder) && (path.size == folder.size || path.data[folder.size] == '/');
}

static int32_t ask(void *context, AmlaBytes question, char *answer, uint32_t room);

const Mount *mount_find(const AmlaMounts *mounts, AmlaBytes path, AmlaBytes *inner) {
  if (!mounts || mounts->ask != ask || !path_is_plain(path)) return NULL;
  const Table *table = mounts->context;
  // Of those that have the path, the innermost is the last.
  for (size_t i = table->count; i-- > 0;) {
    const Mount *mount = &table->mounts[i];
    if (!path_is_within(path, text_view(&mount->path))) continue;
    *inner = bytes_drop(path, MIN(mount->path.size + 1, path.size));
    return mount;
  }
  return NULL;
}

// For what the guest may not see as it is. The answer is left in `out` if it fits.
static int32_t ask_aside(const Mount *mount, AmlaMountQuestion kind, AmlaBytes inner, Text *out,
                         uint32_t room) {
  out->size = 0;
  room = MIN(room, LISTING_MAX);
  int32_t size =
      mount->store.ask(mount->store.context, kind, inner, 0, text_reserve(out, room), room);
  if (size >= 0 && (uint32_t)size <= room) out->size = (size_t)size;
  return size > LISTING_MAX ? -IO_ERROR : size;
}

int mount_look(const Mount *mount, AmlaBytes inner, Text *out, Entry *entry) {
  int32_t size = ask_aside(mount, AMLA_MOUNT_STAT, inner, out, 2 * PATH_SIZE_MAX);
  Fields fields = fields_of(text_view(out));
  *entry = entry_read(&fields);
  if (size == -NO_ENTRY || size == -NOT_FOLDER) return 0;
  return size < 0 ? -size : fields.broken ? IO_ERROR : 0;
}

int mount_read(const Mount *mount, AmlaBytes inner, uint64_t size_most, Text *out) {
  for (out->size = 0; out->size <= size_most;) {
    uint32_t room = (uint32_t)MIN(size_most + 1 - out->size, 64 << 20);
    int32_t size = mount->store.ask(mount->store.context, AMLA_MOUNT_READ, inner, out->size,
                                    text_reserve(out, room), room);
    if (size < 0) return -size;
    out->size += MIN((uint32_t)size, room);
    if ((uint32_t)size < room) break;
  }
  return 0;
}

static void drop_excluded(const Mount *mount, AmlaBytes inner, Text *listing) {
  Text path = {0}, kept = {0};
  for (Fields entries = fields_of(text_view(listing)); entries.size;) {
    Entry entry = entry_read(&entries);
    path.size = 0;
    text_bytes(&path, inner);
    if (inner.size) text_char(&path, '/');
    text_bytes(&path, entry.name);
    if (name_is_plain(entry.name) &&
        !exclusions_match(text_view(&mount->exclude), text_view(&path)))
      entry_write(&kept, &entry);
  }
  text_free(&path);
  text_free(listing);
  *listing = kept;
}

static int32_t ask(void *context, AmlaBytes question, char *answer, uint32_t room) {
  Fields fields = fields_of(question);
  uint32_t kind = fields_u32(&fields);
  uint64_t offset = fields_u64(&fields);
  AmlaBytes inner;
  const Mount *mount = mount_find(context, fields_rest(fields), &inner);
  if (!mount || kind > AMLA_MOUNT_READ || exclusions_match(text_view(&mount->exclude), inner))
    return -NO_ENTRY;
  if (kind == AMLA_MOUNT_READ || (kind == AMLA_MOUNT_LIST && !mount->exclude.size))
    return mount->store.ask(mount->store.context, kind, inner, offset, answer, room);
  Text out = {0};
  int32_t size = ask_aside(mount, kind, inner, &out,
                           kind == AMLA_MOUNT_LIST ? room : MIN(room, PATH_SIZE_MAX));
  Fields entry = fields_of(text_view(&out));
  if (out.size && kind == AMLA_MOUNT_LIST) {
    drop_excluded(mount, inner, &out);
    size = (int32_t)out.size;
  } else if (out.size && !mode_is(fields_u32(&entry), MODE_FILE)) {
    size = -NO_ACCESS;
  }
  if (size > 0 && out.size) memcpy(answer, out.data, out.size);
  text_free(&out);
  return size;
}

static bool check_point(const Table *table, AmlaBytes point, AmlaError *error) {
  static const char *const taken[] = {"/bin", "/dev", "/proc", AMLA_TOOLS_FOLDER, "/usr"};
  bool is_free = path_is_plain(point);
  for (size_t i = 0; i < COUNT_OF(taken); i++)
    is_free = is_free && !path_is_within(point, bytes_from(taken[i]));
  if (!is_free)
    return fail(
        error, AMLA_ERROR_INVALID,
        "cannot mount at '%.*s': choose a folder outside /bin, /dev, /proc, /tools and /usr",
        BYTES_ARG(bytes_clip(point, 200)));
  for (size_t i = 0; i < table->count; i++)
    if (bytes_equal(text_view(&table->mounts[i].path), point))
      return fail(error, AMLA_ERROR_INVALID, "two folders are mounted at %.*s", BYTES_ARG(point));
  return true;
}

static int by_path(const void *left, const void *right) {
  return bytes_compare(text_view(&((const Mount *)left)->path),
                       text_view(&((const Mount *)right)->path));
}

static void publish(Table *table) {
  table->paths.size = table->read_only.size = 0;
  for (size_t i = 0; i < table->count; i++) {
    text_bytes(&table->paths, text_view(&table->mounts[i].path));
    text_char(&table->paths, '\0');
    text_char(&table->read_only, table->mounts[i].read_only ? 1 : 0);
  }
  table->public.paths = text_view(&table->paths);
  table->public.read_only = table->read_only.data;
}

bool amla_mounts_add(AmlaMounts *mounts, const AmlaMount *given, AmlaError *error) {
  Table *table = mounts->context;
  if (!check_point(table, given->path, error) || !exclusions_check(given->exclude, error))
    return false;
  Mount mount = {.read_only = given->read_only, .store = given->store};
  text_bytes(&mount.exclude, given->exclude);
  if (!given->store.ask &&
      !folder_open(&mount.store, given->folder, text_view(&mount.exclude), error)) {
    text_free(&mount.exclude);
    return false;
  }
  text_bytes(&mount.path, given->path);
  table->mounts = must(realloc(table->mounts, (table->count + 1) * sizeof mount));
  table->mounts[table->count++] = mount;
  qsort(table->mounts, table->count, sizeof mount, by_path);
  mounts->needs_own_stack |= given->store.ask != NULL;
  publish(table);
  return true;
}

AmlaMounts *amla_mounts_open(AmlaBytes pairs, AmlaError *error) {
  if (!mounts_are_supported(error)) return NULL;
  Table *table = NEW(Table);
  table->public = (AmlaMounts){table, BYTES(""), ask};
  for (AmlaMount mount = {0}; bytes_split(&pairs, '\0', &mount.path);) {
    mount.folder = BYTES("");
    bytes_split(&pairs, '\0', &mount.folder);
    if (amla_mounts_add(&table->public, &mount, error)) continue;
    amla_mounts_close(&table->public);
    return NULL;
  }
  return &table->public;
}

void amla_mounts_close(AmlaMounts *mounts) {
  if (!mounts) return;
  Table *table = mounts->context;
  for (size_t i = 0; i < table->count; i++) {
    Mount *mount = &table->mounts[i];
    if (mount->store.close) mount->store.close(mount->store.context);
    text_free(&mount->path);
    text_free(&mount->exclude);
  }
  free(table->mounts);
  text_free(&table->paths);
  text_free(&table->read_only);
  free(table);
}
