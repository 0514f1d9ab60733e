#include "engine/stack.h"

#include "base/os.h"

#include <sys/mman.h>

// The host's own frames go below the guest's deepest.
enum { GUARD = 64 << 10, HOST_FRAMES = 1 << 20, WHOLE = GUARD + HOST_FRAMES + STACK_USABLE };
enum { KEPT_RESIDENT = 256 << 10, RED_ZONE = 256 };

// It lies at the top of its own mapping.
struct Stack {
  _Alignas(16) Stack *next;
  char *outside;
  unsigned turns;
};

static Lock lock;
static Stack *unused;
static _Atomic(Stack *) latest; // so that one thread needs no lock

// Stores the stack pointer in `*left`, and calls the function on `top`.
void amla_switch_stack(void *argument, void (*function)(void *), char *top, char **left);

#ifdef __APPLE__
#define SYMBOL ".private_extern _amla_switch_stack\n_amla_switch_stack:\n"
#else
#define SYMBOL ".hidden amla_switch_stack\n.globl amla_switch_stack\namla_switch_stack:\n"
#endif

#if defined(__x86_64__)
__asm__(".text\n.p2align 4\n" SYMBOL "push %rbp\n mov %rsp, %rbp\n mov %rsp, (%rcx)\n"
        "mov %rdx, %rsp\n call *%rsi\n mov %rbp, %rsp\n pop %rbp\n ret\n");
#elif defined(__aarch64__)
__asm__(".text\n.p2align 4\n" SYMBOL "stp x29, x30, [sp, #-16]!\n mov x29, sp\n str x29, [x3]\n"
        "mov sp, x2\n blr x1\n mov sp, x29\n ldp x29, x30, [sp], #16\n ret\n");
#else
#error "libamla needs x86-64 or AArch64"
#endif

void stack_init(void) { os_hold_across_fork(&lock); }

// With a `place`, this gives back the pages that were there, as macOS's madvise would not.
static char *map_fresh(char *place, size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place ? MAP_FIXED : 0);
  return mmap(place, size, PROT_READ | PROT_WRITE, flags, -1, 0);
}

Stack *stack_take(void) {
  Stack *stack = atomic_exchange(&latest, NULL);
  if (stack) return stack;
  lock_take(&lock);
  stack = unused;
  if (stack) unused = stack->next;
  lock_drop(&lock);
  if (stack) return stack;
  char *start = map_fresh(NULL, WHOLE);
  if (start == MAP_FAILED) return NULL;
  mprotect(start, GUARD, PROT_NONE);
  return (Stack *)(start + WHOLE) - 1;
}

// Frames are smaller than this stretch, so one that got there left a mark.
static bool went_deep(const Stack *stack) {
  enum { WATCHED = 4096 / sizeof(uint64_t) };
  const uint64_t *watched = (const uint64_t *)((const char *)(stack + 1) - KEPT_RESIDENT);
  uint64_t marks = 0;
  for (size_t i = 0; i < WATCHED; i++) marks |= watched[i];
  return marks != 0;
}

void stack_give_back(Stack *stack) {
  // Looking costs a little, and memory only has to come back sooner or later.
  if (++stack->turns % 256 == 0 && went_deep(stack)) {
    char *lowest = (char *)(stack + 1) - WHOLE + GUARD;
    if (map_fresh(lowest, WHOLE - GUARD - KEPT_RESIDENT / 2) == MAP_FAILED) return;
  }
  stack = atomic_exchange(&latest, stack);
  if (!stack) return;
  lock_take(&lock);
  stack->next = unused;
  unused = stack;
  lock_drop(&lock);
}

void stack_call(Stack *stack, void (*function)(void *), void *argument) {
  amla_switch_stack(argument, function, (char *)stack, &stack->outside);
}

void stack_call_outside(Stack *stack, void (*function)(void *), void *argument) {
  char *inside;
  amla_switch_stack(argument, function, stack->outside - RED_ZONE, &inside);
}
