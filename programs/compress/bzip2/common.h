// What libsais.h expects from the project that holds it.
#pragma once

#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;

#define RESTRICT restrict
#define bswap16 __builtin_bswap16
// WebAssembly cannot fetch ahead.
#define prefetch(address)
#define prefetchw(address)
