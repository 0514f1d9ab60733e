// What exceptions.cpp shares with the functions that ../tools/handlers.py writes for clang's calls.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// How many calls with a handler are on the stack.
extern int exception_handlers;
extern int __THREW__; // NOLINT(bugprone-reserved-identifier): clang looks here after such a call

// ../tools/exceptions.py writes these two.
void exception_set_unwinding(void);
int exception_take_unwinding(void);

// Finds the first of a handler's types that takes the exception, where NULL takes any.
void *exception_match(int count, const void *const *types);

// Frames that are unwound do not give back their part of the C stack.
#define EXCEPTION_CATCH(call)                                                                      \
  void *stack;                                                                                     \
  __asm__ volatile("global.get __stack_pointer\nlocal.set %0" : "=r"(stack));                      \
  exception_handlers++;                                                                            \
  call;                                                                                            \
  exception_handlers--;                                                                            \
  __THREW__ = exception_take_unwinding();                                                          \
  __asm__ volatile("local.get %0\nglobal.set __stack_pointer" : : "r"(stack))

#ifdef __cplusplus
}
#endif
