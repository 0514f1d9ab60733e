// Cuts a file's bytes into records, as RS says.
#include "commands/awk/awk.h"
#include "lib/base/simd.h"

// Past this size, an unfinished record is looked at again only when it has doubled.
enum { LONG_RECORD = 64 << 10 };

// A record is [start, end), and its terminator is [end, next).
typedef struct {
  size_t start, end, next;
} RecordBounds;

// The offset of the byte, or the text's length.
static inline size_t find_byte(Str text, char byte) {
  for (size_t at = 0; at < text.len; at += 16) {
    uint32_t found = simd_match(text.data + at, (uint8_t)byte);
    if (found) return MIN(at + (size_t)__builtin_ctz(found), text.len);
  }
  return text.len;
}

// These are false if more text could move the cut. The cut is right if none comes.

static inline bool cut_at_byte(Str text, char byte, RecordBounds *cut) {
  size_t end = find_byte(text, byte);
  *cut = (RecordBounds){0, end, MIN(end + 1, text.len)};
  return end < text.len;
}

static size_t skip_newlines(Str text, size_t at) {
  while (at < text.len && text.data[at] == '\n') at++;
  return at;
}

static bool cut_paragraph(Str text, RecordBounds *cut) {
  cut->start = skip_newlines(text, 0);
  Str rest = str_drop(text, cut->start);
  const char *gap = str_find(rest, STR("\n\n"));
  cut->end = gap ? (size_t)(gap - text.data) : text.len - str_ends(rest, STR("\n"));
  cut->next = skip_newlines(text, cut->end);
  return cut->next < text.len;
}

// "^" is the start of the file, so a match at the start of a later record must hold without it.
static bool holds_midway(Awk *awk, Str text, RegexSpan match) {
  Buf *shifted = &awk->scratch;
  shifted->len = 0;
  buf_byte(shifted, '\n');
  buf_str(shifted, str_take(text, match.end + 1));
  return awk_search_filled(awk, awk->record_regex, buf_view(shifted), 1, &match) &&
         match.start == 1;
}

static bool cut_at_match(Awk *awk, Str text, bool started, RecordBounds *cut) {
  RegexSpan span;
  *cut = (RecordBounds){0, text.len, text.len};
  if (!awk_search_filled(awk, awk->record_regex, text, 0, &span)) return awk->failed;
  if (span.start == 0 && started && !holds_midway(awk, text, span) &&
      !awk_search_filled(awk, awk->record_regex, text, awk_after_character(awk, text, 0), &span))
    return awk->failed;
  *cut = (RecordBounds){0, span.start, span.end};
  // A match near the end might grow with more text.
  enum { MARGIN = 256 };
  return text.len - cut->next > MARGIN;
}

static bool cut_csv(Str text, RecordBounds *cut) {
  bool quoted = false;
  for (size_t at = 0; at < text.len; at++) {
    Str line = str_drop(text, at);
    line.len = find_byte(line, '\n');
    if (find_byte(line, '"') < line.len) quoted ^= str_count(line, '"') % 2;
    at += line.len;
    if (quoted || at == text.len) continue;
    *cut = (RecordBounds){0, at - str_ends(line, STR("\r")), at + 1};
    return true;
  }
  *cut = (RecordBounds){0, text.len - str_ends(text, STR("\r")), text.len};
  return false;
}

static bool cut_record(Awk *awk, const AwkReader *reader, RecordBounds *cut) {
  switch (awk->record_mode) {
  case RECORDS_BYTE: return cut_at_byte(reader->window, awk->record_byte, cut);
  case RECORDS_PARAGRAPH: return cut_paragraph(reader->window, cut);
  case RECORDS_REGEX: return cut_at_match(awk, reader->window, reader->started, cut);
  default: return cut_csv(reader->window, cut);
  }
}

void awk_reader_settle(AwkReader *reader) {
  if (reader->used > 0) file_consume(reader->file, reader->used);
  reader->used = 0;
  reader->window = (Str){0};
  reader->at_end = false;
}

void awk_readers_settle(Awk *awk) {
  awk_reader_settle(&awk->input.reader);
  if (awk->latest_read) awk_reader_settle(&awk->latest_read->reader);
}

static void set_terminator(Awk *awk, Str text) {
  if (awk->csv) text = str_ends(text, STR("\n")) ? STR("\n") : STR("");
  Value old = awk->globals[VAR_RT];
  if (!is_text(old) || !str_equal(as_text(old), text))
    awk_set(awk, VAR_RT, awk_text_value(awk->heap, TAG_STRING, text));
}

// Inside quotes too, CSV's CR LF is a newline. The result lasts until the next such record.
static Str without_returns(Awk *awk, Str record) {
  if (find_byte(record, '\r') == record.len) return record;
  awk_record_detach(awk);
  Buf *plain = &awk->unreturned;
  plain->len = 0;
  for (size_t at = 0; at < record.len; at++)
    if (!str_starts(str_drop(record, at), STR("\r\n"))) buf_byte(plain, record.data[at]);
  buf_reserve(plain, 16);
  return buf_view(plain);
}

static Io find_cut(Awk *awk, AwkReader *reader, RecordBounds *cut) {
  while (!(reader->window.len > 0 && cut_record(awk, reader, cut)) && !reader->at_end) {
    size_t have = reader->window.len;
    work_spend(have / 32);
    awk_reader_settle(reader);
    if (have > 0) reader->too_little = have > LONG_RECORD ? 2 * have : have;
    Io io = file_peek(awk->task, reader->file, reader->too_little, &reader->window);
    if (io == IO_WAIT || io == IO_ERROR) {
      reader->window = (Str){0};
      return io;
    }
    reader->too_little = 0;
    reader->at_end = io == IO_END;
  }
  return reader->window.len > 0 && cut->start < reader->window.len ? IO_OK : IO_END;
}

Io awk_read(Awk *awk, AwkReader *reader, Str *record) {
  RecordBounds cut;
  bool is_simple = awk->record_mode == RECORDS_BYTE;
  if (!is_simple || !cut_at_byte(reader->window, awk->record_byte, &cut)) {
    Io io = find_cut(awk, reader, &cut);
    if (io != IO_OK) return io;
  }
  Str text = reader->window;
  *record = (Str){text.data + cut.start, cut.end - cut.start};
  if (awk_mentions(awk, VAR_RT))
    set_terminator(awk, (Str){text.data + cut.end, cut.next - cut.end});
  if (awk->csv) *record = without_returns(awk, *record);
  reader->window = str_drop(text, cut.next);
  reader->used += cut.next;
  reader->started = true;
  if (UNLIKELY(cut.next > 256)) work_spend(cut.next / 32);
  return IO_OK;
}
