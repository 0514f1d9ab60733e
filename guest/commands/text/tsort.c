#include "commands/text/arguments.h"
#include "lib/map.h"
#include "lib/sort.h"

typedef struct Item {
  Str name;
  size_t waiting;           // for this many predecessors
  VEC(struct Item *) after; // its successors
  struct Item *toward_loop; // while a loop is sought: the successor that led here
} Item;

typedef VEC(Item *) Items;

static int compare_names(const void *a, const void *b, void *context) {
  (void)context;
  return str_compare((*(Item *const *)a)->name, (*(Item *const *)b)->name);
}

// False if a name is left without a partner.
static bool read_pairs(Heap *heap, Str text, Items *items) {
  Map by_name = {0};
  Item *first = NULL;
  for (size_t at = 0; at < text.len && !work_interrupted(4); at++) {
    Str name = {text.data + at, 0};
    for (; at < text.len && !ascii_is_blank(text.data[at]) && text.data[at] != '\n'; at++)
      name.len++;
    if (name.len == 0) continue;
    MapEntry *entry = map_put(heap, &by_name, name);
    if (!entry->value) {
      entry->value = HEAP_NEW(heap, Item);
      vec_push(heap, items, entry->value);
    }
    Item *item = entry->value;
    item->name = name;
    if (first && first != item) {
      vec_push(heap, &first->after, item);
      item->waiting++;
    }
    first = first ? NULL : item;
  }
  return !first;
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
static Item *break_loop(Task *task, const Items *items) {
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

static Flow start(Task *task) { return operands_between(task, 0, 1) ? FLOW_ON : FLOW_EXIT; }

static Flow whole(Task *task, const Input *inputs, size_t count) {
  (void)count;
  Heap *heap = &task->heap;
  const char *path = show_path(task, inputs[0].path);
  Items items = {0}, ready = {0};
  if (!read_pairs(heap, inputs[0].data, &items)) {
    return command_error(task, 1, "%s: input contains an odd number of tokens", path);
  }
  sort_stable(heap, (void *)items.items, items.count, sizeof(Item *), compare_names, NULL);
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
    out_line(task, item->name, '\n');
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
