// The fields of abi/abi.h, in the guest's types.
#pragma once

#include "abi/fields.h"
#include "lib/base/buf.h"

static inline Str wire_read_bytes(Fields *fields) {
  Fields bytes = fields_bytes(fields);
  return (Str){bytes.data, bytes.size};
}
static inline Str wire_rest(const Fields *fields) { return (Str){fields->data, fields->size}; }

static inline void wire_u32(Buf *buf, uint32_t value) { buf_str(buf, (Str){(char *)&value, 4}); }
static inline void wire_u64(Buf *buf, uint64_t value) { buf_str(buf, (Str){(char *)&value, 8}); }
static inline void wire_bytes(Buf *buf, Str bytes) {
  wire_u32(buf, (uint32_t)bytes.len);
  buf_str(buf, bytes);
}
