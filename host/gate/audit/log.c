// The audit log's hash chain. docs/formats.md has the format, and the caller keeps the file.
#include "base/text.h"

#include "crypto_hash_sha256.h"

#define OPENING "{\"version\":1,"
#define BEFORE_PREVIOUS ",\"previous\":\""
#define BEFORE_HASH ",\"hash\":\""
#define CLOSING "\"}"

enum {
  // From the end of a line, without its newline.
  UNHASHED_SIZE = sizeof BEFORE_HASH - 1 + AMLA_HASH_DIGITS + sizeof CLOSING - 1,
  ENDING_SIZE = sizeof BEFORE_PREVIOUS - 1 + AMLA_HASH_DIGITS + 1 + UNHASHED_SIZE
};

static const char no_hash[] = "0000000000000000000000000000000000000000000000000000000000000000";

typedef struct {
  const char *previous, *hash;
} Ending;

static bool take_text(AmlaBytes *rest, AmlaBytes text) {
  if (!bytes_start(*rest, text)) return false;
  *rest = bytes_drop(*rest, text.size);
  return true;
}

static bool take_hash(AmlaBytes *rest, const char **hash) {
  *hash = rest->data;
  for (size_t at = 0; at < AMLA_HASH_DIGITS; at++)
    if (!rest->data[at] || !strchr("0123456789abcdef", rest->data[at])) return false;
  *rest = bytes_drop(*rest, AMLA_HASH_DIGITS);
  return true;
}

// `line` is without its newline.
static bool read_ending(AmlaBytes line, Ending *ending) {
  if (line.size < ENDING_SIZE) return false;
  AmlaBytes rest = bytes_drop(line, line.size - ENDING_SIZE);
  return take_text(&rest, BYTES(BEFORE_PREVIOUS)) && take_hash(&rest, &ending->previous) &&
         take_text(&rest, BYTES("\"" BEFORE_HASH)) && take_hash(&rest, &ending->hash) &&
         take_text(&rest, BYTES(CLOSING));
}

static AmlaBytes all_but_last(AmlaBytes bytes) {
  return (AmlaBytes){bytes.data, bytes.size - (bytes.size > 0)};
}

// Whether what follows a log's last newline could be an entry whose writer was killed. A whole
// entry with another byte in place of its newline could not.
static bool is_torn(AmlaBytes rest) {
  return (bytes_start(rest, BYTES(OPENING)) || bytes_start(BYTES(OPENING), rest)) &&
         !read_ending(all_but_last(rest), &(Ending){0});
}

static void write_hash(Text *out, AmlaBytes hashed) {
  uint8_t digest[crypto_hash_sha256_BYTES];
  crypto_hash_sha256(digest, (const uint8_t *)hashed.data, hashed.size);
  text_hex(out, digest, sizeof digest);
}

AmlaBytes amla_log_append(AmlaBytes tail, bool is_whole, AmlaBytes entry, size_t *torn,
                          AmlaError *error) {
  AmlaBytes lines = tail;
  while (lines.size && lines.data[lines.size - 1] != '\n') lines.size--;
  *torn = tail.size - lines.size;
  if (!is_whole && lines.size <= ENDING_SIZE) {
    fail(error, AMLA_ERROR_STATE, "more of the log's end is needed");
    return (AmlaBytes){0};
  }
  Ending last = {.hash = no_hash};
  if ((lines.size && !read_ending(all_but_last(lines), &last)) ||
      !is_torn(bytes_drop(tail, lines.size))) {
    fail(error, AMLA_ERROR_INVALID, "the file is not an audit log, or its end is damaged");
    return (AmlaBytes){0};
  }
  Text line = {0};
  text_reserve(&line, sizeof OPENING + entry.size + ENDING_SIZE);
  if (entry.size < 2) return text_view(&line);
  text_put(&line, OPENING);
  text_bytes(&line, all_but_last(bytes_drop(entry, 1)));
  text_printf(&line, BEFORE_PREVIOUS "%.*s\"", AMLA_HASH_DIGITS, last.hash);
  size_t hashed = line.size;
  text_put(&line, BEFORE_HASH);
  write_hash(&line, (AmlaBytes){line.data, hashed});
  text_put(&line, CLOSING "\n");
  return text_view(&line);
}

static bool has_hash(AmlaBytes line, const char *hash) {
  Text digest = {0};
  write_hash(&digest, (AmlaBytes){line.data, line.size - UNHASHED_SIZE});
  bool is_same = memcmp(digest.data, hash, AMLA_HASH_DIGITS) == 0;
  text_free(&digest);
  return is_same;
}

// NULL if the line is sound.
static const char *find_problem(AmlaBytes line, const char *head, Ending *ending) {
  bool is_ended = line.size && line.data[line.size - 1] == '\n';
  line = all_but_last(line);
  if (bytes_start(line, BYTES("\xEF\xBB\xBF")) || (line.size && line.data[line.size - 1] == '\r'))
    return "has been changed: something saved the log again, with a BOM or CRLF";
  if (!bytes_start(line, BYTES(OPENING)))
    return "is not an entry of format 1, which is the one that this release reads";
  if (!is_ended || !read_ending(line, ending) || !has_hash(line, ending->hash))
    return "has been changed";
  if (memcmp(ending->previous, head, AMLA_HASH_DIGITS) != 0)
    return "does not follow the line before it";
  return NULL;
}

bool amla_log_verify(AmlaLogReader *reader, AmlaBytes line, AmlaError *error) {
  if (!reader->head[0]) memcpy(reader->head, no_hash, sizeof no_hash);
  reader->is_torn = (!line.size || line.data[line.size - 1] != '\n') && is_torn(line);
  if (reader->is_torn) return true;
  Ending ending;
  const char *problem = find_problem(line, reader->head, &ending);
  reader->lines++;
  if (problem)
    return fail(error, AMLA_ERROR_INVALID, "line %llu %s", (unsigned long long)reader->lines,
                problem);
  memcpy(reader->head, ending.hash, AMLA_HASH_DIGITS);
  return true;
}
