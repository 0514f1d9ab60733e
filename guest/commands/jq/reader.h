// Reading JSON texts from bytes that arrive a piece at a time. It accepts what jq accepts, and
// fails where jq does, in the same words.
#pragma once

#include "commands/jq/value.h"

typedef enum {
  READ_VALUE,
  READ_HUNGRY, // call again with the unread bytes and more
  READ_PAUSED, // the task should yield; then call again
  READ_END,
  READ_FAILED // the value is the message
} ReadResult;

// An array or object that is open.
typedef struct {
  uint32_t start; // where its items, or its keys and values in turn, begin in `items`
  bool is_object;
  uint32_t finished; // when streaming: how many members it has had
} Level;

// Recent short strings and lists of keys, which values share instead of copying.
enum { SHARED_STRINGS = 2048, SHARED_SHAPES = 256, SHARED_STRING_MAX = 32 };
typedef struct {
  String *strings[SHARED_STRINGS];
  Keys *shapes[SHARED_SHAPES];
  Keys *expected[SHARED_SHAPES]; // by where an object lies in its record
} InternCache;

typedef struct {
  Heap *heap;
  bool streaming; // gives --stream events
  bool sequence;  // reads RFC 7464, and goes on after a failure
  bool pausable;

  // Offsets count from the first byte read.
  uint64_t offset, line, line_start;

  // The rest is private.
  Value pending; // the latest value, before the mark that says where it goes; or JQ_NONE
  Value queued;  // a second event from one mark; or JQ_NONE
  Values items;
  VEC(Level) levels;
  InternCache *shared;
  size_t scanned;        // this much of an unfinished token is known not to hold its end
  uint64_t records_from; // an attempt to read a whole record failed here
  bool started, skipping;
  Buf text;
} Reader;

void jq_reader_init(Reader *reader, Heap *heap);
void jq_reader_free(Reader *reader);
// Drops what it reads from `data`. `last` says that nothing will follow.
ReadResult jq_read(Reader *reader, Str *data, bool last, Value *value);
// When streaming: the path that has been reached.
Value jq_reader_path(const Reader *reader);

// Exactly one JSON text. On failure the value is the message.
bool jq_parse_one(Heap *heap, Str text, Value *value);
// Any number of them, as an array.
bool jq_parse_all(Heap *heap, Str text, Value *value);

// Appends a string's contents without their escapes. Returns why it cannot, or NULL.
const char *jq_unescape(Buf *out, Str text);
// For reader.c: what a `,` or a closing bracket does when streaming. They return an event, or
// JQ_NONE.
Value jq_stream_comma(Reader *reader);
Value jq_stream_close(Reader *reader);
// Stands for a container whose events have all been given.
#define STREAM_CLOSED (JQ_NONE + 1)
