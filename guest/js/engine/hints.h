// Hints to the compiler, for QuickJS and our additions to it.
#pragma once

// For what must be inlined although QuickJS is compiled for size.
#define ALWAYS_INLINE inline __attribute__((always_inline))

// The functions between these two are compiled for the least size.
#ifdef __wasm__
#define COLD_CODE_BEGIN                                                                            \
  _Pragma("clang attribute push(__attribute__((minsize)), apply_to = function)")
#define COLD_CODE_END _Pragma("clang attribute pop")
#else
#define COLD_CODE_BEGIN
#define COLD_CODE_END
#endif
