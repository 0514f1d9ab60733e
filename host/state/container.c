#include "state/container.h"

enum { VERSION = 2, MAGIC_SIZE = 8, NAME_SIZE = 4, SIZE_AT = MAGIC_SIZE + 4, CHECKSUM_SIZE = 8 };

static const struct {
  const char *magic, *noun;
} kinds[] = {[CONTAINER_SAVE] = {"AMLASAVE", "saved sandbox"},
             [CONTAINER_RECORDING] = {"AMLATAPE", "recording"}};

void container_begin(Text *out, ContainerKind kind) {
  text_put(out, kinds[kind].magic);
  text_u32(out, VERSION);
  text_u64(out, 0);
}

size_t section_begin(Text *out, const char *name) {
  text_add(out, name, NAME_SIZE);
  text_u64(out, 0);
  return out->size;
}

void section_end(Text *out, size_t begun) {
  uint64_t size = out->size - begun;
  memcpy(out->data + begun - sizeof size, &size, sizeof size);
}

void section_add(Text *out, const char *name, AmlaBytes data) {
  size_t begun = section_begin(out, name);
  text_bytes(out, data);
  section_end(out, begun);
}

AmlaBytes container_end(Text *out) {
  uint64_t size = (uint64_t)out->size + CHECKSUM_SIZE;
  memcpy(out->data + SIZE_AT, &size, sizeof size);
  text_u64(out, bytes_hash(text_view(out), 0));
  return text_view(out);
}

static AmlaBytes next_section(Fields *sections, AmlaBytes *name) {
  *name = fields_rest(fields_take(sections, NAME_SIZE));
  uint64_t size = fields_u64(sections);
  return fields_rest(fields_take(sections, (size_t)MIN(size, SIZE_MAX)));
}

bool container_fail_damaged(ContainerKind kind, const char *what, AmlaError *error) {
  return fail(error, AMLA_ERROR_INVALID, "the %s is damaged: %s", kinds[kind].noun, what);
}

bool container_open(AmlaBytes data, ContainerKind kind, AmlaBytes *sections, AmlaError *error) {
  const char *noun = kinds[kind].noun;
  if (bytes_start(data, bytes_from(kinds[!kind].magic)))
    return fail(error, AMLA_ERROR_INVALID, "this is a %s, not a %s", kinds[!kind].noun, noun);
  if (!bytes_start(data, bytes_from(kinds[kind].magic)))
    return fail(error, AMLA_ERROR_INVALID, "this is not a %s", noun);
  Fields fields = fields_of(bytes_drop(data, MAGIC_SIZE));
  uint32_t version = fields_u32(&fields);
  if (version > VERSION)
    return fail(error, AMLA_ERROR_INVALID,
                "the %s has format version %u, which is newer than this release's %d: upgrade "
                "amla-sandbox",
                noun, version, VERSION);
  uint64_t size = fields_u64(&fields);
  if (fields.size < CHECKSUM_SIZE || size > data.size)
    return fail(error, AMLA_ERROR_INVALID, "the %s is truncated after %zu bytes", noun, data.size);
  if (size < data.size) return container_fail_damaged(kind, "it has bytes past its end", error);
  Fields body = fields_take(&fields, fields.size - CHECKSUM_SIZE);
  if (fields_u64(&fields) != bytes_hash((AmlaBytes){data.data, data.size - CHECKSUM_SIZE}, 0))
    return container_fail_damaged(kind, "its checksum is wrong", error);
  *sections = fields_rest(body);
  for (AmlaBytes name; body.size;) next_section(&body, &name);
  return !body.broken || container_fail_damaged(kind, "a section runs past its end", error);
}

AmlaBytes section_find(AmlaBytes sections, const char *name) {
  for (Fields rest = fields_of(sections); rest.size;) {
    AmlaBytes found, data = next_section(&rest, &found);
    if (bytes_are(found, name)) return data;
  }
  return (AmlaBytes){0};
}
