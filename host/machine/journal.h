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
  EVENT_REPLY = 5,  // the latest message's: `at` is its code and `value` its hash
  EVENT_MOUNT = 6,  // `at` is the question's hash, `value` the result as a u32; the answer

  // Only in recordings.
  EVENT_RESULT = 7, // the end of a run: see recording.c
  EVENT_SCRIPT = 8, // a run that was rolled back: `value` is its AmlaLanguage; the script
  EVENT_CALL = 9,   // `at` is the guest's id for it; bytes method, rest the start of its arguments
  EVENT_IMAGE = 10, // `value` is the guest's build; a snapshot
  EVENT_LOADED = 11 // all before this restored a saved sandbox
} EventTag;

enum { TICK_MICROSECONDS = 100 };
enum { NUMBER_SIZE_MAX = 10, EVENT_HEAD_MAX = 1 + 3 * NUMBER_SIZE_MAX };

static inline Fields fields_of(AmlaBytes bytes) {
  return (Fields){bytes.data ? bytes.data : "", bytes.size, false};
}
static inline AmlaBytes fields_rest(Fields fields) { return (AmlaBytes){fields.data, fields.size}; }
static inline AmlaBytes fields_next(Fields *fields) { return fields_rest(fields_bytes(fields)); }

typedef struct {
  EventTag tag;
  uint64_t at, value;
  AmlaBytes bytes;
} Event;

// The caller then adds `size` bytes.
void journal_begin_event(Text *journal, EventTag tag, uint64_t at, uint64_t value, size_t size);
void journal_add_event(Text *journal, const Event *event);
// Takes the first event off `events`. False at the end, or where it is damaged.
bool journal_read(Fields *events, Event *event);
