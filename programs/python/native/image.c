// Sandboxes share the image's pages until they write to them, and each such page costs a fault and
// room in every snapshot. So its objects keep no counts, and new ones are not put between them.
#include "native.h"

#include "guest/lib/base/zero.h"
#include "pycore_gc.h"
#include "pycore_interp.h"
#include "pycore_object.h"

static int make_immortal(PyObject *object, void *unused) {
  if (_Py_IsImmortal(object)) return 0;
  object->ob_refcnt = _Py_IMMORTAL_REFCNT;
  if (PyCode_Check(object)) {
    PyCodeObject *code = (PyCodeObject *)object;
    PyObject *parts[] = {code->co_consts, code->co_names,    code->co_localsplusnames,
                         code->co_name,   code->co_qualname, code->co_filename};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(parts); i++) make_immortal(parts[i], unused);
  } else if (PyObject_IS_GC(object) && !PyObject_GC_IsTracked(object)) {
    Py_TYPE(object)->tp_traverse(object, make_immortal, unused);
  }
  return 0;
}

static int make_family_immortal(PyObject *object, void *unused) {
  make_immortal(object, unused);
  Py_TYPE(object)->tp_traverse(object, make_immortal, unused);
  return 1;
}

static void fill_used_pools(void) {
  poolp *used = PyInterpreterState_Get()->obmalloc->pools.used;
  for (unsigned size_class = 0; size_class < NB_SMALL_SIZE_CLASSES; size_class++)
    while (used[2 * size_class] != used[2 * size_class]->nextpool)
      (void)PyObject_Malloc(INDEX2SIZE(size_class));
}

// For each arena of the image, a bit for each pool that was in use. Such a pool is never given
// back, so unless it has a free block there is nothing in it to zero, and it need not even be read.
static uint64_t *sealed_pools;
static size_t sealed_arenas;
_Static_assert(ARENA_SIZE / POOL_SIZE <= 64, "an arena's pools must fit in a word");

static char *start_of(const struct arena_object *arena) {
  return (char *)arena->address; // NOLINT(performance-no-int-to-ptr)
}

static char *first_pool(const struct arena_object *arena) {
  return start_of(arena) + -arena->address % POOL_SIZE;
}

static void seal_pools(void) {
  const struct _obmalloc_mgmt *state = &PyInterpreterState_Get()->obmalloc->mgmt;
  sealed_arenas = state->maxarenas;
  sealed_pools = calloc(sealed_arenas, sizeof *sealed_pools);
  for (size_t i = 0; i < sealed_arenas; i++) {
    const struct arena_object *arena = &state->arenas[i];
    if (!arena->address) continue;
    uint64_t bit = 1;
    for (char *at = first_pool(arena); at < (char *)arena->pool_address; at += POOL_SIZE) {
      poolp pool = (poolp)at;
      if (pool->ref.count) {
        pool->ref.count++;
        sealed_pools[i] |= bit;
      }
      bit <<= 1;
    }
  }
}

static void zero_free_blocks(poolp pool) {
  size_t size = INDEX2SIZE(pool->szidx);
  for (pymem_block *block = pool->freeblock; block; block = *(pymem_block **)block)
    zero_words(block + sizeof block, block + size);
  zero_words((char *)pool + pool->nextoffset, (char *)pool + POOL_SIZE);
}

static void zero_arena(const struct arena_object *arena, uint64_t sealed) {
  char *pool = first_pool(arena), *unused = (char *)arena->pool_address;
  // In an arena of the image, what lies around the pools has been zeroed already.
  if (!sealed) {
    zero_words(start_of(arena), pool);
    zero_words(unused, start_of(arena) + ARENA_SIZE);
  }
  for (; pool < unused; pool += POOL_SIZE, sealed >>= 1)
    if (!(sealed & 1)) zero_free_blocks((poolp)pool);
}

void memory_zero_free_objects(void) {
  const struct _obmalloc_state *state = PyInterpreterState_Get()->obmalloc;
  for (size_t i = 0; i < state->mgmt.maxarenas; i++)
    if (state->mgmt.arenas[i].address)
      zero_arena(&state->mgmt.arenas[i], i < sealed_arenas ? sealed_pools[i] : 0);
  // A sealed pool that has a free block is in one of these rings.
  for (unsigned size_class = 0; size_class < NB_SMALL_SIZE_CLASSES; size_class++) {
    poolp first = state->pools.used[2 * size_class], head = first->prevpool;
    for (poolp pool = first; pool != head; pool = pool->nextpool) zero_free_blocks(pool);
  }
}

void image_seal(void) {
  PyGC_Collect();
  PyUnstable_GC_VisitObjects(make_family_immortal, NULL);
  _PyGC_Freeze(PyInterpreterState_Get());
  memory_zero_free_objects();
  fill_used_pools();
  seal_pools();
}
