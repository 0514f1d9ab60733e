// Messages, text, lists and files. A process runs one command, so only what a loop takes is freed.
#pragma once

#include "program.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

enum { STATUS_FATAL = 128, STATUS_USAGE = 129 };

// Each of these writes a line to standard error. `die` starts it with "fatal: ".
PRINTF(1) void report(const char *pattern, ...);
PRINTF(1) _Noreturn void die(const char *pattern, ...);
PRINTF(2) _Noreturn void die_with(int status, const char *pattern, ...);
_Noreturn void die_unsupported(const char *what, const char *instead);
// Dies with libgit2's message if its call failed.
int check(int result);

void *allocate(size_t size); // zeroed

#define VEC(type)                                                                                  \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, room;                                                                            \
  }
void *vec_grow(void *items, size_t *room, size_t item_size);
#define PUSH(vec, ...)                                                                             \
  ((vec).count == (vec).room                                                                       \
       ? (void)((vec).items = vec_grow((vec).items, &(vec).room, sizeof *(vec).items))             \
       : (void)0,                                                                                  \
   (vec).items[(vec).count] = (__VA_ARGS__), (void)(vec).count++)
#define VEC_EACH(item, vec)                                                                        \
  for (__typeof__(*(vec).items) *item = (vec).items; item != (vec).items + (vec).count; item++)
#define SORT(vec, compare) qsort((vec).items, (vec).count, sizeof *(vec).items, compare)

typedef VEC(const char *) Strings;
void strings_sort(Strings *strings);
bool strings_has(const Strings *strings, const char *string);

// Bytes, followed by a NUL unless this is a part of another text. With no room it owns nothing.
typedef struct {
  char *data;
  size_t size, room;
} Text;
typedef VEC(Text) Texts;

Text text_of(const char *string);
char *text_string(const Text *text); // never NULL
void text_add(Text *text, const void *bytes, size_t size);
void text_put(Text *text, const char *string);
void text_repeat(Text *text, char byte, long count);
PRINTF(2) void text_printf(Text *text, const char *pattern, ...);
void text_cut(Text *text, size_t size);
void text_free(Text *text);
// Writes the text to standard output, and empties it.
void print_text(Text *text);
bool text_equal(Text a, Text b);
bool text_is_binary(Text text);
// Takes the next line, with its newline, off the front.
bool text_next_line(Text *rest, Text *line);
Texts text_lines(Text text);
Text text_chomp(Text line);
Text text_trim_end(Text text);
// How many columns of a terminal it fills.
int text_width(Text text);

PRINTF(1) char *format(const char *pattern, ...);
char *copy_string(const char *start, size_t size);
bool equal(const char *a, const char *b);
// What follows the prefix, or NULL if the string does not start with it.
const char *after(const char *string, const char *prefix);
// Moves past the prefix, if it is there.
bool skip(const char **string, const char *prefix);
// Whether it is one of some words that spaces separate.
bool is_among(const char *word, const char *words);
const char *plural(size_t count);
int to_number(const char *digits);

// These return false and leave errno if there is no such file. "-" is no special name.
bool file_read(const char *path, Text *content);
bool file_exists(const char *path);
bool is_folder(const char *path);
void file_write(const char *path, Text content, int mode);
void file_append(const char *path, Text content);
void make_parents(const char *path);
Text read_input(void);
