// WebAssembly has no floating-point flags, and numpy's warnings and `errstate` rest on them. These
// raise the flags that a result shows. patches/numpy calls them.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef void FloatLoop(char **operands, const long long *count, const long long *steps, void *data);

// Runs a ufunc's loop, whose one or two inputs and one output are all floats of `size` bytes.
void float_errors_run(FloatLoop *loop, char **operands, long long count, const long long *steps,
                      void *data, int inputs, int size);

void float_errors_note(double first, double second, double result);

// For scalars of any type. Only floats and doubles are looked at.
#define FLOAT_ERRORS_REAL(value) _Generic((value), float: (value), double: (value), default: 0.0)
#define FLOAT_ERRORS_NOTE(first, second, result)                                                   \
  float_errors_note(FLOAT_ERRORS_REAL(first), FLOAT_ERRORS_REAL(second), FLOAT_ERRORS_REAL(result))

#ifdef __cplusplus
}
#endif
