// These are programs/compress.
#include "kernel/process/process.h"

#define COMPRESSOR(name, summary)                                                                  \
  const Command cmd_##name = PROGRAM_COMMAND(#name, "compress", "[OPTION]... [FILE]...", summary)

COMPRESSOR(xz, "Compress files as .xz");
COMPRESSOR(unxz, "Decompress .xz files");
COMPRESSOR(xzcat, "Print .xz files");
COMPRESSOR(bzip2, "Compress files as .bz2");
COMPRESSOR(bunzip2, "Decompress .bz2 files");
COMPRESSOR(bzcat, "Print .bz2 files");
COMPRESSOR(zstd, "Compress files as .zst");
COMPRESSOR(unzstd, "Decompress .zst files");
COMPRESSOR(zstdcat, "Print .zst files");
