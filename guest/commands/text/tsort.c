#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "lib/base/for_size.h"
#include "lib/base/sort.h"

typedef struct Item {
  Str name;
  size_t waiting;           // for this many predecessors
  VEC(struct Item *) after; // its successors
  struct Item *toward_loop; // while a loop is sought: the successor that led here
} Item;

typedef VEC(Item *) Items;

// Fills `items`, in order of name. False if a name is left without a partner.
static bool read_pairs(Heap *heap, Str text, Items *items) {
  Strs names = {0};
  for (const char *at = text.data, *end = at + text.len; at < end; at++) {
    const char *start = at;
    while ((at = scan_past(at, end, '!', UINT8_MAX)) < end && !is_field_blank(*at)) at++;
    if (at > start) vec_push(heap, &names, str_span(start, at));
  }
  SortKey *keys = heap_alloc(heap, size_mul(names.count, 2 * sizeof *keys));
  for (size_t i = 0; i < names.count; i++) keys[i].index = (uint32_t)i;
  sort_keys_by_text(heap, keys, keys + names.count, names.count, names.items, false);
  Item **named = HEAP_ARRAY(heap, Item *, names.count);
  for (size_t i = 0; i < names.count; i++) {
    if (i == 0 || keys[i].key != keys[i - 1].key) vec_push(heap, items, HEAP_NEW(heap, Item));
    named[keys[i].index] = vec_last(items);
    vec_last(items)->name = names.items[keys[i].index];
  }
  for (size_t i = 1; i < names.count && !work_interrupted(4); i += 2) {
    if (named[i - 1] == named[i]) continue;
    vec_push(heap, &named[i - 1]->after, named[i]);
    named[i]->waiting++;
  }
  return names.count % 2 == 0;
}

// The place in `item->after` of the latest edge to `successor`, or NULL.
static Item **find_edge(const Item *item, const Item *successor) {
  for (size_t i = item->after.count; i-- > 0;) {
    if (item->after.items[i] == successor) return &item->after.items[i];
  }
  return NULL;
}

// Walks from predecessor to predecessor until one comes twice, reports that loop and cuts it.
// Returns the item that lost a predecessor.
FOR_SIZE static Item *break_loop(Task *task, const Items *items) {
  Item *latest = NULL;
  for (size_t i = 0;; i = (i + 1) % items->count) {
    Item *item = items->items[i];
    if (work_interrupted(1 + (uint32_t)item->after.count / 8)) return NULL;
    if (item->waiting == 0) continue;
    Item **edge = find_edge(item, latest);
    if (latest && !edge) continue;
    if (!item->toward_loop) {
      item->toward_loop = latest;
      latest = item;
      continue;
    }
    *edge = NULL;
    latest->waiting--;
    bool in_loop = true;
    for (Item *member = latest, *next; member; member = next) {
      if (in_loop) command_error(task, 1, "%.*s", STR_ARG(member->name));
      in_loop &= member != item;
      next = member->toward_loop;
      member->toward_loop = NULL;
    }
    return latest;
  }
}

FOR_SIZE static Flow start(Task *task) { return check_operands(task, 0, 1) ? FLOW_ON : FLOW_EXIT; }

static Flow whole(Task *task, const Input *inputs, size_t count) {
  (void)count;
  Heap *heap = &task->heap;
  const char *path = quoted_if_needed(task, inputs[0].path);
  Items items = {0}, ready = {0};
  if (!read_pairs(heap, inputs[0].data, &items)) {
    return command_error(task, 1, "%s: input contains an odd number of tokens", path);
  }
  for (size_t i = 0; i < items.count; i++) {
    if (items.items[i]->waiting == 0) vec_push(heap, &ready, items.items[i]);
  }
  for (size_t done = 0; done < items.count && !work_interrupted(2);) {
    if (done == ready.count) {
      command_error(task, 1, "%s: input contains a loop:", path);
      Item *freed = break_loop(task, &items);
      if (freed && freed->waiting == 0) vec_push(heap, &ready, freed);
      continue;
    }
    const Item *item = ready.items[done++];
    scan_append_line(&task->out, item->name, '\n');
    out_commit(task);
    for (size_t i = item->after.count; i-- > 0;) {
      Item *successor = item->after.items[i];
      if (successor && --successor->waiting == 0) vec_push(heap, &ready, successor);
    }
  }
  return FLOW_EXIT;
}

const Command cmd_tsort = {
    .name = "tsort",
    .usage = "[FILE]",
    .summary = "Order names so that the first of each pair comes before the second.",
    .start = start,
    .whole = whole,
};
