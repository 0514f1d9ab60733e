// The C library's allocator, for WebAssembly. Its own cannot grow the last block in place, so a
// file that is appended to would need several times its size.
//
// Blocks lie end to end, and `top` follows the last. Each is a 4-byte header and a payload aligned
// to 16. A free block is in a bin, repeats its size in its last 4 bytes, and has no free neighbour.
#ifdef __wasm__

#include "lib/base/heap.h"
#include "lib/base/zero.h"

#include <string.h>

enum { IS_FREE = 1, FOLLOWS_FREE = 2, ALIGN = 16, HEADER = 4, PAGE = 64 << 10 };
// Each power of two has this many bins.
enum { STEP_BITS = 3, BINS = 32 << STEP_BITS, TRIES = 8 };
// The host can back whole steps of this size with huge pages.
enum { GROWTH = 2 << 20, IMAGE_ROOM = 768 << 10 };
// A request this large is only refused, as it would be on a real machine.
enum { ABSURD_SIZE = 500 << 20 };

typedef struct Block {
  uint32_t head;
  struct Block *next, **back;
} Block;

extern char __heap_base; // NOLINT(bugprone-reserved-identifier)

static struct {
  Block *top;
  char *fresh; // From here on, the memory is all zero.
  bool keeps_clean;
  uint64_t filled[BINS / 64];
  Block *bins[BINS];
} arena;

static uint32_t size_in(const Block *block) { return block->head & -ALIGN; }
static Block *offset(Block *block, int32_t bytes) { return (Block *)((char *)block + bytes); }
static Block *after(Block *block) { return offset(block, (int32_t)size_in(block)); }
static Block *before(Block *block) { return offset(block, -((int32_t *)block)[-1]); }
static Block *block_of(void *payload) { return offset(payload, -HEADER); }
static uint32_t whole_size(size_t size) { return (size + HEADER + ALIGN - 1) & -ALIGN; }

static unsigned bin_of(uint32_t size) {
  unsigned power = 31 - __builtin_clz(size);
  return power << STEP_BITS | (size >> (power - STEP_BITS) & ((1 << STEP_BITS) - 1));
}

static void take_from_bin(Block *block) {
  *block->back = block->next;
  if (block->next) block->next->back = block->back;
  unsigned bin = bin_of(size_in(block));
  if (!arena.bins[bin]) arena.filled[bin / 64] &= ~(UINT64_C(1) << bin % 64);
}

// The block before these bytes must be in use.
static void release(Block *block, uint32_t size) {
  Block *next = offset(block, (int32_t)size);
  if (next == arena.top) {
    arena.top = block;
    return;
  }
  if (next->head & IS_FREE) {
    take_from_bin(next);
    size += size_in(next);
    next = after(next);
  }
  unsigned bin = bin_of(size);
  *block = (Block){size | IS_FREE, arena.bins[bin], &arena.bins[bin]};
  if (block->next) block->next->back = &block->next;
  arena.bins[bin] = block;
  arena.filled[bin / 64] |= UINT64_C(1) << bin % 64;
  ((uint32_t *)next)[-1] = size;
  next->head |= FOLLOWS_FREE;
}

// Uses `size` of the `room` bytes at the block, and releases the rest.
static void *occupy(Block *block, uint32_t room, uint32_t size) {
  block->head = size | (block->head & FOLLOWS_FREE);
  if (room > size)
    release(after(block), room - size);
  else if (after(block) != arena.top)
    after(block)->head &= ~FOLLOWS_FREE;
  return offset(block, HEADER);
}

static bool reach(uint64_t end, uint64_t step) {
  uint64_t have = __builtin_wasm_memory_size(0), pages = (end + step - 1) / step * step / PAGE;
  return end <= have * PAGE || __builtin_wasm_memory_grow(0, (size_t)(pages - have)) != SIZE_MAX;
}

// Makes the block, which is the last, this long.
static bool move_top(Block *block, uint32_t size) {
  uint64_t end = (uint64_t)(uintptr_t)block + size + ALIGN;
  if (!reach(end, end > 4 * GROWTH ? GROWTH : PAGE) && !reach(end, PAGE)) return false;
  arena.top = offset(block, (int32_t)size);
  arena.fresh = MAX(arena.fresh, (char *)arena.top);
  return true;
}

static Block *find_free(uint32_t size) {
  unsigned bin = bin_of(size);
  int tries = TRIES;
  for (Block *block = arena.bins[bin]; block && tries--; block = block->next)
    if (size_in(block) >= size) return block;
  for (bin++; bin < BINS; bin = (bin | 63) + 1) {
    uint64_t filled = arena.filled[bin / 64] >> bin % 64;
    if (filled) return arena.bins[bin + __builtin_ctzll(filled)];
  }
  return NULL;
}

static void *allocate(size_t wanted) {
  if (wanted > INT32_MAX - 2 * ALIGN) return NULL;
  uint32_t size = whole_size(wanted);
  Block *block = find_free(size);
  if (block) {
    take_from_bin(block);
    return occupy(block, size_in(block), size);
  }
  block = arena.top ? arena.top : (Block *)(whole_size((uintptr_t)&__heap_base) - HEADER);
  if (!move_top(block, size)) {
    // A program that went on after filling the memory would leave none for the rest of the sandbox.
    if (wanted < ABSURD_SIZE) out_of_memory();
    return NULL;
  }
  block->head = size;
  return offset(block, HEADER);
}

void free(void *payload) {
  if (!payload) return;
  Block *block = block_of(payload);
  uint32_t size = size_in(block);
  if (block->head & FOLLOWS_FREE) {
    block = before(block);
    take_from_bin(block);
    size += size_in(block);
  }
  release(block, size);
}

size_t malloc_usable_size(void *payload) { return size_in(block_of(payload)) - HEADER; }

static void *reallocate(void *payload, size_t wanted) {
  if (!payload || wanted > INT32_MAX - 2 * ALIGN) return allocate(wanted);
  Block *block = block_of(payload), *next = after(block);
  uint32_t size = whole_size(wanted), own = size_in(block);
  if (size <= own) return occupy(block, own, size);
  bool is_last = next == arena.top;
  uint32_t behind = !is_last && next->head & IS_FREE ? size_in(next) : 0;
  uint32_t ahead = block->head & FOLLOWS_FREE ? size_in(before(block)) : 0;
  if (own + behind >= size) {
    take_from_bin(next);
    return occupy(block, own + behind, size);
  }
  if (is_last && ahead < own && move_top(block, size)) return occupy(block, size, size);

  // Sliding into the free block before it needs no second copy of the contents.
  Block *start = offset(block, -(int32_t)ahead);
  uint32_t room = ahead + own + behind;
  if (ahead && (room >= size || (is_last && move_top(start, size)))) {
    take_from_bin(start);
    if (behind) take_from_bin(next);
    memmove(offset(start, HEADER), payload, own - HEADER);
    return occupy(start, MAX(room, size), size);
  }
  void *moved = allocate(wanted);
  if (!moved) return NULL;
  memcpy(moved, payload, own - HEADER);
  free(payload);
  return moved;
}

void *memory_realloc_clean(void *payload, size_t wanted) {
  size_t kept = payload ? MIN(wanted, malloc_usable_size(payload)) : 0;
  // Zeroing fresh pages would make the host provide them, though they may never be used.
  char *fresh = arena.fresh, *moved = reallocate(payload, wanted);
  if (!moved) return NULL;
  char *end = MIN(moved + malloc_usable_size(moved), fresh);
  if (end > moved + kept) memset(moved + kept, 0, (size_t)(end - moved) - kept);
  return moved;
}

void memory_keep_clean(bool on) { arena.keeps_clean = on; }

void *malloc(size_t wanted) {
  return arena.keeps_clean ? memory_realloc_clean(NULL, wanted) : allocate(wanted);
}

void *realloc(void *payload, size_t wanted) {
  return arena.keeps_clean ? memory_realloc_clean(payload, wanted) : reallocate(payload, wanted);
}

void *calloc(size_t count, size_t each) {
  return (uint64_t)count * each <= INT32_MAX ? memory_realloc_clean(NULL, count * each) : NULL;
}

void *aligned_alloc(size_t align, size_t wanted) {
  if (align & (align - 1) || (uint64_t)wanted + align > INT32_MAX) return NULL;
  char *payload = malloc(wanted + align);
  uint32_t gap = -(uintptr_t)payload & (align - 1);
  if (!gap) return payload;
  Block *start = block_of(payload), *block = offset(start, (int32_t)gap);
  block->head = size_in(start) - gap;
  start->head = gap | (start->head & FOLLOWS_FREE);
  free(payload);
  return payload + gap;
}

size_t memory_survey(bool is_zeroing) {
  size_t in_use = (uintptr_t)arena.top;
  for (unsigned bin = 0; bin < BINS; bin++) {
    for (Block *block = arena.bins[bin]; block; block = block->next) {
      in_use -= size_in(block);
      if (is_zeroing) zero_words(block + 1, (uint32_t *)after(block) - 1);
    }
  }
  if (is_zeroing) {
    zero_words(arena.top, arena.fresh);
    arena.fresh = (char *)arena.top;
  }
  return in_use;
}

// Gives up the gaps between the image's blocks, which would scatter a small run over many pages.
void memory_prepare_image(void) {
  for (unsigned bin = 0; bin < BINS; bin++)
    for (Block *block; (block = arena.bins[bin]);) {
      take_from_bin(block);
      occupy(block, size_in(block), size_in(block));
    }
  reach((uintptr_t)arena.top + IMAGE_ROOM, PAGE);
}

#endif
