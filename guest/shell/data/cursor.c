#include "shell/data/cursor.h"

#include "lib/base/work.h"
#include "lib/text/utf8.h"

enum { SHORT_TEXT = 32 };

size_t sh_cursor_length(TextCursor *cursor, Text text) {
  Str view = text_view(text);
  if (view.len <= SHORT_TEXT) return utf8_length(view);
  if (cursor->text != text) {
    work_spend((uint32_t)(view.len / 8));
    text_release(cursor->text);
    *cursor = (TextCursor){text_retain(text), utf8_length(view),
                           .is_valid = utf8_valid_prefix(view) == view.len};
  }
  return cursor->length;
}

size_t sh_cursor_offset(TextCursor *cursor, Text text, size_t index) {
  if (cursor->text != text) return utf8_offset(text_view(text), index);
  if (index < cursor->index / 2 || (index < cursor->index && !cursor->is_valid))
    cursor->index = cursor->offset = 0;
  work_spend((uint32_t)((MAX(index, cursor->index) - MIN(index, cursor->index)) / 8));
  while (cursor->index > index) cursor->index -= (text[--cursor->offset] & 0xC0) != 0x80;
  cursor->offset += utf8_offset(str_drop(text_view(text), cursor->offset), index - cursor->index);
  cursor->index = index;
  return cursor->offset;
}
