#include "vfs/transfer.h"

#include "abi/abi.h"
#include "lib/base/wire.h"
#include "vfs/mount.h"

typedef enum { RECORD_NODE = 1, RECORD_NAME, RECORD_SEEN, RECORD_VERSION } RecordKind;
// Added to a record's st_mode: of a path where a folder was mounted, and of a node.
enum { MOUNT_POINT = 1 << 16, READ_ONLY = 1 << 16 };

typedef VEC(Node *) Nodes;

typedef struct {
  Heap heap;
  Buf head;
  Nodes nodes; // in the order of their numbers, from the root's 0
  Map shared;  // the numbers of nodes that have several names, by inode
} Exporter;

static void begin_record(Exporter *exporter, RecordKind kind) {
  exporter->head.len = 0;
  wire_u32(&exporter->head, 0);
  wire_u32(&exporter->head, kind);
}

static void end_record(Exporter *exporter, Str rest) {
  Buf *head = &exporter->head;
  uint32_t size = (uint32_t)(head->len - sizeof size + rest.len);
  memcpy(head->data, &size, sizeof size);
  amla_host_output(1, head->data, (uint32_t)head->len);
  if (rest.len) amla_host_output(1, rest.data, (uint32_t)rest.len);
}

static void export_entry(Exporter *exporter, uint32_t folder, Str name, Node *node) {
  Buf *head = &exporter->head;
  Str inode = {(char *)&node->inode, sizeof node->inode};
  const uint32_t *earlier = node->names > 1 ? map_get(&exporter->shared, inode) : NULL;
  begin_record(exporter, earlier ? RECORD_NAME : RECORD_NODE);
  wire_u32(head, folder);
  wire_bytes(head, name);
  if (earlier) {
    wire_u32(head, *earlier);
    end_record(exporter, STR(""));
    return;
  }
  if (node->names > 1) {
    uint32_t *number = HEAP_NEW(&exporter->heap, uint32_t);
    *number = (uint32_t)exporter->nodes.count;
    map_put(&exporter->heap, &exporter->shared, inode)->value = number;
  }
  vec_push(&exporter->heap, &exporter->nodes, node);
  wire_u32(head, node_st_mode(node) | (node->read_only ? READ_ONLY : 0));
  wire_u64(head, (uint64_t)node->atime);
  wire_u64(head, (uint64_t)node->mtime);
  wire_u64(head, (uint64_t)node->ctime);
  wire_bytes(head, str_from(node->origin ? node->origin : ""));
  wire_u64(head, node->origin_size);
  end_record(exporter, node->type == NODE_FOLDER ? STR("") : slice_view(node->contents));
}

void vfs_export(void) {
  Exporter exporter = {.head = {.heap = &exporter.heap}};
  MAP_EACH (entry, &mount_seen) {
    const Seen *seen = entry->value;
    begin_record(&exporter, RECORD_VERSION);
    wire_u32(&exporter.head, seen->st_mode | (seen->is_point ? MOUNT_POINT : 0));
    wire_u64(&exporter.head, seen->version);
    end_record(&exporter, map_key(entry));
  }
  vec_push(&exporter.heap, &exporter.nodes, vfs_root);
  for (uint32_t number = 0; number < exporter.nodes.count; number++) {
    Node *folder = exporter.nodes.items[number];
    if (folder->type != NODE_FOLDER) continue;
    MAP_EACH (entry, &folder->entries)
      if (((Node *)entry->value)->writable)
        export_entry(&exporter, number, map_key(entry), entry->value);
  }
  heap_destroy(&exporter.heap);
}

// As the exporter's, from one batch to the next.
static Nodes imported;

static Node *read_node_number(Fields *record) {
  uint32_t number = fields_u32(record);
  return number < imported.count ? imported.items[number] : NULL;
}

// Unlike a mount, a save can hold a named pipe.
static bool could_be_saved(uint32_t type, Str name) {
  return node_could_be(type == NODE_PIPE ? NODE_FILE : type, name);
}

static Node *make_node(Node *folder, Str name, uint32_t st_mode) {
  Node *node = folder == vfs_root ? mount_top_folder(name) : map_get(&folder->entries, name);
  if (folder == vfs_root)
    return node && node->writable && st_mode >> 12 == NODE_FOLDER ? node : NULL;
  if (node || !could_be_saved(st_mode >> 12, name)) return NULL;
  node = node_new(st_mode >> 12, 0);
  node->writable = true;
  node_add_name(folder, name, node);
  return node;
}

static bool import_node(Node *folder, Str name, Fields *record, Slice batch) {
  uint32_t st_mode = fields_u32(record);
  Node *node = make_node(folder, name, st_mode & ~(uint32_t)READ_ONLY);
  if (!node) return false;
  vec_push(&sandbox_heap, &imported, node);
  node->mode = st_mode & 07777;
  node->read_only = st_mode & READ_ONLY;
  node->atime = (Time)fields_u64(record);
  node->mtime = (Time)fields_u64(record);
  node->ctime = (Time)fields_u64(record);
  Str origin = wire_read_bytes(record);
  const MapEntry *seen = map_find(&mount_seen, origin);
  node->origin = seen ? seen->key : NULL;
  node->origin_size = fields_u64(record);
  Str contents = wire_rest(record);
  if (origin.len && !seen) return false;
  if (node->type == NODE_PIPE) return !seen && contents.len == 0;
  if (node->type == NODE_FOLDER || (node->type == NODE_FILE && seen)) return contents.len == 0;
  // A small file must not keep the whole batch alive.
  if (contents.len > batch.len / 2)
    node->contents = slice_part(batch, contents);
  else
    slice_append(&node->contents, contents);
  vfs_quota.bytes += contents.len;
  return true;
}

static bool import_record(Fields *record, Slice batch) {
  RecordKind kind = fields_u32(record);
  if (kind == RECORD_SEEN || kind == RECORD_VERSION) {
    uint32_t st_mode = fields_u32(record);
    Seen seen = {st_mode & ~(uint32_t)MOUNT_POINT, st_mode & MOUNT_POINT,
                 kind == RECORD_VERSION ? fields_u64(record) : 0};
    mount_remember(wire_rest(record), seen);
    return true;
  }
  Node *folder = read_node_number(record);
  Str name = wire_read_bytes(record);
  if (!folder || folder->type != NODE_FOLDER) return false;
  if (kind == RECORD_NODE) return import_node(folder, name, record, batch);
  Node *node = read_node_number(record);
  bool fits = kind == RECORD_NAME && node && node->type != NODE_FOLDER && folder->writable &&
              could_be_saved(node->type, name) && !map_get(&folder->entries, name);
  if (fits) node_add_name(folder, name, node);
  return fits;
}

size_t saved_read(uint64_t offset, char *data, uint32_t room) {
  uint32_t question[] = {AMLA_MOUNT_SAVED, (uint32_t)offset, (uint32_t)(offset >> 32)};
  uint32_t size = (uint32_t)amla_host_mount((char *)question, sizeof question, data, room);
  return size <= room ? size : 0;
}

Err vfs_import(Slice batch) {
  if (imported.count == 0) vec_push(&sandbox_heap, &imported, vfs_root);
  for (Fields records = {slice_view(batch).data, batch.len, false}; records.size;) {
    Fields record = fields_bytes(&records);
    if (!import_record(&record, batch) || record.broken) return ERR_INVAL;
  }
  if (batch.len == 0) vec_free(&sandbox_heap, &imported);
  return ERR_NONE;
}
