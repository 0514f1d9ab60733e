#include "machine/snapshot.h"

#include "abi/fields.h"

enum { BLOCK = 4096, LINE = 64 };

typedef struct {
  Text *out;
  size_t end;     // the address after the latest stretch
  size_t size_at; // where that stretch's size is in `out`
} Writer;

static void add_stretch(Writer *writer, const char *bytes, size_t address, uint32_t size) {
  Text *out = writer->out;
  if (address != writer->end) {
    text_u32(out, (uint32_t)address);
    writer->size_at = out->size;
    text_u32(out, 0);
  }
  uint32_t total;
  memcpy(&total, out->data + writer->size_at, sizeof total);
  total += size;
  memcpy(out->data + writer->size_at, &total, sizeof total);
  text_add(out, bytes, size);
  writer->end = address + size;
}

// NULL if the block is as a new instance has it.
static const char *view_if_touched(Instance *instance, Memory image, size_t block) {
  static const char zeroes[BLOCK];
  const char *bytes = instance_view(instance, block, BLOCK);
  return memcmp(bytes, block < image.size ? image.data + block : zeroes, BLOCK) != 0 ? bytes : NULL;
}

bool snapshot_copy(Instance *instance, Instance *original) {
  size_t size = instance_size(original);
  if (!instance_grow(instance, size)) return false;
  Memory image = engine_image();
  for (size_t block = AMLA_STACK_SIZE; block < size; block += BLOCK) {
    const char *bytes = view_if_touched(original, image, block);
    if (bytes) instance_write(instance, block, (AmlaBytes){bytes, BLOCK});
  }
  return true;
}

void snapshot_take(Text *out, Instance *instance) {
  size_t size = instance_size(instance);
  Memory image = engine_image();
  Writer writer = {out};
  text_u32(out, (uint32_t)(size / WASM_PAGE));
  text_reserve(out, size - image.size);
  for (size_t block = AMLA_STACK_SIZE; block < size; block += BLOCK) {
    const char *bytes = view_if_touched(instance, image, block);
    if (!bytes) continue;
    if (block >= image.size) add_stretch(&writer, bytes, block, BLOCK);
    for (size_t line = block; line < MIN(block + BLOCK, image.size); line += LINE, bytes += LINE)
      if (memcmp(bytes, image.data + line, LINE) != 0) add_stretch(&writer, bytes, line, LINE);
  }
}

bool snapshot_restore(Instance *instance, AmlaBytes snapshot) {
  Fields fields = {snapshot.data, snapshot.size, false};
  uint64_t size = (uint64_t)fields_u32(&fields) * WASM_PAGE;
  if (size > UINT32_MAX || !instance_grow(instance, (size_t)size)) return false;
  size_t memory_size = instance_size(instance);
  while (fields.size) {
    uint32_t address = fields_u32(&fields);
    Fields bytes = fields_bytes(&fields);
    if ((uint64_t)address + bytes.size > memory_size) return false;
    instance_write(instance, address, (AmlaBytes){bytes.data, bytes.size});
  }
  return !fields.broken;
}
