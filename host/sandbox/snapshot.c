#include "sandbox/snapshot.h"

#include "abi/fields.h"

enum { BLOCK = 4096, LINE = 64 };

typedef struct {
  Text *out;
  size_t end;     // the address after the latest stretch
  size_t size_at; // where that stretch's size is in `out`
} Writer;

static void add_stretch(Writer *writer, const char *memory, size_t address, uint32_t size) {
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
  text_add(out, memory + address, size);
  writer->end = address + size;
}

static bool is_untouched(Memory memory, Memory image, size_t block) {
  static const char zeroes[BLOCK];
  return memcmp(memory.data + block, block < image.size ? image.data + block : zeroes, BLOCK) == 0;
}

bool snapshot_copy(Instance *instance, Memory memory) {
  if (!instance_grow(instance, memory.size)) return false;
  Memory image = engine_image(), copy = instance_memory(instance);
  for (size_t block = AMLA_STACK_SIZE; block < memory.size; block += BLOCK)
    if (!is_untouched(memory, image, block)) memcpy(copy.data + block, memory.data + block, BLOCK);
  return true;
}

void snapshot_take(Text *out, Memory memory) {
  Memory image = engine_image();
  Writer writer = {out};
  text_u32(out, (uint32_t)(memory.size / WASM_PAGE));
  text_reserve(out, memory.size - image.size);
  for (size_t block = AMLA_STACK_SIZE; block < memory.size; block += BLOCK) {
    if (is_untouched(memory, image, block)) continue;
    if (block >= image.size) add_stretch(&writer, memory.data, block, BLOCK);
    for (size_t line = block; line < MIN(block + BLOCK, image.size); line += LINE)
      if (memcmp(memory.data + line, image.data + line, LINE) != 0)
        add_stretch(&writer, memory.data, line, LINE);
  }
}

bool snapshot_restore(Instance *instance, AmlaBytes snapshot) {
  Fields fields = {snapshot.data, snapshot.size, false};
  uint64_t size = (uint64_t)fields_u32(&fields) * WASM_PAGE;
  if (size > UINT32_MAX || !instance_grow(instance, (size_t)size)) return false;
  Memory memory = instance_memory(instance);
  while (fields.size) {
    uint32_t address = fields_u32(&fields);
    Fields bytes = fields_bytes(&fields);
    if ((uint64_t)address + bytes.size > memory.size) return false;
    memcpy(memory.data + address, bytes.data, bytes.size);
  }
  return !fields.broken;
}
