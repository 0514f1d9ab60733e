#include "machine/journal.h"

static char *write_number(char *out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = (char)(number | 0x80);
  *out = (char)number;
  return out + 1;
}

void journal_begin_event(Text *journal, EventTag tag, uint64_t at, uint64_t value, size_t size) {
  char *out = text_reserve(journal, EVENT_HEAD_MAX + size);
  *out++ = (char)tag;
  out = write_number(write_number(write_number(out, at), value), size);
  journal->size = (size_t)(out - journal->data);
}

void journal_add_event(Text *journal, const Event *event) {
  journal_begin_event(journal, event->tag, event->at, event->value, event->bytes.size);
  text_bytes(journal, event->bytes);
}

static uint64_t read_number(Fields *events) {
  uint64_t number = 0;
  for (int shift = 0; shift < 7 * NUMBER_SIZE_MAX; shift += 7) {
    unsigned char byte = (unsigned char)fields_take(events, 1).data[0];
    number |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
  events->broken = true;
  return 0;
}

bool journal_read(Fields *events, Event *event) {
  if (events->size == 0) return false;
  event->tag = (unsigned char)fields_take(events, 1).data[0];
  event->at = read_number(events);
  event->value = read_number(events);
  uint64_t size = read_number(events);
  Fields bytes = fields_take(events, (size_t)MIN(size, SIZE_MAX));
  event->bytes = (AmlaBytes){bytes.data, bytes.size};
  return !events->broken;
}
