// Stacks for the guest to run on. The engine does not know how little is left of a thread's own,
// and overrunning that would kill the process.
#pragma once

// Address space only: pages are taken as they are reached. A program runs below the kernel's
// frames, and its system calls go on under the kernel's limit, so one program's part is always
// enough.
enum { STACK_FOR_KERNEL = 160 << 20, STACK_FOR_PROGRAM = 64 << 20 };
enum { STACK_USABLE = STACK_FOR_KERNEL + STACK_FOR_PROGRAM };

typedef struct Stack Stack;

void stack_init(void);
// NULL if there is no address space for one.
Stack *stack_take(void);
void stack_give_back(Stack *stack);
void stack_call(Stack *stack, void (*function)(void *), void *argument);
// Within stack_call, runs a function on the stack that it was called from.
void stack_call_outside(Stack *stack, void (*function)(void *), void *argument);
