// Shared mappings of files. A mapping is a copy in the process's memory. Tasks take turns, so it is
// enough to refresh the copy before each step and to write it back after.
#include "kernel/process/private.h"

// Every step copies them all, so together they stay small.
enum { MAPPED_MAX = 16 << 20, MAPPINGS_MAX = 1024, CHUNK = 4096 };

static Str in_file(const Mapping *mapping) {
  Str contents = slice_view(mapping->node->contents);
  return str_take(str_drop(contents, (size_t)MIN(mapping->offset, contents.len)), mapping->size);
}

static void refresh(Process *process, const Mapping *mapping) {
  Str data = in_file(mapping);
  copy_out(process, mapping->start, data.data, data.len);
}

static void write_back(Process *process, const Mapping *mapping) {
  char chunk[CHUNK];
  for (uint32_t done = 0; done < in_file(mapping).len; done += CHUNK) {
    Str kept = str_take(str_drop(in_file(mapping), done), CHUNK);
    if (copy_in(process, mapping->start + done, chunk, kept.len)) return;
    if (memcmp(chunk, kept.data, kept.len) != 0)
      node_write(mapping->node, mapping->offset + done, (Str){chunk, kept.len});
  }
}

void mappings_refresh(Process *process, const Node *only) {
  for (size_t i = 0; i < process->mappings.count; i++)
    if (!only || process->mappings.items[i].node == only)
      refresh(process, &process->mappings.items[i]);
}

void mappings_write_back(Process *process, const Node *only) {
  for (size_t i = 0; i < process->mappings.count; i++)
    if (!only || process->mappings.items[i].node == only)
      write_back(process, &process->mappings.items[i]);
}

Result sys_map(Process *process, int fd, Address start, uint32_t size, uint64_t offset) {
  const File *file = task_fd(process->task, fd);
  if (!file) return failure(ERR_BADF);
  if (!file_is_regular(file)) return -SYS_ENODEV;
  if (~file->flags & (OPEN_READ | OPEN_WRITE)) return failure(ERR_ACCES);
  if (offset > INT64_MAX) return failure(ERR_INVAL);
  uint64_t total = size;
  for (size_t i = 0; i < process->mappings.count; i++) {
    const Mapping *other = &process->mappings.items[i];
    total += other->size;
    // Two copies in one process would undo each other's changes.
    if (other->node == file->node && other->offset < offset + size &&
        offset < other->offset + other->size)
      return failure(ERR_BUSY);
  }
  if (total > MAPPED_MAX || process->mappings.count == MAPPINGS_MAX) return -SYS_ENOMEM;
  Err err = node_copy_up(file->node, UINT64_MAX);
  if (err) return failure(err);
  vec_push(&process->heap, &process->mappings,
           (Mapping){node_hold(file->node), offset, start, size});
  refresh(process, &vec_last(&process->mappings));
  return 0;
}

Result sys_unmap(Process *process, Address start) {
  for (size_t i = 0; i < process->mappings.count; i++) {
    Mapping *mapping = &process->mappings.items[i];
    if (mapping->start != start) continue;
    write_back(process, mapping);
    node_release(mapping->node);
    *mapping = vec_pop(&process->mappings);
    return 0;
  }
  return failure(ERR_INVAL);
}
