// The allocator of the guest and of programs, in an array that stands for WebAssembly's memory.
// Each four bytes of the input are one call. After each, the blocks must be laid out as the
// allocator describes, and those in use must hold what was written to them. While it keeps blocks
// clean, they must hold nothing else.
#include "fuzz.h"
#include "lib/base/heap.h"

#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>

enum { WASM_PAGE = 64 << 10, MEMORY_MOST = 12 << 20, SLOTS = 32, MARKED = 24 };

static char *memory;
// Counted from address 0, as in WebAssembly.
static size_t pages;
static jmp_buf full;

static size_t grow(size_t more) {
  if (more > ((uintptr_t)memory + MEMORY_MOST) / WASM_PAGE - pages) return SIZE_MAX;
  return (pages += more) - more;
}

void out_of_memory(void) { longjmp(full, 1); }

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-suspicious-include)
#define __wasm__ 1
#define __heap_base (*memory)
#define __builtin_wasm_memory_size(index) pages
#define __builtin_wasm_memory_grow(index, more) grow(more)
#define malloc our_malloc
#define free our_free
#define realloc our_realloc
#define calloc our_calloc
#define aligned_alloc our_aligned_alloc
#define malloc_usable_size our_usable_size
#include "lib/base/wasm_malloc.c"
// NOLINTEND(bugprone-reserved-identifier, bugprone-suspicious-include)

typedef struct {
  char *data;
  size_t size;
  char mark;
} Slot;

static Slot slots[SLOTS];
// The bytes in gaps that memory_prepare_image gave up.
static size_t given_up;

// Only a block's two ends are written, so that a large one costs no more than a small one.
static void mark(const Slot *slot) {
  size_t count = MIN(slot->size, MARKED);
  memset(slot->data, slot->mark, count);
  memset(slot->data + slot->size - count, slot->mark, count);
}

__attribute__((no_sanitize("coverage"))) static void check_marks(const Slot *slot, size_t kept) {
  for (size_t i = 0; i < MIN(slot->size, MARKED); i++) {
    REQUIRE(i >= kept || slot->data[i] == slot->mark);
    REQUIRE(slot->size - 1 - i >= kept || slot->data[slot->size - 1 - i] == slot->mark);
  }
}

// Returns how many bytes are in free blocks.
__attribute__((no_sanitize("coverage"))) static size_t check_layout(void) {
  if (!arena.top) return 0;
  REQUIRE((uintptr_t)arena.top + HEADER <= (uint64_t)pages * PAGE);
  size_t used = 0, unused = 0, binned = 0, held = given_up;
  bool follows_free = false;
  for (Block *block = (Block *)(memory + ALIGN - HEADER); block != arena.top;) {
    size_t size = block->head & -ALIGN;
    REQUIRE(size && block < arena.top && !(block->head & FOLLOWS_FREE) == !follows_free);
    REQUIRE(!(follows_free && block->head & IS_FREE));
    follows_free = block->head & IS_FREE;
    *(follows_free ? &unused : &used) += size;
    block = (Block *)((char *)block + size);
    REQUIRE(!follows_free || ((uint32_t *)block)[-1] == size);
  }
  for (unsigned bin = 0; bin < BINS; bin++) {
    REQUIRE(!arena.bins[bin] == !(arena.filled[bin / 64] >> bin % 64 & 1));
    for (Block **link = &arena.bins[bin]; *link; link = &(*link)->next) {
      REQUIRE((*link)->back == link && (*link)->head & IS_FREE && bin_of(size_in(*link)) == bin);
      binned += size_in(*link);
    }
  }
  for (const Slot *slot = slots; slot < slots + SLOTS; slot++)
    if (slot->data) held += ((Block *)(slot->data - HEADER))->head & -ALIGN;
  REQUIRE(!follows_free && binned == unused && held == used);
  return unused;
}

// Of a large block it reads only the ends.
__attribute__((no_sanitize("coverage"))) static void check_clean(char *data, size_t kept) {
  size_t size = malloc_usable_size(data);
  for (size_t i = 0; i < MIN(size - kept, 20 * MARKED); i++)
    REQUIRE(!data[kept + i] && !data[size - 1 - i]);
}

static void replace(Slot *slot, char *data, size_t size, size_t align) {
  REQUIRE((uintptr_t)data % align == 0 && malloc_usable_size(data) >= size);
  *slot = (Slot){data, size, (char)(slot->mark + 1 + (slot - slots))};
  mark(slot);
}

// A call's bytes are its kind and a slot, a size in two bytes, and how far to shift that.
static void call(const uint8_t *bytes) {
  Slot *slot = &slots[bytes[0] % SLOTS];
  size_t size = bytes[1] | bytes[2] << 8, align = (size_t)1 << bytes[3] / 16;
  size = bytes[3] == 255 ? ~size : bytes[3] == 254 ? INT32_MAX - size : size << 6 >> bytes[3] % 16;
  int kind = bytes[0] / SLOTS;
  if (slot->data) check_marks(slot, slot->size);
  if (kind < 5) {
    free(slot->data);
    slot->data = NULL;
  }
  char *data = NULL;
  size_t kept = slot->data ? MIN(size, malloc_usable_size(slot->data)) : 0;
  memory_keep_clean(bytes[1] % 2 && size < WASM_PAGE);
  if (kind == 1 || kind == 2) data = malloc(size);
  if (kind == 3) data = aligned_alloc(align, size);
  if (kind == 4) data = calloc(size %= 1000, 1);
  if (kind == 5 || kind == 6) data = realloc(slot->data, size);
  if (data && (kind == 4 || arena.keeps_clean)) check_clean(data, kept);
  if (kind >= 5 && data && slot->data) check_marks(&(Slot){data, slot->size, slot->mark}, size);
  if (data) replace(slot, data, size, kind == 3 ? MAX(align, ALIGN) : ALIGN);
  if (kind != 7 || !arena.top) return;
  size_t unused = check_layout();
  bool is_small = pages - (uintptr_t)memory / PAGE == 1;
  REQUIRE(memory_survey(is_small) == (uintptr_t)arena.top - unused);
  if (bytes[1]) return;
  memory_prepare_image();
  given_up += unused;
}

void fuzz_begin(const char *target) {
  (void)target;
  char *mapped =
      mmap(NULL, MEMORY_MOST + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  REQUIRE(mapped != MAP_FAILED);
  memory = mapped + -(uintptr_t)mapped % PAGE;
}

void fuzz_one(const char *data, size_t size) {
  // What the last input wrote is still there.
  arena = (__typeof__(arena)){.fresh = arena.fresh};
  memset(slots, 0, sizeof slots);
  pages = (uintptr_t)memory / PAGE + 1;
  given_up = 0;
  for (volatile size_t at = 0; at + 4 <= size; at += 4) {
    // A call that finds the memory full must have changed nothing.
    if (!setjmp(full)) call((const uint8_t *)data + at);
    check_layout();
  }
  for (const Slot *slot = slots; slot < slots + SLOTS; slot++)
    if (slot->data) check_marks(slot, slot->size);
}
