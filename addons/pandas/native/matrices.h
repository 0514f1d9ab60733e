// numpy without BLAS multiplies matrices one product at a time. patches/numpy calls these instead.
#pragma once

#include <stdbool.h>

// The steps from one row and from one column to the next are in bytes.
typedef struct {
  char *data;
  int row, column;
} Matrix;

// Each sum has its terms in numpy's order, and so the same rounding. These do nothing, and return
// false, if the matrices are too small to gain.
bool matmul_float(Matrix left, Matrix right, Matrix out, int rows, int terms, int columns);
bool matmul_double(Matrix left, Matrix right, Matrix out, int rows, int terms, int columns);
