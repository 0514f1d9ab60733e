// Stacks for the guest to run on. The engine does not know how little is left of a thread's own,
// and overrunning that would kill the process.
#pragma once

// Address space only: pages are taken as they are reached.
enum { STACK_USABLE = 160 << 20 };

typedef struct Stack Stack;

void stack_init(void);
// NULL if there is no address space for one.
Stack *stack_take(void);
void stack_give_back(Stack *stack);
void stack_call(Stack *stack, void (*function)(void *), void *argument);
// Within stack_call, runs a function on the stack that it was called from.
void stack_call_outside(Stack *stack, void (*function)(void *), void *argument);
