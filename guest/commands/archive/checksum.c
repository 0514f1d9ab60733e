// md5sum, the SHA sums and cksum.
#include "commands/archive/checksum.h"

#include "lib/text/quote.h"

#include <inttypes.h>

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
  state->text.heap = state->listed_path.heap = &task->heap;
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

const char *checksum_tag(DigestKind kind) {
  static const char *const tags[] = {"MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512"};
  return tags[kind];
}

void checksum_append_name(Buf *out, const char *name, bool escaped) {
  for (; escaped && *name; name++) {
    if (*name == '\n')
      buf_text(out, "\\n");
    else if (*name == '\r')
      buf_text(out, "\\r");
    else if (*name == '\\')
      buf_text(out, "\\\\");
    else
      buf_byte(out, *name);
  }
  buf_text(out, name);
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
    buf_printf(out, "%s (", checksum_tag(state->kind));
    checksum_append_name(out, name, escaped);
    buf_text(out, ") = ");
    append_sum(out, &state->digest);
  } else {
    append_sum(out, &state->digest);
    buf_text(out, state->binary ? " *" : "  ");
    checksum_append_name(out, name, escaped);
  }
  out_byte(task, state->zero ? '\0' : '\n');
}

static Flow close_input(Task *task) {
  State *state = task->state;
  if (state->broken) return FLOW_ON;
  if (state->check) {
    vec_push(&task->heap, &state->lists, (SumList){task->feed->path, buf_view(&state->text)});
    state->text = (Buf){.heap = &task->heap};
  } else {
    print_sum(task, state);
  }
  return FLOW_ON;
}

#define SHARED_FIELDS                                                                              \
  .usage = "[OPTION]... [FILE]...", .state_size = sizeof(State), .unreadable = unreadable,         \
  .open = open_input, .block = block, .close = close_input, .generate = checksum_check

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
