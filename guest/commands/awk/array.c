#include "commands/awk/array.h"

#include "lib/base/work.h"

enum { FIRST_CAP = 4, KEPT_CAP = 256 };

AwkArray *awk_array_create(Heap *heap) {
  AwkArray *array = HEAP_NEW(heap, AwkArray);
  array->refs = 1;
  return array;
}

// Subarrays that die join the list instead, since nesting has no limit.
static void release_entries(Heap *heap, AwkArray *array, AwkArray **dead) {
  if (array->used > KEPT_CAP) work_spend(array->used);
  for (uint32_t i = 0; i < array->used; i++) {
    Value value = array->entries[i].value;
    release(heap, array->entries[i].key);
    if (is_array(value) && as_array(value)->refs == 1) {
      as_array(value)->next_dead = *dead;
      *dead = as_array(value);
    } else {
      release(heap, value);
    }
  }
}

void awk_array_destroy(Heap *heap, AwkArray *array) {
  for (array->next_dead = NULL; array;) {
    AwkArray *dead = array->next_dead;
    release_entries(heap, array, &dead);
    heap_free(heap, array->entries);
    heap_free(heap, array->slots);
    heap_free(heap, array);
    array = dead;
  }
}

void awk_array_clear(Heap *heap, AwkArray *array) {
  for (uint32_t i = 0; i < array->used; i++) {
    release(heap, array->entries[i].key);
    release(heap, array->entries[i].value);
  }
  heap_free(heap, array->slots);
  array->slots = NULL;
  array->count = array->used = array->peak = 0;
  if (array->cap <= KEPT_CAP) return;
  heap_free(heap, array->entries);
  array->entries = NULL;
  array->cap = 0;
}

bool awk_text_is_index(Str text, int32_t *index) {
  if (text.len == 0 || text.len > 11) return false;
  size_t at = text.data[0] == '-';
  if (at == text.len || (text.data[at] == '0' && text.len > 1)) return false;
  int64_t value = 0;
  for (; at < text.len; at++) {
    if (!ascii_is_digit(text.data[at])) return false;
    value = value * 10 + (text.data[at] - '0');
  }
  if (text.data[0] == '-') value = -value;
  *index = (int32_t)value;
  return *index == value;
}

static inline uint32_t hash_of(Value key) {
  if (!is_number(key)) return str_hash(as_text(key));
  uint64_t mixed = (key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15);
  return (uint32_t)(mixed >> 32);
}

static inline bool keys_equal(Value a, Value b) {
  if (a == b) return true;
  if (!is_counted(a) || !is_counted(b)) return false;
  Str left = as_text(a), right = as_text(b);
  if (left.len != right.len || left.len < 8 || left.len > 16) return str_equal(left, right);
  uint64_t words[4];
  memcpy(words, left.data, 8);
  memcpy(words + 1, right.data, 8);
  memcpy(words + 2, left.data + left.len - 8, 8);
  memcpy(words + 3, right.data + left.len - 8, 8);
  return words[0] == words[1] && words[2] == words[3];
}

// The key's entry. If there is none, `vacant` is where its slot would go.
static inline AwkEntry *probe(const AwkArray *array, Value key, uint32_t hash, AwkSlot **vacant) {
  uint32_t mask = array->cap * 2 - 1;
  *vacant = NULL;
  for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
    AwkSlot *slot = &array->slots[at];
    if (slot->entry == 0) {
      if (!*vacant) *vacant = slot;
      return NULL;
    }
    work.left -= at % 16 == 0; // keys can be made to collide
    if (slot->hash != hash) continue;
    AwkEntry *entry = &array->entries[slot->entry - 1];
    if (keys_equal(entry->key, key)) return entry;
    if (entry->key == VALUE_NONE) *vacant = slot;
  }
}

static inline int64_t position_in_list(const AwkArray *array, Value key) {
  return is_number(key) ? (int64_t)as_number(key) - array->first : -1;
}

static AwkEntry *find_entry(const AwkArray *array, Value key) {
  AwkSlot *vacant;
  if (array->slots) return probe(array, key, hash_of(key), &vacant);
  uint64_t position = (uint64_t)position_in_list(array, key);
  return position < array->used ? &array->entries[position] : NULL;
}

Value *awk_array_find(const AwkArray *array, Value key) {
  AwkEntry *entry = find_entry(array, key);
  return entry ? &entry->value : NULL;
}

// Drops removed entries, and fills new slots.
static void reindex(Heap *heap, AwkArray *array) {
  work_spend(array->used);
  heap_free(heap, array->slots);
  array->slots = HEAP_ARRAY(heap, AwkSlot, size_mul(array->cap, 2));
  uint32_t kept = 0, mask = array->cap * 2 - 1;
  for (uint32_t i = 0; i < array->used; i++) {
    if (array->entries[i].key == VALUE_NONE) continue;
    array->entries[kept++] = array->entries[i];
    uint32_t hash = hash_of(array->entries[i].key), at = hash & mask;
    while (array->slots[at].entry) at = (at + 1) & mask;
    array->slots[at] = (AwkSlot){hash, kept};
  }
  array->used = kept;
}

static void make_room(Heap *heap, AwkArray *array) {
  if (array->count >= array->cap / 2) {
    array->cap = MAX(array->cap * 2, FIRST_CAP);
    array->entries = heap_resize(heap, array->entries, size_mul(array->cap, sizeof(AwkEntry)));
  }
  if (array->slots) reindex(heap, array);
}

static Value *append(AwkArray *array, Value key) {
  AwkEntry *entry = &array->entries[array->used++];
  *entry = (AwkEntry){retain(key), VALUE_UNTYPED};
  array->count++;
  array->peak = MAX(array->peak, array->count);
  return &entry->value;
}

Value *awk_array_put(Heap *heap, AwkArray *array, Value key) {
  if (!array->slots) {
    if (array->used == 0 && is_number(key)) array->first = (int32_t)as_number(key);
    uint64_t position = (uint64_t)position_in_list(array, key);
    if (position < array->used) return &array->entries[position].value;
    if (array->used == array->cap) make_room(heap, array);
    if (position == array->used) return append(array, key);
    reindex(heap, array);
  }
  uint32_t hash = hash_of(key);
  AwkSlot *vacant;
  AwkEntry *entry = probe(array, key, hash, &vacant);
  if (LIKELY(entry)) return &entry->value;
  if (array->used == array->cap) {
    make_room(heap, array);
    probe(array, key, hash, &vacant);
  }
  *vacant = (AwkSlot){hash, array->used + 1};
  return append(array, key);
}

void awk_array_remove(Heap *heap, AwkArray *array, Value key) {
  AwkEntry *entry = find_entry(array, key);
  if (!entry) return;
  if (!array->slots && entry == &array->entries[array->used - 1])
    array->used--;
  else if (!array->slots)
    reindex(heap, array);
  store(heap, &entry->key, VALUE_NONE);
  store(heap, &entry->value, VALUE_NONE);
  if (--array->count == 0) awk_array_clear(heap, array);
}

void awk_array_set_index(Heap *heap, AwkArray *array, size_t index, Value value) {
  store(heap, awk_array_put(heap, array, from_number((double)index)), value);
}

void awk_array_set_text(Heap *heap, AwkArray *array, Str key, Value value) {
  int32_t index;
  Value name =
      awk_text_is_index(key, &index) ? from_number(index) : awk_text_value(heap, TAG_STRING, key);
  store(heap, awk_array_put(heap, array, name), value);
  release(heap, name);
}
