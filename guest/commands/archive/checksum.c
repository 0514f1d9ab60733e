// md5sum, the SHA sums and cksum.
#include "kernel/command.h"
#include "lib/digest.h"
#include "lib/quote.h"

#include <inttypes.h>

typedef enum { REPORT_NORMAL, REPORT_WARN, REPORT_QUIET, REPORT_STATUS } Report;

static const char *const tags[] = {"MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512"};

typedef struct {
  DigestKind kind;
  const char *algorithm;
  bool is_crc, any_kind, by_length, check, zero, strict, ignore_missing;
  int binary, tagged;
  Report report;

  // The input being read.
  bool broken;
  Digest digest;
  uint32_t crc;
  uint64_t size;
  int64_t line_number, well_formed, malformed, unreadable, mismatched, matched;
  Buf text;
} State;

#define SHARED_OPTIONS                                                                             \
  OPT_FLAG('c', "check", check, "read sums from the files, and check them"),                       \
      OPT_CHOICE(0, "tag", tagged, true, "print sums as NAME (FILE) = SUM"),                       \
      OPT_FLAG('z', "zero", zero, "end lines with NUL, and do not escape names"),                  \
      OPT_FLAG(0, "ignore-missing", ignore_missing, "with -c, skip files that are missing"),       \
      OPT_CHOICE(0, "quiet", report, REPORT_QUIET, "with -c, do not print OK"),                    \
      OPT_CHOICE(0, "status", report, REPORT_STATUS, "with -c, only set the status"),              \
      OPT_FLAG(0, "strict", strict, "with -c, fail on malformed lines"),                           \
      OPT_CHOICE('w', "warn", report, REPORT_WARN, "with -c, report malformed lines")

static const Option options[] = {OPT_CHOICE('b', "binary", binary, true, "mark names with *"),
                                 OPT_CHOICE('t', "text", binary, false, "do not mark them"),
                                 SHARED_OPTIONS,
                                 {0}};

static const Option cksum_options[] = {
    OPT_TEXT('a', "algorithm", "TYPE", algorithm,
             "crc, md5, sha1, sha224, sha256, sha384 or sha512"),
    OPT_CHOICE(0, "untagged", tagged, false, "print sums as SUM  FILE"),
    SHARED_OPTIONS,
    {0}};

static const Option shasum_options[] = {
    OPT_TEXT('a', "algorithm", "BITS", algorithm, "1 (default), 224, 256, 384 or 512"),
    OPT_CHOICE('b', "binary", binary, true, "mark names with *"),
    SHARED_OPTIONS,
    {0}};

static Flow start(Task *task) {
  State *state = task->state;
  state->text.heap = &task->heap;
  if (!state->check && (state->report || state->strict || state->ignore_missing)) {
    return command_usage_error(task, "that option is meaningful only when verifying checksums");
  }
  if (state->check && state->zero) {
    return command_usage_error(task, "the --zero option is not supported when verifying checksums");
  }
  return FLOW_ON;
}

static void init_cksum(Task *task) { ((State *)task->state)->tagged = true; }

static Flow start_cksum(Task *task) {
  State *state = task->state;
  state->any_kind = state->check && !state->algorithm;
  state->is_crc = !state->any_kind && (!state->algorithm || strcmp(state->algorithm, "crc") == 0);
  if (state->is_crc && state->check)
    return command_error(task, 1, "--check is not supported with --algorithm=crc");
  if (!state->is_crc && state->algorithm &&
      !digest_find(str_from(state->algorithm), &state->kind)) {
    return command_usage_error(task, "algorithm '%s' is unknown, or not supported here",
                               state->algorithm);
  }
  return start(task);
}

static Flow start_shasum(Task *task) {
  State *state = task->state;
  Buf name = {.heap = &task->heap};
  buf_printf(&name, "sha%s", state->algorithm ? state->algorithm : "1");
  state->any_kind = state->by_length = state->check;
  if (digest_find(buf_view(&name), &state->kind)) return start(task);
  return command_usage_error(task, "Unrecognized algorithm");
}

static Flow unreadable(Task *task, const char *path, Err err) {
  ((State *)task->state)->broken = true;
  command_error(task, 1, "%s: %s", quoted_name_if_needed(&task->heap, path), err_text(err));
  return FLOW_NEXT;
}

static Flow open_input(Task *task) {
  State *state = task->state;
  state->broken = false;
  state->size = state->crc = 0;
  state->text.len = 0;
  if (!state->is_crc) digest_init(&state->digest, state->kind);
  return FLOW_ON;
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  state->size += data.len;
  if (state->check) {
    buf_str(&state->text, data);
  } else if (state->is_crc) {
    state->crc = digest_cksum(state->crc, data);
  } else {
    digest_update(&state->digest, data);
  }
  return FLOW_ON;
}

static void append_sum(Buf *out, const Digest *digest) {
  uint8_t sum[DIGEST_SIZE_MAX];
  buf_hex(out, (Str){(const char *)sum, digest_finish(digest, sum)});
}

static void append_name(Buf *out, const char *name, bool escaped) {
  for (; *name; name++) {
    if (escaped && *name == '\n')
      buf_text(out, "\\n");
    else if (escaped && *name == '\r')
      buf_text(out, "\\r");
    else if (escaped && *name == '\\')
      buf_text(out, "\\\\");
    else
      buf_byte(out, *name);
  }
}

static void print_sum(Task *task, State *state) {
  Buf *out = &task->out;
  const char *name = task->feed->path;
  bool escaped = !state->zero && !state->is_crc && strpbrk(name, "\\\n\r");
  if (escaped) buf_byte(out, '\\');
  if (state->is_crc) {
    for (uint64_t size = state->size; size; size >>= 8) {
      state->crc = digest_cksum(state->crc, (Str){&(char){(char)size}, 1});
    }
    buf_printf(out, "%" PRIu32 " %" PRIu64, ~state->crc, state->size);
    if (task->argc) buf_printf(out, " %s", name);
  } else if (state->tagged) {
    buf_printf(out, "%s (", tags[state->kind]);
    append_name(out, name, escaped);
    buf_text(out, ") = ");
    append_sum(out, &state->digest);
  } else {
    append_sum(out, &state->digest);
    buf_text(out, state->binary ? " *" : "  ");
    append_name(out, name, escaped);
  }
  out_byte(task, state->zero ? '\0' : '\n');
}

// NAME (FILE) = SUM
static bool parse_tagged(State *state, Str line, Str *sum, Str *name) {
  const char *opening = str_find(line, STR("("));
  const char *closing = str_find_last(line, ')');
  DigestKind kind;
  if (!opening || !closing || closing < opening) return false;
  if (!digest_find(str_trim(str_span(line.data, opening)), &kind)) return false;
  Str rest = str_trim(str_span(closing + 1, line.data + line.len));
  if (!str_starts(rest, STR("=")) || (kind != state->kind && !state->any_kind)) return false;
  state->kind = kind;
  *name = str_span(opening + 1, closing);
  *sum = str_trim(str_drop(rest, 1));
  return true;
}

// SUM  FILE, or SUM *FILE
static bool parse_plain(State *state, Str line, Str *sum, Str *name) {
  for (DigestKind kind = DIGEST_SHA1; state->by_length && kind <= DIGEST_SHA512; kind++) {
    if (str_find(line, STR(" ")) == line.data + 2 * digest_size(kind)) state->kind = kind;
  }
  if (state->any_kind && !state->by_length) return false;
  *sum = str_take(line, 2 * digest_size(state->kind));
  if (line.len < sum->len + 2 || !ascii_is_blank(line.data[sum->len])) return false;
  *name = str_drop(line, sum->len + 1);
  if (name->len > 1 && (name->data[0] == ' ' || name->data[0] == '*')) *name = str_drop(*name, 1);
  return true;
}

static bool parse_line(State *state, Str line, Str *sum, Buf *path) {
  while (line.len && ascii_is_blank(line.data[0])) line = str_drop(line, 1);
  bool escaped = str_starts(line, STR("\\"));
  line = str_drop(line, escaped);
  Str name;
  if (!parse_tagged(state, line, sum, &name) && !parse_plain(state, line, sum, &name)) return false;
  for (size_t i = 0; i < sum->len; i++) {
    if (ascii_hex_value(sum->data[i]) < 0) return false;
  }
  for (size_t i = 0; i < name.len; i++) {
    char byte = name.data[i];
    if (escaped && byte == '\\' && ++i < name.len) {
      byte = name.data[i];
      if (byte == 'n' || byte == 'r') byte = byte == 'n' ? '\n' : '\r';
    }
    buf_byte(path, byte);
  }
  return sum->len == 2 * digest_size(state->kind);
}

static bool has_sum(const State *state, Str contents, Str expected) {
  Digest digest;
  uint8_t sum[DIGEST_SIZE_MAX];
  digest_init(&digest, state->kind);
  digest_update(&digest, contents);
  size_t size = digest_finish(&digest, sum);
  for (size_t i = 0; i < size; i++) {
    if (sum[i] !=
        ascii_hex_value(expected.data[2 * i]) * 16 + ascii_hex_value(expected.data[2 * i + 1])) {
      return false;
    }
  }
  return true;
}

static void check_file(Task *task, State *state, const char *path, Str sum) {
  Str contents;
  Err err = vfs_read(&task->place, path, &contents);
  if (err == ERR_NOENT && state->ignore_missing) return;
  const char *verdict = "OK";
  if (err) {
    command_error(task, 1, "%s: %s", quoted_name_if_needed(&task->heap, path), err_text(err));
    state->unreadable++;
    verdict = "FAILED open or read";
  } else if (has_sum(state, contents, sum)) {
    state->matched++;
    if (state->report == REPORT_QUIET) return;
  } else {
    state->mismatched++;
    verdict = "FAILED";
  }
  if (state->report == REPORT_STATUS) return;
  bool escaped = strchr(path, '\n');
  if (escaped) buf_byte(&task->out, '\\');
  append_name(&task->out, path, escaped);
  out_printf(task, ": %s\n", verdict);
}

static void warn_of(Task *task, int64_t count, const char *one, const char *many,
                    const char *what) {
  if (count)
    command_error(task, 0, "WARNING: %" PRId64 " %s %s", count, count == 1 ? one : many, what);
}

static void check_list(Task *task, State *state) {
  const char *list = strcmp(task->feed->path, "-") == 0 ? "'standard input'" : task->feed->path;
  state->line_number = state->well_formed = state->malformed = 0;
  state->unreadable = state->mismatched = state->matched = 0;
  Buf path = {.heap = &task->heap};
  for (Str rest = buf_view(&state->text), line, sum;
       str_split(&rest, '\n', &line) && !work_interrupted(20);) {
    state->line_number++;
    line.len -= str_ends(line, STR("\r"));
    if (line.len == 0 || line.data[0] == '#') continue;
    path.len = 0;
    if (parse_line(state, line, &sum, &path)) {
      state->well_formed++;
      check_file(task, state, buf_cstr(&path), sum);
      continue;
    }
    state->malformed++;
    if (state->report != REPORT_WARN) continue;
    command_error(task, 0, "%s: %" PRId64 ": improperly formatted %s checksum line", list,
                  state->line_number, tags[state->kind]);
  }
  if (state->mismatched || !state->matched || (state->strict && state->malformed)) task->status = 1;
  if (!state->well_formed) {
    command_error(task, 1, "%s: no properly formatted checksum lines found", list);
  } else if (state->report != REPORT_STATUS) {
    warn_of(task, state->malformed, "line is", "lines are", "improperly formatted");
    warn_of(task, state->unreadable, "listed file", "listed files", "could not be read");
    warn_of(task, state->mismatched, "computed checksum", "computed checksums", "did NOT match");
    if (state->ignore_missing && !state->matched)
      command_error(task, 1, "%s: no file was verified", list);
  }
}

static Flow close_input(Task *task) {
  State *state = task->state;
  if (state->broken) return FLOW_ON;
  if (state->check)
    check_list(task, state);
  else
    print_sum(task, state);
  return FLOW_ON;
}

#define SHARED_FIELDS                                                                              \
  .usage = "[OPTION]... [FILE]...", .state_size = sizeof(State), .unreadable = unreadable,         \
  .open = open_input, .block = block, .close = close_input

#define CHECKSUM(command, digest_kind, title)                                                      \
  static void init_##command(Task *task) { ((State *)task->state)->kind = digest_kind; }           \
  const Command cmd_##command = {.name = #command,                                                 \
                                 .summary = "Print or check " title " sums",                       \
                                 .options = options,                                               \
                                 .init = init_##command,                                           \
                                 .start = start,                                                   \
                                 SHARED_FIELDS}

CHECKSUM(md5sum, DIGEST_MD5, "MD5");
CHECKSUM(sha1sum, DIGEST_SHA1, "SHA-1");
CHECKSUM(sha224sum, DIGEST_SHA224, "SHA-224");
CHECKSUM(sha256sum, DIGEST_SHA256, "SHA-256");
CHECKSUM(sha384sum, DIGEST_SHA384, "SHA-384");
CHECKSUM(sha512sum, DIGEST_SHA512, "SHA-512");

const Command cmd_cksum = {.name = "cksum",
                           .summary = "Print a CRC and the size, or another sum",
                           .options = cksum_options,
                           .init = init_cksum,
                           .start = start_cksum,
                           SHARED_FIELDS};

const Command cmd_shasum = {.name = "shasum",
                            .summary = "Print or check SHA sums",
                            .options = shasum_options,
                            .start = start_shasum,
                            SHARED_FIELDS};
