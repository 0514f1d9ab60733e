// Quoting text so that a shell, or a reader of a message, gets it back exactly.
#pragma once

#include "lib/base/buf.h"

// Whether it has a character that does not print, so that bash would write it as $'...'.
bool quote_needs_ansi_c(Str text);
// Whether it has a character that means something to the shell.
bool quote_needs_quotes(Str text);

// As bash does. All of these append.
void quote_ansi_c(Buf *out, Str text);    // $'a\nb'
void quote_backslash(Buf *out, Str text); // printf %q: a\ b, '' or $'a\nb'
void quote_single(Buf *out, Str text);    // alias and trap: 'it'\''s', whatever is in it
void quote_value(Buf *out, Str text);     // ${x@Q}: 'a b' or $'a\nb'
void quote_double(Buf *out, Str text);    // declare -p: "a \$b" or $'a\nb'
void quote_word(Buf *out, Str text);      // set and set -x: ab, 'a b', '' or $'a\nb'

// As the GNU tools do: their --quoting-style.
typedef enum {
  QUOTE_SHELL_ESCAPE,        // a, 'a b', "it's", 'a'$'\n''b'
  QUOTE_SHELL_ESCAPE_ALWAYS, // 'a', as in "cannot access 'a'"
  QUOTE_LOCALE,              // ‘a\nb’, as in "invalid number: ‘x’"
  QUOTE_C,                   // "a\nb"
  QUOTE_ESCAPE               // a\ b\n, as in ls -b
} QuoteStyle;

void quote_styled(Buf *out, Str text, QuoteStyle style);

// For messages. The result is in `heap`.
const char *quoted_name(Heap *heap, const char *name);           // 'name'
const char *quoted_name_if_needed(Heap *heap, const char *name); // name, in "cat: name: why"
const char *quoted_text(Heap *heap, Str text);                   // ‘text’
