// Chooses the program by its name, and stands between upstream's programs and their libraries.
#include "zstd_command.h"

#include <bzlib.h>
#include <lzma.h>
#include <program.h>
#include <string.h>

enum { DICTIONARY_MAX = 8 << 20, ENCODE_UNITS = 16, DECODE_UNITS = 2 };

int xz_main(int argc, char **argv);
int bzip2_main(int argc, char **argv);
lzma_ret xz_code(lzma_stream *stream, lzma_action action);
lzma_bool xz_preset(lzma_options_lzma *options, uint32_t preset);
int bzip2_read(int *error, BZFILE *file, void *data, int size);
void bzip2_write(int *error, BZFILE *file, void *data, int size);

// xz gives it a few KiB at a time.
lzma_ret xz_code(lzma_stream *stream, lzma_action action) {
  size_t had = stream->avail_in, room = stream->avail_out;
  lzma_ret result = lzma_code(stream, action);
  program_work((int)((had - stream->avail_in) * ENCODE_UNITS + room - stream->avail_out));
  return result;
}

// Levels 7 to 9 only enlarge the dictionary, and 9 would take more memory than a sandbox has.
lzma_bool xz_preset(lzma_options_lzma *options, uint32_t preset) {
  lzma_bool failed = lzma_lzma_preset(options, preset);
  if (!failed && options->dict_size > DICTIONARY_MAX) options->dict_size = DICTIONARY_MAX;
  return failed;
}

int bzip2_read(int *error, BZFILE *file, void *data, int size) {
  program_work(size * DECODE_UNITS);
  return BZ2_bzRead(error, file, data, size);
}

void bzip2_write(int *error, BZFILE *file, void *data, int size) {
  program_work(size * ENCODE_UNITS);
  BZ2_bzWrite(error, file, data, size);
}

int main(int argc, char **argv) {
  if (strstr(argv[0], "zstd")) return zstd_main(argc, argv);
  return argv[0][0] == 'b' ? bzip2_main(argc, argv) : xz_main(argc, argv);
}
