// $0 and its fields. A record is split only as far as the program looks, and joined only when its
// text is wanted.
#include "commands/awk/awk.h"

enum { SLACK = 16, FIELDS_MAX = 10000000 };

static inline void forget_value(Awk *awk) { store(awk->heap, &awk->record.value, VALUE_NONE); }

void awk_record_borrow(Awk *awk, Str text) {
  AwkRecord *record = &awk->record;
  forget_value(awk);
  while (record->assigned.count > 0) release(awk->heap, vec_pop(&record->assigned));
  awk_split_reset(&record->split);
  record->text = text;
  record->stale = false;
}

static Str keep_text(AwkRecord *record, Str text) {
  work_spend(text.len / 32);
  record->own.len = 0;
  buf_reserve(&record->own, size_add(text.len, SLACK));
  buf_str(&record->own, text);
  return buf_view(&record->own);
}

void awk_record_detach(Awk *awk) {
  AwkRecord *record = &awk->record;
  Str old = record->text;
  if (old.data == record->own.data) return;
  record->text = keep_text(record, old);
  for (size_t i = 0; i < record->split.parts.count; i++) {
    Str *part = &record->split.parts.items[i];
    uintptr_t offset = (uintptr_t)part->data - (uintptr_t)old.data;
    if (offset <= old.len) part->data = record->text.data + offset;
  }
}

static inline bool has_field(Awk *awk, size_t index) {
  AwkSplit *split = &awk->record.split;
  if (index > split->parts.count && !split->complete)
    awk_split(awk, &awk->splitter, awk->record.text, split, MAX(index, awk->program.highest_field));
  return index <= split->parts.count;
}

size_t awk_field_count(Awk *awk) {
  has_field(awk, SIZE_MAX);
  return awk->record.split.parts.count;
}

static inline Value assigned_value(const AwkRecord *record, size_t index) {
  return index <= record->assigned.count ? record->assigned.items[index - 1] : VALUE_NONE;
}

static void join_fields(Awk *awk) {
  AwkRecord *record = &awk->record;
  Strs *parts = &record->split.parts;
  Str separator = as_text(awk->texts[VAR_OFS]);
  Buf joined = awk->padded;
  joined.len = 0;
  for (size_t i = 0; i < parts->count; i++) {
    if (i > 0) buf_str(&joined, separator);
    size_t start = joined.len;
    Value value = record->assigned.items[i];
    if (value == VALUE_NONE)
      buf_str(&joined, parts->items[i]);
    else
      awk_write_value(awk, &joined, value, VAR_CONVFMT);
    parts->items[i].len = joined.len - start;
  }
  buf_reserve(&joined, SLACK);
  for (size_t i = 0, start = 0; i < parts->count; start += parts->items[i++].len + separator.len)
    parts->items[i].data = joined.data + start;
  work_spend(parts->count + joined.len / 32);
  awk->padded = record->own;
  record->own = joined;
  record->text = buf_view(&joined);
  record->stale = false;
}

Str awk_record_text(Awk *awk) {
  if (awk->record.stale) join_fields(awk);
  return awk->record.text;
}

Value awk_field(Awk *awk, size_t index) {
  AwkRecord *record = &awk->record;
  if (index == 0) {
    if (record->value == VALUE_NONE)
      record->value = awk_text_value(awk->heap, TAG_INPUT, awk_record_text(awk));
    return retain(record->value);
  }
  if (!has_field(awk, index)) return retain(awk->missing_field);
  Value value = assigned_value(record, index);
  if (value != VALUE_NONE) return retain(value);
  return awk_text_value(awk->heap, TAG_INPUT, record->split.parts.items[index - 1]);
}

double awk_field_number(Awk *awk, size_t index) {
  if (index == 0) return awk_text_to_number(awk_record_text(awk));
  if (!has_field(awk, index)) return 0;
  Value value = assigned_value(&awk->record, index);
  if (value != VALUE_NONE) return to_number(value);
  return awk_text_to_number(awk->record.split.parts.items[index - 1]);
}

void awk_set_field_count(Awk *awk, size_t count) {
  AwkRecord *record = &awk->record;
  Strs *parts = &record->split.parts;
  size_t old_count = awk_field_count(awk);
  if (count > MAX(old_count, FIELDS_MAX)) {
    awk_fail(awk, "a record cannot be extended to more than %d fields", FIELDS_MAX);
    return;
  }
  if (count > old_count) work_spend(count - old_count);
  while (record->assigned.count > count) release(awk->heap, vec_pop(&record->assigned));
  while (record->assigned.count < count) vec_push(awk->heap, &record->assigned, VALUE_NONE);
  while (parts->count < count) vec_push(awk->heap, parts, STR(""));
  parts->count = count;
  forget_value(awk);
  record->stale = true;
}

void awk_set_field(Awk *awk, size_t index, Value value) {
  AwkRecord *record = &awk->record;
  if (index == 0) {
    Value text = retain(value);
    awk_record_borrow(awk, keep_text(record, to_text(awk, &text)));
    release(awk->heap, text);
    record->value = value;
    return;
  }
  size_t count = awk_field_count(awk);
  awk_set_field_count(awk, MAX(count, index));
  if (!awk->failed) store(awk->heap, &record->assigned.items[index - 1], value);
}
