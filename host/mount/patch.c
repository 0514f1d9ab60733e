// Scripts' changes as a patch, in git's form.
#include "mount/changes.h"
#include "mount/hunks.h"

// A larger file is reported as a binary one is, so that a deleted disk image is never read.
enum { TEXT_SIZE_MAX = 64 << 20 };

// A file or a link, on one side of the patch.
typedef struct {
  uint32_t mode; // git's, or 0 for nothing
  AmlaBytes data;
} Version;

static uint32_t git_mode(uint32_t mode) {
  if (mode_is(mode, MODE_FILE)) return MODE_FILE | (mode & 0100 ? 0755 : 0644);
  return mode_is(mode, MODE_LINK) ? MODE_LINK : 0;
}

static bool needs_escape(char byte) {
  return (uint8_t)byte < ' ' || (uint8_t)byte >= 127 || byte == '"' || byte == '\\';
}

static void write_name(Text *out, const char *prefix, AmlaBytes name) {
  bool is_quoted = false;
  for (size_t i = 0; i < name.size; i++) is_quoted |= needs_escape(name.data[i]);
  text_printf(out, "%s%s", is_quoted ? "\"" : "", prefix);
  for (size_t i = 0; i < name.size; i++) {
    char byte = name.data[i];
    if (byte == '"' || byte == '\\')
      text_printf(out, "\\%c", byte);
    else if (needs_escape(byte))
      text_printf(out, "\\%03o", (uint8_t)byte);
    else
      text_char(out, byte);
  }
  if (is_quoted) text_char(out, '"');
}

static void write_side(Text *out, const char *before, const char *prefix, AmlaBytes name,
                       Version version) {
  text_put(out, before);
  write_name(out, version.mode ? prefix : "", version.mode ? name : BYTES("/dev/null"));
}

static bool is_binary(AmlaBytes data) {
  return data.size > TEXT_SIZE_MAX || memchr(data.data, '\0', data.size);
}

static void write_file(Text *out, AmlaBytes name, Version old, Version new) {
  bool is_same = bytes_equal(old.data, new.data);
  if (is_same && old.mode == new.mode) return;
  text_put(out, "diff --git ");
  write_name(out, "a/", name);
  text_char(out, ' ');
  write_name(out, "b/", name);
  if (!old.mode || !new.mode)
    text_printf(out, "\n%s file mode %o", old.mode ? "deleted" : "new", old.mode | new.mode);
  else if (old.mode != new.mode)
    text_printf(out, "\nold mode %o\nnew mode %o", old.mode, new.mode);
  // Without this, GNU patch takes an empty file's removal for a reversed patch.
  if (is_same && !new.mode) text_put(out, "\nindex e69de29..0000000");
  if (old.mode == MODE_LINK && new.mode == MODE_LINK)
    text_put(out, "\nindex 1111111..2222222 120000");
  text_char(out, '\n');
  if (is_same) return;
  if (is_binary(old.data) || is_binary(new.data)) {
    write_side(out, "Binary files ", "a/", name, old);
    write_side(out, " and ", "b/", name, new);
    text_put(out, " differ\n");
    return;
  }
  bool has_space = memchr(name.data, ' ', name.size);
  write_side(out, "--- ", "a/", name, old);
  write_side(out, has_space && old.mode ? "\t\n+++ " : "\n+++ ", "b/", name, new);
  text_put(out, has_space && new.mode ? "\t\n" : "\n");
  hunks_write(out, old.data, new.data);
}

static AmlaBytes name_in_patch(const Changes *changes, AmlaBytes path) {
  size_t start = changes->top.size + 1;
  // The patch is of this file alone.
  if (start > path.size)
    for (start = path.size; start && path.data[start - 1] != '/';) start--;
  return bytes_drop(path, start);
}

static bool write_change(Text *out, Changes *changes, const Change *change) {
  if (change_is_excluded(change) || (change->mount && change->mount->read_only)) return true;
  if (!changes_look(changes, change)) return false;
  Version old = {git_mode(changes->entry.mode), BYTES("")},
          new = {git_mode(change->mode), BYTES("")};
  if (!change->keeps_contents || !old.mode) {
    bool is_huge = changes->entry.size > TEXT_SIZE_MAX && old.mode;
    if (is_huge) old.data = BYTES("\0 too large to read");
    if ((!is_huge && !changes_read_theirs(changes, change, &old.data)) ||
        !changes_read_ours(changes, change, &new.data))
      return false;
  }
  AmlaBytes name = name_in_patch(changes, change->path);
  if (!changes_entry_is_as_seen(changes, change) && !bytes_equal(old.data, new.data)) {
    text_put(out, "# The host has changed this since the sandbox read it: ");
    write_name(out, "", name);
    text_char(out, '\n');
  }
  if (old.mode && new.mode && !mode_is(old.mode, new.mode & MODE_TYPE)) {
    write_file(out, name, old, (Version){0, BYTES("")});
    old = (Version){0, BYTES("")};
  }
  write_file(out, name, old, new);
  return true;
}

AmlaBytes amla_diff(AmlaSandbox *sandbox, AmlaBytes path, AmlaError *error) {
  Changes changes = {sandbox, error};
  Text out = {0};
  bool done = changes_read(&changes, path, AMLA_CHANGES_DETAILED);
  for (size_t i = 0; done && i < changes.count; i++)
    done = write_change(&out, &changes, &changes.items[i]);
  changes_free(&changes);
  if (done) return (AmlaBytes){text_string(&out), out.size};
  text_free(&out);
  return (AmlaBytes){0};
}
