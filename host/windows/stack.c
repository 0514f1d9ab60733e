// Windows must know which stack a thread is on, to grow it and to deliver traps. So each is a
// fiber.
#include "engine/stack.h"

#include "base/text.h"

#include <windows.h>

enum { HOST_FRAMES = 1 << 20, KEPT_COMMITTED = 256 << 10 };

struct Stack {
  SLIST_ENTRY link;
  void *inside, *outside;
  // What the fiber that is switched to should call. NULL says that its own call has returned.
  void (*function)(void *);
  void *argument;
  bool went_deep;
};

static SLIST_HEADER unused;

static const char *lowest_committed(void) {
  return ((volatile NT_TIB *)NtCurrentTeb())->StackLimit;
}

static void WINAPI serve(void *context) {
  Stack *stack = context;
  const char *at_first = lowest_committed();
  for (;;) {
    stack->function(stack->argument);
    stack->function = NULL;
    stack->went_deep = at_first - lowest_committed() > KEPT_COMMITTED;
    SwitchToFiber(stack->outside);
  }
}

void stack_init(void) { InitializeSListHead(&unused); }

Stack *stack_take(void) {
  Stack *stack = (Stack *)InterlockedPopEntrySList(&unused);
  if (stack) return stack;
  stack = NEW(Stack);
  stack->inside =
      CreateFiberEx(0, STACK_USABLE + HOST_FRAMES, FIBER_FLAG_FLOAT_SWITCH, serve, stack);
  if (stack->inside) return stack;
  free(stack);
  return NULL;
}

void stack_give_back(Stack *stack) {
  if (!stack->went_deep) {
    InterlockedPushEntrySList(&unused, &stack->link);
    return;
  }
  DeleteFiber(stack->inside);
  free(stack);
}

void stack_call(Stack *stack, void (*function)(void *), void *argument) {
  bool was_fiber = IsThreadAFiber();
  stack->outside =
      was_fiber ? GetCurrentFiber() : must(ConvertThreadToFiberEx(NULL, FIBER_FLAG_FLOAT_SWITCH));
  stack->function = function;
  stack->argument = argument;
  SwitchToFiber(stack->inside);
  while (stack->function) {
    stack->function(stack->argument);
    SwitchToFiber(stack->inside);
  }
  if (!was_fiber) ConvertFiberToThread();
}

void stack_call_outside(Stack *stack, void (*function)(void *), void *argument) {
  stack->function = function;
  stack->argument = argument;
  SwitchToFiber(stack->outside);
}
