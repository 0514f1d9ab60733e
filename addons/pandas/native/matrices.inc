// matrices.c includes this for each Number, and calls it MATMUL.
bool MATMUL(Matrix left, Matrix right, Matrix out, int rows, int terms, int columns) {
  // A tile of sums stays in registers. Its columns of `right` are first laid side by side.
  enum { HEIGHT = 4, WIDTH = 32 / sizeof(Number), TERMS_MAX = 1 << 20 };
  typedef Number Row __attribute__((vector_size(32), aligned(8)));
  if (rows < HEIGHT || columns < 2 || terms < HEIGHT || terms > TERMS_MAX) return false;
  Row *strip = calloc((size_t)terms, sizeof *strip);
  if (!strip) return false;
  for (int column = 0; column < columns; column += WIDTH) {
    int width = columns - column < WIDTH ? columns - column : WIDTH;
    for (int k = 0; k < terms; k++)
      for (int j = 0; j < width; j++) strip[k][j] = *(Number *)at(right, k, column + j);
    for (int next = 0; next < rows; next += HEIGHT) {
      int row = next + HEIGHT > rows ? rows - HEIGHT : next;
      Row sums[HEIGHT] = {0};
      for (int k = 0; k < terms; k++)
        for (int i = 0; i < HEIGHT; i++) sums[i] += *(Number *)at(left, row + i, k) * strip[k];
      Number tile[HEIGHT][WIDTH];
      memcpy(tile, sums, sizeof tile);
      for (int i = 0; i < HEIGHT; i++)
        for (int j = 0; j < width; j++) *(Number *)at(out, row + i, column + j) = tile[i][j];
    }
  }
  free(strip);
  return true;
}
#undef Number
#undef MATMUL
