// The zstd command, as version 1.5 behaves with no terminal.
#include "zstd_command.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <program.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { PIECE_SIZE = 128 << 10, LEVEL_MAX = 19, LONG_WINDOW = 27, MAGIC_SIZE = 4 };
enum { OPT_RM = 256, OPT_FAST, OPT_ULTRA, OPT_LONG, OPT_NO_CHECK, OPT_NO_SIZE, OPT_NO_EFFECT };

typedef enum { COMPRESS, DECOMPRESS, TEST } Action;

typedef struct {
  Action action;
  int level, window, verbosity;
  bool to_stdout, force, removes, recurses, ultra, no_check, no_size;
  const char *output;
  int shared_output; // the descriptor of -o, where it takes several inputs
  ZSTD_CCtx *compressor;
  ZSTD_DCtx *decompressor;
  char *in, *out;
} Zstd;

// One input on its way to its output.
typedef struct {
  const char *name;
  int from, to;
  struct stat stat;
  uint64_t read, written;
} Transfer;

static const char help[] = "Usage: zstd [OPTION]... [FILE]... [-o OUTPUT]\n"
                           "Compress or decompress files in the Zstandard format.\n\n"
                           "  -d, --decompress   decompress\n"
                           "  -t, --test         check compressed files\n"
                           "  -c, --stdout       write to standard output\n"
                           "  -o OUTPUT          write to this file\n"
                           "  -f, --force        overwrite files, and follow links\n"
                           "  -k, --keep         keep the inputs (default)\n"
                           "      --rm           remove the inputs\n"
                           "  -r                 take the files in folders\n"
                           "  -1 ... -19         the level, 3 by default; --ultra allows up to 22\n"
                           "      --fast[=N]     a level below 1\n"
                           "      --long[=N]     use a window of 2^N bytes\n"
                           "      --no-check     store no checksum\n"
                           "  -q, --quiet        print no summary\n";

static bool fail(const char *name, const char *why) {
  fprintf(stderr, "zstd: %s: %s\n", name, why);
  return false;
}

// Fills the buffer, unless the input ends.
static ssize_t read_piece(Zstd *zstd, Transfer *transfer) {
  ssize_t size = 0;
  for (ssize_t got = 1; got && size < PIECE_SIZE; size += got) {
    got = read(transfer->from, zstd->in + size, (size_t)(PIECE_SIZE - size));
    if (got < 0) return fail(transfer->name, strerror(errno)) - 1;
  }
  transfer->read += (uint64_t)size;
  return size;
}

static bool write_piece(Transfer *transfer, const char *data, size_t size) {
  transfer->written += size;
  program_work((int)size / 8 + 1);
  while (size && transfer->to >= 0) {
    ssize_t done = write(transfer->to, data, size);
    if (done < 0) return fail("Write error", strerror(errno));
    data += done;
    size -= (size_t)done;
  }
  return true;
}

static bool compress(Zstd *zstd, Transfer *transfer) {
  if (!zstd->compressor) zstd->compressor = ZSTD_createCCtx();
  ZSTD_CCtx *context = zstd->compressor;
  ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, zstd->level);
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, !zstd->no_check);
  ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, !zstd->no_size);
  ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, zstd->window != 0);
  size_t left = ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, zstd->window);
  if (ZSTD_isError(left)) return fail("--long", ZSTD_getErrorName(left));
  if (transfer->from && S_ISREG(transfer->stat.st_mode))
    ZSTD_CCtx_setPledgedSrcSize(context, (uint64_t)transfer->stat.st_size);
  for (ZSTD_EndDirective then = ZSTD_e_continue; then != ZSTD_e_end;) {
    ssize_t size = read_piece(zstd, transfer);
    if (size < 0) return false;
    // A stream's size is not stored, however short it is.
    if (size == 0) then = ZSTD_e_end;
    ZSTD_inBuffer in = {zstd->in, (size_t)size, 0};
    do {
      ZSTD_outBuffer out = {zstd->out, PIECE_SIZE, 0};
      left = ZSTD_compressStream2(context, &out, &in, then);
      if (ZSTD_isError(left)) return fail(transfer->name, ZSTD_getErrorName(left));
      if (!write_piece(transfer, zstd->out, out.pos)) return false;
    } while (then == ZSTD_e_end ? left : in.pos < in.size);
    program_work((int)size);
  }
  return true;
}

static bool starts_a_frame(const char *data, ssize_t size) {
  uint32_t magic = 0;
  if (size >= MAGIC_SIZE) memcpy(&magic, data, MAGIC_SIZE);
  return magic == ZSTD_MAGICNUMBER ||
         (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static bool pass_through(Zstd *zstd, Transfer *transfer, ssize_t size) {
  if (size > 1 && (memcmp(zstd->in, "\x1f\x8b", 2) == 0 || memcmp(zstd->in, "\xfd\x37", 2) == 0))
    return fail(transfer->name, "gzip and xz files are not read by zstd here: use zcat or xzcat");
  if (!zstd->force || transfer->to != STDOUT_FILENO)
    return fail(transfer->name, "unsupported format");
  while (size > 0 && write_piece(transfer, zstd->in, (size_t)size))
    size = read_piece(zstd, transfer);
  return size == 0;
}

static bool decompress(Zstd *zstd, Transfer *transfer) {
  ssize_t size = read_piece(zstd, transfer);
  if (size == 0) return fail(transfer->name, "unexpected end of file");
  if (size > 0 && !starts_a_frame(zstd->in, size)) return pass_through(zstd, transfer, size);
  if (!zstd->decompressor) zstd->decompressor = ZSTD_createDCtx();
  ZSTD_DCtx_reset(zstd->decompressor, ZSTD_reset_session_only);
  if (zstd->window > LONG_WINDOW)
    ZSTD_DCtx_setParameter(zstd->decompressor, ZSTD_d_windowLogMax, zstd->window);
  size_t left = 0;
  for (; size > 0; size = read_piece(zstd, transfer)) {
    ZSTD_inBuffer in = {zstd->in, (size_t)size, 0};
    for (bool is_full = false; in.pos < in.size || (is_full && left);) {
      ZSTD_outBuffer out = {zstd->out, PIECE_SIZE, 0};
      left = ZSTD_decompressStream(zstd->decompressor, &out, &in);
      if (ZSTD_isError(left)) return fail(transfer->name, ZSTD_getErrorName(left));
      if (!write_piece(transfer, zstd->out, out.pos)) return false;
      is_full = out.pos == out.size;
    }
  }
  return size == 0 && (!left || fail(transfer->name, "Read error (39) : premature end"));
}

// The result is the caller's. NULL after a message.
static char *name_output(const Zstd *zstd, const char *name) {
  if (zstd->output) return strdup(zstd->output);
  const char *dot = strrchr(name, '.'), *suffix = ".zst";
  size_t kept = strlen(name);
  if (zstd->action == DECOMPRESS) {
    bool is_tar = dot && strcmp(dot, ".tzst") == 0;
    if (!is_tar && (!dot || (strcmp(dot, ".zst") != 0 && strcmp(dot, ".zstd") != 0))) {
      fail(name, "unknown suffix (.zst/.tzst expected). Can't derive the output file name. "
                 "Specify it with -o dstFileName. Ignoring.");
      return NULL;
    }
    kept = (size_t)(dot - name);
    suffix = is_tar ? ".tar" : "";
  }
  char *output;
  return asprintf(&output, "%.*s%s", (int)kept, name, suffix) < 0 ? NULL : output;
}

static int open_output(const Zstd *zstd, const char *path, const struct stat *input) {
  struct stat old;
  if (stat(path, &old) == 0 && S_ISREG(old.st_mode)) {
    if (input && old.st_ino == input->st_ino)
      return fail(path, "Refusing to open an output file which will overwrite the input file") - 1;
    if (!zstd->force) return fail(path, "already exists; not overwritten") - 1;
    unlink(path);
  }
  int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  if (fd < 0) fail(path, strerror(errno));
  return fd;
}

static bool convert(Zstd *zstd, Transfer *transfer) {
  return zstd->action == COMPRESS ? compress(zstd, transfer) : decompress(zstd, transfer);
}

static void summarise(const Zstd *zstd, const Transfer *transfer, const char *path) {
  if (zstd->verbosity < 0) return;
  unsigned long long read = transfer->read, written = transfer->written;
  if (zstd->action == COMPRESS)
    fprintf(stderr, "%-20s :%6.2f%%   (%6llu B => %6llu B, %s)\n", transfer->name,
            read ? 100.0 * (double)written / (double)read : 0, read, written, path);
  else
    fprintf(stderr, "%-20s: %llu bytes\n", transfer->name, written);
}

static bool convert_to_file(Zstd *zstd, Transfer *transfer) {
  char *path = name_output(zstd, transfer->name);
  transfer->to = path ? open_output(zstd, path, &transfer->stat) : -1;
  struct stat made;
  bool is_file = fstat(transfer->to, &made) == 0 && S_ISREG(made.st_mode);
  bool done = transfer->to >= 0 && convert(zstd, transfer);
  if (done && is_file && transfer->from && S_ISREG(transfer->stat.st_mode)) {
    fchmod(transfer->to, transfer->stat.st_mode & 0777);
    futimens(transfer->to, (struct timespec[]){transfer->stat.st_atim, transfer->stat.st_mtim});
  }
  if (transfer->to >= 0) close(transfer->to);
  if (done) summarise(zstd, transfer, path);
  if (!done && is_file && path) unlink(path);
  if (done && is_file && zstd->removes && transfer->from && unlink(transfer->name))
    done = fail(transfer->name, strerror(errno));
  free(path);
  return done;
}

static bool take(Zstd *zstd, const char *name);

// The longest path caps the depth.
static bool take_folder(Zstd *zstd, const char *folder) {
  struct dirent **entries;
  int count = scandir(folder, &entries, NULL, alphasort);
  if (count < 0) return fail(folder, strerror(errno));
  bool done = true;
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    char *path;
    if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
        asprintf(&path, "%s/%s", folder, name) >= 0) {
      done &= take(zstd, path);
      free(path);
    }
    free(entries[i]);
  }
  free((void *)entries);
  return done;
}

static bool take(Zstd *zstd, const char *name) {
  bool is_stdin = strcmp(name, "-") == 0;
  Transfer transfer = {.name = is_stdin ? "/*stdin*\\" : name};
  struct stat *info = &transfer.stat;
  if (is_stdin ? fstat(0, info) : zstd->force ? stat(name, info) : lstat(name, info))
    return fail(name, strerror(errno));
  if (S_ISLNK(info->st_mode)) return fail(name, "is a symbolic link, ignoring: use -f");
  if (S_ISDIR(info->st_mode))
    return zstd->recurses ? take_folder(zstd, name) : fail(name, "is a directory -- ignored");
  if (!is_stdin && (transfer.from = open(name, O_RDONLY)) < 0) return fail(name, strerror(errno));
  bool prints = zstd->to_stdout || (is_stdin && !zstd->output);
  transfer.to = zstd->action == TEST ? -1 : prints ? STDOUT_FILENO : zstd->shared_output;
  bool done = transfer.to ? convert(zstd, &transfer) : convert_to_file(zstd, &transfer);
  if (done && zstd->action == TEST) summarise(zstd, &transfer, NULL);
  if (!is_stdin) close(transfer.from);
  return done;
}

static int number_of(const char *text) {
  char *end;
  long number = strtol(text, &end, 10);
  if (isdigit(text[0]) && !*end) return number < INT_MAX ? (int)number : INT_MAX;
  exit(!fail(text, "Incorrect parameter: a number is needed"));
}

static void parse_options(Zstd *zstd, int argc, char **argv) {
  static const struct option names[] = {{"compress", 0, 0, 'z'},
                                        {"decompress", 0, 0, 'd'},
                                        {"uncompress", 0, 0, 'd'},
                                        {"test", 0, 0, 't'},
                                        {"stdout", 0, 0, 'c'},
                                        {"force", 0, 0, 'f'},
                                        {"keep", 0, 0, 'k'},
                                        {"quiet", 0, 0, 'q'},
                                        {"verbose", 0, 0, 'v'},
                                        {"threads", 1, 0, 'T'},
                                        {"help", 0, 0, 'h'},
                                        {"version", 0, 0, 'V'},
                                        {"check", 0, 0, 'C'},
                                        {"rm", 0, 0, OPT_RM},
                                        {"fast", 2, 0, OPT_FAST},
                                        {"ultra", 0, 0, OPT_ULTRA},
                                        {"long", 2, 0, OPT_LONG},
                                        {"no-check", 0, 0, OPT_NO_CHECK},
                                        {"no-content-size", 0, 0, OPT_NO_SIZE},
                                        {"no-progress", 0, 0, OPT_NO_EFFECT},
                                        {"single-thread", 0, 0, OPT_NO_EFFECT},
                                        {0}};
  // A level's digits come one by one.
  for (int letter, previous = 0;
       (letter = getopt_long(argc, argv, "0123456789zdtcfkqvrhHVCo:T:", names, NULL)) >= 0;
       previous = letter) {
    switch (letter) {
    case 'z': zstd->action = COMPRESS; break;
    case 'd': zstd->action = DECOMPRESS; break;
    case 't': zstd->action = TEST; break;
    case 'c': zstd->to_stdout = true; break;
    case 'f': zstd->force = true; break;
    case 'k': zstd->removes = false; break;
    case 'q': zstd->verbosity--; break;
    case 'v': zstd->verbosity++; break;
    case 'r': zstd->recurses = true; break;
    case 'C': zstd->no_check = false; break;
    case 'T': number_of(optarg); break;
    case 'o':
      zstd->output = optarg;
      zstd->to_stdout = false;
      break;
    case OPT_RM: zstd->removes = true; break;
    case OPT_FAST: zstd->level = optarg ? -number_of(optarg) : -1; break;
    case OPT_ULTRA: zstd->ultra = true; break;
    case OPT_LONG: zstd->window = optarg ? number_of(optarg) : LONG_WINDOW; break;
    case OPT_NO_CHECK: zstd->no_check = true; break;
    case OPT_NO_SIZE: zstd->no_size = true; break;
    case OPT_NO_EFFECT: break;
    case 'h':
    case 'H': exit(fputs(help, stdout) < 0);
    case 'V': exit(puts("*** Zstandard CLI (32-bit) v" ZSTD_VERSION_STRING " ***") < 0);
    case '?': exit(!fail("that option is unknown, or not supported here", "see 'zstd --help'"));
    default:
      if (previous < '0' || previous > '9') zstd->level = 0;
      if (zstd->level <= ZSTD_maxCLevel()) zstd->level = zstd->level * 10 + letter - '0';
    }
  }
}

int zstd_main(int argc, char **argv) {
  static char in[PIECE_SIZE], out[PIECE_SIZE];
  Zstd zstd = {.level = ZSTD_CLEVEL_DEFAULT, .in = in, .out = out};
  if (strcmp(argv[0], "zstd") != 0) zstd.action = DECOMPRESS;
  zstd.to_stdout = zstd.force = strcmp(argv[0], "zstdcat") == 0;
  parse_options(&zstd, argc, argv);
  if (zstd.level > LEVEL_MAX && !zstd.ultra) zstd.level = LEVEL_MAX;
  if (optind == argc) return !take(&zstd, "-");
  if (zstd.output && !zstd.to_stdout && (argc - optind > 1 || zstd.recurses)) {
    if (!zstd.force) return !fail(zstd.output, "several inputs would be joined in it: use -f");
    zstd.shared_output = open_output(&zstd, zstd.output, NULL);
    if (zstd.shared_output < 0) return 1;
  }
  bool done = true;
  for (int i = optind; i < argc; i++) done &= take(&zstd, argv[i]);
  return !done;
}
