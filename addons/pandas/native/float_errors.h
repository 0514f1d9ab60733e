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

// What x86-64 makes of a float that does not fit the signed integer that it goes through.
long long float_errors_out_of_range(double value, int size, int is_unsigned);

// WebAssembly would make 0 of NaN and of a negative number that is to be unsigned, and say nothing.
static inline long long float_errors_truncate(double value, int size, int is_unsigned) {
  double limit = size + is_unsigned <= 4 ? 0x1p31 : 0x1p63;
  if (value >= -limit && value < limit) return (long long)value;
  return float_errors_out_of_range(value, size, is_unsigned);
}

// Casts a float or a double to any real type.
#define FLOAT_ERRORS_CAST(Type, value)                                                             \
  ((Type)0.5 ? (Type)(value) : (Type)float_errors_truncate(value, sizeof(Type), (Type) - 1 > 0))

// For scalars of any type. Only floats and doubles are looked at.
#define FLOAT_ERRORS_REAL(value) _Generic((value), float: (value), double: (value), default: 0.0)
#define FLOAT_ERRORS_NOTE(first, second, result)                                                   \
  float_errors_note(FLOAT_ERRORS_REAL(first), FLOAT_ERRORS_REAL(second), FLOAT_ERRORS_REAL(result))

#ifdef __cplusplus
}
#endif
