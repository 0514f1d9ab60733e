// Making a realm, and its limits: memory, the stack, and being stopped.
#include "js/realm.h"

#include "kernel/out.h"
#include "kernel/run.h"

// QuickJS pools its small blocks itself, and asks for the size of the others.
typedef struct {
  uint64_t size;
} BlockHeader;

static void *block_resize(void *heap, void *block, size_t size) {
  BlockHeader *header = block ? (BlockHeader *)block - 1 : NULL;
  header = heap_resize(heap, header, size_add(size, sizeof(BlockHeader)));
  header->size = size;
  return header + 1;
}

static void *block_alloc(void *heap, size_t size) { return block_resize(heap, NULL, size); }

static void *block_zalloc(void *heap, size_t count, size_t size) {
  return memset(block_alloc(heap, size_mul(count, size)), 0, count * size);
}

static void block_free(void *heap, void *block) {
  if (block) heap_free(heap, (BlockHeader *)block - 1);
}

static size_t block_size(const void *block) {
  return block ? (size_t)((const BlockHeader *)block)[-1].size : 0;
}

bool realm_share_time(JsRun *run) {
  bool moved = task_step_others(run->task);
  while (moved && !work.interrupted && task_is_held_back(run->task)) {
    moved = task_step_others(run->task);
  }
  if (work.interrupted) run->stopped = true;
  return run->stopped;
}

static bool must_stop(JsRun *run, uint32_t work_units) {
  if (!run) return false;
  if (run->stopped) return true;
  return work_should_yield(work_units) && realm_share_time(run);
}

static int check_for_stop(JSContext *ctx, void *unused) {
  (void)unused;
  JsRun *run = js_run(ctx);
  // What was printed before an endless loop must not be lost with it.
  if (run && run->task->out.len > 0) out_flush(run->task);
  return must_stop(run, 2 * ENGINE_POLLS_PER_CHECK);
}

bool js_interrupted(JSContext *ctx, uint32_t work_units) {
  if (!must_stop(js_run(ctx), work_units)) return false;
  engine_interrupt(ctx);
  return true;
}

Task *js_task(JSContext *ctx) { return js_run(ctx) ? js_run(ctx)->task : NULL; }

void js_note_error(JSContext *ctx) {
  if (js_realm(ctx) && js_run(ctx)) js_run(ctx)->has_made_error = true;
}

static void note_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, bool handled,
                           void *unused) {
  (void)reason;
  (void)unused;
  JsRun *run = js_run(ctx);
  if (run && !handled) vec_push(&run->task->heap, &run->rejections, JS_DupValue(ctx, promise));
}

static struct {
  uintptr_t base;
  int realms;
} stack;

void realm_enter(Realm *realm) {
  // Boot has no settings, and the library must load however small the host's limit is.
  enum { STACK_MIN = 64 << 10 };
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  if (stack.realms++ == 0) stack.base = here;
  size_t allowed = settings.js_stack ? MAX(settings.js_stack, STACK_MIN) : AMLA_STACK_SIZE / 4;
  size_t used = stack.base > here ? stack.base - here : 0;
  JSRuntime *runtime = JS_GetRuntime(realm->ctx);
  JS_SetInterruptHandler(runtime, check_for_stop, NULL);
  JS_UpdateStackTop(runtime);
  JS_SetMaxStackSize(runtime, used < allowed ? allowed - used : 1);
}

void realm_leave(void) { stack.realms--; }

Realm *realm_create(Heap *heap) {
  static const JSMallocFunctions allocator = {block_zalloc, block_alloc, block_free, block_resize,
                                              block_size};
  JSRuntime *runtime = JS_NewRuntime2(&allocator, heap);
  JS_SetGCThreshold(runtime, ENGINE_GC_STEP);
  JS_SetMaxStackSize(runtime, 0);
  Realm *realm = HEAP_NEW(heap, Realm);
  JSContext *ctx = realm->ctx = JS_NewContext(runtime);
  realm->first_fd = 3;
  realm->tools_version = UINT32_MAX;
  JS_SetContextOpaque(ctx, realm);
  library_install(ctx);
  console_install(ctx);
  collation_install(ctx);
  modules_install(ctx);
  tools_install(ctx);
  JS_SetHostPromiseRejectionTracker(runtime, note_rejection, NULL);
  return realm;
}
