// What a call's arguments will cost the process, worked out before they are parsed: two bytes of
// JSON can be a value, which takes a hundred by the time that a tool has it.
#include "sandbox/sandbox.h"

// Text is held as it came, as parsed and as written again, and by whoever runs the tool. A wide
// character can make that last copy take four bytes for each one. A tool's converter builds objects
// of its own, and the result is parsed again.
enum { TEXT_COPIES = 5, WIDE_TEXT_COPIES = 8, VALUE_SIZE = 120, CONVERTED_TIMES = 3 };

// Each value and key but the first follows one of these marks, so this is never too few.
static uint64_t count_values(AmlaBytes json) {
  uint64_t count = 1;
  bool in_string = false;
  for (size_t at = 0; at < json.size; at++) {
    char byte = json.data[at];
    at += byte == '\\';
    in_string ^= byte == '"';
    count += !in_string && (byte == ',' || byte == ':' || byte == '[' || byte == '{');
  }
  return count;
}

static uint64_t count_values_in_words(AmlaBytes words) {
  uint64_t count = 0;
  for (AmlaBytes word; bytes_split(&words, '\0', &word);) {
    const char *equals = bytes_start(word, BYTES("--")) ? memchr(word.data, '=', word.size) : NULL;
    if (equals) word = bytes_drop(word, (size_t)(equals + 1 - word.data));
    while (word.size && (unsigned char)word.data[0] <= ' ') word = bytes_drop(word, 1);
    count += word.size && (word.data[0] == '[' || word.data[0] == '{') ? count_values(word) : 1;
  }
  return count;
}

static bool may_be_wide(AmlaBytes text) {
  unsigned char all = 0;
  for (size_t at = 0; at < text.size; at++) all |= (unsigned char)text.data[at];
  return all & 0x80 || bytes_contain(text, BYTES("\\u"));
}

uint64_t weight_of_arguments(AmlaBytes json, AmlaBytes words, uint64_t size) {
  enum { SMALL = 4096 };
  if (size < SMALL) return size * (WIDE_TEXT_COPIES + VALUE_SIZE / 2);
  return size * (may_be_wide(json) || may_be_wide(words) ? WIDE_TEXT_COPIES : TEXT_COPIES) +
         (count_values(json) + count_values_in_words(words)) * VALUE_SIZE;
}

uint64_t weight_when_converted(uint64_t weight) { return weight * CONVERTED_TIMES; }

// Where the system would refuse the memory, it is better to learn that before any is needed.
bool weight_is_available(uint64_t weight) {
  enum { NEVER_REFUSED = 1 << 20 };
  return weight < NEVER_REFUSED || (weight < SIZE_MAX && can_allocate((size_t)weight));
}
