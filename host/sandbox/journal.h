// The journal: every input that the guest was given, in order. An event is a tag, three
// variable-length numbers (`at`, `value` and a size) and that many bytes.
//
// Recordings store these tags, so add to them but never renumber.
#pragma once

#include "abi/fields.h"
#include "base/text.h"

typedef enum {
  EVENT_MESSAGE = 1, // `value` is the AmlaMessage, and the bytes are its fields
  // What imports returned during the latest message. `at` counts the calls of that import since the
  // message began, so that a value that does not change costs nothing.
  EVENT_CLOCK = 2,  // `value` is in ticks, after the message's previous EVENT_CLOCK or 1970
  EVENT_STOP = 3,   // outputs and checks are counted together; all later ones stop too
  EVENT_RANDOM = 4, // the bytes
  EVENT_REPLY = 5   // the latest message's: `at` is its code and `value` its hash
} EventTag;

enum { TICK_MICROSECONDS = 100 };

typedef struct {
  EventTag tag;
  uint64_t at, value;
  AmlaBytes bytes;
} Event;

// The caller then adds `size` bytes.
void journal_begin_event(Text *journal, EventTag tag, uint64_t at, uint64_t value, size_t size);
// Takes the first event off `events`. False at the end, or where it is damaged.
bool journal_read(Fields *events, Event *event);
