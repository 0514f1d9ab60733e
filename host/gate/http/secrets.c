// Finding the operator's secrets in what a server sends back, as an error page or an echo may.
#include "gate/http/http.h"

#define REPLACEMENT "[redacted]"

// A shorter text would be found by chance, and taking it out would spoil the data.
enum { CREDENTIAL_SIZE_MIN = 4, SECRET_SIZE_MIN = 8, BASE64_SIZE_MIN = 10 };

static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static bool has_word(AmlaBytes name, const char *words) {
  for (AmlaBytes rest = bytes_from(words), word; bytes_split(&rest, ' ', &word);)
    if (bytes_contain(name, word)) return true;
  return false;
}

static void add(Text *secrets, AmlaBytes secret, size_t size_least) {
  if (secret.size < size_least || memchr(secret.data, 0, secret.size)) return;
  for (AmlaBytes rest = text_view(secrets), known; bytes_split(&rest, '\0', &known);)
    if (bytes_equal(known, secret)) return;
  text_bytes(secrets, secret);
  text_char(secrets, '\0');
}

// The digits that the secret alone decides, when `skipped` of its bits share one with other data.
static void add_base64(Text *secrets, AmlaBytes secret, size_t skipped) {
  Text digits = {0};
  for (size_t bit = skipped; bit + 6 <= secret.size * 8; bit += 6) {
    size_t at = bit / 8;
    unsigned pair = (unsigned)(uint8_t)secret.data[at] << 8 |
                    (at + 1 < secret.size ? (uint8_t)secret.data[at + 1] : 0);
    text_char(&digits, BASE64[pair >> (10 - bit % 8) & 63]);
  }
  add(secrets, text_view(&digits), BASE64_SIZE_MIN);
  text_free(&digits);
}

static void add_forms(Text *secrets, AmlaBytes secret, size_t size_least) {
  add(secrets, secret, size_least);
  for (size_t skipped = 0; skipped < 6; skipped += 2) add_base64(secrets, secret, skipped);
}

// The password, or the user's name where a key stands in its place.
static void add_basic(Text *secrets, AmlaBytes digits) {
  Text decoded = {0};
  unsigned bits = 0, count = 0;
  for (const char *digit; digits.size && (digit = strchr(BASE64, *digits.data));) {
    bits = bits << 6 | (unsigned)(digit - BASE64);
    if ((count += 6) >= 8) text_char(&decoded, (char)(bits >> (count -= 8)));
    digits = bytes_drop(digits, 1);
  }
  AmlaBytes password = text_view(&decoded), user;
  if (bytes_split(&password, ':', &user))
    add_forms(secrets, password.size < CREDENTIAL_SIZE_MIN ? user : password, CREDENTIAL_SIZE_MIN);
  text_free(&decoded);
}

static void add_parts(Text *secrets, AmlaBytes name, AmlaBytes value) {
  AmlaBytes part, scheme;
  if (bytes_are(name, "cookie")) {
    for (AmlaBytes key; bytes_split(&value, ';', &part);)
      if (bytes_split(&part, '=', &key)) add_forms(secrets, part, SECRET_SIZE_MIN);
  } else if (bytes_split(&value, ' ', &scheme) && value.size) {
    add_forms(secrets, value, CREDENTIAL_SIZE_MIN);
    if (http_name_is_among(scheme, " basic ")) add_basic(secrets, value);
  }
}

void http_note_secrets(Text *secrets, AmlaBytes name, AmlaBytes value) {
  // Servers drop the blanks around a value.
  while (bytes_start(value, BYTES(" "))) value = bytes_drop(value, 1);
  while (bytes_end(value, BYTES(" "))) value.size--;
  Text lower = {0};
  text_lower(&lower, name);
  name = text_view(&lower);
  if (has_word(name, "auth cookie credential key pass secret session signature token")) {
    add_forms(secrets, value, CREDENTIAL_SIZE_MIN);
    add_parts(secrets, name, value);
  } else if (!has_word(name, "accept cache-control content- origin prefer referer user-agent "
                             "version")) {
    add_forms(secrets, value, SECRET_SIZE_MIN);
  }
  text_free(&lower);
}

static bool has_hex(AmlaBytes data, AmlaBytes lead, char byte) {
  static const char digits[] = "0123456789abcdef";
  return data.size >= lead.size + 2 && bytes_start(data, lead) &&
         byte_lower(data.data[lead.size]) == digits[(uint8_t)byte >> 4] &&
         byte_lower(data.data[lead.size + 1]) == digits[byte & 15];
}

// How many bytes spell `byte` at the start of the data, as a URL, JSON or HTML may write it.
static size_t spelled_size(AmlaBytes data, char byte) {
  if (!data.size) return 0;
  switch (data.data[0]) {
  case '%':
    if (has_hex(data, BYTES("%"), byte)) return 3;
    break;
  case '\\':
    if (has_hex(data, BYTES("\\u00"), byte)) return 6;
    if (data.size > 1 && data.data[1] == byte && strchr("\"/\\", byte)) return 2;
    break;
  case '&':
    if (has_hex(data, BYTES("&#x"), byte) && data.size > 5) return 6;
    if (byte == '&' && bytes_start(data, BYTES("&amp;"))) return 5;
    break;
  default: break;
  }
  // A form has "+" for a space, and base 64 for URLs has "-" and "_".
  char found = data.data[0];
  return found == byte || (found == '+' && byte == ' ') || (found == '-' && byte == '+') ||
         (found == '_' && byte == '/');
}

// The size of the longest secret at the start of the data, or 0.
static size_t match(const Text *secrets, AmlaBytes data) {
  size_t longest = 0;
  for (const char *secret = secrets->data; secret < secrets->data + secrets->size;) {
    size_t size = strlen(secret), at = 0, matched = 0;
    for (size_t step;
         matched < size && (step = spelled_size(bytes_drop(data, at), secret[matched])); matched++)
      at += step;
    if (matched == size) longest = MAX(longest, at);
    if (bytes_start(data, (AmlaBytes){secret, size})) longest = MAX(longest, size);
    secret += size + 1;
  }
  return longest;
}

// A bit for each pair of bytes that a secret can start with, so that most places cost one test.
typedef struct {
  uint8_t pairs[256][32];
} Starts;

static void allow_pairs(Starts *starts, const char *firsts, const char *seconds) {
  for (; *firsts; firsts++)
    for (const uint8_t *second = (const uint8_t *)seconds; *second; second++)
      starts->pairs[(uint8_t)*firsts][*second / 8] |= (uint8_t)(1 << *second % 8);
}

static void find_starts(Starts *starts, const Text *secrets) {
  allow_pairs(starts, "%", "0123456789ABCDEFabcdef");
  allow_pairs(starts, "\\", "u\"/\\");
  allow_pairs(starts, "&", "#a");
  for (AmlaBytes rest = text_view(secrets), secret; bytes_split(&rest, '\0', &secret);) {
    char first = secret.data[0];
    allow_pairs(starts,
                (char[]){first,
                         first == '+'   ? '-'
                         : first == '/' ? '_'
                                        : '\0',
                         '\0'},
                (char[]){secret.data[1], '%', '\\', '&', '+', '-', '_', '\0'});
  }
}

bool http_scrub(const AmlaHttp *http, AmlaBytes data, Text *out) {
  if (!http->secrets.size) return false;
  Starts starts = {0};
  find_starts(&starts, &http->secrets);
  const uint8_t *bytes = (const uint8_t *)data.data;
  size_t copied = 0;
  for (size_t at = 0; at + 1 < data.size; at++) {
    if (!(starts.pairs[bytes[at]][bytes[at + 1] / 8] >> bytes[at + 1] % 8 & 1)) continue;
    size_t size = match(&http->secrets, bytes_drop(data, at));
    if (!size) continue;
    text_add(out, data.data + copied, at - copied);
    text_put(out, REPLACEMENT);
    copied = at + size;
    at = copied - 1;
  }
  if (copied) text_bytes(out, bytes_drop(data, copied));
  return copied > 0;
}

AmlaBytes amla_http_scrub(const AmlaHttp *http, AmlaBytes data) {
  Text out = {0};
  http_scrub(http, data, &out);
  return (AmlaBytes){out.data, out.size};
}
