#include "engine/memory.h"

#include "base/os.h"
#include "engine/pages.h"

// What a small sandbox adds to its image. Only memory past that is given huge pages.
enum { SMALL_GROWTH = 3 << 20 };
// Freezing pages takes a few times longer than copying them, so less than this is left to copy.
enum { SHARED_LEAST = 3 << 20 };
// Written pages this close together go into one layer, if that is long enough for its mappings.
enum { GAP_MOST = 32 << 10, LAYER_LEAST = 256 << 10 };
// A page that one sandbox wrote is copied back for each later one. So a memory is checked now and
// then, and given up if much of that is needless.
enum { WIPES_PER_CHECK = 64, UNCHANGED_MOST = 256 << 10, SMALLEST_PAGE = 4 << 10 };

struct Layer {
  Count holders;
  Range range;
  char *frozen;
};

// The written pages of a memory, range by range.
typedef struct {
  const char *base;
  Range rest, ranges[RANGES_MAX];
  int count, taken;
  bool is_blind; // the system cannot tell, so all the rest is given as written
} Scan;

static size_t size_of(Range range) { return range.end - range.start; }

static void scan_begin(Scan *scan, const Memory *memory, Range within) {
  scan->base = memory->base;
  scan->rest = within;
  scan->count = scan->taken = RANGES_MAX;
  scan->is_blind = false;
}

static bool scan_next(Scan *scan, Range *range) {
  if (scan->taken == RANGES_MAX) {
    scan->taken = 0;
    scan->count = pages_scan(scan->base, scan->rest, scan->ranges);
    scan->is_blind = scan->count < 0;
    if (scan->is_blind) scan->ranges[0] = scan->rest, scan->count = 1;
  }
  if (scan->taken == scan->count) return false;
  *range = scan->ranges[scan->taken++];
  scan->rest.start = range->end;
  return true;
}

static size_t unchanged_size(const Memory *memory, AmlaBytes image, Range range) {
  size_t size = 0;
  for (size_t at = range.start; at < range.end; at += SMALLEST_PAGE)
    if (memcmp(memory->base + at, image.data + at, SMALLEST_PAGE) == 0) size += SMALLEST_PAGE;
  return size;
}

void memory_prepare(Memory *memory, size_t image_size) {
  size_t small = image_size + SMALL_GROWTH;
  memory->can_be_wiped = pages_require_faults(memory->base, small);
  os_prefer_huge_pages(memory->base + small, (size_t)INT32_MAX - small);
}

static bool list_written(Memory *memory, size_t size, size_t most) {
  Scan scan;
  size_t total = 0;
  memory->written.size = 0;
  scan_begin(&scan, memory, (Range){0, size});
  for (Range range; scan_next(&scan, &range);) {
    total += size_of(range);
    if (scan.is_blind || total > most || !text_try_reserve(&memory->written, sizeof range))
      return false;
    text_add(&memory->written, &range, sizeof range);
  }
  return total > 0;
}

bool memory_wipe(Memory *memory, AmlaBytes image, size_t most) {
  if (!memory->can_be_wiped) return false;
  // The first write to a page faults. So with no fault since, the last list is still whole.
  uint64_t fault_count = pages_fault_count();
  bool is_listed = fault_count && fault_count == memory->fault_count;
  if (!is_listed && !list_written(memory, image.size, most)) return false;
  memory->fault_count = fault_count;

  const Range *ranges = (const Range *)memory->written.data;
  bool is_checked = ++memory->wipe_count % WIPES_PER_CHECK == 0;
  for (size_t i = 0, unchanged = 0; i < memory->written.size / sizeof *ranges; i++) {
    if (is_checked) unchanged += unchanged_size(memory, image, ranges[i]);
    if (unchanged > UNCHANGED_MOST) return false;
    memcpy(memory->base + ranges[i].start, image.data + ranges[i].start, size_of(ranges[i]));
  }
  return true;
}

static void add_layer(Memory *memory, Layer *layer) {
  count_up(&layer->holders);
  memory->layers[memory->layer_count++] = layer;
  pages_map(memory->base + layer->range.start, layer->frozen, size_of(layer->range));
}

// Those that lie wholly within the range.
static void drop_layers_within(Memory *memory, Range range) {
  size_t kept = 0;
  for (size_t i = 0; i < memory->layer_count; i++) {
    Layer *layer = memory->layers[i];
    if (layer->range.start < range.start || layer->range.end > range.end) {
      memory->layers[kept++] = layer;
    } else if (count_down(&layer->holders)) {
      pages_free(layer->frozen, size_of(layer->range));
      free(layer);
    }
  }
  memory->layer_count = kept;
}

void memory_release(Memory *memory) {
  drop_layers_within(memory, (Range){0, SIZE_MAX});
  text_free(&memory->written);
}

static bool freeze(Memory *memory, Range range) {
  char *frozen = pages_freeze((AmlaBytes){memory->base + range.start, size_of(range)});
  if (!frozen) return false;
  Layer *layer = NEW(Layer);
  *layer = (Layer){0, range, frozen};
  drop_layers_within(memory, range);
  add_layer(memory, layer);
  return true;
}

// The stretches that are worth a layer each. There may be more than were stored.
typedef struct {
  Range ranges[LAYERS_MAX];
  size_t count, size, written;
} Plan;

static void plan_stretch(Plan *plan, Range stretch, size_t written) {
  if (size_of(stretch) < LAYER_LEAST) return;
  if (plan->count < LAYERS_MAX) plan->ranges[plan->count] = stretch;
  plan->count++;
  plan->size += size_of(stretch);
  plan->written += written;
}

static Plan plan_layers(const Memory *memory, Range grown) {
  Plan plan = {0};
  Scan scan;
  Range stretch = {grown.start, grown.start};
  size_t written = 0;
  scan_begin(&scan, memory, grown);
  for (Range range; scan_next(&scan, &range); written += size_of(range)) {
    if (scan.is_blind) return (Plan){0};
    if (range.start - stretch.end > GAP_MOST) {
      plan_stretch(&plan, stretch, written);
      stretch.start = range.start;
      written = 0;
    }
    stretch.end = range.end;
  }
  plan_stretch(&plan, stretch, written);
  return plan;
}

bool memory_share(Memory *memory, Range grown) {
  if (size_of(grown) < SHARED_LEAST) return false;
  Plan plan = plan_layers(memory, grown);
  if (plan.written < SHARED_LEAST) return false;
  size_t held = plan.size;
  for (size_t i = 0; i < memory->layer_count; i++) held += size_of(memory->layers[i]->range);
  // A layer is kept whole, however much of it later ones hide. So at some point one replaces all.
  if (memory->layer_count + plan.count > LAYERS_MAX || held > size_of(grown) / 2 * 3)
    return freeze(memory, grown);
  size_t done = 0;
  while (done < plan.count && freeze(memory, plan.ranges[done])) done++;
  return done > 0;
}

size_t memory_shared_size(const Memory *memory, Range grown) {
  if (!memory->layer_count) return 0;
  Scan scan;
  size_t size = size_of(grown);
  scan_begin(&scan, memory, grown);
  for (Range range; scan_next(&scan, &range);) size -= size_of(range);
  return size;
}

void memory_inherit(Memory *memory, const Memory *original, Range grown) {
  for (size_t i = 0; i < original->layer_count; i++) add_layer(memory, original->layers[i]);
  Scan scan;
  scan_begin(&scan, original, grown);
  for (Range range; scan_next(&scan, &range);)
    memcpy(memory->base + range.start, original->base + range.start, size_of(range));
}
