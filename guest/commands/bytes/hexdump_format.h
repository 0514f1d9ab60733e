// hexdump's formats: lines of units such as `16/1 "%02x "`.
#pragma once

#include "lib/text/format.h"

// Text, and then a conversion unless `kind` is 0.
typedef struct {
  Str text;
  FormatSpec spec;
  // 'a' an address, 'i' an integer, 'f' a float, 's' a string, 'b' a byte; or c, p or u, as in %_c
  char kind;
  size_t size;
} Piece;

typedef struct {
  VEC(Piece) pieces;
  size_t repeats, size; // the size of one repeat
  bool has_repeats, at_end;
} Unit;

typedef VEC(Unit) Format;

// Adds the units of one line, which may have none. False if it is malformed.
bool hexdump_parse_format(Heap *heap, Str line, Format *format);
