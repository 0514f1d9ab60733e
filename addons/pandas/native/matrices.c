#include "matrices.h"

#include <stdlib.h>
#include <string.h>

static char *at(Matrix matrix, int row, int column) {
  return matrix.data + row * matrix.row + column * matrix.column;
}

#define Number float
#define MATMUL matmul_float
#include "matrices.inc"

#define Number double
#define MATMUL matmul_double
#include "matrices.inc"
