// The commands that make one text from another: s, y and l.
#include "commands/sed/machine.h"
#include "lib/text/escape.h"
#include "lib/text/utf8.h"

enum { GROUP_COUNT = 10 };

// \U or \L, and \u or \l, or 0.
typedef struct {
  int lasting, once;
  bool bytes;
} Casing;

static void append_cased(Buf *out, Str text, Casing *casing) {
  work_spend((uint32_t)(text.len / 4));
  while (text.len && (casing->lasting || casing->once)) {
    uint32_t code;
    text = str_drop(text, utf8_decode_as(casing->bytes, text, &code));
    bool upper = casing->once ? casing->once == 'u' : casing->lasting == 'U';
    buf_utf8(out, utf8_change_case(code, upper));
    casing->once = 0;
  }
  buf_str(out, text);
}

static void append_replacement(Buf *out, const Substitution *substitution, Str text,
                               const RegexSpan *groups) {
  Casing casing = {.bytes = substitution->bytes};
  for (size_t i = 0; i < substitution->parts.count; i++) {
    const Part *part = &substitution->parts.items[i];
    if (part->kind != PART_CASE) {
      Str piece = part->kind == PART_TEXT ? part->text : regex_text(text, groups[part->value]);
      if (substitution->changes_case)
        append_cased(out, piece, &casing);
      else
        buf_str(out, piece);
    } else if (part->value == 'u' || part->value == 'l') {
      casing.once = part->value;
    } else {
      casing.lasting = part->value == 'E' ? 0 : part->value;
    }
  }
}

RegexResult edit_substitute(Buf *out, const Substitution *substitution, Regex *regex, Str text) {
  RegexSpan groups[GROUP_COUNT];
  size_t copied = 0;
  size_t previous_end = REGEX_UNSET;
  int64_t count = 0;
  RegexBatch batch;
  regex_batch_begin(&batch);
  for (size_t from = 0, wanted = (size_t)substitution->highest_group + 1; from <= text.len;) {
    RegexResult result = substitution->global
                             ? regex_search_next(regex, &batch, text, from, groups, wanted)
                             : regex_search(regex, text, from, groups, wanted);
    if (result == REGEX_FAILED) return result;
    if (result == REGEX_NO_MATCH) break;
    RegexSpan match = groups[0];
    // An empty match does not count right after another match.
    if (match.end != previous_end && ++count >= substitution->occurrence) {
      size_t before = out->len;
      buf_str(out, (Str){text.data + copied, match.start - copied});
      append_replacement(out, substitution, text, groups);
      copied = match.end;
      if (!substitution->global ||
          work_interrupted((uint32_t)((out->len - before) / 32 + substitution->parts.count / 2)))
        break;
    }
    previous_end = match.end;
    from = regex_resume_at(regex, text, match);
  }
  if (count < substitution->occurrence) return REGEX_NO_MATCH;
  buf_str(out, str_drop(text, copied));
  return REGEX_MATCH;
}

static uint32_t transliterate_wide(const Transliteration *table, uint32_t code) {
  work_spend((uint32_t)table->others.count / 16);
  for (size_t i = 0; i < table->others.count; i++) {
    if (table->others.items[i].from == code) return table->others.items[i].to;
  }
  return code;
}

// Copies the characters at the start that are ASCII before and after, and returns their number.
static inline size_t transliterate_ascii(char *to, const uint32_t *table, Str text) {
  size_t at = 0;
  for (; at < text.len; at++) {
    uint8_t byte = (uint8_t)text.data[at];
    uint32_t code = table[byte & 127];
    if ((byte | code) >= 128) break;
    to[at] = (char)code;
  }
  return at;
}

void edit_transliterate(Buf *out, const Transliteration *table, Str text) {
  for (;;) {
    size_t plain = transliterate_ascii(buf_reserve(out, text.len), table->ascii, text);
    out->len += plain;
    if (plain == text.len || work_interrupted(1)) return;
    uint32_t code;
    text = str_drop(text, plain + utf8_decode_as(table->bytes, str_drop(text, plain), &code));
    buf_utf8(out, code < 128 ? table->ascii[code] : transliterate_wide(table, code));
  }
}

void edit_show(Buf *out, Str text, int64_t width, char delimiter) {
  int64_t column = 0;
  work_spend((uint32_t)text.len);
  for (size_t i = 0; i < text.len; i++) {
    uint8_t byte = (uint8_t)text.data[i];
    char letter = byte == '\\' ? '\\' : escape_letter((char)byte);
    char octal[] = {'\\', (char)('0' + (byte >> 6)), (char)('0' + (byte >> 3 & 7)),
                    (char)('0' + (byte & 7))};
    char named[] = {'\\', letter};
    Str shown = {text.data + i, 1};
    if (letter)
      shown = (Str){named, sizeof named};
    else if (byte < ' ' || byte > '~')
      shown = (Str){octal, sizeof octal};
    if (width > 0 && column + (int64_t)shown.len >= width) {
      buf_byte(out, '\\');
      buf_byte(out, delimiter);
      column = 0;
    }
    buf_str(out, shown);
    column += (int64_t)shown.len;
  }
  buf_byte(out, '$');
}
