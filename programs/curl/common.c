#include "common.h"

#include "program.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// The host's Text asks for this. A module's memory has no pages to advise on.
void os_prefer_huge_pages(char *start, size_t size) { (void)start, (void)size; }

char *format_new(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text;
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  return must(size < 0 ? NULL : text);
}

char *copy_new(AmlaBytes bytes) { return must(strndup(bytes.size ? bytes.data : "", bytes.size)); }

AmlaBytes trim(AmlaBytes text) {
  while (text.size && isspace((uint8_t)text.data[0])) text = bytes_drop(text, 1);
  while (text.size && isspace((uint8_t)text.data[text.size - 1])) text.size--;
  return text;
}

bool equal_in_any_case(AmlaBytes a, const char *b) {
  return a.size == strlen(b) && strncasecmp(a.data, b, a.size) == 0;
}

bool read_whole(const char *path, Text *out) {
  int file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
  if (file < 0) return false;
  ssize_t size;
  while ((size = read(file, text_reserve(out, READ_SIZE), READ_SIZE)) > 0)
    out->size += (size_t)size;
  close(file);
  return size == 0;
}

void write_base64(Text *out, AmlaBytes data) {
  const uint8_t *bytes = (const uint8_t *)data.data;
  char *to = text_reserve(out, data.size / 3 * 4 + 4);
  for (size_t at = 0; at < data.size; at += 3, out->size += 4) {
    size_t left = data.size - at;
    uint32_t group = (uint32_t)(bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) |
                                (left > 2 ? bytes[at + 2] : 0));
    for (size_t i = 0; i < 4; i++) *to++ = i <= left ? BASE64[group >> (18 - 6 * i) & 63] : '=';
    program_work(1);
  }
}

size_t decode_base64(char *digits, size_t count) {
  uint8_t values[256] = {0};
  for (uint8_t value = 0; value < 64; value++) values[(uint8_t)BASE64[value]] = value;
  size_t padding = 0, size = 0;
  while (padding < MIN(count, 2) && digits[count - padding - 1] == '=') padding++;
  for (size_t at = 0; at + 4 <= count; at += 4) {
    uint32_t group = 0;
    for (size_t i = 0; i < 4; i++) group = group << 6 | values[(uint8_t)digits[at + i]];
    for (int shift = 16; shift >= 0; shift -= 8) digits[size++] = (char)(group >> shift);
    program_work(1);
  }
  return size - MIN(size, padding);
}

void write_escaped(Text *out, AmlaBytes text, const char *kept) {
  for (size_t at = 0; at < text.size; at++) {
    uint8_t byte = (uint8_t)text.data[at];
    if (isalnum(byte) || (byte && strchr(kept, byte)))
      text_char(out, (char)byte);
    else
      text_add(out, (char[]){'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]}, 3);
    program_work(1);
  }
}

void write_unescaped(Text *out, AmlaBytes text) {
  while (text.size) text_char(out, bytes_take_unescaped(&text));
}

void make_parents(const char *path) {
  for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
    char *folder = copy_new((AmlaBytes){path, (size_t)(slash - path)});
    mkdir(folder, 0777);
    free(folder);
  }
}

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void sleep_for(double seconds) {
  time_t whole = (time_t)seconds;
  nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}
