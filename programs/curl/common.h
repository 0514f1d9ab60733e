// Small things that curl and wget share. What lasts as long as the process is not freed.
#pragma once

#include "base/text.h"

#include <stdio.h>

// The result is the caller's.
char *format_new(const char *format, ...) PRINTF_LIKE(1, 2);
char *copy_new(AmlaBytes bytes);
AmlaBytes trim(AmlaBytes text);
bool equal_in_any_case(AmlaBytes a, const char *b);

// Each appends. "-" is standard input.
bool read_whole(const char *path, Text *out);
void write_base64(Text *out, AmlaBytes data);
// Writes %XX for each byte but letters, digits and those in `kept`.
void write_escaped(Text *out, AmlaBytes text, const char *kept);
void write_unescaped(Text *out, AmlaBytes text);
// In place. Returns the new size.
size_t decode_base64(char *digits, size_t count);

// Makes the folders that a file's path names.
void make_parents(const char *path);
// On a steady clock.
double seconds_now(void);
void sleep_for(double seconds);
