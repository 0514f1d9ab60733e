// Inputs that must be turned into lines first: gzip, and for rg UTF-16.
#include "commands/kit/carry.h"
#include "commands/kit/scan.h"
#include "commands/search/searcher.h"
#include "lib/text/utf8.h"

// Takes the whole lines in `unpacked`, whose first `old_size` bytes end none.
static Flow take_unpacked(Task *task, Searcher *searcher, size_t old_size) {
  Buf *unpacked = &searcher->unpacked;
  const char *end = str_find_last(str_drop(scan_view(unpacked), old_size), searcher->delimiter);
  if (!end) return FLOW_ON;
  Str lines = str_span(unpacked->data, end + 1);
  Flow flow = select_lines(task, searcher, lines);
  unpacked->len = flow == FLOW_ON ? unpacked->len - lines.len : 0;
  memmove(unpacked->data, end + 1, unpacked->len);
  return flow;
}

static Flow take_packed(Task *task, Searcher *searcher, Str data) {
  Flow flow = FLOW_ON;
  while (flow == FLOW_ON && data.len && !work.interrupted) {
    size_t old_size = searcher->unpacked.len;
    if (!gunzip_write(&searcher->gunzip, &searcher->unpacked, &data)) return FLOW_NEXT;
    flow = take_unpacked(task, searcher, old_size);
    if (work.yield) break;
  }
  task->feed->unused = data.len;
  if (flow != FLOW_ON) gunzip_abandon(&searcher->gunzip);
  return flow;
}

static Flow take_utf16(Task *task, Searcher *searcher, Str data) {
  size_t old_size = searcher->unpacked.len;
  data = carry_join(&searcher->carry, data);
  for (; encoding_read(&searcher->utf16, &data, &searcher->unpacked); data = str_drop(data, 2)) {
    buf_utf8(&searcher->unpacked, UTF8_REPLACEMENT);
  }
  carry_keep(&searcher->carry, data);
  Flow flow = take_unpacked(task, searcher, old_size);
  task->feed->unused = 0;
  return flow;
}

Flow unpack_finish(Task *task, Searcher *searcher) {
  if (searcher->decompress && !searcher->utf16.unit &&
      !gunzip_finish(&searcher->gunzip, &searcher->unpacked)) {
    searcher_complain(task, searcher->name, searcher->gunzip.error);
  }
  Str rest = scan_view(&searcher->unpacked);
  searcher->unpacked.len = 0;
  return rest.len ? select_lines(task, searcher, rest) : FLOW_ON;
}

Flow unpack_and_select(Task *task, Searcher *searcher, Str data) {
  if (searcher->ripgrep && !searcher->begun && data.len >= 2) {
    Encoding utf16 = {.unit = 2, .has_pairs = true};
    if (encoding_read_mark(&utf16, data)) searcher->utf16 = utf16;
  }
  searcher->begun = true;
  if (searcher->utf16.unit) return take_utf16(task, searcher, data);
  return searcher->decompress ? take_packed(task, searcher, data)
                              : select_lines(task, searcher, data);
}
