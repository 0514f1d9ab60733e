// Reading the fields of a message. Neither side trusts the other's lengths.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Reading past the end sets `broken` and gives zeroes.
typedef struct {
  const char *data;
  size_t size;
  bool broken;
} Fields;

static inline Fields fields_take(Fields *fields, size_t size) {
  if (size > fields->size) {
    *fields = (Fields){"", 0, true};
    return *fields;
  }
  Fields taken = {fields->data, size, false};
  fields->data += size;
  fields->size -= size;
  return taken;
}

static inline uint32_t fields_u32(Fields *fields) {
  uint32_t value = 0;
  Fields taken = fields_take(fields, sizeof value);
  if (!taken.broken) memcpy(&value, taken.data, sizeof value);
  return value;
}

static inline uint64_t fields_u64(Fields *fields) {
  uint64_t low = fields_u32(fields);
  return low | (uint64_t)fields_u32(fields) << 32;
}

static inline Fields fields_bytes(Fields *fields) {
  return fields_take(fields, fields_u32(fields));
}
