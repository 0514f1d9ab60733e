// libFuzzer's two entry points, and for a build without it a main that runs each file named.
#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  const char *target = getenv("FUZZ_TARGET");
  REQUIRE(target);
  fuzz_begin(target);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_one((const char *)data, size);
  return 0;
}

#ifndef WITH_LIBFUZZER
static void run_file(const char *path) {
  (void)fprintf(stderr, "Running: %s\n", path);
  FILE *file = fopen(path, "rb");
  REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
  size_t size = (size_t)ftell(file);
  // No larger than the input, so that a read past its end is seen.
  uint8_t *data = malloc(size);
  REQUIRE(fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, size, file) == size);
  (void)fclose(file);
  LLVMFuzzerTestOneInput(data, size);
  free(data);
}

int main(int argc, char **argv) {
  LLVMFuzzerInitialize(&argc, &argv);
  for (int i = 1; i < argc; i++) run_file(argv[i]);
  return 0;
}
#endif
