// The events of --stream. In this mode the reader keeps no values but the keys of open objects.
#include "commands/jq/reader.h"

Value jq_reader_path(const Reader *reader) {
  Value path = jq_array(reader->heap, reader->levels.count);
  for (size_t i = 0; i < reader->levels.count; i++) {
    const Level *level = &reader->levels.items[i];
    size_t end = i + 1 < reader->levels.count ? level[1].start : reader->items.count;
    Value step = jq_number(level->finished);
    if (level->is_object) step = level->start < end ? reader->items.items[level->start] : JQ_NULL;
    jq_array_push(reader->heap, &path, jq_retain(step));
  }
  return path;
}

static Value leaf_event(Reader *reader) {
  Value leaf = reader->pending;
  reader->pending = JQ_NONE;
  return leaf == STREAM_CLOSED ? JQ_NONE : jq_pair(reader->heap, jq_reader_path(reader), leaf);
}

static void finish_member(Reader *reader) {
  Level *level = &vec_last(&reader->levels);
  level->finished++;
  if (level->is_object) jq_release(reader->heap, vec_pop(&reader->items));
}

Value jq_stream_comma(Reader *reader) {
  Value event = leaf_event(reader);
  finish_member(reader);
  return event;
}

Value jq_stream_close(Reader *reader) {
  if (reader->pending == JQ_NONE) {
    bool is_object = vec_pop(&reader->levels).is_object;
    reader->pending = is_object ? jq_object(reader->heap) : jq_array(reader->heap, 0);
    return JQ_NONE;
  }
  Value event = leaf_event(reader);
  Value path = jq_reader_path(reader);
  Value closing = jq_array_of(reader->heap, &path, 1);
  finish_member(reader);
  reader->levels.count--;
  if (reader->levels.count > 0) reader->pending = STREAM_CLOSED;
  if (event == JQ_NONE) return closing;
  reader->queued = closing;
  return event;
}
