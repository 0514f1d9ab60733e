// Backslash escapes, as bash reads them in each of the places where it has them.
#pragma once

#include "lib/base/buf.h"

typedef enum {
  ESCAPE_ECHO,     // echo -e: \0NNN, and \c ends the output
  ESCAPE_ARGUMENT, // printf %b: the same, and \NNN
  ESCAPE_GNU_ECHO, // the echo program: as %b, but without \E, \u and \U
  ESCAPE_FORMAT,   // printf's format: \NNN, \' \" \?
  ESCAPE_ANSI_C    // $'...' and ${x@E}: as a format, and \cX, \x{HH}. The caller cuts at a NUL
} EscapeStyle;

// Appends what the escape at the start of `text` stands for, and returns its size, backslash
// included. One that means nothing appends and takes just the backslash. 0 is a \c that ends the
// output.
size_t escape_one(Buf *out, Str text, EscapeStyle style);
// Appends `text` with its escapes replaced. False if \c ended the output.
bool escape_expand(Buf *out, Str text, EscapeStyle style);

// The control character for a letter of "abfnrtv", or -1.
int escape_letter_value(char letter);
// The reverse, or 0.
char escape_letter(char byte);
