#include "lib/base.h"

#include <ctype.h>
#include <fcntl.h>
#include <git2.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

#define WRITE_MESSAGE(start, pattern)                                                              \
  va_list arguments;                                                                               \
  va_start(arguments, pattern);                                                                    \
  write_message(start, pattern, arguments);                                                        \
  va_end(arguments)

static void write_message(const char *start, const char *pattern, va_list arguments) {
  fputs(start, stderr);
  vfprintf(stderr, pattern, arguments);
  fputc('\n', stderr);
}

void report(const char *pattern, ...) { WRITE_MESSAGE("", pattern); }

void die(const char *pattern, ...) {
  WRITE_MESSAGE("fatal: ", pattern);
  exit(STATUS_FATAL);
}

void die_with(int status, const char *pattern, ...) {
  WRITE_MESSAGE("", pattern);
  exit(status);
}

void die_unsupported(const char *what, const char *instead) {
  die("%s is not supported here: %s", what, instead);
}

int check(int result) {
  if (result < 0) die("%s", git_error_last()->message);
  return result;
}

static void *allocated(void *block) {
  if (!block) die("out of memory");
  return block;
}

void *allocate(size_t size) { return allocated(calloc(1, size ? size : 1)); }

void *vec_grow(void *items, size_t *room, size_t item_size) {
  *room = *room ? *room * 2 : 8;
  return allocated(reallocarray(items, *room, item_size));
}

static int compare_strings(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(Strings *strings) { SORT(*strings, compare_strings); }

bool strings_has(const Strings *strings, const char *string) {
  program_work((int)strings->count);
  VEC_EACH (item, *strings) {
    if (equal(*item, string)) return true;
  }
  return false;
}

Text text_of(const char *string) { return (Text){(char *)string, strlen(string)}; }

char *text_string(const Text *text) { return text->data ? text->data : ""; }

// Makes room for `size` more bytes, and returns where they go.
static char *text_reserve(Text *text, size_t size) {
  if (size > INT_MAX - text->size) die("out of memory");
  if (text->size + size >= text->room) {
    size_t room = LARGER(text->size + size + 1, text->room + text->room / 2 + 64);
    char *data = allocated(realloc(text->room ? text->data : NULL, room));
    if (!text->room && text->size) memcpy(data, text->data, text->size);
    *text = (Text){data, text->size, room};
  }
  return text->data + text->size;
}

void text_cut(Text *text, size_t size) {
  text->size = size;
  if (text->room) text->data[size] = 0;
}

void text_add(Text *text, const void *bytes, size_t size) {
  memcpy(text_reserve(text, size), bytes, size);
  text_cut(text, text->size + size);
}

void text_put(Text *text, const char *string) { text_add(text, string, strlen(string)); }

void text_repeat(Text *text, char byte, long count) {
  if (count <= 0) return;
  memset(text_reserve(text, count), byte, count);
  text_cut(text, text->size + count);
}

static void text_vprintf(Text *text, const char *pattern, va_list arguments) {
  for (size_t wanted = 32;;) {
    va_list copy;
    va_copy(copy, arguments);
    char *end = text_reserve(text, wanted);
    wanted = vsnprintf(end, text->room - text->size, pattern, copy);
    va_end(copy);
    if (wanted >= text->room - text->size) continue;
    text->size += wanted;
    return;
  }
}

void text_printf(Text *text, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  text_vprintf(text, pattern, arguments);
  va_end(arguments);
}

char *format(const char *pattern, ...) {
  Text text = {0};
  va_list arguments;
  va_start(arguments, pattern);
  text_vprintf(&text, pattern, arguments);
  va_end(arguments);
  return text.data;
}

void text_free(Text *text) {
  if (text->room) free(text->data);
  *text = (Text){0};
}

void print_text(Text *text) {
  fwrite(text->data, 1, text->size, stdout);
  text_cut(text, 0);
}

bool text_equal(Text a, Text b) { return a.size == b.size && !memcmp(a.data, b.data, a.size); }

bool text_is_binary(Text text) { return memchr(text.data, 0, SMALLER(text.size, 8000)); }

bool text_next_line(Text *rest, Text *line) {
  if (!rest->size) return false;
  const char *end = memchr(rest->data, '\n', rest->size);
  *line = (Text){rest->data, end ? (size_t)(end + 1 - rest->data) : rest->size};
  *rest = (Text){rest->data + line->size, rest->size - line->size};
  return true;
}

Texts text_lines(Text text) {
  Texts lines = {0};
  for (Text line; text_next_line(&text, &line);) PUSH(lines, line);
  return lines;
}

Text text_chomp(Text line) {
  return (Text){line.data, line.size - (line.size && line.data[line.size - 1] == '\n')};
}

Text text_trim_end(Text text) {
  while (text.size && isspace((unsigned char)text.data[text.size - 1])) text.size--;
  return (Text){text.data, text.size};
}

int text_width(Text text) {
  int width = 0;
  for (size_t at = 0; at < text.size;) {
    wchar_t character;
    int size = mbtowc(&character, text.data + at, text.size - at);
    width += size > 1 ? LARGER(wcwidth(character), 0) : 1;
    at += LARGER(size, 1);
  }
  return width;
}

char *copy_string(const char *start, size_t size) { return allocated(strndup(start, size)); }

bool equal(const char *a, const char *b) { return a && b && !strcmp(a, b); }

const char *after(const char *string, const char *prefix) {
  while (*prefix)
    if (*string++ != *prefix++) return NULL;
  return string;
}

bool skip(const char **string, const char *prefix) {
  const char *rest = after(*string, prefix);
  if (rest) *string = rest;
  return rest;
}

bool is_among(const char *word, const char *words) {
  for (size_t size; *words; words += size + (words[size] == ' ')) {
    size = strcspn(words, " ");
    if (!strncmp(words, word, size) && !word[size]) return true;
  }
  return false;
}

const char *plural(size_t count) { return count == 1 ? "" : "s"; }

int to_number(const char *digits) {
  char *end;
  long long number = strtoll(digits, &end, 10);
  if (end == digits || *end || llabs(number) > INT_MAX) die("'%s': not an integer", digits);
  return (int)number;
}

static bool read_rest(int fd, Text *content) {
  for (ssize_t size = 1; size;) {
    char *end = text_reserve(content, 1);
    size = read(fd, end, content->room - content->size - 1);
    if (size < 0) return false;
    text_cut(content, content->size + size);
  }
  return true;
}

bool file_read(const char *path, Text *content) {
  *content = (Text){0};
  int fd = open(path, O_RDONLY);
  if (fd < 0) return false;
  struct stat about;
  if (!fstat(fd, &about)) text_reserve(content, SMALLER(about.st_size, INT_MAX) + 1);
  bool is_read = read_rest(fd, content);
  if (!is_read && errno != EISDIR) die("cannot read '%s': %s", path, strerror(errno));
  close(fd);
  return is_read;
}

Text read_input(void) {
  Text input = {0};
  if (!read_rest(0, &input)) die("cannot read standard input: %s", strerror(errno));
  return input;
}

bool file_exists(const char *path) {
  struct stat about;
  return !lstat(path, &about);
}

bool is_folder(const char *path) {
  struct stat about;
  return !lstat(path, &about) && S_ISDIR(about.st_mode);
}

void make_parents(const char *path) {
  char *copy = format("%s", path);
  for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(copy, 0777);
  }
  free(copy);
}

static void write_with_flags(const char *path, Text content, int flags, int mode) {
  int fd = open(path, O_WRONLY | O_CREAT | flags, mode);
  for (ssize_t size; fd >= 0 && content.size; content.data += size, content.size -= size)
    if ((size = write(fd, content.data, content.size)) < 0) break;
  if (fd < 0 || content.size) die("unable to write '%s': %s", path, strerror(errno));
  close(fd);
}

void file_write(const char *path, Text content, int mode) {
  write_with_flags(path, content, O_TRUNC, mode);
}

void file_append(const char *path, Text content) {
  write_with_flags(path, content, O_APPEND, 0666);
}
