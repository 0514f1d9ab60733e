// Reading the bytecode of QuickJS's regular expressions.
#pragma once

#include <stdint.h>
#include <string.h>

typedef enum {
#define DEF(name, size) RE_##name,
#include "libregexp-opcode.h"
#undef DEF
} Opcode;

// The header ends with the size of the code that follows it.
enum { BYTECODE_HEADER_SIZE = 8 };

// An unsigned operand of two or four bytes.
static inline uint32_t bytecode_number(const uint8_t *at, size_t size) {
  uint32_t number = 0;
  memcpy(&number, at, size);
  return number;
}

static inline size_t bytecode_size(const uint8_t *bytecode) {
  return bytecode_number(bytecode + BYTECODE_HEADER_SIZE - 4, 4);
}
