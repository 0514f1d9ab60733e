// From paths to nodes, and back.
#include "lib/base/work.h"
#include "vfs/mount.h"

enum { LINKS_MAX = 40 };

static Err enter(Node *folder, Str name, Lookup *lookup) {
  if (folder->type != NODE_FOLDER) return ERR_NOTDIR;
  if (!(folder->mode & 0100)) return ERR_ACCES;
  if (name.len > VFS_NAME_MAX) return ERR_NAMETOOLONG;
  *lookup = (Lookup){.folder = folder, .name = name};
  if (str_is(name, ".") || str_is(name, "..")) {
    lookup->node = name.len == 1 ? folder : folder->parent;
    return ERR_NONE;
  }
  Err err = node_list(folder);
  lookup->node = map_get(&folder->entries, name);
  return err;
}

static Err walk(Node *start, Str path, bool follow, int *links_left, Lookup *lookup) {
  if (path.len == 0) return ERR_NOENT;
  if (path.data[0] == '/') start = vfs_root;
  bool wants_folder = path.data[path.len - 1] == '/';
  while (path.len && path.data[path.len - 1] == '/') path.len--;
  *lookup = (Lookup){.folder = start, .node = start, .name = STR(".")};
  for (Str name; str_split(&path, '/', &name);) {
    if (name.len == 0) continue;
    work.left -= 2;
    Err err = lookup->node ? enter(lookup->node, name, lookup) : ERR_NOENT;
    if (err) return err;
    Node *node = lookup->node;
    if (!node || node->type != NODE_LINK || !(follow || wants_folder || path.len)) continue;
    if (--*links_left < 0) return ERR_LOOP;
    err = walk(lookup->folder, slice_view(node->contents), true, links_left, lookup);
    if (err) return err;
  }
  lookup->wants_folder |= wants_folder;
  if (wants_folder && lookup->node && lookup->node->type != NODE_FOLDER) return ERR_NOTDIR;
  return ERR_NONE;
}

Err node_lookup(const Place *place, const char *path, bool follow, Lookup *lookup) {
  // Everything starts here, so a task that is being ended changes nothing more.
  if (work.interrupted) return ERR_INTR;
  Str whole = str_from(path);
  if (whole.len >= VFS_PATH_MAX) return ERR_NAMETOOLONG;
  int links_left = LINKS_MAX;
  return walk(place->folder, whole, follow, &links_left, lookup);
}

Err node_find(const Place *place, const char *path, bool follow, Node **node) {
  Lookup lookup;
  Err err = node_lookup(place, path, follow, &lookup);
  if (err) return err;
  *node = lookup.node;
  return *node ? ERR_NONE : ERR_NOENT;
}

Err node_path(const Node *folder, Buf *out) {
  size_t size = 0;
  for (const Node *at = folder; at != vfs_root; at = at->parent) {
    if (!at->parent) return ERR_NOENT;
    size += 1 + strlen(at->name);
  }
  if (size == 0) buf_byte(out, '/');
  char *end = buf_reserve(out, size) + size;
  out->len += size;
  for (const Node *at = folder; at != vfs_root; at = at->parent) {
    Str name = str_from(at->name);
    end -= name.len + 1;
    *end = '/';
    memcpy(end + 1, name.data, name.len);
  }
  return ERR_NONE;
}

static Str without_end_slashes(Str path) {
  while (path.len > 1 && path.data[path.len - 1] == '/') path.len--;
  return path;
}

Str path_base(Str path) {
  path = without_end_slashes(path);
  const char *slash = path.len > 1 ? str_find_last(path, '/') : NULL;
  return slash ? str_span(slash + 1, path.data + path.len) : path;
}

Str path_folder(Str path) {
  const char *slash = str_find_last(without_end_slashes(path), '/');
  return slash ? without_end_slashes(str_span(path.data, slash + 1)) : STR(".");
}

void path_append(Buf *path, Str name) {
  if (path->len && path->data[path->len - 1] != '/') buf_byte(path, '/');
  buf_str(path, name);
}
